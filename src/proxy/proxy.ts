// Forwards a real client's requests to the one target, through the recording client.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Agent } from '../client/agent.ts';
import { OTHER_PREFIX } from '../experiments/endpoint.ts';
import { trialOf } from '../experiments/experiment.ts';
import type { Outgoing, Tap, Transfer } from '../net/http.ts';
import { prefixCorrections, withPath } from '../protocol/endpoint.ts';
import { claimsIn, resourceCovers } from '../protocol/oauth.ts';
import { remember } from '../records/bounded-map.ts';
import { headerValue, pairUp, withHeaders } from '../records/headers.ts';
import { type Header, type Intent, type RepairRecord, STEP } from '../records/records.ts';
import { size } from '../records/text.ts';
import type { Exchange } from '../trace/model.ts';
import { type Allowed, objectionTo } from './guard.ts';
import { IdMender } from './ids.ts';
import { type Challenge, HOP_BY_HOP, Relay } from './relay.ts';
import type { Rewriting } from './rewriters.ts';
import { SignInCarrier } from './sign-in.ts';

export interface ProxyOptions {
  allowed: Allowed;
  repair: boolean;
  stringIds: boolean;
  /** Told of each request that is turned away. */
  onRefusal(reason: string): void;
}

type Repair = [repair: RepairRecord['repair'], detail: string];
const SET_BY_US = /^(?:host|expect|content-length)$/i;
const MAX_SESSIONS = 2000;

export class McpProxy {
  /** The target's path as clients are told it. A secret in it is masked, and put back on the way. */
  readonly path: string;
  readonly #ids?: IdMender;
  readonly #signIn: SignInCarrier;
  #lent?: string;
  readonly #privateSessions = new Map<string, true>();
  readonly #correctedPaths = new Map<string, string>();

  constructor(
    private readonly agent: Agent,
    private readonly options: ProxyOptions,
  ) {
    this.#signIn = new SignInCarrier(agent);
    this.path = this.#signIn.addresses.masked(agent.options.url.pathname);
    this.#noteLent(agent.options.headers);
    if (options.repair || options.stringIds) this.#ids = new IdMender(options.repair, options.stringIds);
  }

  readonly handle = (request: IncomingMessage, response: ServerResponse): void => {
    const refuse = (status: number, reason: string): void => {
      this.options.onRefusal(reason);
      response
        .writeHead(status, { 'Content-Type': 'text/plain', Connection: 'close' })
        .end(`sse-doctor proxy: ${reason}\n`);
    };
    const objection = objectionTo(request, this.options.allowed);
    if (objection) {
      refuse(403, objection);
      return;
    }
    const { messageSize } = this.agent.trace.run.limits;
    const chunks: Buffer[] = [];
    let length = 0;
    request.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length <= messageSize) chunks.push(chunk);
      else if (!response.headersSent)
        refuse(413, `A request is larger than ${size(messageSize)}. Raise --max-message-size.`);
    });
    request.on('end', async () => {
      if (length > messageSize) return;
      const body = length > 0 ? Buffer.concat(chunks, length) : undefined;
      if (this.#signIn.takes(request, response, body)) return;
      if (this.agent.credentials) await this.agent.credentials.prepare().catch(() => {});
      if (!response.destroyed) this.#forward(request, response, body);
    });
  };

  #upstreamUrl(requested: string): URL {
    const target = this.agent.options.url;
    const url = new URL(target.origin + requested);
    url.pathname = this.#signIn.addresses.unmasked(url.pathname);
    if (target.search && url.pathname === target.pathname) {
      const lacking = target.search
        .slice(1)
        .split('&')
        .filter((pair) => !url.searchParams.has([...new URLSearchParams(pair).keys()][0] ?? ''));
      url.search = [url.search.slice(1), ...lacking].filter(Boolean).join('&');
    }
    return url;
  }

  #upstreamHeaders(request: IncomingMessage): Header[] {
    const own = pairUp(request.rawHeaders).filter(([name]) => !HOP_BY_HOP.test(name) && !SET_BY_US.test(name));
    return this.agent.options.headers.length > 0 ? withHeaders(own, this.agent.options.headers) : own;
  }

  /** A token is for the target alone, and on HTTP+SSE for the endpoint beside it. */
  #mayLendToken({ url, headers, method }: Outgoing): boolean {
    if (!this.agent.credentials || headerValue(headers, 'authorization')) return false;
    const endpoint = this.agent.trace.conversations.latestAnnounced?.stream?.sse?.endpoint?.url;
    return (
      resourceCovers(this.agent.options.url.href, url) || (method === 'POST' && url.pathname === endpoint?.pathname)
    );
  }

  /** The client is not to blame for what becomes of a token that the proxy adds. */
  #noteLent(headers: Header[]): void {
    const subject = claimsIn(headers)?.fingerprint;
    if (subject && subject !== this.#lent)
      this.agent.emit({ type: 'observation', about: 'lent-token', subject, details: [] });
    this.#lent = subject;
  }

  /** Changes the request where a repair calls for it, and says what it changed. */
  #repair(outgoing: Outgoing): Repair[] {
    const repairs: Repair[] = [];
    const { url, headers, method } = outgoing;
    const session = url.searchParams.get('sessionId') ?? '';
    const corrected = method === 'POST' && this.#correctedPaths.get(url.pathname);
    if (/gzip|br|deflate|zstd/.test(headerValue(headers, 'accept-encoding') ?? '') && method === 'GET')
      repairs.push(['encoding', 'asked for an uncompressed stream']);
    outgoing.headers = withHeaders(headers, [['Accept-Encoding', 'identity']]);
    if (this.#privateSessions.has(session)) {
      outgoing.headers = withHeaders(outgoing.headers, [['X-Session-ID', session]]);
      repairs.push(['session', 'carried the session ID in X-Session-ID']);
    }
    if (corrected) {
      outgoing.url = withPath(url, corrected);
      repairs.push(['prefix', `${url.pathname} to ${corrected}`]);
    }
    return repairs;
  }

  /** The client tries Streamable HTTP at an HTTP+SSE URL. Some fall back only after 404 or 405. */
  #shouldFallBack({ sent, conversation, url }: Exchange): boolean {
    const triesStreamable = sent?.method === 'initialize' && conversation.transport === 'http';
    return this.options.repair && triesStreamable && url.pathname === this.agent.trace.overview.ssePath;
  }

  #forward(request: IncomingMessage, response: ServerResponse, body: Buffer | undefined): void {
    const { agent } = this;
    const outgoing: Outgoing = {
      method: request.method ?? 'GET',
      url: this.#upstreamUrl(request.url ?? '/'),
      headers: this.#upstreamHeaders(request),
      body,
      intent: STEP,
    };
    const lendsToken = this.#mayLendToken(outgoing);
    const repairs = this.options.repair ? this.#repair(outgoing) : [];
    let transfer: Transfer;
    let x: Exchange;
    const note: Rewriting['note'] = (repair, detail) => agent.emit({ type: 'repair', n: x.n, repair, detail });
    const origin = `http://${request.headers.host}`;
    const challenge: Challenge = (status, headers) => this.#signIn.challengeFor(origin, status, headers);
    const relay = new Relay(response, challenge, () => ({
      x,
      origin,
      path: request.url?.split('?', 1)[0] ?? '/',
      repairs: this.options.repair,
      ids: this.#ids,
      limit: agent.trace.run.limits.messageSize,
      note,
      adoptSession: (id) => remember(this.#privateSessions, id, true, MAX_SESSIONS),
    }));

    /** `retryFor` says what to do instead of passing a response on. */
    const send = (url: URL, intent: Intent, retryFor?: (status: number) => (() => unknown) | false): void => {
      if (response.destroyed) return;
      const token = lendsToken && agent.credentials?.token;
      const headers: Header[] = token ? [...outgoing.headers, ['Authorization', `Bearer ${token}`]] : outgoing.headers;
      if (token) this.#noteLent(headers);
      transfer = agent.http.send(
        { ...outgoing, url, headers, intent },
        retryFor ? withRetry(relay, retryFor) : relay,
        (n) => {
          x = agent.trace.exchanges.get(n) as Exchange;
          this.#ids?.noteRequest(x);
          for (const repair of repairs) note(...repair);
        },
      );
      relay.transfer = transfer;
    };

    /** Tries each place in turn, and at last the client's own URL again, whatever comes of that. */
    const search = ([place, ...others]: URL[]): void =>
      send(place ?? outgoing.url, trialOf(x, OTHER_PREFIX), (status) => {
        if (!place) return false;
        if (status >= 300) return () => search(others);
        remember(this.#correctedPaths, outgoing.url.pathname, place.pathname, MAX_SESSIONS);
        note('prefix', `${outgoing.url.pathname} to ${place.pathname}`);
        return false;
      });

    const retryFor = (status: number): (() => unknown) | false => {
      const { sent, conversation } = x;
      if (status === 400 && this.#shouldFallBack(x)) return () => refuseAsSse(response, note);
      const isLost = this.options.repair && sent?.method === 'initialize' && (status === 404 || status === 405);
      if (isLost && conversation.stream)
        return search.bind(null, prefixCorrections(outgoing.url, conversation.stream.url));
      if (status !== 401 || !lendsToken) return false;
      const renewal = (): Promise<unknown> | undefined => agent.credentials?.renew(x).catch(() => false);
      if (sent?.method !== 'tools/call') return async () => [await renewal(), send(outgoing.url, STEP)];
      // A call is never sent twice; the client's own next try has the new token.
      queueMicrotask(renewal);
      return false;
    };
    response.on('close', () => agent.http.transfers.get(transfer?.n)?.hangUp());
    send(outgoing.url, STEP, this.options.repair || lendsToken ? retryFor : undefined);
  }
}

function refuseAsSse(response: ServerResponse, note: Rewriting['note']): void {
  note('status', 'answered 405 in place of 400, so that the client falls back to HTTP+SSE');
  response.writeHead(405, { 'Content-Type': 'text/plain', Allow: 'GET' }).end('Method Not Allowed');
}

/** Keeps a response from the client where `retryFor` has something better to do, and does that once it has ended. */
function withRetry(tap: Tap, retryFor: (status: number) => (() => unknown) | false): Tap {
  let retry: (() => unknown) | false = false;
  return {
    response(status, ...head) {
      retry = retryFor(status);
      if (!retry) tap.response(status, ...head);
    },
    chunk: (bytes) => retry !== false || tap.chunk(bytes),
    end: (error) => (retry ? queueMicrotask(retry) : tap.end(error)),
  };
}
