// Forwards a real client's requests to the one target, through the recording client.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Wire } from '../client/wire.ts';
import type { Flight, Outgoing, Tap } from '../net/http.ts';
import { prefixCorrections, withPath } from '../protocol/endpoint.ts';
import type { Exchange } from '../trace/model.ts';
import { headerValue, pairUp, withHeaders } from '../wire/headers.ts';
import { type Header, type Intent, type RepairRecord, STEP } from '../wire/records.ts';
import { MASK } from '../wire/redactor.ts';
import { isTokenLike } from '../wire/sensitive.ts';
import { remember, size } from '../wire/text.ts';
import { type Allowed, objectionTo } from './guard.ts';
import { IdMender } from './ids.ts';
import { HOP_BY_HOP, Relay } from './relay.ts';
import type { Rewriting } from './rewriters.ts';

export interface ProxyOptions {
  allowed: Allowed;
  repair: boolean;
  stringIds: boolean;
  /** Told of each request that is turned away. */
  onRefusal(reason: string): void;
}

type Repair = [repair: RepairRecord['repair'], detail: string];
const SET_BY_US = /^(?:host|expect|content-length)$/i;
const MOST_SESSIONS = 2000;

export class McpProxy {
  /** The target's path as clients are told it. A secret in it is masked, and put back on the way. */
  readonly path: string;
  readonly #ids?: IdMender;
  readonly #privateSessions = new Map<string, true>();
  readonly #correctedPaths = new Map<string, string>();

  constructor(
    private readonly wire: Wire,
    private readonly options: ProxyOptions,
  ) {
    this.path = wire.options.url.pathname
      .split('/')
      .map((segment) => (isTokenLike(segment) ? MASK : segment))
      .join('/');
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
    const { messageSize } = this.wire.trace.run.limits;
    const chunks: Buffer[] = [];
    let length = 0;
    request.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length <= messageSize) chunks.push(chunk);
      else if (!response.headersSent)
        refuse(413, `A request is larger than ${size(messageSize)}. Raise --max-message-size.`);
    });
    request.on('end', async () => {
      if (this.wire.credentials) await this.wire.credentials.prepare().catch(() => {});
      if (length <= messageSize && !response.destroyed)
        this.#forward(request, response, length > 0 ? Buffer.concat(chunks, length) : undefined);
    });
  };

  #upstreamUrl(requested: string): URL {
    const target = this.wire.options.url;
    const url = new URL(target.origin + requested);
    if (url.pathname.includes(MASK)) {
      const secrets = target.pathname.split('/');
      url.pathname = url.pathname
        .split('/')
        .map((segment, i) => (segment === MASK ? (secrets[i] ?? segment) : segment))
        .join('/');
    }
    if (target.search && url.pathname === target.pathname) {
      for (const [name, value] of target.searchParams)
        if (!url.searchParams.has(name)) url.searchParams.set(name, value);
    }
    return url;
  }

  #upstreamHeaders(request: IncomingMessage): Header[] {
    const own = pairUp(request.rawHeaders).filter(([name]) => !HOP_BY_HOP.test(name) && !SET_BY_US.test(name));
    const token = !request.headers.authorization && this.wire.credentials?.token;
    const added: Header[] = token
      ? [['Authorization', `Bearer ${token}`], ...this.wire.options.headers]
      : this.wire.options.headers;
    return added.length > 0 ? withHeaders(own, added) : own;
  }

  /** Changes the request where a repair calls for it, and says what it changed. */
  #mend(outgoing: Outgoing): Repair[] {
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

  #forward(request: IncomingMessage, response: ServerResponse, body: Buffer | undefined): void {
    const { wire } = this;
    const outgoing: Outgoing = {
      method: request.method ?? 'GET',
      url: this.#upstreamUrl(request.url ?? '/'),
      headers: this.#upstreamHeaders(request),
      body,
      intent: STEP,
    };
    const repairs = this.options.repair ? this.#mend(outgoing) : [];
    let flight: Flight;
    let x: Exchange;
    const note: Rewriting['note'] = (repair, detail) => wire.emit({ type: 'repair', n: x.n, repair, detail });
    const relay = new Relay(response, () => ({
      x,
      origin: `http://${request.headers.host}`,
      path: request.url?.split('?', 1)[0] ?? '/',
      repairs: this.options.repair,
      ids: this.#ids,
      limit: wire.trace.run.limits.messageSize,
      note,
      adoptSession: (id) => remember(this.#privateSessions, id, true, MOST_SESSIONS),
    }));
    const send = (url: URL, intent: Intent, tap: Tap): void => {
      flight = wire.http.send({ ...outgoing, url, intent }, tap, (n) => {
        x = wire.trace.exchanges.get(n) as Exchange;
        this.#ids?.noteRequest(x);
        for (const repair of repairs) note(...repair);
      });
      relay.flight = flight;
    };
    /** Tries each URL while the answer is that nothing is there; the last is the client's own, whatever comes of it. */
    const search = (url: URL, intent: Intent, others?: URL[]): void => {
      let isMiss = false;
      send(url, intent, {
        response: (status, ...head) => {
          others ??=
            x.sent?.method === 'initialize' && x.conversation.stream
              ? [...prefixCorrections(url, x.conversation.stream.url), url]
              : [];
          isMiss = others.length > 0 && (intent === STEP ? status === 404 || status === 405 : status >= 300);
          if (!isMiss && url !== outgoing.url) {
            remember(this.#correctedPaths, outgoing.url.pathname, url.pathname, MOST_SESSIONS);
            note('prefix', `${outgoing.url.pathname} to ${url.pathname}`);
          }
          if (!isMiss) relay.response(status, ...head);
        },
        chunk: (bytes) => isMiss || relay.chunk(bytes),
        end: (error) => {
          const [next, ...rest] = isMiss ? (others ?? []) : [];
          const experiment: Intent = { kind: 'experiment', of: x.n, change: 'prefix' };
          if (next) queueMicrotask(() => response.destroyed || search(next, experiment, rest));
          else relay.end(error);
        },
      });
    };
    response.on('close', () => response.writableFinished || flight.hangUp());
    if (this.options.repair && body) search(outgoing.url, STEP);
    else send(outgoing.url, STEP, relay);
  }
}
