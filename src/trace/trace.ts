import { looksLikeUrl } from '../protocol/endpoint.ts';
import type { Message } from '../protocol/jsonrpc.ts';
import { type Block, EVENT_STREAM } from '../protocol/sse.ts';
import { remember } from '../records/bounded-map.ts';
import { headerValue } from '../records/headers.ts';
import { objectOr, rawAt, tryParse } from '../records/json.ts';
import type { FinishRecord, LogRecord, RequestRecord, ResponseRecord, RunRecord, Timed } from '../records/records.ts';
import { type BodyListener, BodyReader } from './body.ts';
import { Conversations, noteReply, sessionCarriedBy } from './conversations.ts';
import { awaitsReply, failureOf, isComparison, isFirstContact, isOpening, isSuccess } from './facts.ts';
import type { Conversation, Exchange, Frame, TraceListener } from './model.ts';
import { Overview } from './overview.ts';
import { notePage } from './paging.ts';
import { markGarbled, place, settleForCandidate } from './pairing.ts';
import { mayConcernSession, namesSession, wasAccepted } from './refusals.ts';
import { messagesIn, newExchange } from './request.ts';
import { SignIns } from './sign-ins.ts';

const MAX_PENDING = 10_000;
const MAX_OVERDUE = 32;

/** A GET is a stream if the client asks for one, or the server sends one anyway. */
function noteIfStream(x: Exchange, mediaTypes: string | undefined): void {
  if (x.role !== 'other' || x.request.method !== 'GET' || !mediaTypes?.includes(EVENT_STREAM)) return;
  x.role = x.conversation.transport === 'sse' ? 'stream' : 'listen';
  if (x.role === 'stream') x.conversation.stream = x;
  else if (x.intent.kind !== 'resume') x.conversation.listen = x;
}

function noteActivity(x: Exchange, t: number): void {
  x.longestSilence = Math.max(x.longestSilence ?? 0, t - x.activeAt);
  x.activeAt = t;
}

function countOutcome(x: Exchange): void {
  const { conversation } = x;
  if (mayConcernSession(x)) conversation.refused++;
  else if (wasAccepted(x)) conversation.accepted++;
  if (x.carried && namesSession(x)) conversation.lost ??= x;
}

/**
 * Turns records into exchanges, frames and conversations, and tells its listeners.
 * Our own runs are short, and their exchanges settle at the finish, with every experiment attached.
 * Traffic that is only watched may go on for ever, so each of its exchanges settles, and is let go, as it ends.
 */
export class Trace {
  readonly overview = new Overview();
  readonly signIns = new SignIns();
  readonly conversations = new Conversations();
  readonly exchanges = new Map<number, Exchange>();
  readonly listeners: TraceListener[] = [];
  /** What the source of the records says that it could not check. */
  readonly unchecked = new Set<string>();
  finish?: Timed<FinishRecord>;
  now = 0;
  readonly #overdue: Exchange[] = [];
  /** The latest 401, which OAuth discovery may follow up after it was let go. */
  #challenged?: Exchange;
  readonly #bodies = new Map<number, BodyReader>();
  readonly #bodyListener: BodyListener = {
    frame: (frame) => this.#addFrame(frame),
    event: (block, via) => this.#addEvent(block, via),
    keepAlive: (comment, via) => {
      for (const listener of this.listeners) listener.keepAlive?.(comment, via, this.now);
    },
  };

  constructor(readonly run: RunRecord) {}

  /** Whether the client is somebody else's. */
  get isWatching(): boolean {
    return this.run.source !== 'probe';
  }

  get hasCalledTool(): boolean {
    return [...this.exchanges.values()].some((x) => x.sent?.method === 'tools/call');
  }

  add(record: LogRecord): void {
    this.now = Math.max(this.now, record.t);
    if (record.type === 'request') this.#addRequest(record);
    if (record.type === 'observation' && record.about === 'unchecked') this.unchecked.add(record.subject);
    const x = 'n' in record && record.n !== undefined ? this.exchanges.get(record.n) : undefined;
    if (record.type === 'finish') this.finish = record;
    else if (x) this.#update(x, record);
    this.signIns.note(record, x, this.run.target);
    for (const listener of this.listeners) listener.record?.(record, x);
    if (record.type === 'finish') this.#afterFinish();
    else if (x && record.type === 'timeout') this.#afterTimeout(x);
    else if (x && record.type === 'end') this.#afterEnd(x);
  }

  /** How far a handshake gets at the server's own URL says nothing about the target. */
  #overviewOf(x: Exchange): Overview | undefined {
    return isComparison(x) ? undefined : this.overview;
  }

  #addRequest(request: Timed<RequestRecord>): void {
    const url = new URL(request.url);
    const carried = sessionCarriedBy(request, url);
    const conversation = this.conversations.of(request, url, carried);
    const { messages, isBatch } = messagesIn(request.body, this.run.limits);
    const all = messages.map((sent) => {
      const part = newExchange({ request, url, conversation, carried, sent });
      this.#noteSent(part, sent);
      return part;
    });
    const x =
      all.find(({ sent }) => sent?.kind === 'request') ??
      all[0] ??
      newExchange({ request, url, conversation, carried });
    if (isBatch) for (const part of all) part.batch = all;
    this.exchanges.set(x.n, x);
    this.#link(x);
    noteIfStream(x, headerValue(request.headers, 'accept'));
  }

  #link(x: Exchange): void {
    x.parent = x.intent.of === this.#challenged?.n ? this.#challenged : this.exchanges.get(x.intent.of ?? 0);
    x.redirectedFrom = this.exchanges.get(x.request.redirectOf ?? 0);
    if (x.redirectedFrom) x.redirectedFrom.redirectedTo = x;
    const siblings = x.parent?.followUps;
    if (x.redirectedFrom && siblings?.includes(x.redirectedFrom)) siblings[siblings.indexOf(x.redirectedFrom)] = x;
    else siblings?.push(x);
  }

  #noteSent(x: Exchange, sent: Message): void {
    const { conversation } = x;
    conversation.posts++;
    if (sent.kind === 'request') {
      remember(conversation.pending, sent.id ?? '', x, MAX_PENDING);
    } else if (sent.method === 'notifications/initialized') {
      conversation.initialized = x;
    } else if (sent.method === 'notifications/cancelled') {
      this.#noteCancelled(x, rawAt(sent.text, ['params', 'requestId']) ?? '');
    }
  }

  #noteCancelled({ conversation, carried }: Exchange, id: string): void {
    const isSessionless = (other: Exchange): boolean => other.sent?.id === id && !other.carried && awaitsReply(other);
    // Without a session, nothing but the id ties two requests together.
    const request =
      conversation.pending.get(id) ?? (carried ? undefined : [...this.exchanges.values()].findLast(isSessionless));
    if (!request || failureOf(request)) return;
    request.cancelled = true;
    this.#settleIfDone(request);
  }

  #update(x: Exchange, record: LogRecord): void {
    if (record.type === 'data') {
      noteActivity(x, record.t);
      this.#bodies.get(x.n)?.add(record.text);
    } else if (record.type === 'response') this.#addResponse(x, record);
    else if (record.type === 'end') {
      x.end = record;
      this.#bodies.get(x.n)?.end();
      this.#bodies.delete(x.n);
    } else if (record.type === 'socket') x.socket = record;
    else if (record.type === 'timeout') x.timeout = record;
    else if (record.type === 'dismiss') x.dismissed = true;
    else if (record.type === 'dial') x.dials.push(record);
    else if (record.type === 'repair' && x.repairs.length < 8) x.repairs.push(record);
  }

  #addResponse(x: Exchange, response: Timed<ResponseRecord>): void {
    x.response = response;
    noteActivity(x, response.t);
    if (this.isWatching) noteIfStream(x, headerValue(response.headers, 'content-type'));
    this.#bodies.set(x.n, new BodyReader(x, this.run.limits, this.#bodyListener));
    this.#overviewOf(x)?.noteResponse(x);
    if (response.status === 401 && x.role !== 'other') this.#challenged = x;
    if (!isSuccess(x)) this.#forget(x);
    else if (isOpening(x)) this.conversations.noteHeaders(x, response.headers);
  }

  #addEvent(block: Block, via: Exchange): void {
    const { endpoint } = via.sse ?? {};
    const url = endpoint?.url ?? endpoint?.unwrapped;
    this.#overviewOf(via)?.noteBlock(block, via);
    if (block.event?.event === 'endpoint') {
      if (url && via.role === 'stream') this.conversations.noteEndpoint(via, url);
    } else if (block.event) this.#noteGreeting(via, block.event.event, block.event.data);
    for (const listener of this.listeners) listener.event?.(block, via, this.now);
  }

  #noteGreeting(via: Exchange, eventName: string | undefined, data: string): void {
    if (via.role !== 'stream' || via.conversation.posts > 0 || data.length > 8192) return;
    const meant = !eventName && looksLikeUrl(data) && !via.sse?.endpoint && URL.parse(data, via.url.href);
    if (meant) this.conversations.noteEndpoint(via, meant);
    else this.conversations.noteGreeting(via, eventName, tryParse(data) ?? data);
  }

  #addFrame(frame: Frame): void {
    const { via, message, block } = frame;
    if (block) this.#overviewOf(via)?.noteBlock(block, via);
    if (message?.kind !== 'reply') this.#noteGreeting(via, undefined, frame.text);
    const isEarly = via.role === 'stream' && !via.sse?.endpoint && via.conversation.posts === 0;
    if (via.sse && isEarly && (message?.kind !== 'reply' || this.run.source !== 'curl')) {
      frame.isGreeting = true;
      via.sse.greeting ??= block;
    } else if (!message) markGarbled(frame);
    else if (message.kind === 'reply') {
      // curl's output holds no requests, so its replies are neither matched nor foreign.
      if (this.run.source !== 'curl') place(frame, message);
    } else if (message.method === 'notifications/progress') this.#noteProgress(via.conversation, message);
    this.#announce(frame);
  }

  #noteProgress({ pending }: Conversation, { params }: Message): void {
    for (const request of params.progressToken === undefined ? [] : pending.values()) {
      if (objectOr(request.sent?.params._meta).progressToken !== params.progressToken) continue;
      request.progressAt = this.now;
      request.progress ??= { firstAt: this.now, count: 0 };
      request.progress.count++;
    }
  }

  #announce(frame: Frame): void {
    notePage(frame, this.run.limits);
    noteReply(frame);
    this.#overviewOf(frame.via)?.noteReply(frame);
    for (const listener of this.listeners) listener.frame?.(frame);
    if (frame.answers) this.#settleIfDone(frame.answers);
  }

  #afterFinish(): void {
    for (const x of this.exchanges.values()) this.#settle(x, true);
    for (const listener of this.listeners) listener.finished?.();
  }

  #afterTimeout(x: Exchange): void {
    const adopted = x.timeout?.shortened ? undefined : settleForCandidate(x);
    if (adopted) this.#announce(adopted);
    if (!this.isWatching || adopted) return;
    this.#settle(x, x.end !== undefined);
    // The latest few stay pending, in case their replies are only late.
    if (this.#overdue.push(x) > MAX_OVERDUE) this.#forget(this.#overdue.shift() as Exchange);
  }

  #afterEnd(x: Exchange): void {
    const { conversation } = x;
    if (x.role === 'message' && !isFirstContact(x)) countOutcome(x);
    if (!x.response) this.#forget(x);
    this.conversations.noteResumable(x);
    this.#endBatch(x);
    // A held stream may bring any number of pings, and nothing is judged of our answers.
    if (!this.isWatching && x.sent?.kind === 'reply') this.exchanges.delete(x.n);
    for (const request of x.role === 'stream' && this.isWatching ? conversation.pending.values() : []) {
      const adopted = settleForCandidate(request);
      if (adopted) this.#announce(adopted);
      else this.#settleIfDone(request);
    }
    this.#settleIfDone(x);
  }

  /** The other messages of a batch have had the same response. A refusal of it is judged once. */
  #endBatch(x: Exchange): void {
    const { response, end, format, sse, excerpt, activeAt } = x;
    for (const part of x.batch?.filter((each) => each !== x) ?? []) {
      Object.assign(part, { response, end, format, sse, excerpt, activeAt });
      if (isSuccess(x) && part.sent?.kind === 'request') this.#settleIfDone(part);
      else this.#forget(part);
    }
  }

  #settleIfDone(x: Exchange): void {
    if (!this.isWatching || !x.end || awaitsReply(x)) return;
    this.#settle(x, true);
    this.#forget(x);
  }

  #settle(x: Exchange, letGo: boolean): void {
    if (letGo && this.isWatching && this.exchanges.get(x.n) === x) this.exchanges.delete(x.n);
    for (const listener of this.listeners) listener.settled?.(x);
  }

  #forget(x: Exchange): void {
    const { pending } = x.conversation;
    if (pending.get(x.sent?.id ?? '') === x) pending.delete(x.sent?.id ?? '');
  }
}
