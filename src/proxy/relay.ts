// Carries one upstream response to the client, as fast as the client reads.
import type { ServerResponse } from 'node:http';
import type { Transform } from 'node:stream';
import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import { decompressorFor } from '../net/decode.ts';
import type { Flight, Tap } from '../net/http.ts';
import { EVENT_STREAM } from '../protocol/sse.ts';
import { headerValue, mediaTypeOf, withHeaders } from '../wire/headers.ts';
import type { Header } from '../wire/records.ts';
import { DocumentRewriter, HOLD_MS, type Rewriter, type Rewriting, StreamRewriter } from './rewriters.ts';

export const HOP_BY_HOP =
  /^(?:connection|keep-alive|proxy-(?:connection|authorization|authenticate)|te|trailer|transfer-encoding|upgrade)$/i;

/** Node recodes a Content-Disposition that follows Content-Length, and throws on some. */
const isLength = ([name]: Header): boolean => name.toLowerCase() === 'content-length';

interface Head {
  status: number;
  statusText: string;
  headers: Header[];
}

function startOf({ head, chunks }: { head: Head; chunks: Buffer[] }): string {
  const bytes = Buffer.concat(chunks).subarray(0, 1024);
  const maxOutputLength = 2 ** 21;
  try {
    if (headerValue(head.headers, 'content-encoding') === 'br') {
      return brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH }).toString(
        'latin1',
      );
    }
    return unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1');
  } catch {
    return '\n\n';
  }
}

export class Relay implements Tap {
  flight?: Flight;
  #rewriter?: Rewriter;
  #decompressor?: Transform;
  /** The start of a compressed stream, held until it shows whether its endpoint must be rewritten. */
  #undecided?: { head: Head; chunks: Buffer[]; timer: NodeJS.Timeout };
  #hasWritten = false;

  constructor(
    private readonly client: ServerResponse,
    private readonly context: () => Rewriting,
  ) {}

  response(status: number, all: Header[], statusText: string): void {
    const { x, origin, ids } = this.context();
    const keptOnProxy = ([name, value]: Header): Header => [
      name,
      /^location$/i.test(name) && URL.parse(value)?.origin === x.url.origin
        ? value.replace(/^https?:\/\/[^/?]*/i, origin)
        : value,
    ];
    const head = { status, statusText, headers: all.filter(([name]) => !HOP_BY_HOP.test(name)).map(keptOnProxy) };
    const type = mediaTypeOf(all);
    const isStream = type === EVENT_STREAM;
    const mayHoldEndpoint = isStream && x.request.method === 'GET' && x.conversation.transport === 'sse';
    if (!ids && mayHoldEndpoint && headerValue(all, 'content-encoding')) {
      this.#undecided = { head, chunks: [], timer: setTimeout(() => this.#decide(), HOLD_MS) };
    } else
      this.#start(
        head,
        mayHoldEndpoint || (ids !== undefined && (isStream || (type === 'application/json' && x.role === 'message'))),
      );
  }

  chunk(bytes: Buffer): boolean {
    if (this.#undecided) {
      this.#undecided.chunks.push(bytes);
      if (/\n\r?\n/.test(startOf(this.#undecided))) this.#decide();
    } else if (this.#decompressor) return this.#decompressor.write(bytes);
    else if (this.#rewriter) this.#rewriter.write(bytes);
    else this.#write(bytes);
    return this.#hasRoom(() => this.flight?.resume());
  }

  end(error?: Error): void {
    const { client } = this;
    this.#decide();
    if (!client.headersSent) {
      client
        .writeHead(502, { 'Content-Type': 'text/plain' })
        .end(`sse-doctor proxy: no answer from the server (${(error as NodeJS.ErrnoException)?.code ?? 'error'})\n`);
    } else if (this.#decompressor && !error) this.#decompressor.end();
    else this.#finish(error);
  }

  #hasRoom(resume: () => void): boolean {
    if (this.client.writableNeedDrain) this.client.once('drain', resume);
    return !this.client.writableNeedDrain;
  }

  #finish(error?: Error): void {
    this.#rewriter?.end();
    // The client must see a cut as a cut, after the bytes that came before it.
    if (error) this.client.write('', () => this.client.destroy());
    else this.client.end();
  }

  #decide(): void {
    if (!this.#undecided) return;
    const { head, chunks, timer } = this.#undecided;
    this.#undecided = undefined;
    clearTimeout(timer);
    this.#start(head, /^data: ?https?:\/\//im.test(startOf({ head, chunks })));
    for (const bytes of chunks) this.chunk(bytes);
  }

  #start({ status, statusText, headers }: Head, rewrites: boolean): void {
    const { client } = this;
    if (rewrites) {
      const send = (text: string): void => this.#write(Buffer.from(text, 'latin1'));
      const rewriter = new (mediaTypeOf(headers) === EVENT_STREAM ? StreamRewriter : DocumentRewriter)(
        this.context(),
        send,
      );
      this.#rewriter = rewriter;
      const decompressor = decompressorFor(headerValue(headers, 'content-encoding'));
      this.#decompressor = decompressor
        ?.on('data', (bytes: Buffer) => {
          rewriter.write(bytes);
          if (!this.#hasRoom(() => decompressor.resume())) decompressor.pause();
        })
        .on('drain', () => this.flight?.resume())
        .on('end', () => this.#finish())
        // The recorder is failing on the same bytes, and must get there before the client is hung up on.
        .on('error', (error) => setTimeout(() => this.#finish(error), HOLD_MS));
    }
    const sent = rewrites
      ? withHeaders(headers, [
          ['Content-Length', undefined],
          ['Content-Encoding', undefined],
        ])
      : headers;
    client.sendDate = false;
    client.writeHead(
      status,
      statusText.replace(/[^ -~]/g, ''),
      sent.toSorted((a, b) => Number(isLength(a)) - Number(isLength(b))).flat(),
    );
    // Node holds the head back for the first chunk, which saves a packet if that follows at once.
    queueMicrotask(() => this.#hasWritten || client.writableEnded || client.flushHeaders());
  }

  #write(bytes: Buffer): void {
    if (bytes.length === 0 || this.client.writableEnded) return;
    this.#hasWritten = true;
    this.client.write(bytes);
  }
}
