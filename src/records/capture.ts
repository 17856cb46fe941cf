import { mediaTypeOf } from './headers.ts';
import { type Omission, type SentEvent, streamWithOmissions } from './omissions.ts';
import type { DataRecord, LogRecord, Timed } from './records.ts';
import type { Redactor } from './redactor.ts';
import { startsAsStream } from './sniff.ts';

/** What the trace knows of a stream. */
export interface StreamState {
  /** The length of the event that is still arriving. */
  unfinished: number;
  /** Whether any request waits for a reply on it. */
  isAwaited: boolean;
}

interface Undecided {
  record: Timed<DataRecord>;
  events: SentEvent[];
  omissions: Omission[];
}

/** Past this many characters behind an undecided message, it is left out and the file goes on. */
const MAX_QUEUED = 2 ** 24;
/** Of an event that never ends, this much is held back. */
const MAX_HELD = 2 ** 26;

const wholeLinesOf = (text: string): number => Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;

const omissionsIn = (events: SentEvent[]): Omission[] =>
  events.flatMap(({ messages }) => messages.flatMap(({ omission }) => omission ?? []));

function omitting({ record, events }: Undecided): Timed<DataRecord> {
  return { ...record, text: streamWithOmissions(record.text, events) };
}

/**
 * Turns records into the lines of a capture file. A secret can straddle two chunks, and whose an event is shows only at
 * its end. So a stream's text is held back until its event is whole, and any other body until it ends.
 */
export class CaptureEncoder {
  readonly #held = new Map<number, Timed<DataRecord>>();
  readonly #streams = new Set<number>();
  readonly #events: SentEvent[] = [];
  /** Records keep their order, so those after an undecided one wait behind it. */
  readonly #queue: (string | Undecided)[] = [];
  #queued = 0;

  constructor(
    private readonly redactor: Redactor,
    private readonly write: (line: string) => void,
  ) {}

  /** For each event with messages in the data that is added next. */
  noteEvent(event: SentEvent): void {
    this.#events.push(event);
  }

  /** `stream` is the state of the stream that the record belongs to, once the trace has read the record. */
  add(record: LogRecord, stream?: StreamState): void {
    if (record.type === 'response' && mediaTypeOf(record.headers) === 'text/event-stream') this.#streams.add(record.n);
    if (record.type === 'end') {
      this.#release(record.n, stream?.isAwaited === false);
      this.#streams.delete(record.n);
    }
    if (record.type === 'finish') for (const n of this.#held.keys()) this.#release(n, false);
    if (record.type === 'data') this.#addData(record, stream);
    else this.#writeRecord(record);
    if (this.#queue.length > 0) this.#flush(record.type === 'finish' || this.#queued > MAX_QUEUED);
  }

  /** Writes the whole lines of an unfinished event, which may be why a request is about to time out. */
  releaseLines(n: number): void {
    const held = this.#held.get(n);
    if (held) this.#writeUpTo(held, wholeLinesOf(held.text));
  }

  #addData(record: Timed<DataRecord>, stream: StreamState | undefined): void {
    const before = this.#held.get(record.n)?.text ?? '';
    // A stream under the wrong content type is still a stream.
    if (before.length < 8 && startsAsStream(before + record.text.slice(0, 16))) this.#streams.add(record.n);
    const text = before + record.text;
    const lines = stream || this.#streams.has(record.n) ? wholeLinesOf(record.text) : 0;
    const isByEvent = stream && stream.unfinished < MAX_HELD;
    const whole = isByEvent ? text.length - stream.unfinished : lines && before.length + lines;
    this.#writeUpTo({ ...record, text }, whole);
  }

  #writeUpTo(record: Timed<DataRecord>, end: number): void {
    const rest = end > 0 ? record.text.slice(end) : record.text;
    if (rest) this.#held.set(record.n, { ...record, text: rest });
    else this.#held.delete(record.n);
    if (end <= 0) return;
    const whole = { ...record, text: record.text.slice(0, end) };
    const events = this.#events.splice(0);
    const omissions = omissionsIn(events);
    if (omissions.length === 0) this.#writeRecord(whole);
    else this.#queue.push({ record: whole, events, omissions });
  }

  /** A reply that is cut short, and that nobody here waits for, is another client's. */
  #release(n: number, isUnwanted: boolean): void {
    const held = this.#held.get(n);
    this.#held.delete(n);
    if (!held) return;
    const text = isUnwanted ? held.text.replace(/("(?:result|error)"\s*:).*/s, '$1') : held.text;
    this.#writeRecord({ ...held, text });
  }

  #lineOf(record: LogRecord): string {
    return `${JSON.stringify(this.redactor.deep(record, 'file'))}\n`;
  }

  #writeRecord(record: LogRecord): void {
    const line = this.#lineOf(record);
    if (this.#queue.length === 0) {
      this.write(line);
      return;
    }
    this.#queue.push(line);
    this.#queued += line.length;
  }

  #flush(isForced: boolean): void {
    const isBlocking = (item: string | Undecided): boolean =>
      typeof item !== 'string' && item.omissions.some((omission) => omission.isUndecided());
    const blocked = isForced ? -1 : this.#queue.findIndex(isBlocking);
    for (const item of this.#queue.splice(0, blocked < 0 ? this.#queue.length : blocked)) {
      this.write(typeof item === 'string' ? item : this.#lineOf(omitting(item)));
    }
    if (this.#queue.length === 0) this.#queued = 0;
  }
}
