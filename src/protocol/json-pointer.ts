// JSON Pointers as a schema writes them: in the fragment of a URI.
import type { JsonObject } from '../records/json.ts';

/** Undefined where it is no pointer into the same document. */
export function keysOf(pointer: string): string[] | undefined {
  try {
    const [start, ...keys] = decodeURIComponent(pointer).split('/');
    return start === '#' ? keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) : undefined;
  } catch {
    return undefined;
  }
}

const memberOf = (value: unknown, key: string): unknown =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;

export const valuePointedAt = (root: unknown, keys: string[] | undefined): unknown => keys?.reduce(memberOf, root);
