import { runInNewContext } from 'node:vm';
import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema';
import { isObject, type JsonObject } from '../records/json.ts';
import { asText, clip, duration, quote } from '../records/text.ts';
import { keysOf } from './json-pointer.ts';

export interface Violation {
  path: string[];
  keyword: string;
  message: string;
}

const MAX_VALIDATION_MS = 2000;
const SUMMARY_KEYWORDS = /^(?:properties|items|prefixItems|allOf|\$ref|additionalProperties|unevaluatedProperties|if)$/;

/** What came of checking a value. */
export interface Validation {
  violations: Violation[];
  /** Why the value could not be checked, if it could not. */
  unchecked?: string;
}

/** Keywords whose value is data, and no schema. */
export const HOLDS_DATA = /^(?:default|const|enum|examples)$/;
const HOLDS_NAMES = /^(?:properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;

/** The library reads patterns in Unicode mode, which refuses an escape such as `\-` that other engines take. */
const inUnicodeMode = (pattern: string): string =>
  pattern.replace(/\\([^a-z\d])/giu, (_, character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

const mapEntries = (object: JsonObject, map: (key: string, value: unknown) => [string, unknown][]): JsonObject =>
  Object.fromEntries(Object.entries(object).flatMap(([key, value]) => map(key, value)));

/** Those on which validators agree. */
const PLAIN_FORMATS = /^(?:date-time|date|time|uuid|email|uri|ipv4|ipv6)$/;

/** A copy for the library. `format` is an annotation, unless the one who validates chooses otherwise. */
function prepared(schema: unknown, checksFormats: boolean): unknown {
  const copy = (part: unknown): unknown => prepared(part, checksFormats);
  const isChecked = (format: unknown): boolean => checksFormats && PLAIN_FORMATS.test(asText(format));
  if (Array.isArray(schema)) return schema.map(copy);
  if (!isObject(schema)) return schema;
  return mapEntries(schema, (keyword, value) => {
    if (keyword === 'format' && !isChecked(value)) return [];
    if (HOLDS_DATA.test(keyword)) return [[keyword, value]];
    if (keyword === 'pattern' && typeof value === 'string') return [[keyword, inUnicodeMode(value)]];
    if (!HOLDS_NAMES.test(keyword) || !isObject(value)) return [[keyword, copy(value)]];
    const spell = keyword === 'patternProperties' ? inUnicodeMode : String;
    return [[keyword, mapEntries(value, (name, member) => [[spell(name), copy(member)]])]];
  });
}

function isSpecific(unit: OutputUnit, all: OutputUnit[]): boolean {
  if (SUMMARY_KEYWORDS.test(unit.keyword) || /\/(?:anyOf|oneOf)\/\d/.test(unit.keywordLocation)) return false;
  // The library also calls a declared property "additional" once it has failed its own schema.
  const isWithin = (other: OutputUnit): boolean => `${other.instanceLocation}/`.startsWith(`${unit.instanceLocation}/`);
  return unit.keyword !== 'false' || !all.some((other) => other.keyword !== 'false' && isWithin(other));
}

function errorsOf(schema: JsonObject, value: unknown, timeout: number, checksFormats: boolean): OutputUnit[] {
  const draft = /draft-0([47])/.exec(asText(schema.$schema))?.[1] as '4' | '7' | undefined;
  const run = (): OutputUnit[] =>
    new Validator(prepared(schema, checksFormats) as Schema, draft ?? '2020-12', false)
      .validate(value)
      .errors.slice(0, 200);
  // These keywords can take for ever on a small value, and only vm can interrupt them.
  const mayRunAway =
    timeout > 0 && (checksFormats || /"(?:pattern|uniqueItems|\$\w*[rR]ef)/.test(JSON.stringify(schema)));
  return mayRunAway ? runInNewContext('run()', { run }, { timeout }) : run();
}

const violationOf = ({ instanceLocation, keyword, error }: OutputUnit): Violation => ({
  path: keysOf(instanceLocation) ?? [],
  keyword,
  message: keyword === 'false' ? 'is not allowed' : plainly(error),
});

function reasonOf({ code, message }: NodeJS.ErrnoException, timeout: number): string {
  if (code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return `that takes more than ${duration(timeout)}`;
  if (message.startsWith('Unresolved $ref')) return 'the schema has a $ref to something outside it';
  return `the schema cannot be used: ${quote(message, 80)}`;
}

/** Checks a value against a schema. No `$ref` is fetched. */
export function validate(
  schema: unknown,
  value: unknown,
  timeout = MAX_VALIDATION_MS,
  checksFormats = false,
): Validation {
  if (!isObject(schema)) return { violations: [] };
  try {
    const errors = errorsOf(schema, value, timeout, checksFormats);
    return { violations: errors.filter((unit) => isSpecific(unit, errors)).map(violationOf) };
  } catch (error) {
    return { violations: [], unchecked: reasonOf(error as Error, timeout) };
  }
}

/** The formats that a value misses. Only some clients look at them. */
export function formatViolations(schema: unknown, value: unknown): Violation[] {
  if (!JSON.stringify(schema).includes('"format"')) return [];
  return validate(schema, value, MAX_VALIDATION_MS, true).violations.filter(({ keyword }) => keyword === 'format');
}

function plainly(error: string): string {
  const sentence = error
    .replace(/^Instance does not have required property (.*)\.$/s, 'must have $1')
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.*)\.$/s, 'is of type $1, not $2')
    .replace(/^(?:Instance|String|Array) /, '');
  return clip(sentence.replace(/\s+/g, ' ').replace(/\.$/, ''), 200);
}

/** Captures hold this text, and `mcp/tool-output` reads it there. */
export const describeAbsence = (root: string): string => `${root} is missing`;

/** `arguments.user.age is of type string, not "integer"` */
export const describeViolations = (root: string, violations: Violation[]): string[] =>
  violations.slice(0, 10).map(({ path, message }) => `${clip([root, ...path].join('.'), 100)} ${message}`);
