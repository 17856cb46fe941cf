import type { Header } from './records.ts';

const named = (name: string) => (header: Header) =>
  header[0].length === name.length && header[0].toLowerCase() === name;

/** The first value of a header; `name` is in lower case. */
export const headerValue = (headers: Header[] | undefined, name: string): string | undefined =>
  headers?.find(named(name))?.[1];

export const headerValues = (headers: Header[] | undefined, name: string): string[] =>
  headers?.filter(named(name)).map(([, value]) => value) ?? [];

const namesByHeaders = new WeakMap<Header[], Set<string>>();

/** In lower case. */
export function namesIn(headers: Header[]): Set<string> {
  let names = namesByHeaders.get(headers);
  if (!names) {
    names = new Set(headers.map(([name]) => name.toLowerCase()));
    namesByHeaders.set(headers, names);
  }
  return names;
}

/** Pairs up Node's and undici's flat lists of names and values. */
export function pairUp(flat: readonly (string | Buffer)[]): Header[] {
  const headers: Header[] = [];
  for (let i = 0; i < flat.length; i += 2) {
    headers.push([flat[i]?.toString('latin1') ?? '', flat[i + 1]?.toString('latin1') ?? '']);
  }
  return headers;
}

/** `base` with each of `changes` replacing the header of its name; an undefined value removes it. */
export function withHeaders(base: Header[], changes: [name: string, value: string | undefined][]): Header[] {
  const changed = new Set(changes.map(([name]) => name.toLowerCase()));
  const added = changes.filter((header): header is Header => header[1] !== undefined);
  return [...base.filter(([name]) => !changed.has(name.toLowerCase())), ...added];
}

/** Reads `Name: value`, as curl takes and prints it. */
export function parseHeaderLine(line: string): Header | undefined {
  const [, name, value = ''] = /^\s*([^\s:]+)\s*:(.*)$/s.exec(line) ?? [];
  return name ? [name, value.trim()] : undefined;
}

export const isHeaderName = (name: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name);

export const mediaTypeOf = (headers: Header[] | undefined): string =>
  headerValue(headers, 'content-type')?.split(';', 1)[0]?.trim().toLowerCase() ?? '';
