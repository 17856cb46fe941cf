// The trace as lines for people. Floods are folded and old lines dropped, so that it stays small.

import { labelOf } from '../experiments/index.ts';
import { detailOf, isTrial } from '../experiments/outcome.ts';
import type { Block } from '../protocol/sse.ts';
import { objectOr, textOr } from '../records/json.ts';
import type { Header, LogRecord, Purpose } from '../records/records.ts';
import { clip, plural, quote } from '../records/text.ts';
import {
  describeEnd,
  describeMessage,
  describeOutcome,
  describeRequest,
  describeResponse,
  describeResult,
  describeSilence,
  words,
} from '../trace/describe.ts';
import { describeDial, describeSocket } from '../trace/describe-network.ts';
import { isOpening, isProbe, isSuccess, responseHeader, revisionOf, wasDropped } from '../trace/facts.ts';
import type { Exchange, Frame, TraceListener } from '../trace/model.ts';
import { hasNoRoute } from '../trace/refusals.ts';
import type { Trace } from '../trace/trace.ts';
import type { OtherClients } from './other-clients.ts';

export interface Entry {
  /** Milliseconds since the run began. */
  t: number;
  exchange?: number;
  direction: 'sent' | 'received' | 'note';
  text: string;
  /** Why the request was sent, if not as a step. */
  tag?: string;
  failed?: boolean;
  /** Shown only on request. */
  minor?: boolean;
  headers?: Header[];
  body?: string;
}

const [FIRST_KEPT, LAST_KEPT] = [300, 700];
const MAX_BODY = 8192;
/** Lines that nobody asked for: this many at once, then so many a second. */
const [BURST, PER_SECOND] = [30, 5];
const QUIET_PURPOSES: Purpose[] = ['other-session', 'id', 'new-connection', 'era', 'list', 'unknown-session', 'survey'];
/** Captures keep the purposes' ids, and people read these. */
const PURPOSE_TAGS: Partial<Record<Purpose, string>> = {
  era: 'stateless',
  replay: 'new session',
  answer: '',
  close: '',
};
const MAX_ALIKE_SHOWN = 3;

function tagOf(x: Exchange): string | undefined {
  const { intent } = x;
  if (intent.kind === 'experiment') return labelOf(intent.change);
  if (intent.kind === 'probe') return PURPOSE_TAGS[intent.purpose] ?? intent.purpose.replace('-', ' ');
  if (intent.kind === 'resume') return 'resuming';
  return revisionOf(x)?.stateless ? 'stateless' : undefined;
}

/** Routine probes, and trials that say what an earlier one has said, are shown only on request. */
function isMinor(x: Exchange): boolean {
  const { intent, parent } = x;
  if (intent.kind === 'probe') {
    const isRoutineAnswer = intent.purpose === 'answer' && (x.role === 'listen' || x.conversation.posts > BURST);
    const { opening } = x.conversation;
    const closesProbe = intent.purpose === 'close' && opening?.intent.kind === 'probe' && isMinor(opening);
    return QUIET_PURPOSES.includes(intent.purpose) || isRoutineAnswer || closesProbe;
  }
  if (intent.kind !== 'experiment' || !parent) return false;
  if (isMinor(parent)) return true;
  const isAlike = (trial: Exchange): boolean =>
    trial.n < x.n && isTrial(trial, { id: intent.change }) && detailOf(trial) === detailOf(x);
  return parent.followUps.filter(isAlike).length >= MAX_ALIKE_SHOWN;
}

function describeForeign({ message, match }: Frame): string {
  if (match === 'duplicate') return `another reply with id=${clip(message?.id ?? '', 60)} (not shown)`;
  return `a ${message?.kind ?? 'message'} meant for another client (not shown)`;
}

function describeFrame({ message, answers, match, text, isGreeting, via }: Frame): string {
  if (!message) return `message  ${clip(text, 200)}`;
  const { method, params } = message;
  if (method === 'notifications/progress') {
    const amount = [params.progress, params.total].filter((value) => typeof value === 'number').join('/');
    return words(`progress ${amount}`, clip(textOr(params.message) ?? '', 200));
  }
  if (method === 'notifications/message')
    return `log ${clip(textOr(params.level) ?? '', 20)}  ${clip(textOr(params.data) ?? JSON.stringify(params.data ?? null), 200)}`;
  const session = isGreeting && via.conversation.privateSession?.id;
  const asked = method === 'elicitation/create' && quote(textOr(objectOr(params).message) ?? '', 100);
  const wanted =
    answers &&
    answers.sent?.id !== message.id &&
    match !== 'exact' &&
    `(sent as id=${clip(answers.sent?.id ?? '', 60)})`;
  return words(
    describeMessage(message),
    wanted,
    asked,
    session && `sessionId=${session}`,
    answers && describeResult(answers, message.result),
  );
}

export class Transcript implements TraceListener {
  readonly #first: Entry[] = [];
  #last: Entry[] = [];
  readonly #sealed = new WeakSet<Entry>();
  /** The entries that were kept at the last `seal`. */
  #old = new Set<Entry>();
  #dropped = 0;
  #allowance = BURST;
  #allowanceAt = 0;
  #folded = 0;
  readonly #home?: string;
  readonly #isListening: boolean;

  /** With `detailed`, entries carry headers and bodies. */
  constructor(
    private readonly trace: Trace,
    private readonly detailed: boolean,
    private readonly otherClients: OtherClients,
    private readonly onEntry?: (entry: Entry) => void,
  ) {
    this.#home = URL.parse(trace.run.target)?.origin;
    this.#isListening = trace.run.command === 'connect';
  }

  entries(): Entry[] {
    const last = this.#last.slice(-LAST_KEPT);
    const dropped = this.#dropped + this.#last.length - last.length;
    const gap: Entry[] =
      dropped > 0 ? [{ t: last[0]?.t ?? 0, direction: 'note', text: `${plural(dropped, 'line')} left out` }] : [];
    return [...this.#first, ...gap, ...last];
  }

  /** Rewrites the entries that were here the last time already. Most are dropped before then, and cost nothing. */
  seal(hide: (entry: Entry) => Entry): void {
    const kept = [...this.#first, ...this.#last.slice(-LAST_KEPT)].filter((entry) => !this.#sealed.has(entry));
    for (const entry of kept) if (this.#old.has(entry)) this.#sealed.add(Object.assign(entry, hide(entry)));
    this.#old = new Set(kept);
  }

  record(record: LogRecord, x: Exchange | undefined): void {
    if (record.type === 'finish') this.#unfold();
    if (!x) return;
    if (record.type === 'request') {
      this.#add(x, 'sent', describeRequest(x, this.#home), {
        tag: tagOf(x),
        headers: record.headers,
        body: record.body,
      });
    } else if (record.type === 'response' && isSuccess(x)) this.#addResponse(x);
    else if (record.type === 'end') this.#addEnd(x);
    else if (record.type === 'socket') {
      this.#add(x, 'note', describeSocket(record), { minor: !this.#isListening || x.n > 1 });
    } else if (record.type === 'timeout') this.#add(x, 'note', describeSilence(x, record.ms), { failed: true });
    else if (record.type === 'repair') this.#add(x, 'note', `repaired: ${record.detail}`);
    else if (record.type === 'dial') {
      this.#add(x, 'note', describeDial(record), { tag: 'experiment' });
    }
  }

  frame(frame: Frame): void {
    const { answers, via, match, message, block, text } = frame;
    if (!answers && !this.#mayShowUnasked(via)) return;
    const isForeign = this.otherClients.owns(frame);
    // One event may hold the messages of several clients.
    const isWholeEvent = frame.flaw !== 'array' && frame.flaw !== 'run-together';
    const body = isForeign ? undefined : (isWholeEvent && block?.raw) || text;
    const described = isForeign ? describeForeign(frame) : describeFrame(frame);
    const failed = Boolean(message?.error || frame.flaw || match === 'type' || match === 'value');
    const minor = !answers && (frame.flaw === 'in-post' || (via.role === 'message' && isMinor(via)));
    this.#add(answers ?? via, 'received', described, { body, failed, ...(!answers && { minor }) });
  }

  event({ event, raw }: Block, via: Exchange): void {
    const isEndpoint = event?.event === 'endpoint' && via.sse?.endpoint?.raw === raw && via.conversation.posts === 0;
    if (!isEndpoint && !this.#mayShowUnasked(via)) return;
    const text = event?.data
      ? words(clip(event.event ?? 'message', 40), clip(event.data, 300))
      : 'an event without data';
    this.#add(via, 'received', text, { body: raw, ...(!event?.data && { minor: true }) });
  }

  keepAlive(comment: string, via: Exchange): void {
    if (this.#mayShowUnasked(via))
      this.#add(via, 'received', `keep-alive  ${clip(comment, 80)}`, { minor: !this.#isListening });
  }

  #addResponse(x: Exchange): void {
    const session = isOpening(x) && responseHeader(x, 'mcp-session-id');
    const isPrelude =
      x.sent?.kind === 'request' && !session && !(this.#isListening && x.conversation.transport === 'http');
    const text = words(describeResponse(x), session && `Mcp-Session-Id: ${session}`);
    this.#add(x, 'received', text, { headers: x.response?.headers, ...(isPrelude && { minor: true }) });
  }

  #addEnd(x: Exchange): void {
    if (x.response && !isSuccess(x)) {
      const isExpected = x.role === 'listen' && x.response.status === 405;
      const text = isExpected ? '405  the server offers no stream' : describeResponse(x);
      this.#add(x, 'received', text, {
        headers: x.response.headers,
        body: x.excerpt,
        failed: !isExpected && x.response.status >= 400,
      });
    } else if (hasNoRoute(x)) {
      this.#add(x, 'received', describeOutcome(x), { failed: true });
    } else if (x.end?.error || (wasDropped(x) && x.format === 'stream' && !x.reply)) {
      this.#unfold();
      this.#add(x, 'note', describeEnd(x), { failed: x.end?.error !== undefined });
    } else if (x.format === 'document' && x.reply?.via !== x && !x.candidate) {
      const isAcknowledgement = x.role === 'other' || x.conversation.stream?.sse !== undefined;
      this.#add(x, 'received', `body  ${quote(x.excerpt, 100)}`, {
        body: x.excerpt,
        ...(isAcknowledgement && { minor: true }),
      });
    }
  }

  #mayShowUnasked(via: Exchange): boolean {
    // These only keep the stream busy.
    if (isProbe(via, 'survey')) return false;
    const { now } = this.trace;
    this.#allowance = Math.min(BURST, this.#allowance + ((now - this.#allowanceAt) * PER_SECOND) / 1000);
    this.#allowanceAt = now;
    if (this.#allowance < 1) {
      this.#folded++;
      return false;
    }
    this.#allowance--;
    this.#unfold();
    return true;
  }

  #unfold(): void {
    if (this.#folded > 0)
      this.#push({
        t: Math.round(this.trace.now),
        direction: 'note',
        text: `${plural(this.#folded, 'more event')}, not shown`,
      });
    this.#folded = 0;
  }

  #add(
    x: Exchange,
    direction: Entry['direction'],
    text: string,
    { headers, body, tag, failed, minor }: Partial<Entry> = {},
  ): void {
    const entry: Entry = { t: Math.round(this.trace.now * 10) / 10, exchange: x.n, direction, text };
    if (tag) entry.tag = tag;
    if (failed) entry.failed = true;
    if (minor ?? isMinor(x)) entry.minor = true;
    if (headers && (this.detailed || (this.#isListening && direction === 'received' && x.n === 1)))
      entry.headers = headers;
    // Copied, because a slice would keep the whole of a large body alive.
    if (body && this.detailed) entry.body = Buffer.from(clip(body, MAX_BODY)).toString();
    this.#push(entry);
  }

  #push(entry: Entry): void {
    (this.#first.length < FIRST_KEPT ? this.#first : this.#last).push(entry);
    if (this.#last.length >= 2 * LAST_KEPT) {
      this.#last = this.#last.slice(LAST_KEPT);
      this.#dropped += LAST_KEPT;
    }
    this.onEntry?.(entry);
  }
}
