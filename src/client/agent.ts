// Sends requests for one examination, and waits on the trace for what comes of them.

import { Http, type HttpOptions, type Outgoing } from '../net/http.ts';
import { keepsMethod } from '../protocol/status.ts';
import { withHeaders } from '../records/headers.ts';
import type { Emit, Header } from '../records/records.ts';
import { idsIn } from '../records/sensitive.ts';
import { isDirect, isSuccess, latencyOf, redirectTarget, responseHeader, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import type { Trace } from '../trace/trace.ts';
import { USER_AGENT, USUAL_ENCODINGS } from './identity.ts';

export class Interrupted extends Error {}

/** A source of bearer tokens for the target. */
export interface Credentials {
  readonly token: string | undefined;
  /** Renews the token if it has run out. */
  prepare(): Promise<void>;
  /** Tries for a better token after a 401; returns whether there is one. */
  renew(refused: Exchange): Promise<boolean>;
}

export interface AgentOptions extends HttpOptions {
  /** The user's own headers. They go to the target's origin and nowhere else. */
  headers: Header[];
  /** Milliseconds for each step of the handshake. */
  timeout: number;
  signal?: AbortSignal;
}

export interface Timeout {
  ms: number;
  shortened?: boolean;
}

export interface Call extends Omit<Outgoing, 'headers'> {
  /** An undefined value leaves out a header that would be sent otherwise. */
  headers: [name: string, value: string | undefined][];
  /** Sends none of the user's headers or tokens. */
  anonymous?: boolean;
  /** Where else a redirect may lead. */
  mayVisit?: (url: URL) => boolean;
}

const MAX_REDIRECTS = 5;
export const MOMENT_MS = 400;
/** Until a first answer shows how slow the link is, a short timeout is this share of the full one, and a second at least. */
const UNKNOWN_LINK = { share: 0.3, minMs: 1000 };
/** Beyond the next hop, one lost packet delays an answer by about a second. */
const DISTANT = { latencyMs: 20, lostPacketMs: 1200 };
/** How far one packet may fall behind the one before it, as a share of a round trip. */
const TRAILING = { share: 0.35, maxMs: 150 };
const USUAL_HEADERS: Header[] = [USER_AGENT, ['Accept-Encoding', USUAL_ENCODINGS]];

function mayFollow(call: Call, redirect: Exchange, to: URL): boolean {
  if (call.method !== 'GET' && !keepsMethod(statusOf(redirect))) return false;
  return to.origin === redirect.url.origin || call.mayVisit?.(to) === true;
}

export class Agent {
  readonly http: Http;
  credentials?: Credentials;
  /** The origin that the user gave as the same server's own. It gets the target's headers and tokens too. */
  directOrigin?: string;
  /** Every Streamable HTTP session that the server has started for us and that is not closed yet. */
  readonly openSessions = new Map<string, Exchange>();
  /** How long the last new connection took to open. */
  roundTrip = 0;
  #signal?: AbortSignal;
  #slowest = 0;
  #lastEndAt = 0;
  #fastest = Number.POSITIVE_INFINITY;
  readonly #waiters = new Set<() => void>();
  readonly #shielded = new Set<Promise<unknown>>();

  constructor(
    readonly options: AgentOptions,
    readonly trace: Trace,
    readonly emit: Emit,
    /** The time as the records count it. */
    readonly clock: () => number,
    /** Keeps a value out of every output. */
    readonly conceal: (secret: string) => void,
  ) {
    this.#signal = options.signal;
    this.#signal?.addEventListener('abort', this.#wake);
    this.http = new Http(options, (record) => {
      emit(record);
      if ('n' in record) this.#observe(trace.exchanges.get(record.n ?? 0), record.type);
      this.#wake();
    });
  }

  get fullTimeout(): Timeout {
    return { ms: this.options.timeout };
  }

  /** Whether any request has had a response in time. */
  get hasAnswer(): boolean {
    return Number.isFinite(this.#fastest);
  }

  /** Whether round trips cost next to nothing. */
  get isNear(): boolean {
    return this.#fastest <= DISTANT.latencyMs;
  }

  /** How long to look for something that usually comes at once. Nothing is concluded from its absence. */
  get momentMs(): number {
    return Math.min(this.options.timeout, MOMENT_MS + 3 * this.#slowest);
  }

  /** For experiments: enough for a server that answers at all, over this link. */
  get shortTimeout(): Timeout {
    const { timeout } = this.options;
    const allowance = this.isNear ? 0 : DISTANT.lostPacketMs;
    const ms = this.hasAnswer ? this.momentMs + allowance : Math.max(UNKNOWN_LINK.minMs, timeout * UNKNOWN_LINK.share);
    return { ms: Math.min(timeout, ms), shortened: true };
  }

  /** Resolves to whether `condition` came true in time. */
  until(condition: () => unknown, ms: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const stop = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(check);
      };
      const check = (isLastChance = false): void => {
        const isMet = Boolean(condition());
        if (!isMet && !isLastChance && !this.#isInterrupted) return;
        stop();
        if (this.#isInterrupted) reject(new Interrupted());
        else resolve(isMet);
      };
      // On a busy machine the answer may be waiting in the socket when the timer fires, so look there first.
      const timer = setTimeout(() => setImmediate(check, true), Math.max(0, ms));
      this.#waiters.add(check);
      check();
    });
  }

  async pause(ms: number): Promise<void> {
    await this.until(() => false, ms);
  }

  /** A server may close a connection right after its answer, and on an uneven link that news trails the answer. */
  async awaitTrailingClose(): Promise<void> {
    if (this.isNear || !this.hasAnswer) return;
    await this.pause(this.#lastEndAt + Math.min(TRAILING.maxMs, this.#fastest * TRAILING.share) - this.clock());
  }

  /** Sends a request and does not wait. */
  start({ headers, anonymous, mayVisit: _, ...call }: Call): Exchange {
    if (this.#isInterrupted) throw new Interrupted();
    const isTrusted = !anonymous && [this.options.url.origin, this.directOrigin].includes(call.url.origin);
    const token = isTrusted && this.credentials?.token;
    const own: Header[] = token ? [['Authorization', `Bearer ${token}`]] : [];
    const given = isTrusted ? withHeaders(own, this.options.headers) : [];
    const removals = headers.filter(([, value]) => value === undefined);
    const all = withHeaders(withHeaders(withHeaders(USUAL_HEADERS, headers), given), removals);
    return this.trace.exchanges.get(this.http.send({ ...call, headers: all }).n) as Exchange;
  }

  /**
   * Sends a request, and waits for its response's head or for `isAnswered`; a refusal is read to its end.
   * Redirects that stay on the origin and keep the method are followed.
   */
  async request(call: Call, ms: number, isAnswered?: (x: Exchange) => unknown): Promise<Exchange> {
    const deadline = performance.now() + ms;
    const visited = new Set<string>();
    for (let hop = call; ; ) {
      const x = this.start(hop);
      visited.add(x.url.href);
      await this.until(() => x.response || x.end || isAnswered?.(x), deadline - performance.now());
      if (!x.response || isSuccess(x)) return x;
      await this.drain(x);
      const url = redirectTarget(x);
      if (!url || !mayFollow(call, x, url) || visited.has(url.href) || visited.size > MAX_REDIRECTS) return x;
      hop = { ...call, url, redirectOf: x.n };
    }
  }

  /** Reads the rest of a body that should be short. */
  async drain(x: Exchange): Promise<void> {
    if (!(await this.until(() => x.end, this.shortTimeout.ms))) this.hangUp(x);
  }

  /** Waits until `timeout` has passed since the request was sent, and gives up if `condition` is not met by then. */
  async expect(x: Exchange, condition: () => unknown, timeout: Timeout): Promise<void> {
    if (!(await this.until(condition, x.request.t + timeout.ms - this.clock()))) this.giveUp(x, timeout);
  }

  giveUp(x: Exchange, { ms, shortened }: Timeout): void {
    this.emit({ type: 'timeout', n: x.n, ms, shortened });
  }

  /** Lists something in the report as not checked. */
  leaveUnchecked(subject: string): void {
    this.emit({ type: 'observation', about: 'unchecked', subject, details: [] });
  }

  hangUp(x: Exchange | undefined): void {
    if (x) this.http.transfers.get(x.n)?.hangUp();
  }

  /** Runs work that Ctrl-C must not cut short, such as spending a refresh token and saving its successor. */
  async shield<T>(work: () => Promise<T>): Promise<T> {
    const running = Promise.resolve().then(work);
    this.#shielded.add(running);
    try {
      return await running;
    } finally {
      this.#shielded.delete(running);
      this.#wake();
    }
  }

  /** Resolves once no shielded work is under way. */
  async whenUnshielded(): Promise<void> {
    await Promise.allSettled(this.#shielded);
  }

  /** Lets the clean-up run, even after Ctrl-C. */
  ignoreInterrupts(): void {
    this.#signal?.removeEventListener('abort', this.#wake);
    this.#signal = undefined;
  }

  get #isInterrupted(): boolean {
    return this.#signal?.aborted === true && this.#shielded.size === 0;
  }

  readonly #wake = (): void => {
    for (const check of this.#waiters) check();
  };

  #observe(x: Exchange | undefined, type: string): void {
    if (!x) return;
    if (x.socket && type === 'socket') this.roundTrip = x.socket.connect;
    // A proxy goes on forwarding what it can no longer read, and its client's sessions are not its own to close.
    if (x.exceeded && !x.end) this.http.transfers.get(x.n)?.[this.trace.isWatching ? 'stopRecording' : 'hangUp']();
    if (this.trace.isWatching || (type !== 'response' && type !== 'end')) return;
    if (x.role === 'message') this.#lastEndAt = this.clock();
    this.#noteLatency(x);
    if (type === 'response' && x.role !== 'other') this.#noteSession(x);
  }

  #noteLatency(x: Exchange): void {
    if (!x.response || x.timeout || x.sent?.method === 'tools/call' || isDirect(x)) return;
    const firstByte = x.response.t - x.request.t;
    this.#slowest = Math.max(this.#slowest, (x.role === 'message' && latencyOf(x)) || firstByte);
    this.#fastest = Math.min(this.#fastest, firstByte);
  }

  #noteSession(x: Exchange): void {
    const [id] = idsIn(responseHeader(x, 'mcp-session-id') ?? '');
    const isNew = id && id !== x.carried?.id && !x.conversation.stream?.sse?.endpoint;
    if (isNew && !this.openSessions.has(id)) this.openSessions.set(id, x);
  }
}
