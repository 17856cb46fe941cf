import type { Header } from '../records/records.ts';
import { type Decompressor, decompressorFor } from './codings.ts';
import { UnreadableEncoding } from './errors.ts';

export interface TextSink {
  text(text: string): void;
  end(error?: Error): void;
  /** The body is in an encoding that we cannot read. Nothing more follows. */
  unreadable(): void;
  /** The decompressor has caught up. */
  drain(): void;
}

/** Turns the bytes of a body into text as they arrive. */
export class BodyDecoder {
  readonly #utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  readonly #decompressor?: Decompressor;
  #error?: Error;
  #isDestroyed = false;

  constructor(
    headers: Header[],
    private readonly sink: TextSink,
  ) {
    this.#decompressor = decompressorFor(headers);
    this.#decompressor?.input.on('drain', () => sink.drain());
    this.#decompressor?.output
      .on('data', (bytes: Buffer) => this.#emit(this.#utf8.decode(bytes, { stream: true })))
      .on('end', () => this.#finish())
      .on('error', (error) => this.#fail(error));
  }

  /** Returns false when no more should come until `drain`. */
  write(bytes: Buffer): boolean {
    const input = this.#decompressor?.input;
    if (input) return input.destroyed || bytes.length === 0 || input.write(bytes);
    this.#emit(this.#utf8.decode(bytes, { stream: true }));
    return true;
  }

  end(error?: Error): void {
    this.#error = error;
    if (this.#decompressor) this.#decompressor.input.end();
    else this.#finish();
  }

  destroy(): void {
    this.#isDestroyed = true;
    this.#decompressor?.destroy();
  }

  #emit(text: string): void {
    if (text) this.sink.text(text);
  }

  #finish(): void {
    this.#emit(this.#utf8.decode());
    this.sink.end(this.#error);
  }

  #fail(error: Error): void {
    if (this.#isDestroyed) return;
    if (error instanceof UnreadableEncoding) this.sink.unreadable();
    // The rules know bytes that do not fit their label by zlib's code, whichever decoder met them.
    else this.sink.end(Object.assign(new Error(error.message), { code: 'Z_DATA_ERROR' }));
  }
}
