// How far OAuth discovery got after an exchange: the client follows this, and the rules judge it.

import {
  challengeParameter,
  issuerIn,
  mayContact,
  resourceCovers,
  resourceMetadataFlaw,
  serverMetadataFlaw,
} from '../protocol/oauth.ts';
import { isObject, type JsonObject, textOr, textsIn } from '../wire/json.ts';
import type { Purpose } from '../wire/records.ts';
import { isProbe, isSuccess, statusOf } from './facts.ts';
import type { Exchange } from './model.ts';

export interface BrokenLink {
  link: 'resource-metadata' | 'resource' | 'server-metadata';
  at?: Exchange;
  says: string;
}

export interface Discovery {
  /** The metadata URL that the challenge gives. */
  advertised?: string;
  resource?: string;
  scopes?: string[];
  issuer?: string;
  server?: JsonObject;
  broken?: BrokenLink;
}

export const isDocument = (x: Exchange): boolean => isSuccess(x) && isObject(x.document);

function absence(x: Exchange): string {
  if (!x.response) return `cannot be fetched (${x.end?.error?.code ?? 'no answer'})`;
  return isSuccess(x) ? 'is not a JSON object' : `cannot be fetched (HTTP ${statusOf(x)})`;
}

const isAllowed = (url: string, server: URL): boolean => URL.canParse(url) && mayContact(new URL(url), server);
const OUT_OF_BOUNDS = 'is not at a public https URL';

export function discoveryAfter(x: Exchange, server: URL): Discovery {
  const fetches = (purpose: Purpose): Exchange[] => x.followUps.filter((next) => isProbe(next, purpose));
  const found: Discovery = { advertised: challengeParameter(x.response?.headers, 'resource_metadata') };
  const broken = (link: BrokenLink['link'], at: Exchange | undefined, says: string): Discovery => ({
    ...found,
    broken: { link, at, says },
  });
  if (found.advertised !== undefined && !isAllowed(found.advertised, server))
    return broken('resource-metadata', undefined, OUT_OF_BOUNDS);

  const [firstTry] = fetches('resource-metadata');
  const resource = fetches('resource-metadata').find(isDocument);
  if (!resource && found.advertised && firstTry) return broken('resource-metadata', firstTry, absence(firstTry));
  const flaw = resource && resourceMetadataFlaw(resource.document);
  // A catch-all route that answers every path with some JSON is no sign of OAuth.
  if (flaw && (found.advertised || 'resource' in (resource.document as JsonObject)))
    return broken('resource-metadata', resource, flaw);
  if (resource && !flaw) {
    const { resource: name, scopes_supported } = resource.document as JsonObject;
    Object.assign(found, {
      resource: textOr(name),
      scopes: textsIn(scopes_supported),
      issuer: issuerIn(resource.document),
    });
    if (!resourceCovers(found.resource ?? '', server)) return broken('resource', resource, 'names another resource');
    if (!isAllowed(found.issuer ?? '', server)) return broken('server-metadata', resource, OUT_OF_BOUNDS);
  }

  const [firstServerTry] = fetches('server-metadata');
  const metadata = fetches('server-metadata').find(isDocument);
  if (!metadata)
    return found.issuer && firstServerTry ? broken('server-metadata', firstServerTry, absence(firstServerTry)) : found;
  const serverFlaw = serverMetadataFlaw(metadata.document, found.issuer);
  if (!serverFlaw) return { ...found, server: metadata.document as JsonObject };
  return found.issuer || 'issuer' in (metadata.document as JsonObject)
    ? broken('server-metadata', metadata, serverFlaw)
    : found;
}
