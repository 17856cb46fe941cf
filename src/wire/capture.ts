import { mediaTypeOf } from './headers.ts';
import type { DataRecord, Timed, WireRecord } from './records.ts';
import type { Redactor } from './redactor.ts';
import { startsAsStream } from './text.ts';

const wholeLinesOf = (text: string): number => Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;

/**
 * Turns records into the lines of a capture file. A secret can straddle two chunks, so a stream's text is held back
 * until its line is whole, and any other body until it ends or is given up on.
 */
export class CaptureEncoder {
  readonly #held = new Map<number, Timed<DataRecord>>();
  readonly #streams = new Set<number>();

  constructor(
    private readonly redactor: Redactor,
    private readonly write: (line: string) => void,
  ) {}

  add(record: WireRecord): void {
    if (record.type === 'data') {
      this.#addData(record);
      return;
    }
    if (record.type === 'response' && mediaTypeOf(record.headers) === 'text/event-stream') this.#streams.add(record.n);
    if (record.type === 'end') {
      this.#release(record.n);
      this.#streams.delete(record.n);
    }
    if (record.type === 'finish') for (const n of this.#held.keys()) this.#release(n);
    this.#writeRecord(record);
  }

  #addData(record: Timed<DataRecord>): void {
    const before = this.#held.get(record.n)?.text ?? '';
    // A stream under the wrong content type is still a stream.
    if (before.length < 8 && startsAsStream(before + record.text.slice(0, 16))) this.#streams.add(record.n);
    const whole = this.#streams.has(record.n) ? wholeLinesOf(record.text) : 0;
    if (whole > 0) this.#writeRecord({ ...record, text: before + record.text.slice(0, whole) });
    const rest = whole > 0 ? record.text.slice(whole) : before + record.text;
    if (rest) this.#held.set(record.n, { ...record, text: rest });
    else this.#held.delete(record.n);
  }

  #release(n: number): void {
    const held = this.#held.get(n);
    this.#held.delete(n);
    if (held) this.#writeRecord(held);
  }

  #writeRecord(record: WireRecord): void {
    this.write(`${JSON.stringify(this.redactor.deep(record, 'file'))}\n`);
  }
}
