import { runInNewContext } from 'node:vm';
import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema';
import { isObject } from '../wire/json.ts';
import { asText, clip } from '../wire/text.ts';

export interface Violation {
  path: string[];
  keyword: string;
  message: string;
}

const LONGEST_VALIDATION_MS = 2000;
const SUMMARY_KEYWORDS = /^(?:properties|items|prefixItems|allOf|\$ref|additionalProperties|unevaluatedProperties|if)$/;

/** `format` is an annotation unless a server chooses otherwise, so it must not stop a call. */
function withoutFormats(key: string, value: unknown): unknown {
  return key === 'format' && typeof value === 'string' ? undefined : value;
}

function isSpecific(unit: OutputUnit, all: OutputUnit[]): boolean {
  if (SUMMARY_KEYWORDS.test(unit.keyword) || /\/(?:anyOf|oneOf)\/\d/.test(unit.keywordLocation)) return false;
  // The library also calls a declared property "additional" once it has failed its own schema.
  const isWithin = (other: OutputUnit): boolean => `${other.instanceLocation}/`.startsWith(`${unit.instanceLocation}/`);
  return unit.keyword !== 'false' || !all.some((other) => other.keyword !== 'false' && isWithin(other));
}

/** How a value breaks a schema. A schema that cannot be evaluated, for a remote `$ref` or for lack of time, forbids nothing. */
export function violationsOf(schema: unknown, value: unknown, timeout = LONGEST_VALIDATION_MS): Violation[] {
  if (!isObject(schema)) return [];
  try {
    const draft = /draft-0([47])/.exec(asText(schema.$schema))?.[1] as '4' | '7' | undefined;
    const text = JSON.stringify(schema, withoutFormats);
    const own: Schema = JSON.parse(text);
    const validate = (): OutputUnit[] =>
      new Validator(own, draft ?? '2020-12', false).validate(value).errors.slice(0, 200);
    // These keywords can take for ever on a small value, and only vm can interrupt them.
    const mayRunAway = timeout > 0 && /"(?:pattern|uniqueItems|\$\w*[rR]ef)/.test(text);
    const errors: OutputUnit[] = mayRunAway ? runInNewContext('validate()', { validate }, { timeout }) : validate();
    return errors
      .filter((unit) => isSpecific(unit, errors))
      .map(({ instanceLocation, keyword, error }) => ({
        path: instanceLocation
          .split('/')
          .slice(1)
          .map((key) => decodeURI(key).replaceAll('~1', '/').replaceAll('~0', '~')),
        keyword,
        message: keyword === 'false' ? 'is not allowed' : plainly(error),
      }));
  } catch {
    return [];
  }
}

function plainly(error: string): string {
  const sentence = error
    .replace(/^Instance does not have required property (.*)\.$/s, 'must have $1')
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.*)\.$/s, 'is of type $1, not $2')
    .replace(/^(?:Instance|String|Array) /, '');
  return clip(sentence.replace(/\s+/g, ' ').replace(/\.$/, ''), 200);
}

/** `arguments.user.age is of type string, not "integer"` */
export const describeViolations = (root: string, violations: Violation[]): string[] =>
  violations.slice(0, 10).map(({ path, message }) => `${clip([root, ...path].join('.'), 100)} ${message}`);
