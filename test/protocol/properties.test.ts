import { createParser } from 'eventsource-parser';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mayContact } from '../../src/protocol/oauth.ts';
import { SseReader } from '../../src/protocol/sse.ts';
import { extentOf, limitPassedIn, memberSpans } from '../../src/records/json.ts';
import { isTokenLike } from '../../src/records/sensitive.ts';
import { safeJson, safeJsonPieces, visible } from '../../src/render/escape.ts';
import { cutInto, cuts, holds } from '../support/properties.ts';

const streams = fc.string({
  unit: fc.constantFrom('data:', 'data: ', 'event: e', 'id: 1', ':', '\n', '\r', '\r\n', '\n\n', 'x', ' ', 'é'),
  maxLength: 40,
});

describe('the stream reader', () => {
  test('gives the events that eventsource-parser gives, and loses no character, however the text is cut', () => {
    holds(
      fc.property(streams, cuts, (text, points) => {
        const [expected, events, raw] = [[], [], []];
        createParser({ onEvent: (event) => expected.push(event) }).feed(text.replace(/\r\n?/g, '\n'));
        const reader = new SseReader({
          filler: (filler) => raw.push(filler),
          block: (block) => raw.push(block.raw) && block.event && events.push(block.event),
        });
        for (const chunk of cutInto(text, points)) reader.feed(chunk);
        expect([events, raw.join('') + reader.unfinished]).toEqual([expected, text]);
      }),
    );
  });
});

describe('the JSON scanner', () => {
  const depthOf = (value) =>
    typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

  test('finds every member as JSON.parse does', () => {
    holds(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(2), (object, indent) => {
        const text = JSON.stringify(object, null, indent);
        expect([...memberSpans(text)].map(([key, span]) => [key, JSON.parse(text.slice(...span))])).toEqual(
          Object.entries(JSON.parse(text)),
        );
      }),
    );
  });

  test('measures depth, whatever the strings hold', () => {
    holds(
      fc.property(
        fc.jsonValue(),
        fc.nat(3),
        (value, limit) =>
          (limitPassedIn(JSON.stringify(value), { depth: limit, parsedSize: Number.MAX_VALUE }) === 'depth') ===
          depthOf(value) > limit,
      ),
    );
  });

  test('skips the scan only where it would find nothing', () => {
    holds(
      fc.property(fc.json(), fc.nat(600), (text, parsedSize) => {
        const isPassed = limitPassedIn(text, { depth: 100, parsedSize }) === 'parsedSize';
        expect(isPassed).toBe(extentOf(text).parsedSize > parsedSize);
      }),
    );
  });
});

test('escaped text holds no control character and no lone surrogate', () => {
  holds(fc.property(fc.uint16Array(), (units) => !/\p{Cc}|\p{Cs}/u.test(visible(String.fromCharCode(...units)))));
});

test('exactly the characters that act on a terminal, or that XML forbids, are escaped', () => {
  const all = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code));
  expect(all.filter((character) => visible(character) !== character)).toEqual(
    all.filter((character) => /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufeff\ufffe\uffff]/u.test(character)),
  );
});

test('JSON that is written in pieces is the same, wherever they end', () => {
  const changed = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code)).filter(
    (character) => safeJson(character) !== character,
  );
  const part = fc.oneof(
    fc.constantFrom(...changed),
    fc.constantFrom('#', '##[', '##vso[', 'vso', '😀', 'é', '日本', 'a'),
  );
  const written = (json, length) => Array.from(safeJsonPieces(json, length), (piece) => Buffer.from(piece));
  for (const character of changed) expect(String(written(character, 1))).toBe(safeJson(character));
  holds(
    fc.property(fc.array(part, { size: 'medium' }), fc.integer({ min: 1, max: 12 }), (parts, length) => {
      const json = JSON.stringify(parts.join(''));
      expect(String(Buffer.concat(written(json, length)))).toBe(safeJson(json));
    }),
  );
});

test.for([
  ['7f3a91d0-55aa-4b0e-9c61-02d4e8b7c21e', true],
  ['sk-live-abcdefghijkl', true],
  ['Zm9vYmFyMTIzNDU2Nzg5', true],
  ['my-weather-server-v2', false],
  ['oauth-protected-resource', false],
  ['release-2027-01-02', false],
])('the path segment %s is token-like: %s', ([segment, expected]) => expect(isTokenLike(segment)).toBe(expected));

test.for([
  ['https://login.test/x', 'https://mcp.test', true],
  ['http://login.test/x', 'https://mcp.test', false],
  ['http://mcp.test/x', 'https://mcp.test', false],
  ['https://localhost/x', 'https://mcp.test', false],
  ['https://192.0.2.1/x', 'https://mcp.test', false],
  ['http://127.0.0.1:9/x', 'http://localhost', true],
])('discovery may go to %s for %s: %s', ([url, server, expected]) =>
  expect(mayContact(new URL(url), new URL(server))).toBe(expected),
);
