// Carries one upstream response to the client, as fast as the client reads.

import type { ServerResponse } from 'node:http';
import { codingsOf, type Decompressor, decompressorFor } from '../net/codings.ts';
import { BodyDecoder } from '../net/decode.ts';
import type { Tap, Transfer } from '../net/http.ts';
import { EVENT_STREAM } from '../protocol/sse.ts';
import { isAccessRefusal } from '../protocol/status.ts';
import { mediaTypeOf, withHeaders } from '../records/headers.ts';
import type { Header } from '../records/records.ts';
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

/** A compressed response that is held until its start shows whether it must, and can, be rewritten. */
interface Held {
  head: Head;
  chunks: Buffer[];
  start: string;
  decoder: BodyDecoder;
  timer: NodeJS.Timeout;
  /** Set where the server has ended the response in the meantime. */
  ending?: { error?: Error };
}

/** Gives the headers of a 401 or a 403 as the client must see them. */
export type Challenge = (status: number, headers: Header[]) => Header[];

const MAX_START_LENGTH = 4096;

export class Relay implements Tap {
  transfer?: Transfer;
  #rewriter?: Rewriter;
  #decompressor?: Decompressor;
  #held?: Held;
  #cut?: Error;
  #hasWritten = false;

  constructor(
    private readonly client: ServerResponse,
    private readonly challenge: Challenge,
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
    const shown = isAccessRefusal(status) ? this.challenge(status, all) : all;
    const head = { status, statusText, headers: shown.filter(([name]) => !HOP_BY_HOP.test(name)).map(keptOnProxy) };
    const type = mediaTypeOf(all);
    const isStream = type === EVENT_STREAM;
    const mayHoldEndpoint = isStream && x.request.method === 'GET' && x.conversation.transport === 'sse';
    const mayHoldIds = ids !== undefined && (isStream || (type === 'application/json' && x.role === 'message'));
    const mayRewrite = mayHoldEndpoint || mayHoldIds;
    if (mayRewrite && codingsOf(all).length > 0) this.#hold(head);
    else this.#start(head, mayRewrite);
  }

  chunk(bytes: Buffer): boolean {
    if (this.#held) {
      this.#held.chunks.push(bytes);
      this.#held.decoder.write(bytes);
    } else if (this.#decompressor) return this.#decompressor.input.write(bytes);
    else if (this.#rewriter) this.#rewriter.write(bytes);
    else this.#write(bytes);
    return this.#hasRoom(() => this.transfer?.resume());
  }

  end(error?: Error): void {
    const { client } = this;
    if (this.#held) {
      this.#held.ending = { error };
      this.#held.decoder.end();
    } else if (!client.headersSent) {
      client
        .writeHead(502, { 'Content-Type': 'text/plain' })
        .end(`sse-doctor proxy: no answer from the server (${(error as NodeJS.ErrnoException)?.code ?? 'error'})\n`);
    } else if (this.#decompressor) {
      this.#cut = error;
      this.#decompressor.input.end();
    } else this.#finish(error);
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

  #hold(head: Head): void {
    const decoder = new BodyDecoder(head.headers, {
      text: (text) => {
        held.start += text.slice(0, MAX_START_LENGTH);
        if (held.start.length >= MAX_START_LENGTH || /\n\r?\n/.test(held.start)) this.#release(true);
      },
      end: () => this.#release(true),
      unreadable: () => this.#release(false),
      drain: () => {},
    });
    const held: Held = { head, chunks: [], start: '', decoder, timer: setTimeout(() => this.#release(true), HOLD_MS) };
    this.#held = held;
  }

  #release(isReadable: boolean): void {
    if (!this.#held) return;
    const { head, chunks, start, decoder, timer, ending } = this.#held;
    this.#held = undefined;
    clearTimeout(timer);
    decoder.destroy();
    const needsRewriting = this.context().ids !== undefined || /^data: ?https?:\/\//im.test(start);
    this.#start(head, isReadable && needsRewriting);
    if (chunks.length > 0) this.chunk(Buffer.concat(chunks));
    if (ending) this.end(ending.error);
  }

  #startRewriting(headers: Header[]): void {
    const send = (text: string): void => this.#write(Buffer.from(text, 'latin1'));
    const isStream = mediaTypeOf(headers) === EVENT_STREAM;
    const rewriter = new (isStream ? StreamRewriter : DocumentRewriter)(this.context(), send);
    this.#rewriter = rewriter;
    this.#decompressor = decompressorFor(headers);
    if (!this.#decompressor) return;
    const { input, output, destroy } = this.#decompressor;
    input.on('drain', () => this.transfer?.resume());
    output
      .on('data', (bytes: Buffer) => {
        rewriter.write(bytes);
        if (!this.#hasRoom(() => output.resume())) output.pause();
      })
      .on('end', () => this.#finish(this.#cut))
      // The recorder is failing on the same bytes, and must get there before the client is hung up on.
      .on('error', (error) => setTimeout(() => this.#finish(error), HOLD_MS).unref());
    this.client.once('close', destroy);
  }

  #start({ status, statusText, headers }: Head, rewrites: boolean): void {
    const { client } = this;
    if (rewrites) this.#startRewriting(headers);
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
