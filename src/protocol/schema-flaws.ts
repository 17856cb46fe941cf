// What keeps a client from compiling a tool's JSON Schema, or from passing it on to its model.

import { remember } from '../records/bounded-map.ts';
import { isObject, type JsonObject } from '../records/json.ts';
import { keysOf, valuePointedAt } from './json-pointer.ts';

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']);
const isSchema = (value: unknown): boolean => isObject(value) || typeof value === 'boolean';
const isType = (value: unknown): boolean => TYPES.has(value as string);
const isNumber = (value: unknown): boolean => typeof value === 'number';

/** Generated tools repeat the same few patterns. */
const soundPatterns = new Map<string, true>();
const MAX_PATTERNS = 100;

/** In Unicode mode, as JSON Schema has it. */
function isPattern(value: unknown): boolean {
  if (typeof value !== 'string') return false;
  if (soundPatterns.has(value)) return true;
  try {
    new RegExp(value, 'u');
  } catch {
    return false;
  }
  if (value.length < 1000) remember(soundPatterns, value, true, MAX_PATTERNS);
  return true;
}

export type SchemaFlawKind =
  | `bad-${'type' | 'required' | 'enum' | 'properties' | 'items' | 'combinator' | 'limit' | 'description' | 'pattern'}`
  | 'dangling-ref'
  | 'bare-nullable'
  | 'old-id'
  | 'no-items';

export interface SchemaFlaw {
  kind: SchemaFlawKind;
  /** To the keyword. */
  path: (string | number)[];
  value: unknown;
}

const COMBINATORS = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const LIMITS = [
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
];
const HOLDS_ONE = new Set(['items', 'additionalProperties', 'not', 'if', 'then', 'else', 'contains', 'propertyNames']);
const HOLDS_MANY = new Set(['properties', 'patternProperties', ...COMBINATORS]);

type Test = [flaw: SchemaFlawKind, isSound: (value: unknown, schema: JsonObject) => boolean];

const TESTS = new Map<string, Test>([
  ['type', ['bad-type', (type) => (Array.isArray(type) ? type.every(isType) : isType(type))]],
  ['required', ['bad-required', Array.isArray]],
  ['enum', ['bad-enum', Array.isArray]],
  ['properties', ['bad-properties', isObject]],
  ['items', ['bad-items', (items) => isSchema(items) || Array.isArray(items)]],
  ['description', ['bad-description', (description) => typeof description === 'string']],
  ['pattern', ['bad-pattern', isPattern]],
  ['nullable', ['bare-nullable', (_, { type }) => type !== undefined]],
  ['id', ['old-id', () => false]],
  ...COMBINATORS.map((keyword): [string, Test] => [keyword, ['bad-combinator', Array.isArray]]),
  ...LIMITS.map((keyword): [string, Test] => [keyword, ['bad-limit', isNumber]]),
]);

/** What the protocol's own schema says of the top is checked with the rest of the result. */
const CHECKED_AT_TOP = new Set(['type', 'required', 'properties']);

/** Like a compiler, it looks into `$defs` only where a `$ref` leads. */
class Review {
  readonly flaws: SchemaFlaw[] = [];
  /** By their `$ref`. A queue, and not recursion, since a chain of them can be of any length. */
  #targets?: Map<string, { schema: unknown; path: string[] }>;
  #path: (string | number)[] = [];
  #namesParts?: boolean;

  constructor(private readonly root: JsonObject) {
    this.#visit(root);
    for (const { schema, path } of this.#targets?.values() ?? []) {
      this.#path = path;
      this.#visit(schema);
    }
  }

  #visit(schema: unknown): void {
    if (!isObject(schema)) return;
    if (schema.type === 'array' && schema.items === undefined) this.#flag('no-items', 'type', 'array');
    for (const keyword in schema) {
      const value = schema[keyword];
      const test = TESTS.get(keyword);
      if (test && !test[1](value, schema)) this.#flag(test[0], keyword, value);
      else if (keyword === '$ref') this.#follow(value);
      else if (HOLDS_ONE.has(keyword) && isObject(value)) this.#enter(keyword, value);
      else if (HOLDS_MANY.has(keyword)) this.#enterEach(keyword, value);
    }
  }

  #enter(key: string | number, schema: unknown): void {
    this.#path.push(key);
    this.#visit(schema);
    this.#path.pop();
  }

  #enterEach(keyword: string, schemas: unknown): void {
    this.#path.push(keyword);
    if (Array.isArray(schemas)) for (let i = 0; i < schemas.length; i++) this.#enter(i, schemas[i]);
    else if (isObject(schemas)) for (const name in schemas) this.#enter(name, schemas[name]);
    this.#path.pop();
  }

  #follow(ref: unknown): void {
    if (typeof ref !== 'string' || ref === '#' || this.#targets?.has(ref)) return;
    const path = keysOf(ref);
    const schema = valuePointedAt(this.root, path);
    if (path && schema !== undefined) {
      this.#targets ??= new Map();
      this.#targets.set(ref, { schema, path });
      return;
    }
    // A part with a name of its own moves the base of a reference, and we do not follow that. Validators know the drafts.
    this.#namesParts ??= /"\$(?:id|anchor|dynamicAnchor)":/.test(JSON.stringify(this.root));
    if (!this.#namesParts && !/^https?:\/\/json-schema\.org\//.test(ref)) this.#flag('dangling-ref', '$ref', ref);
  }

  #flag(kind: SchemaFlawKind, keyword: string, value: unknown): void {
    const isKnown = this.flaws.some((flaw) => flaw.kind === kind);
    if (isKnown || (this.#path.length === 0 && CHECKED_AT_TOP.has(keyword))) return;
    this.flaws.push({ kind, path: [...this.#path, keyword], value });
  }
}

/** The first flaw of each kind. */
export const schemaFlaws = (schema: unknown): SchemaFlaw[] => (isObject(schema) ? new Review(schema).flaws : []);
