// Files as people really save them.
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { onFile, reasonOf, tooLarge, UsageError } from './input.ts';

const LARGEST_INPUT = 64 * 2 ** 20;

const filesRead = new Set<string>();

export const wasRead = (path: string): boolean => filesRead.has(resolve(path));

export const chunksOf = (path: string): AsyncIterable<Uint8Array> =>
  path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 20 });

/** Bytes that are not valid text are refused, so that no character is silently changed; with `isLossy` they become U+FFFD. */
export async function* decodeChunks(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  name: string,
  isLossy = false,
): AsyncGenerator<string> {
  filesRead.add(resolve(name));
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of chunks) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8', { fatal: !isLossy });
      yield decoder.decode(chunk, { stream: true });
    }
    yield decoder?.decode() ?? '';
  } catch (error) {
    const isEncoding = (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw new UsageError(
      isEncoding
        ? `${name} is neither UTF-8 nor UTF-16 with a byte order mark. Save it as UTF-8.`
        : `Cannot read ${name}: ${reasonOf(error)}.`,
    );
  }
}

/** Reads a file, or standard input for `-`. A byte order mark decides the encoding; without one it is UTF-8. */
export async function readText(path: string): Promise<string> {
  const stats = path === '-' ? undefined : onFile('read', path, () => statSync(path));
  if (stats && stats.size > LARGEST_INPUT) throw tooLarge(path, LARGEST_INPUT);
  const chunks = stats?.isFile() ? [onFile('read', path, () => readFileSync(path))] : chunksOf(path);
  let text = '';
  for await (const part of decodeChunks(chunks, path)) {
    text += part;
    if (text.length > LARGEST_INPUT) throw tooLarge(path, LARGEST_INPUT);
  }
  return text;
}
