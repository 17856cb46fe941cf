import { withoutQuery } from '../protocol/endpoint.ts';
import {
  isSameIssuer,
  mayContact,
  resourceMetadataUrls,
  serverMetadataUrls,
  strayMetadataUrls,
} from '../protocol/oauth.ts';
import type { Header, Purpose } from '../records/records.ts';
import { advertisedBy, type Discovery, discoveryFrom, isAllowed, isDocument, urlAskedFor } from '../trace/discovery.ts';
import { isProbe, responseHeader, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import type { Agent } from './agent.ts';

/** One walk along the chain of OAuth metadata, without credentials. */
export class MetadataWalk {
  readonly #fetches: Exchange[];

  /** `after` is the answer that led here. What was fetched for it before is not fetched again. */
  constructor(
    private readonly agent: Agent,
    private readonly advertised: string | undefined,
    private readonly after?: Exchange,
  ) {
    this.#fetches = [...(after?.followUps ?? [])];
  }

  get #soFar(): Discovery {
    return discoveryFrom(this.advertised, this.#fetches, this.agent.options.url);
  }

  /** Goes as far as the first authorization server that is sound. A `pinned` one, if listed, is the only one tried. */
  async finish(pinned?: string): Promise<Discovery> {
    const { advertised } = this;
    const server = this.agent.options.url;
    if (advertised !== undefined && !isAllowed(advertised, server)) return this.#soFar;
    const places = advertised ? [new URL(advertised)] : resourceMetadataUrls(server);
    await this.#fetchFirst(places, 'resource-metadata', Boolean(advertised));
    const { broken, issuers = [] } = this.#soFar;
    if (broken?.link === 'resource') return this.#soFar;
    if (issuers.length === 0) {
      await this.#fetchFirst(serverMetadataUrls(new URL(server.origin)), 'server-metadata', false);
    }
    const chosen = issuers.find((issuer) => pinned && isSameIssuer(issuer, pinned));
    for (const issuer of chosen ? [chosen] : issuers) {
      if (isAllowed(issuer, server))
        await this.#fetchFirst(serverMetadataUrls(new URL(issuer)), 'server-metadata', true);
      if (this.#soFar.server) break;
    }
    const found = (): Discovery => discoveryFrom(advertised, this.#fetches, server, chosen);
    await this.#lookAstray(found());
    return found();
  }

  /** Only to say where the metadata is. The sign-in does not go on with it, since no client would. */
  async #lookAstray({ broken, issuer }: Discovery): Promise<void> {
    const isAbsent = broken?.at?.response && !isDocument(broken.at);
    if (issuer && isAbsent) await this.#fetchFirst(strayMetadataUrls(new URL(issuer)), 'server-metadata', false);
  }

  async #fetchFirst(urls: URL[], purpose: Purpose, isPromised: boolean): Promise<void> {
    const { agent } = this;
    if (this.#fetches.some((x) => urlAskedFor(x).href === urls[0]?.href)) return;
    const timeout = isPromised ? agent.fullTimeout : agent.shortTimeout;
    const intent = { kind: 'probe', purpose, of: this.after?.n } as const;
    const mayVisit = (next: URL): boolean => mayContact(next, agent.options.url);
    const headers: Header[] = [
      ['Accept', 'application/json'],
      ...agent.options.headers.filter(([name]) => name === 'Origin'),
    ];
    for (const url of urls) {
      const x = await agent.request({ method: 'GET', url, headers, intent, anonymous: true, mayVisit }, timeout.ms);
      this.#fetches.push(x);
      if (!x.response && !x.end) agent.giveUp(x, timeout);
      else await agent.drain(x);
      if (isDocument(x) || !x.response) return;
    }
  }
}

/** A bare 401 for the metadata too may be a sign-in gateway's, which shows its page only to a browser. */
async function askAsBrowser(agent: Agent, after: Exchange): Promise<void> {
  const isBare = statusOf(after) === 401 && !responseHeader(after, 'www-authenticate');
  const guardsMetadata = after.followUps.some((x) => isProbe(x, 'resource-metadata') && statusOf(x) === 401);
  if (!isBare || !guardsMetadata || after.followUps.some((x) => isProbe(x, 'sign-in'))) return;
  const intent = { kind: 'probe', purpose: 'sign-in', of: after.n } as const;
  const url = new URL(withoutQuery(agent.options.url));
  await agent.drain(agent.start({ method: 'GET', url, headers: [['Accept', 'text/html']], intent, anonymous: true }));
}

/** Walks OAuth discovery from a server's answer. */
export async function discover(agent: Agent, after: Exchange, pinnedIssuer?: string): Promise<Discovery> {
  const found = await new MetadataWalk(agent, advertisedBy(after), after).finish(pinnedIssuer);
  if (!found.server) await askAsBrowser(agent, after);
  return found;
}
