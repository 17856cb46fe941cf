import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { contractChanges } from '../../src/protocol/contract.ts';
import { validate } from '../../src/protocol/schema.ts';
import { schemaChanges } from '../../src/protocol/schema-changes.ts';
import { holds } from '../support/properties.ts';

const object = (properties, required = [], more = {}) => ({ type: 'object', properties, required, ...more });
const [string, number, integer] = ['string', 'number', 'integer'].map((type) => ({ type }));
const breaking = (changes) => changes.filter(({ breaks }) => breaks).map(({ text }) => text);
const between = (before, after, key = 'inputSchema') =>
  contractChanges([{ name: 't', [key]: before }], [{ name: 't', [key]: after }]);

describe('an argument', () => {
  test.for([
    [number, integer, 'was number, and is now integer'],
    [{ type: ['string', 'null'] }, string, 'was string or null, and is now string'],
    [{}, string, 'was any type, and is now string'],
    [string, { enum: ['a'] }, 'now has a fixed list of values'],
    [{ enum: ['a', 'b'] }, { anyOf: [{ const: 'a' }, { const: 'c' }] }, 'can no longer be "b"'],
    [{ enum: ['a', 'long'] }, { ...string, maxLength: 2 }, 'can no longer be "long"'],
    [{ ...number, maximum: 9 }, { ...number, maximum: 5 }, 'has maximum 5 (was 9)'],
    [string, { ...string, pattern: '^a' }, 'has pattern "^a" (was none)'],
  ])('breaks callers going from %j to %j', ([before, after, text]) => {
    expect(breaking(between(object({ a: before }), object({ a: after })))).toEqual([`t: arguments.a ${text}`]);
  });

  test.for([
    ['Page[User]', 'Page%5BUser%5D'],
    ['a/b~c', 'a~1b~0c'],
  ])('is followed through a reference to %s', ([name, written]) => {
    const referringTo = (schema) => object({ a: { $ref: `#/$defs/${written}` } }, [], { $defs: { [name]: schema } });
    expect(breaking(between(referringTo(number), referringTo(integer)))).toEqual([
      't: arguments.a was number, and is now integer',
    ]);
  });

  test.for([
    [integer, number],
    [string, { anyOf: [string, { type: 'null' }] }],
    [{ enum: ['a'] }, { enum: ['a', 'b'] }],
    [{ ...string, maxLength: 2 }, string],
    [
      { ...string, format: 'email' },
      { ...string, format: 'email', pattern: '@' },
    ],
    [
      { ...string, pattern: '^a' },
      { ...string, pattern: '^[ab]' },
    ],
    [string, { ...string, description: 'Text.' }],
  ])('is only listed going from %j to %j', ([before, after]) => {
    const changes = between(object({ a: before }), object({ a: after }));
    expect([changes.length > 0, breaking(changes)]).toEqual([true, []]);
  });

  test.for([
    [{ type: ['string', 'null'] }, { anyOf: [{ type: 'null' }, string] }],
    [{ ...string, nullable: true }, { type: ['string', 'null'] }],
    [integer, z.toJSONSchema(z.int())],
    [{ ...string, minLength: 0 }, string],
    [object({ b: string }, ['b']), { allOf: [{ $ref: '#/$defs/B' }] }],
    [object({ b: string }, ['b'], { additionalProperties: false }), { $ref: '#/$defs/B' }],
  ])('has not changed going from %j to %j', ([before, after]) => {
    const $defs = { B: object({ b: string }, ['b']) };
    expect(between(object({ a: before }), object({ a: after }, [], { $defs }))).toEqual([]);
  });
});

test('members are followed through lists, unions and a schema that refers to itself', () => {
  const tree = (leaf) =>
    object({ children: { type: 'array', items: { $ref: '#' } }, leaves: { type: 'array', items: { anyOf: leaf } } });
  const kind = (name, more) => object({ kind: { const: name }, ...more }, ['kind']);
  const before = tree([kind('a', { x: string }), kind('b', { y: string, z: string })]);
  expect(between(before, tree([kind('b', { y: string, z: string }), kind('a', { x: string })]))).toEqual([]);
  expect(breaking(between(before, tree([kind('a', { x: string }), kind('b', { y: string })])))).toEqual([
    't: arguments.children[].leaves[].z is gone',
    't: arguments.leaves[].z is gone',
  ]);
});

test('what is gone or newly required breaks, and what is new or newly optional does not', () => {
  const before = object({ gone: string, eased: string, demanded: string }, ['eased']);
  const after = object({ eased: string, demanded: string, extra: string, needed: string }, ['demanded', 'needed']);
  expect(
    contractChanges(
      [{ name: 't', inputSchema: before }, { name: 'old' }],
      [{ name: 't', inputSchema: after }, { name: 'new' }],
    ),
  ).toEqual([
    { text: 't: arguments.gone is gone', breaks: true },
    { text: 't: arguments.demanded is now required', breaks: true },
    { text: 't: arguments.needed is new, and required', breaks: true },
    { text: 't: arguments.eased is now optional', breaks: false },
    { text: 't: arguments.extra is new', breaks: false },
    { text: 'old: the tool is gone', breaks: true },
    { text: 'new: the tool is new', breaks: false },
  ]);
});

test('an output breaks its readers the other way round', () => {
  const before = object({ wider: integer, narrower: number, eased: string }, ['eased']);
  const after = object({ wider: number, narrower: integer, eased: string, extra: string }, ['extra']);
  expect(breaking(between(before, after, 'outputSchema'))).toEqual([
    't: structuredContent.wider was integer, and is now number',
    't: structuredContent.eased is now optional',
  ]);
  expect(breaking(between(before, undefined, 'outputSchema'))).toEqual(['t: the outputSchema is gone']);
});

test('references that loop or double at each step end quickly', () => {
  const doubling = (leaf) => {
    const step = (i) => object({ a: { $ref: `#/$defs/${i + 1}` }, b: { $ref: `#/$defs/${i + 1}` } });
    return { $ref: '#/$defs/0', $defs: { ...Array.from({ length: 40 }, (_, i) => step(i)), 40: leaf } };
  };
  expect(breaking(between(doubling(string), doubling(number)))).toHaveLength(50);
  expect(between({ $ref: '#' }, object({}))).toMatchObject([
    { text: expect.stringContaining('too intricate'), breaks: false },
  ]);
});

test('where nothing breaks, a value that was valid still is', () => {
  const bound = fc.option(fc.integer({ min: 0, max: 3 }), { nil: undefined });
  const scalar = fc.constantFrom('', 'a', 'abc', 0, 1, 2.5, 3, true, null);
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.record({ type: fc.constantFrom('number', 'integer'), minimum: bound, maximum: bound }),
      fc.record({ type: fc.constantFrom('string', ['string', 'null'], 'boolean'), maxLength: bound }),
      fc.record({ enum: fc.array(scalar, { minLength: 1, maxLength: 3 }) }),
      fc.record({ type: fc.constant('array'), items: tie('schema'), minItems: bound }),
      fc.record({ anyOf: fc.array(tie('schema'), { minLength: 1, maxLength: 3 }) }),
    ),
  }));
  const values = fc.sample(fc.oneof(scalar, fc.array(scalar, { maxLength: 3 })), { seed: 1, numRuns: 60 });
  const property = fc.property(schema, schema, (...pair) => {
    const [before, after] = JSON.parse(JSON.stringify(pair));
    fc.pre(breaking(schemaChanges(before, after, 'input')).length === 0);
    const isValid = (against, value) => validate(against, value).violations.length === 0;
    expect(values.filter((value) => isValid(before, value) && !isValid(after, value))).toEqual([]);
  });
  holds(property);
});
