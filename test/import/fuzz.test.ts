// Damaged files must give a result or a UsageError, and nothing else.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { UsageError } from '../../src/config/input.ts';
import { readSettings } from '../../src/config/settings.ts';
import { readRecords } from '../../src/import/read.ts';
import { sseHar } from '../support/har.ts';
import { ROOT } from '../support/harness.ts';
import { holds } from '../support/properties.ts';
import { conversation, judge } from '../support/records.ts';

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\d+|true|false/g;
const replacement = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }).map((value) => JSON.stringify(value)),
  fc.constantFrom(
    '1',
    '2',
    '1e999',
    '"toString"',
    '{"toString":1}',
    '"http://["',
    '"experiment"',
    '"probe"',
    '"resume"',
    '"of"',
  ),
);

/** Swaps tokens, which keeps JSON valid, or splices in any text, which seldom does. */
const damaged = (text) =>
  fc.array(fc.tuple(fc.nat(), replacement, fc.nat(9)), { minLength: 1, maxLength: 3 }).map((edits) =>
    edits.reduce((result, [at, piece, kind]) => {
      const tokens = [...result.matchAll(JSON_TOKEN)];
      const token = kind > 1 && tokens[at % tokens.length];
      const [start, length] = token ? [token.index, token[0].length] : [at % result.length, kind * 20];
      return result.slice(0, start) + piece + result.slice(start + length);
    }, text),
  );

const refusal = (error) => expect(error, error.stack).toBeInstanceOf(UsageError);

test.for([
  [
    'capture',
    judge(conversation(['data: {"jsonrpc":"2.0","id":"0","result":{}}\n\n'], { answer: [400, 'Invalid session ID'] }))
      .capture,
  ],
  ['HAR', JSON.stringify(sseHar(2))],
  [
    'curl',
    'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\nevent: endpoint\ndata: http://mcp.test/m?sessionId=1\n\ndata: {"jsonrpc":"2.0","id":1,"result":{}}\n\n',
  ],
])('the %s reader', async ([, text]) => {
  await holds(
    fc.asyncProperty(damaged(text), async (input) => {
      const records = [];
      await readRecords([input], 'file', undefined, (record) => records.push(record)).then(
        () => records[0]?.type === 'run' && judge(records),
        refusal,
      );
    }),
  );
});

const [samples, scratch] = [join(ROOT, 'fixtures', 'configs'), mkdtempSync(join(tmpdir(), 'sse-doctor-fuzz-'))];
const names = readdirSync(samples, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => relative(samples, join(entry.parentPath, entry.name)));
afterAll(() => rmSync(scratch, { recursive: true }));

test.for(names)('the reader of %s', async (name) => {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  await holds(
    fc.asyncProperty(damaged(readFileSync(join(samples, name), 'utf8')), async (input) => {
      writeFileSync(path, input);
      await readSettings(path).then(
        (entries) =>
          expect(entries.every(({ target, skipped, problems }) => target || skipped || problems.length > 0)).toBe(true),
        refusal,
      );
    }),
    100,
  );
});
