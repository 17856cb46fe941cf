export const SHORTEST_ECHO = 8;
const MOST_LEARNED = 64;
/** A longer value is looked for as it stands, and by its start; a pattern for all of it would be too slow. */
const LONGEST_PATTERN = 128;
const TELLING_START = 5;
const ESCAPED_CHARACTER = String.raw`(?:%(?:25)?[\da-f]{2}|\\u[\da-f]{4}|\\[nrt]|&#?\w{2,5};|[^a-z\d])`;
/** The most pieces, and the most room, that one character takes once it is escaped. */
const [MOST_PIECES, MOST_ROOM] = [4, 20];

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function spellingsOf(value: string): string[] {
  const inJson = JSON.stringify(value).slice(1, -1);
  return [...new Set([value, inJson, new URLSearchParams({ '': value }).toString().slice(1)])];
}

/** Matches the letters and digits of a value, however the rest was escaped for a URL, JSON or HTML. */
function loosely(value: string): string | undefined {
  const core = value.replace(/^[^a-z\d]+/i, '').replace(/(?<=[a-z\d])[^a-z\d]+$/i, '');
  if (core.replace(/[^a-z\d]/gi, '').length < TELLING_START) return undefined;
  return core.replace(/[^a-z\d]+/gi, (gap) => `${ESCAPED_CHARACTER}{1,${MOST_PIECES * gap.length}}?`);
}

function patternsFor(value: string, isLoose: boolean): string[] {
  const start = value.slice(0, LONGEST_PATTERN);
  const patterns = [...spellingsOf(start).map(literally), (isLoose && loosely(start)) || []].flat();
  return start === value ? patterns : patterns.map((pattern) => String.raw`${pattern}[^\s"\\\u2026]*`);
}

/** Values to look for wherever they turn up. Those learned from traffic are bounded, so that memory stays flat. */
export class Echoes {
  readonly #given = new Set<string>();
  readonly #learned = new Set<string>();
  #search?: { pattern: RegExp; long: string[] };

  constructor(
    /** Looks for any escaping, and not only the usual ones. That makes a far larger pattern. */
    private readonly isLoose: boolean,
    /** The last chance to hide the oldest values in text that is kept. */
    private readonly beforeForgetting: () => void,
  ) {}

  add(value: string, given = false): void {
    if (value.length < SHORTEST_ECHO || this.has(value)) return;
    (given ? this.#given : this.#learned).add(value);
    this.#search = undefined;
  }

  has(value: string): boolean {
    return this.#given.has(value) || this.#learned.has(value);
  }

  forgetOldest(): void {
    if (this.#learned.size <= MOST_LEARNED) return;
    this.beforeForgetting();
    for (const value of [...this.#learned].slice(0, -MOST_LEARNED / 2)) this.#learned.delete(value);
    this.#search = undefined;
  }

  replace(text: string, replacement: (echo: string) => string): string {
    if (this.#given.size + this.#learned.size === 0 || text.length < SHORTEST_ECHO) return text;
    this.#search ??= {
      pattern: new RegExp(
        this.#values()
          .flatMap((value) => patternsFor(value, this.isLoose))
          .join('|'),
        'gi',
      ),
      long: this.#values()
        .filter(({ length }) => length > LONGEST_PATTERN)
        .flatMap(spellingsOf),
    };
    const { pattern, long } = this.#search;
    const replaced = long
      .reduce((rest, value) => rest.replaceAll(value, replacement), text)
      .replace(pattern, replacement);
    return replaced.includes('…') && replaced.length < 2 ** 16 ? this.#withoutCutValues(replaced) : replaced;
  }

  /** Longest first, so that no value is hidden only in part. One text may name thousands, and then the newest count. */
  #values(): string[] {
    return [...this.#given, ...[...this.#learned].slice(-4 * MOST_LEARNED)].sort((a, b) => b.length - a.length);
  }

  /** Text that was clipped may end in the first part of a value. */
  #withoutCutValues(text: string): string {
    const parts = text.split('…');
    for (const value of this.#values()) {
      const start = value.slice(0, TELLING_START);
      const reach =
        Math.min(value.length, LONGEST_PATTERN) +
        MOST_ROOM * value.slice(0, LONGEST_PATTERN).replace(/[a-z\d]/gi, '').length;
      for (const [i, part] of parts.slice(0, -1).entries()) {
        const found = spellingsOf(start)
          .map((spelling) => part.indexOf(spelling, part.length - reach))
          .filter((at) => at >= 0);
        if (found.length > 0) parts[i] = part.slice(0, Math.min(...found));
      }
    }
    return parts.join('…');
  }
}
