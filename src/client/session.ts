// One conversation with the server, over either channel and in either lifecycle.

import type { Opening } from '../knowledge/clients/measured.ts';
import { encodeMessage } from '../protocol/jsonrpc.ts';
import { META, type Revision, revisionNamed } from '../protocol/revisions.ts';
import { changeRoute, type Route } from '../protocol/route.ts';
import { EVENT_STREAM } from '../protocol/sse.ts';
import { statelessHeaders } from '../protocol/tools.ts';
import { isObject, rawMembers, rawObject } from '../records/json.ts';
import { type Intent, STEP, type Transport } from '../records/records.ts';
import { awaitsReply, channelOf, failureOf, isSuccess, resumePoint, worked } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { metStaleSocket, wasAccepted } from '../trace/refusals.ts';
import type { Agent, Call, Timeout } from './agent.ts';
import { CLIENT_INFO } from './identity.ts';
import type { Ids } from './ids.ts';

/** A JSON-RPC message to send. `id` and `params` are JSON text, so that they arrive as written. */
export interface Outbound {
  method: string;
  id?: string;
  params?: string;
  /** Members of `_meta`. */
  meta?: Record<string, unknown>;
  headers?: Call['headers'];
}

export interface SendOptions {
  intent?: Intent;
  timeout?: Timeout;
  route?: Partial<Route>;
  fresh?: boolean;
  /** It may have an effect, so it is not sent again where its connection turns out to be stale. */
  once?: boolean;
  /** Ends the wait early. */
  unless?: (x: Exchange) => unknown;
}

const CAPABILITIES = { elicitation: { form: {} } };
const DEFAULT_RETRY_MS = 250;
/** Some servers hold a stream's head back until its first event, and would cost every call the whole deadline. */
const MAX_STREAM_HEAD_MS = 5000;
/** Progress restarts a deadline, but not for ever. */
const MAX_EXTENSIONS = 10;
let conversations = 0;

export class Session {
  readonly conversation = ++conversations;
  route: Route;
  /** HTTP+SSE's stream, or Streamable HTTP's optional one. */
  stream?: Exchange;
  /** The `initialize` or `server/discover` that was answered. */
  opening?: Exchange;
  isReady = false;
  /** Whether messages go to a URL that neither the user nor the server gave. No tool is called there. */
  isGuessed = false;
  /** Whether it is only there to make a race happen again. */
  isForRace = false;
  /** Whether pings over new connections have looked for replicas, and whether they found some. */
  isSampled = false;
  hasReplicas = false;
  /** The steps that failed, and worked when they were repeated. */
  readonly recovered: Exchange[] = [];
  /** A request that got through only by a workaround, whose delay may have hidden a race. */
  hiddenRace?: Exchange;
  /** While the user is being asked something, deadlines wait. */
  busyUntil = 0;
  questions = 0;
  /** How long the server last said to wait before a stream is opened again. */
  retryMs?: number;

  constructor(
    readonly agent: Agent,
    readonly ids: Ids,
    route: Route,
    /** How the client that is imitated introduces itself. */
    private readonly imitated?: Opening,
  ) {
    this.route = route;
  }

  get transport(): Transport {
    return this.route.transport;
  }

  /** A Streamable HTTP server without sessions cannot tell whose stream is whose. */
  get mayAskOnStream(): boolean {
    return this.transport === 'sse' || this.route.headers['Mcp-Session-Id'] !== undefined;
  }

  adopt(change?: Partial<Route>): void {
    this.route = changeRoute(this.route, change);
  }

  hello(id: string): Outbound {
    return { method: this.route.revision.stateless ? 'server/discover' : 'initialize', id };
  }

  /** The most harmless request there is. The stateless revision has no ping. */
  ping(id = this.ids.of('number')): Outbound {
    return this.route.revision.stateless ? this.hello(id) : { method: 'ping', id };
  }

  /** The same message, under an id that has not been used. */
  again(message: Outbound): Outbound {
    return { ...message, id: message.id && this.ids.like(message.id) };
  }

  /** Takes up what the answer to the opening request settles. Returns false where there is no such answer. */
  begin(opening: Exchange): boolean {
    if (opening.conversation.opening !== opening) return false;
    const { stateless } = this.route.revision;
    this.opening = opening;
    this.isReady ||= stateless;
    const session = this.transport === 'http' && !stateless && opening.conversation.session;
    const revision = revisionNamed(opening.conversation.revision);
    const headers = {
      ...(session && { 'Mcp-Session-Id': session.id }),
      ...(revision && { 'MCP-Protocol-Version': revision.name }),
    };
    this.adopt({ headers });
    return true;
  }

  /** Sends a GET and waits up to `ms` for its head. */
  async openStream(intent: Intent, ms: number, headers: Call['headers'] = []): Promise<Exchange> {
    const call = this.#get(intent, headers);
    this.stream = await this.agent.request(call, ms);
    if (this.#dismissIfStale(this.stream)) this.stream = await this.agent.request({ ...call, fresh: true }, ms);
    return this.stream;
  }

  /** Sends a GET and does not wait. It leaves the idle connection to the next POST, which saves that a round trip. */
  startStream(intent: Intent): void {
    this.stream = this.agent.start({ ...this.#get(intent, []), fresh: true });
  }

  /** Waits until the server has answered the GET, since it drops a question that it asks before then. */
  async awaitStream(): Promise<void> {
    const { stream, agent } = this;
    if (!stream || stream.timeout || !this.mayAskOnStream) return;
    await agent.expect(stream, () => stream.response ?? stream.end, {
      ms: Math.min(agent.fullTimeout.ms, MAX_STREAM_HEAD_MS),
    });
  }

  /** Sends a message and waits for its outcome: the reply, the acknowledgement, a failure or the deadline. */
  async send(message: Outbound, options: SendOptions = {}): Promise<Exchange> {
    const route = changeRoute(this.route, options.route);
    const mirrored = route.revision.stateless ? mirrorsOf(message, route.revision) : [];
    const x = await this.post(
      encodeMessage(message.method, message.id, this.#paramsOf(message, route.revision)),
      options,
      mirrored,
    );
    if (!options.once && this.#dismissIfStale(x)) return this.send(this.again(message), { ...options, fresh: true });
    if (message.method === 'notifications/initialized' && wasAccepted(x)) this.isReady = true;
    if (x.redirectedFrom && isSuccess(x) && !options.route?.url) this.adopt({ url: x.url });
    return x;
  }

  async post(body: string, options: SendOptions, headers: Call['headers'] = []): Promise<Exchange> {
    const { intent = STEP, timeout = this.agent.fullTimeout, fresh, unless } = options;
    const route = changeRoute(this.route, options.route);
    const { Accept = `application/json, ${EVENT_STREAM}`, ...own } = this.imitated?.headers ?? {};
    const all: Call['headers'] = [
      ['Content-Type', 'application/json'],
      ['Accept', this.transport === 'http' ? Accept : '*/*'],
      ...merged({ ...own, ...route.headers }, headers),
    ];
    const call = { ...this.#identity, method: 'POST', url: route.url, headers: all, body, intent, fresh };
    const x = await this.agent.request(call, timeout.ms, (sent) => sent.reply || unless?.(sent));
    const isOver = (): unknown =>
      x.reply ||
      failureOf(x) ||
      // A body that we cannot decode is dismissed, and will bring no reply.
      channelOf(x).dismissed ||
      unless?.(x) ||
      (x.sent?.kind === 'request' ? x.cancelled || isListening(x) : x.response);
    if (!(await this.#await(x, isOver, timeout))) this.agent.giveUp(x, timeout);
    else if ((x.response || x.reply) && !x.end && !isListening(x)) await this.#letEnd(x);
    return x;
  }

  close(): void {
    this.agent.hangUp(this.stream);
  }

  get #identity(): Pick<Call, 'conversation' | 'transport'> {
    return { conversation: this.conversation, transport: this.transport };
  }

  /** A server may close an idle connection just as we use it. That is nobody's fault, and a new one settles it. */
  #dismissIfStale(x: Exchange): boolean {
    const isStale = metStaleSocket(x);
    if (isStale) this.agent.emit({ type: 'dismiss', n: x.n });
    return isStale;
  }

  #get(intent: Intent, headers: Call['headers']): Call {
    const all = merged({ ...this.imitated?.headers, Accept: EVENT_STREAM, ...this.route.headers }, headers);
    return { ...this.#identity, method: 'GET', url: this.route.url, headers: all, intent };
  }

  async #await(x: Exchange, isOver: () => unknown, { ms }: Timeout): Promise<boolean> {
    const clock = (): number => this.agent.clock();
    const deadline = (): number =>
      Math.max(
        Math.min(x.progressAt ?? x.request.t, x.request.t + ms * MAX_EXTENSIONS),
        Math.min(this.busyUntil, clock()),
      ) + ms;
    const canResume = (): unknown => awaitsReply(x) && resumePoint(channelOf(x));
    while (!isOver() && clock() < deadline()) {
      await this.agent.until(() => isOver() || canResume(), deadline() - clock());
      if (!isOver() && canResume()) await this.#resume(x, isOver, deadline);
    }
    return Boolean(isOver());
  }

  async #resume(x: Exchange, isOver: () => unknown, deadline: () => number): Promise<void> {
    const channel = channelOf(x);
    const left = (): number => deadline() - this.agent.clock();
    this.retryMs = channel.sse?.reader.retry ?? this.retryMs;
    const retry = this.retryMs ?? DEFAULT_RETRY_MS;
    if ((await this.agent.until(isOver, Math.min(Math.max(retry, 20), left()))) || left() <= 0) return;
    const headers: Call['headers'] = [['Last-Event-ID', resumePoint(channel)]];
    // The opening request's own stream is resumed in the session that it announced.
    if (!this.opening) headers.push(['Mcp-Session-Id', x.conversation.session?.id]);
    await this.agent.request(this.#get({ kind: 'resume', of: x.n }, headers), left());
  }

  /** A response that ends frees its connection for the next request, which saves a round trip. */
  async #letEnd(x: Exchange): Promise<void> {
    if (x.timeout || !(worked(x) || x.reply) || x.sent?.kind !== 'request') await this.agent.drain(x);
    else if (x.sent.method !== 'tools/call') await this.agent.until(() => x.end, 2 + this.agent.roundTrip);
  }

  #paramsOf({ method, params, meta }: Outbound, revision: Revision): string | undefined {
    const { capabilities = CAPABILITIES, clientInfo = CLIENT_INFO } = this.imitated ?? {};
    if (method === 'initialize') return JSON.stringify({ protocolVersion: revision.name, capabilities, clientInfo });
    const perRequest = revision.stateless && {
      [`${META}protocolVersion`]: revision.name,
      [`${META}clientInfo`]: clientInfo,
      [`${META}clientCapabilities`]: capabilities,
      [`${META}logLevel`]: 'info',
    };
    if (!perRequest && !meta) return params;
    const members = rawMembers(params ?? '{}');
    const own = JSON.parse(members.get('_meta') ?? '{}');
    return rawObject(members.set('_meta', JSON.stringify({ ...perRequest, ...meta, ...(isObject(own) && own) })));
  }
}

const mirrorsOf = ({ method, params = '{}', headers = [] }: Outbound, { name }: Revision): Call['headers'] => [
  ...statelessHeaders(name, method, JSON.parse(params)),
  ...headers,
];

const isListening = (x: Exchange): boolean => x.sent?.method === 'subscriptions/listen' && Boolean(x.sse?.events);

const merged = (base: Route['headers'], more: Call['headers']): Call['headers'] =>
  Object.entries({ ...base, ...Object.fromEntries(more) });
