import type { Transform } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

export interface TextSink {
  text(text: string): void;
  end(error?: Error): void;
  /** The decompressor has caught up. */
  drain(): void;
}

export function decompressorFor(encoding: string | undefined): Transform | undefined {
  if (!encoding || !/gzip|deflate|br/i.test(encoding)) return undefined;
  const zlib = process.getBuiltinModule('node:zlib');
  // A stream that is cut, or still open, has no trailer; its text so far counts all the same.
  if (/br/i.test(encoding)) return zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH });
  return zlib.createUnzip({ finishFlush: zlib.constants.Z_SYNC_FLUSH, chunkSize: 256 * 1024 });
}

/** Turns the bytes of a body into text as they arrive. */
export class BodyDecoder {
  readonly #utf8 = new StringDecoder('utf8');
  readonly #decompressor?: Transform;
  #error?: Error;

  constructor(
    encoding: string | undefined,
    private readonly sink: TextSink,
  ) {
    this.#decompressor = decompressorFor(encoding)
      ?.on('data', (bytes: Buffer) => this.#emit(this.#utf8.write(bytes)))
      .on('drain', () => sink.drain())
      .on('end', () => this.#finish())
      .on('error', (error) => sink.end(error));
  }

  /** Returns false when no more should come until `drain`. */
  write(bytes: Buffer): boolean {
    if (this.#decompressor) return this.#decompressor.destroyed || this.#decompressor.write(bytes);
    this.#emit(this.#utf8.write(bytes));
    return true;
  }

  end(error?: Error): void {
    this.#error = error;
    if (this.#decompressor) this.#decompressor.end();
    else this.#finish();
  }

  destroy(): void {
    this.#decompressor?.destroy();
  }

  #emit(text: string): void {
    if (text) this.sink.text(text);
  }

  #finish(): void {
    this.#emit(this.#utf8.end());
    this.sink.end(this.#error);
  }
}
