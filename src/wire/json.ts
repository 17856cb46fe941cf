// JSON.parse rounds large integers and forgets how a value was written. These helpers keep the text itself.

export type JsonObject = Record<string, unknown>;
export type Span = [start: number, end: number];

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const objectOr = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const textOr = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
export const textsIn = (value: unknown): string[] => [value].flat().filter((item) => typeof item === 'string');

export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export const valueAt = (value: unknown, path: readonly string[]): unknown =>
  path.reduce((parent, key) => (isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined), value);

/** The value, or undefined where the text is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const [QUOTE, BACKSLASH, COMMA, COLON] = [34, 92, 44, 58];
const opens = (code: number): boolean => code === 123 || code === 91;
const closes = (code: number): boolean => code === 125 || code === 93;

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Far quicker than a scan, for text that is mostly one long string. */
function hasMoreBracketsThan(text: string, limit: number): boolean {
  let count = 0;
  for (const bracket of '{[') {
    for (let at = text.indexOf(bracket); at >= 0 && count <= limit; at = text.indexOf(bracket, at + 1)) count++;
  }
  return count > limit;
}

export function nestsDeeperThan(text: string, limit: number): boolean {
  if (text.length <= limit || !hasMoreBracketsThan(text, limit)) return false;
  for (let at = 0, depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (closes(code)) depth--;
    else if (opens(code) && ++depth > limit) return true;
  }
  return false;
}

/** Where each member of a valid JSON object, or each item of an array (by its index), stands in the text. */
export function memberSpans(text: string): Map<string, Span> {
  const spans = new Map<string, Span>();
  let [depth, start] = [0, 0];
  let key: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (opens(code)) {
      if (depth++ === 0) start = at + 1;
    } else if (code === COLON && depth === 1) {
      key = JSON.parse(text.slice(start, at));
      start = at + 1;
    } else if (closes(code) ? --depth === 0 : code === COMMA && depth === 1) {
      let end = at;
      while (start < end && text.charCodeAt(start) <= 32) start++;
      while (end > start && text.charCodeAt(end - 1) <= 32) end--;
      if (end > start) spans.set(key ?? String(spans.size), [start, end]);
      start = at + 1;
    }
  }
  return spans;
}

/** The members of a valid JSON object or array, each as it was written. */
export const rawMembers = (text: string): Map<string, string> =>
  new Map([...memberSpans(text)].map(([key, span]) => [key, text.slice(...span)]));

export const rawAt = (text: string, path: readonly (string | number)[]): string | undefined =>
  path.reduce<string | undefined>((parent, key) => parent && rawMembers(parent).get(String(key)), text);

/** Builds an object from members that are JSON text already, leaving out the undefined ones. */
export function rawObject(members: Iterable<[key: string, json: string | undefined]>): string {
  const written = [...members].filter(([, json]) => json !== undefined);
  return `{${written.map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(',')}}`;
}
