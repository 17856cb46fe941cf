// Reads one response body into frames, by what it holds and not by what its content type claims.
import { readEndpoint } from '../protocol/endpoint.ts';
import { messageOf } from '../protocol/jsonrpc.ts';
import { type Block, EVENT_STREAM, linesOf, SseReader } from '../protocol/sse.ts';
import { mediaTypeOf } from '../records/headers.ts';
import { isObject, limitPassedIn, rawMembers, tryParse } from '../records/json.ts';
import type { Limits } from '../records/records.ts';
import { startsAsStream } from '../records/sniff.ts';
import { isSuccess } from './facts.ts';
import type { Exchange, Frame, Stream } from './model.ts';

export interface BodyListener {
  frame(frame: Frame): void;
  event(block: Block, via: Exchange): void;
  keepAlive(comment: string, via: Exchange): void;
}

const EXCERPT_LENGTH = 4096;
const MAX_OTHER_DOCUMENT = 2 ** 20;
const ESCAPED_LINE = /^(?:event|id):.*\\ndata:|\\n\\n$/;

/** How many times the size limit a message may take in memory, once it is parsed. */
const PARSED_SIZE_FACTOR = 4;

export function limitPassedBy(text: string, { messageSize, depth }: Limits): Exchange['exceeded'] {
  if (text.length > messageSize) return 'messageSize';
  if (!/^\s*[[{]/.test(text)) return undefined;
  const passed = limitPassedIn(text, { depth, parsedSize: PARSED_SIZE_FACTOR * messageSize });
  return passed === 'parsedSize' ? 'values' : passed;
}

export class BodyReader {
  #held = '';

  constructor(
    private readonly x: Exchange,
    private readonly limits: Limits,
    private readonly listener: BodyListener,
  ) {
    if (this.#carriesMessages && mediaTypeOf(x.response?.headers) === EVENT_STREAM) this.#becomeStream();
  }

  add(text: string): void {
    const { x } = this;
    if (x.exceeded) return;
    let fresh = text;
    if (!x.excerpt && text[0] === '\ufeff') {
      fresh = text.slice(1);
      if (x.sse) x.sse.hasByteOrderMark = true;
    }
    if (x.excerpt.length < EXCERPT_LENGTH) x.excerpt += fresh.slice(0, EXCERPT_LENGTH - x.excerpt.length);
    if (x.sse) x.sse.reader.feed(fresh);
    else if (this.#carriesMessages || this.#held.length < MAX_OTHER_DOCUMENT) this.#held += fresh;
    if (!x.format) this.#sniff(false);
    if ((x.sse?.reader.unfinishedLength ?? this.#held.length) > this.limits.messageSize) {
      x.exceeded = 'messageSize';
      this.#held = '';
    }
  }

  end(): void {
    const { x } = this;
    if (x.exceeded) return;
    if (!x.format) this.#sniff(true);
    if (x.role === 'message' && x.sse && !x.sse.events && /^\s*\{/.test(x.excerpt)) {
      x.format = 'document';
      this.#held = x.sse.reader.unfinished;
      x.sse = undefined;
    }
    if (x.format === 'document' && x.end?.how === 'complete') this.#readDocument(this.#held);
  }

  get #carriesMessages(): boolean {
    return this.x.role !== 'other' && isSuccess(this.x);
  }

  #sniff(isWhole: boolean): void {
    if (this.#carriesMessages && startsAsStream(this.#held)) {
      this.#becomeStream().reader.feed(this.#held);
      this.#held = '';
    } else if (isWhole ? this.#held : /\S.{6}/s.test(this.#held)) this.x.format = 'document';
  }

  #becomeStream(): Stream {
    const reader = new SseReader({
      block: (block) => this.#readBlock(block, stream),
      filler: (raw) => {
        if (raw[0] !== ':') return;
        stream.keepAlives++;
        this.listener.keepAlive(raw.trimEnd(), this.x);
      },
    });
    const stream: Stream = { reader, events: 0, keepAlives: 0, hasByteOrderMark: false };
    this.x.format = 'stream';
    this.x.sse = stream;
    return stream;
  }

  #readDocument(text: string): void {
    const { x } = this;
    if (!this.#withinLimits(text)) return;
    const isReplyDue = this.#carriesMessages && x.sent?.kind === 'request';
    const value = /^\s*[[{]/.test(text) ? tryParse(text) : undefined;
    const frames = isReplyDue ? this.#framesOf(text, value) : [];
    // A bare result, without its envelope, is a reply all the same.
    const isBareResult = isObject(value) && ('protocolVersion' in value || 'tools' in value) && !x.conversation.stream;
    if (frames.some((frame) => frame.message || isBareResult)) for (const frame of frames) this.listener.frame(frame);
    else this.#readOtherDocument(text, value, frames[0]);
  }

  #readOtherDocument(text: string, value: unknown, inPlaceOfReply: Frame | undefined): void {
    const { x } = this;
    x.document = value;
    if (!isSuccess(x)) x.error = messageOf(value, text)?.error;
    if (!inPlaceOfReply || value !== undefined || x.conversation.stream) return;
    const isMeantAsJson = /^\s*[[{]/.test(text) || mediaTypeOf(x.response?.headers) === 'application/json';
    if (isMeantAsJson) this.listener.frame(inPlaceOfReply);
  }

  #readBlock(block: Block, stream: Stream): void {
    const { x } = this;
    if (x.exceeded || !this.#withinLimits(block.event?.data ?? block.raw)) return;
    stream.events++;
    const frames = this.#framesInBlock(block);
    if (!frames[0]?.message) stream.escapedLine ??= linesOf(block.raw).find((line) => ESCAPED_LINE.test(line));
    if (block.event?.event === 'endpoint') {
      stream.endpoint ??= { ...readEndpoint(block.event.data, x.url), t: x.activeAt, raw: block.raw };
    }
    if (frames.length === 0) this.listener.event(block, x);
    for (const frame of frames) this.listener.frame(frame);
  }

  #framesInBlock(block: Block): Frame[] {
    const { event, strayLines } = block;
    const data = event?.data ?? '';
    if (event?.event === 'endpoint') return [];
    const value = data ? tryParse(data) : undefined;
    if (value === undefined && strayLines.length > 0) return this.#framesInStrayLines(block, data);
    if (!data.trim()) return [];
    if (event?.event && event.event !== 'message') {
      return this.#framesOf(data, value, block, 'event-name').filter((frame) => frame.message?.kind === 'reply');
    }
    if (value === undefined && data.includes('\n')) {
      const frames = data.split('\n').flatMap((line) => this.#framesOf(line, tryParse(line), block, 'run-together'));
      if (frames.every((frame) => frame.message)) return frames;
    }
    return this.#framesOf(data, value, block);
  }

  #framesInStrayLines(block: Block, data: string): Frame[] {
    const text = [data, ...block.strayLines].join('\n').trim();
    const frames = this.#framesOf(text, tryParse(text), block, 'framing');
    return data || frames[0]?.message ? frames : [];
  }

  #framesOf(text: string, value: unknown, block?: Block, flaw?: Frame['flaw']): Frame[] {
    if (Array.isArray(value) && messageOf(value[0], '{}') && !flaw) {
      return [...rawMembers(text).values()].flatMap((item, i) => this.#framesOf(item, value[i], block, 'array'));
    }
    const message = messageOf(value, text);
    const unreadable = value === undefined ? 'invalid-json' : 'not-rpc';
    return [
      { t: this.x.activeAt, via: this.x, text, block, message, flaw: flaw ?? (message ? undefined : unreadable) },
    ];
  }

  #withinLimits(text: string): boolean {
    this.x.exceeded = limitPassedBy(text, this.limits);
    return !this.x.exceeded;
  }
}
