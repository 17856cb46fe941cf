import { printParseErrorCode, visit } from 'jsonc-parser';
import { extentOf, isObject, type JsonObject } from '../records/json.ts';
import { DEFAULT_LIMITS } from '../records/records.ts';
import { UsageError } from './input.ts';

export interface JsonFile {
  value: JsonObject;
  /** Plain JSON, with every number and string exactly as it was written. */
  text: string;
  /** What it has that plain JSON does not allow. */
  liberties: Set<'comments' | 'trailing commas'>;
  /** `file:line:column` of the first key that its object has twice. */
  repeatedKey?: { key: string; place: string };
}

const HINTS: [RegExp, string][] = [
  [/\0/, 'The file looks like UTF-16 without a byte order mark: save it as UTF-8.'],
  [/^[\u201c\u201d]/, 'JSON takes straight quotes, not typographic ones.'],
  [/^```/, 'Remove the Markdown fence around it.'],
  [/^"[a-z]:\\/i, 'Write each backslash of a path twice.'],
  [/^'/, 'JSON takes double quotes.'],
];

/** Reads a JSON object that may have comments and trailing commas. */
export function parseJsonObject(source: string, name: string, allowEmptyContent = false): JsonFile {
  if (extentOf(source).depth > DEFAULT_LIMITS.depth)
    throw new UsageError(`${name} is nested more than ${DEFAULT_LIMITS.depth} levels deep.`);
  const parts: string[] = [];
  const keys: Set<string>[] = [];
  const file: Omit<JsonFile, 'value' | 'text'> = { liberties: new Set() };
  const place = (line: number, column: number): string => `${name}:${line + 1}:${column + 1}`;
  const close = (bracket: string): void => {
    if (parts.at(-1) === ',') {
      parts.pop();
      file.liberties.add('trailing commas');
    }
    parts.push(bracket);
  };
  visit(
    source,
    {
      onObjectBegin() {
        parts.push('{');
        keys.push(new Set());
      },
      onObjectProperty(key, offset, length, line, column) {
        parts.push(source.slice(offset, offset + length));
        if (keys.at(-1)?.has(key)) file.repeatedKey ??= { key, place: place(line, column) };
        keys.at(-1)?.add(key);
      },
      onObjectEnd() {
        close('}');
        keys.pop();
      },
      onArrayBegin: () => void parts.push('['),
      onArrayEnd: () => close(']'),
      onLiteralValue: (_, offset, length) => parts.push(source.slice(offset, offset + length)),
      onSeparator: (separator) => parts.push(separator),
      onComment() {
        file.liberties.add('comments');
      },
      onError(code, offset, _, line, column) {
        const problem = printParseErrorCode(code)
          .replace(/(?<=.)[A-Z]/g, ' $&')
          .toLowerCase();
        const hint = HINTS.find(([sign]) => sign.test(source.slice(offset, offset + 4)))?.[1];
        throw new UsageError([`${place(line, column)}: not valid JSON: ${problem}.`, hint].filter(Boolean).join(' '));
      },
    },
    { allowTrailingComma: true, allowEmptyContent },
  );
  const text = parts.join('') || '{}';
  const value = JSON.parse(text);
  if (!isObject(value)) throw new UsageError(`${name}:1:1: expected a JSON object, such as {"name": "value"}.`);
  return { ...file, value, text };
}
