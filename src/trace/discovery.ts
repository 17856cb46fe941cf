// How far OAuth discovery got: the client follows this, and the rules judge it.

import { challengeParameter } from '../protocol/challenge.ts';
import { mayContact, resourceCovers, serverMetadataUrls, strayMetadataUrls } from '../protocol/oauth.ts';
import {
  endpointSlips,
  issuersIn,
  resourceMetadataFlaw,
  resourceMetadataSlips,
  type Slip,
  serverMetadataFlaw,
  serverMetadataSlips,
} from '../protocol/oauth-metadata.ts';
import { isObject, type JsonObject, objectOr, textOr, textsIn } from '../records/json.ts';
import { quote } from '../records/text.ts';
import { isProbe, isSuccess, redirectTarget, requestHeader, responseHeader, statusOf } from './facts.ts';
import type { Exchange } from './model.ts';
import { isSignInPage } from './refusals.ts';

export interface BrokenLink {
  link: 'resource-metadata' | 'resource' | 'server-metadata';
  at?: Exchange;
  says: string;
  /** The faults that have a fix of their own. */
  fault?: 'misplaced' | 'other-issuer';
}

export interface Discovery {
  /** The metadata URL that the challenge gives. */
  advertised?: string;
  resource?: string;
  scopes?: string[];
  /** Every authorization server that is listed. */
  issuers?: string[];
  /** The one of them that is used, or that fails. */
  issuer?: string;
  server?: JsonObject;
  /** The issuer whose own well-known URL served `server`, whatever that claims (RFC 8414 section 3.3). */
  provenIssuer?: string;
  broken?: BrokenLink;
  /** What is wrong on the way to `server`. */
  slips?: (BrokenLink & Slip)[];
}

export const isDocument = (x: Exchange): boolean => isSuccess(x) && isObject(x.document);

function absence(x: Exchange): string {
  if (!x.response) return `cannot be fetched (${x.end?.error?.code ?? 'no answer'})`;
  return isSuccess(x) ? 'is not a JSON object' : `cannot be fetched (HTTP ${statusOf(x)})`;
}

export const isAllowed = (url: string, server: URL): boolean => URL.canParse(url) && mayContact(new URL(url), server);
const OUT_OF_BOUNDS = 'is not at a public https URL';

const brokenAt = (link: BrokenLink['link'], at: Exchange | undefined, says: string): Discovery => ({
  broken: { link, at, says },
});

export const urlAskedFor = (x: Exchange): URL => (x.redirectedFrom ? urlAskedFor(x.redirectedFrom) : x.url);

/** A link that is broken, and that the official SDKs find a way around. */
const bypassed = (broken: BrokenLink): BrokenLink & Slip => ({ ...broken, kind: 'fallback', stopsSdk: false });

function corsSlips(answer: Exchange): Slip[] {
  const origin = requestHeader(answer, 'origin');
  if (!origin || ['*', origin].includes(responseHeader(answer, 'access-control-allow-origin') ?? '')) return [];
  return [{ kind: 'cors', says: `is closed to pages from ${quote(origin)}`, stopsSdk: true }];
}

/** The official TypeScript SDK goes on to the next well-known URL only after a 4xx. */
function earlierSlips(tries: Exchange[], answer: Exchange): (BrokenLink & Slip)[] {
  const at = tries.slice(0, tries.indexOf(answer)).find((x) => isSuccess(x) || statusOf(x) >= 500);
  const says = at && `${absence(at)} at the first URL that clients try`;
  return says ? [{ link: 'server-metadata', at, says, kind: 'earlier-url', stopsSdk: true }] : [];
}

function missingServer(all: Exchange[], issuer: string, firstTry: Exchange): Discovery {
  const strays = strayMetadataUrls(new URL(issuer)).map(({ href }) => href);
  const stray = all.find(
    (x) => strays.includes(urlAskedFor(x).href) && isDocument(x) && objectOr(x.document).token_endpoint,
  );
  if (!stray) return { issuer, ...brokenAt('server-metadata', firstTry, absence(firstTry)) };
  const says = `is at ${quote(urlAskedFor(stray).pathname)}, where clients do not look for the issuer ${quote(issuer)}`;
  return { issuer, broken: { link: 'server-metadata', at: stray, says, fault: 'misplaced' } };
}

function resourceLink(tries: Exchange[], advertised: string | undefined, server: URL): Discovery {
  if (advertised !== undefined && !isAllowed(advertised, server))
    return brokenAt('resource-metadata', undefined, OUT_OF_BOUNDS);
  const [firstTry] = tries;
  const answer = tries.find(isDocument);
  if (!answer) return advertised && firstTry ? brokenAt('resource-metadata', firstTry, absence(firstTry)) : {};
  const document = answer.document as JsonObject;
  const resource = textOr(document.resource);
  const found = { resource, scopes: textsIn(document.scopes_supported), issuers: issuersIn(document) };
  // A catch-all route that answers every path with some JSON is no sign of OAuth.
  if (!advertised && !('resource' in document)) return {};
  if (resource && !resourceCovers(resource, server))
    return { ...found, ...brokenAt('resource', answer, 'names another resource') };
  const flaw = resourceMetadataFlaw(document);
  const slips = [...resourceMetadataSlips(document, server), ...corsSlips(answer)];
  if (!flaw) return { ...found, slips: slips.map((slip) => ({ ...slip, link: 'resource-metadata', at: answer })) };
  return { ...(resource && found), ...brokenAt('resource-metadata', answer, flaw) };
}

/** Whether a well-known URL of the issuer gave this answer, with no redirect since then that left its origin. */
function isServedBy(issuer: string, answer: Exchange): boolean {
  const url = new URL(issuer);
  if (!/^https?:$/.test(url.protocol)) return false;
  const wellKnown = serverMetadataUrls(url).map(({ href }) => href);
  for (let hop: Exchange | undefined = answer; hop?.url.origin === url.origin; hop = hop.redirectedFrom) {
    if (wellKnown.includes(hop.url.href)) return true;
  }
  return false;
}

/** Empty where this authorization server was not asked. Without an `issuer`, it is the MCP server's own origin. */
function serverLink(all: Exchange[], issuer: string | undefined, server: URL): Discovery {
  if (issuer && !isAllowed(issuer, server)) return { issuer, ...brokenAt('server-metadata', undefined, OUT_OF_BOUNDS) };
  const wellKnown = serverMetadataUrls(new URL(issuer ?? server.origin)).map(({ href }) => href);
  const tries = all.filter((x) => wellKnown.includes(urlAskedFor(x).href));
  const [firstTry] = tries;
  const answer = tries.find(isDocument);
  if (!answer) return issuer && firstTry ? missingServer(all, issuer, firstTry) : {};
  const document = answer.document as JsonObject;
  const flaw = serverMetadataFlaw(document, issuer);
  if (flaw)
    return issuer || 'issuer' in document ? { issuer, broken: { link: 'server-metadata', at: answer, ...flaw } } : {};
  const candidates = [String(document.issuer), issuer ?? server.origin];
  const isOpenId = urlAskedFor(answer).pathname.includes('/openid-configuration');
  const slips = [
    ...serverMetadataSlips(document, issuer, isOpenId),
    ...endpointSlips(document, server),
    ...corsSlips(answer),
  ];
  return {
    issuer,
    server: document,
    provenIssuer: candidates.find((candidate) => isServedBy(candidate, answer)),
    slips: [
      ...earlierSlips(tries, answer),
      ...slips.map((slip) => ({ ...slip, link: 'server-metadata' as const, at: answer })),
    ],
  };
}

function firstSoundServer(tries: Exchange[], issuers: string[], server: URL): Discovery {
  const links = issuers.map((issuer) => serverLink(tries, issuer, server));
  const sound = links.find((link) => link.server);
  if (!sound) return links.find((link) => link.broken) ?? {};
  const skipped = links[0]?.broken;
  if (!skipped) return sound;
  return { ...sound, slips: [{ ...skipped, kind: 'first-server', stopsSdk: true }, ...(sound.slips ?? [])] };
}

/** `fetches` are the requests for metadata so far, each as the last of its redirects. `only` picks an issuer. */
export function discoveryFrom(
  advertised: string | undefined,
  fetches: Exchange[],
  server: URL,
  only?: string,
): Discovery {
  const resourceTries = fetches.filter((x) => isProbe(x, 'resource-metadata'));
  const serverTries = fetches.filter((x) => isProbe(x, 'server-metadata'));
  const found = { advertised, ...resourceLink(resourceTries, advertised, server) };
  const { broken, issuers = [] } = found;
  if (broken?.link === 'resource') return found;
  if (!broken && issuers.length > 0) {
    const listed = firstSoundServer(serverTries, only ? [only] : issuers, server);
    return { ...found, ...listed, slips: [...(found.slips ?? []), ...(listed.slips ?? [])] };
  }
  const own = serverLink(serverTries, undefined, server);
  if (!broken) return { ...found, ...own };
  if (!own.server) return found;
  return { ...found, ...own, broken: undefined, slips: [bypassed(broken), ...(own.slips ?? [])] };
}

const leadsToSignIn = (x: Exchange): boolean =>
  isSignInPage(x) || redirectTarget(x)?.searchParams.has('client_id') === true;

/** The sign-in that a browser gets at the URL of this refusal. */
export const signInPageAfter = (x: Exchange): Exchange | undefined =>
  x.followUps.find((next) => isProbe(next, 'sign-in') && leadsToSignIn(next));

export const advertisedBy = (x: Exchange): string | undefined =>
  challengeParameter(x.response?.headers, 'resource_metadata');

export const discoveryAfter = (x: Exchange, server: URL): Discovery =>
  discoveryFrom(advertisedBy(x), x.followUps, server);
