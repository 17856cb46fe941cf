import { createParser, type EventSourceMessage } from 'eventsource-parser';

/** The lines up to a blank one. */
export interface Block {
  /** Exactly as sent, the blank line included. */
  raw: string;
  /** What a client would get; a block without `data` gives it nothing. */
  event?: EventSourceMessage;
  /** Lines that are no SSE field, and that clients drop. */
  strayLines: string[];
}

export interface SseListener {
  block(block: Block): void;
  /** A comment or a line ending between blocks, exactly as sent. */
  filler(raw: string): void;
}

export const EVENT_STREAM = 'text/event-stream';
/** Each line of an event costs memory, however short it is. */
const LINE_OVERHEAD = 48;
const LINE_END = /\r\n?|\n/g;
/** An id with a NUL in it is ignored, and a bare `id` clears the last one. */
const ID_LINE = /^id(:[^\0]*|)$/;

function indexOrEnd(text: string, wanted: string, from: number): number {
  const at = text.indexOf(wanted, from);
  return at < 0 ? text.length : at;
}

export const linesOf = (raw: string): string[] => raw.replace(/[\r\n]+$/, '').split(LINE_END);

/** eventsource-parser decides what the events are. This watches the lines beside it, and keeps what it drops. */
export class SseReader {
  /** The id of the last whole event. An event that was cut short does not count, so that it is sent again. */
  lastEventId?: string;
  retry?: number;
  #line = '';
  #raw = '';
  #lines = 0;
  #strayLines: string[] = [];
  #event?: EventSourceMessage;
  #id?: string;
  #afterCarriageReturn = false;
  readonly #parser = createParser({
    onEvent: (event) => {
      this.#event = event;
    },
    onRetry: (ms) => {
      this.retry = ms;
    },
    onError: (error) => {
      if (error.type === 'unknown-field') this.#strayLines.push(error.line ?? '');
    },
  });

  constructor(private readonly listener: SseListener) {}

  /** What has come since the last blank line: no client has seen it yet. */
  get unfinished(): string {
    return this.#raw + this.#line;
  }

  /** Roughly the memory that `unfinished` takes. */
  get unfinishedLength(): number {
    return this.#raw.length + this.#line.length + this.#lines * LINE_OVERHEAD;
  }

  feed(text: string): void {
    if (!text) return;
    let from = this.#afterCarriageReturn && text[0] === '\n' ? this.#completeLineEnd() : 0;
    this.#afterCarriageReturn = text.endsWith('\r');
    let lineFeed = -1;
    let carriageReturn = -1;
    for (;;) {
      if (lineFeed < from) lineFeed = indexOrEnd(text, '\n', from);
      if (carriageReturn < from) carriageReturn = indexOrEnd(text, '\r', from);
      const end = Math.min(lineFeed, carriageReturn);
      if (end === text.length) break;
      const next = text.startsWith('\r\n', end) ? end + 2 : end + 1;
      const whole = this.#line + text.slice(from, next);
      this.#line = '';
      this.#takeLine(whole, next - end);
      from = next;
    }
    this.#line += text.slice(from);
  }

  /** Takes the second half of a CRLF that was split between two chunks. Returns its length. */
  #completeLineEnd(): number {
    if (this.#raw) this.#raw += '\n';
    else this.listener.filler('\n');
    return 1;
  }

  /** The line is cut from `whole`, and not the other way round, since joining would copy a long line once more. */
  #takeLine(whole: string, endingLength: number): void {
    const line = whole.slice(0, -endingLength);
    if (!this.#raw && (line === '' || line[0] === ':')) {
      this.listener.filler(whole);
      return;
    }
    // After a lone CR, the parser would wait to see whether an LF follows.
    this.#parser.feed(whole.endsWith('\n') ? whole : `${whole}\n`);
    this.#raw += whole;
    // The parser forgets the id of a block that has no data, but a resuming client must not.
    if (line.startsWith('id')) this.#id = ID_LINE.exec(line)?.[1]?.replace(/^: ?/, '') ?? this.#id;
    this.#lines = line === '' ? 0 : this.#lines + 1;
    if (line !== '') return;
    this.lastEventId = this.#id;
    const block = { raw: this.#raw, event: this.#event, strayLines: this.#strayLines };
    this.#raw = '';
    this.#event = undefined;
    this.#strayLines = [];
    this.listener.block(block);
  }
}
