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

const [SPACE, QUOTE, BACKSLASH, COMMA, COLON] = [32, 34, 92, 44, 58];
const opens = (code: number): boolean => code === 123 || code === 91;
const closes = (code: number): boolean => code === 125 || code === 93;
const isPunctuation = (code: number): boolean => code === COMMA || code === COLON || opens(code) || closes(code);

const UNESCAPED_QUOTE = /"(?<=[^\\](?:\\\\)*")/g;

function closingQuote(text: string, opening: number): number {
  const first = text.indexOf('"', opening + 1);
  if (first < 0) return text.length;
  if (text.charCodeAt(first - 1) !== BACKSLASH) return first;
  // A text with one escaped quote often has thousands, and the pattern passes them faster than a loop does.
  UNESCAPED_QUOTE.lastIndex = first;
  return UNESCAPED_QUOTE.test(text) ? UNESCAPED_QUOTE.lastIndex - 1 : text.length;
}

/** Far quicker than a scan, for text that is mostly one long string. */
function hasMoreBracketsThan(text: string, limit: number): boolean {
  let count = 0;
  for (const bracket of '{[') {
    for (let at = text.indexOf(bracket); at >= 0 && count <= limit; at = text.indexOf(bracket, at + 1)) count++;
  }
  return count > limit;
}

/** Roughly what V8 takes for an object or an array, and for any other value, in bytes. */
const [CONTAINER_BYTES, VALUE_BYTES] = [64, 16];

export interface Extent {
  depth: number;
  /** The memory that parsing takes beyond the text's own. Many small values take far more than one long string. */
  parsedSize: number;
}

export function extentOf(text: string): Extent {
  let [level, depth, parsedSize] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COMMA) parsedSize += VALUE_BYTES;
    else if (closes(code)) level--;
    else if (opens(code)) {
      parsedSize += CONTAINER_BYTES;
      depth = Math.max(depth, ++level);
    }
  }
  return { depth, parsedSize };
}

/** Only a text with many brackets is scanned: a value takes two characters at least. */
export function limitPassedIn(text: string, limits: Extent): keyof Extent | undefined {
  const roomForContainers = (limits.parsedSize - (text.length / 2) * VALUE_BYTES) / CONTAINER_BYTES;
  const harmless = Math.min(limits.depth, roomForContainers);
  if (text.length <= harmless || !hasMoreBracketsThan(text, harmless)) return undefined;
  const { depth, parsedSize } = extentOf(text);
  if (depth > limits.depth) return 'depth';
  return parsedSize > limits.parsedSize ? 'parsedSize' : undefined;
}

/** Where the colons and commas of the outermost object or array stand, between its two brackets. */
function outerPunctuation(text: string): number[] {
  const places: number[] = [];
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (opens(code)) depth++;
    if (depth === 1 && isPunctuation(code)) places.push(at);
    if (closes(code)) depth--;
  }
  return places;
}

function trimmed(text: string, from: number, to: number): Span {
  let [start, end] = [from, to];
  while (start < end && text.charCodeAt(start) <= SPACE) start++;
  while (end > start && text.charCodeAt(end - 1) <= SPACE) end--;
  return [start, end];
}

/** Where each member of a valid JSON object, or each item of an array (by its index), stands in the text. */
export function memberSpans(text: string): Map<string, Span> {
  const spans = new Map<string, Span>();
  const places = outerPunctuation(text);
  let key: string | undefined;
  for (let i = 1; i < places.length; i++) {
    const place = places[i] as number;
    const [start, end] = trimmed(text, (places[i - 1] as number) + 1, place);
    if (text.charCodeAt(place) === COLON) key = JSON.parse(text.slice(start, end));
    else if (end > start) spans.set(key ?? String(spans.size), [start, end]);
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
