// What a run has learned of the server as a whole. It holds no more after a day than after a minute.

import { META, revisionNamed } from '../protocol/revisions.ts';
import type { Block } from '../protocol/sse.ts';
import { type Tool, toolsIn } from '../protocol/tools.ts';
import { objectOr, rawAt, textOr } from '../records/json.ts';
import type { Transport } from '../records/records.ts';
import {
  isOpening,
  isSuccess,
  isWebPage,
  latencyOf,
  responseHeader,
  resultOf,
  revisionOf,
  statusOf,
  worked,
} from './facts.ts';
import type { Exchange, Frame } from './model.ts';
import type { Quirk } from './quirks.ts';
import { wasAccepted } from './refusals.ts';

export const MILESTONES = ['reach', 'access', 'channel', 'handshake', 'replies'] as const;
export type Milestone = (typeof MILESTONES)[number];

const MAX_REVISIONS = 8;
const LARGE_EVENT = 2 ** 20;

/** The steps for which clients have a timeout of their own. */
export type TimedStep = 'initialize' | 'tools/list';

export function timedStepOf(x: Exchange): TimedStep | undefined {
  if (isOpening(x)) return 'initialize';
  return x.sent?.method === 'tools/list' ? 'tools/list' : undefined;
}

const FLOAT_ID = /"id"\s*:\s*\d+\.0/;
/** A server's habit shows in its short replies too, so long ones need not be searched. */
const MAX_SEARCHED_LENGTH = 65_536;
const hasFloatId = ({ text }: Frame): boolean =>
  text.length <= MAX_SEARCHED_LENGTH && FLOAT_ID.test(text) && /^\d+\.0+$/.test(rawAt(text, ['id']) ?? '');

/** A step's list, or the trial that got it through, and not one that a probe has asked for. */
const isListing = (x: Exchange): boolean => x.intent.kind !== 'probe' && x.parent?.intent.kind !== 'probe';

export class Overview {
  transport?: Transport;
  /** The revisions in which a request was answered, in the order seen. */
  readonly revisions = new Set<string>();
  /** Whether `initialize` was answered with an older revision than it offered. */
  downgraded = false;
  server?: { name?: string; version?: string };
  tools?: Tool[];
  /** How many of the tools came on the first page. */
  firstPage = 0;
  /** The longest that each step took, in milliseconds. */
  readonly slowest: Record<TimedStep, number> = { initialize: 0, 'tools/list': 0 };
  /** Whether a POST that opens Streamable HTTP got 400. Some clients fall back to HTTP+SSE only after 404 or 405. */
  #postGot400 = false;
  /** The path of the last HTTP+SSE stream that sent anything, and whether a GET for one was refused. */
  ssePath?: string;
  refusesStream = false;
  handshakes = 0;
  /** Whether the server was seen to answer a request, as MCP has it. */
  hasAnswer = false;
  readonly reached = new Set<Milestone>();
  readonly quirks = new Set<Quirk>();

  noteResponse(x: Exchange): void {
    if (x.role === 'other') return;
    this.reached.add('reach');
    if (x.sent?.method === 'notifications/initialized' && wasAccepted(x)) this.reached.add('handshake');
    if (isSuccess(x) && !isWebPage(x)) this.reached.add('access');
    this.#postGot400 ||= x.sent?.method === 'initialize' && x.conversation.transport === 'http' && statusOf(x) === 400;
    this.#noteFallback();
    this.refusesStream ||= x.role === 'stream' && !isSuccess(x);
    if (responseHeader(x, 'content-encoding')?.includes(',')) this.quirks.add('stacked-encodings');
    if (x.conversation.stream && statusOf(x) === 204) this.quirks.add('post-204');
    if (x.role === 'stream' && isSuccess(x) && /^[^;]*[A-Z]/.test(responseHeader(x, 'content-type') ?? '')) {
      this.quirks.add('capital-type');
    }
  }

  noteBlock({ event, raw }: Block, via: Exchange): void {
    if (raw.length > LARGE_EVENT) this.quirks.add('large-event');
    if (via.sse?.reader.retry !== undefined) this.quirks.add('retry-line');
    if (via.role !== 'stream' || !event) return;
    this.ssePath = via.url.pathname;
    // curl's output holds one request, and the endpoint is the answer to it.
    if (via.request.isAssumed) this.hasAnswer = true;
    if (event.event === 'endpoint') this.#noteChannel('sse');
    else if (!event.event) this.quirks.add('nameless-event');
    else if (event.event !== 'message') this.#noteNamedEvent(event.data, via);
  }

  noteReply(frame: Frame): void {
    const { answers: x } = frame;
    if (x || frame.via.request.isAssumed) this.hasAnswer = true;
    if (!x || !worked(x)) return;
    this.#noteHabits(x, frame);
    if (x.sent?.method === 'tools/list' && isListing(x)) this.#notePage(x, frame);
    if (x === x.conversation.opening) this.#noteOpening(x);
    else if (!isOpening(x)) {
      this.reached.add('replies');
      // A stateless client need not open with anything.
      if (this.revisions.size === 0) this.#noteRevision(x, revisionOf(x)?.name);
    }
  }

  #noteNamedEvent(data: string, stream: Exchange): void {
    if (!stream.sse?.endpoint) this.quirks.add('event-before-endpoint');
    else if (!data.includes('"jsonrpc"')) this.quirks.add('named-event');
  }

  #noteFallback(): void {
    if (this.#postGot400 && this.transport === 'sse') this.quirks.add('post-gets-400');
  }

  #noteHabits(x: Exchange, reply: Frame): void {
    if (hasFloatId(reply)) this.quirks.add('float-id');
    if (reply.text.includes('\ufffd')) this.quirks.add('not-utf8');
    const step = x.intent.kind === 'step' ? timedStepOf(x) : undefined;
    if (step) this.slowest[step] = Math.max(this.slowest[step], latencyOf(x) ?? 0);
  }

  #notePage(x: Exchange, frame: Frame): void {
    const tools = toolsIn(frame.message?.result);
    if (x.sent?.params.cursor === undefined) {
      if (x.intent.kind === 'experiment' && this.tools) return;
      this.tools = tools;
      this.firstPage = tools.length;
    } else if (!frame.endless) {
      for (const tool of tools) this.tools?.push(tool);
      if (tools.length > 0) this.quirks.add('several-pages');
    }
  }

  get hasHandshake(): boolean {
    return [...this.revisions].some((name) => !revisionNamed(name)?.stateless);
  }

  #noteOpening(x: Exchange): void {
    const { revision } = x.conversation;
    const result = resultOf(x);
    this.#noteRevision(x, revision);
    if (x.sent?.method === 'initialize') this.downgraded ||= revision !== x.sent.params.protocolVersion;
    else this.reached.add('handshake');
    const info = objectOr(result._meta)[`${META}serverInfo`] ?? result.serverInfo;
    const { name, version } = objectOr(info);
    if (info) this.server ??= { name: textOr(name), version: textOr(version) };
  }

  #noteRevision(x: Exchange, revision: string | undefined): void {
    this.handshakes++;
    this.#noteChannel(x.conversation.transport);
    if (revision && this.revisions.size < MAX_REVISIONS) this.revisions.add(revision);
  }

  #noteChannel(transport: Transport): void {
    this.transport = transport;
    this.reached.add('channel');
  }
}
