import { remember } from './text.ts';

export const SHORTEST_ECHO = 8;
const LONGEST_ECHO = 8192;
const TELLING_START = 5;
const MOST_LEARNED = 64;

/** Matches a value however its punctuation was escaped for a URL, JSON or HTML. */
function echoPattern(value: string): string {
  return value.replace(/ +/g, ' ').replace(/[^a-z\d]/giu, (character) => {
    const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
    const percent = Buffer.from(character).toString('hex').replace(/../g, '%(?:25)?$&');
    const escaped = units.map((unit) => `\\\\{1,3}u${unit}`).join('');
    const literal = units.map((unit) => `\\u${unit}`).join('');
    return `(?:\\\\{0,3}${literal}|${percent}|${escaped}|&#?\\w{2,5};${character === ' ' ? '|\\+){1,8}' : ')'}`;
  });
}

/** The most room that a value takes, with all its punctuation escaped. */
const echoLength = (value: string): number => value.length + 10 * value.replace(/[a-z\d]/gi, '').length;

/** Values to look for wherever they turn up. Those learned from traffic are bounded, so that memory stays flat. */
export class Echoes {
  readonly #given = new Set<string>();
  readonly #learned = new Map<string, true>();
  #pattern?: RegExp;
  #starts?: [start: RegExp, reach: number][];

  add(value: string, given = false): void {
    if (value.length < SHORTEST_ECHO || value.length > LONGEST_ECHO || this.has(value)) return;
    if (given) this.#given.add(value);
    else remember(this.#learned, value, true, MOST_LEARNED);
    this.#pattern = undefined;
    this.#starts = undefined;
  }

  has(value: string): boolean {
    return this.#given.has(value) || this.#learned.has(value);
  }

  replace(text: string, replacement: (echo: string) => string): string {
    if (this.#given.size + this.#learned.size === 0 || text.length < SHORTEST_ECHO) return text;
    this.#pattern ??= new RegExp(this.#longestFirst().map(echoPattern).join('|'), 'gi');
    const replaced = text.replace(this.#pattern, replacement);
    return replaced.includes('…')
      ? replaced
          .split('…')
          .map((part, i, all) => (i < all.length - 1 ? this.#withoutCutValue(part) : part))
          .join('…')
      : replaced;
  }

  #longestFirst(): string[] {
    return [...this.#given, ...this.#learned.keys()].sort((a, b) => b.length - a.length);
  }

  /** Text that was clipped may end in the first part of a value, escaped in any way. */
  #withoutCutValue(text: string): string {
    this.#starts ??= this.#longestFirst().map((value) => [
      new RegExp(echoPattern(value.slice(0, TELLING_START)), 'i'),
      echoLength(value),
    ]);
    return this.#starts.reduce((kept, [start, reach]) => {
      const tail = kept.slice(-reach);
      const at = tail.search(start);
      return at < 0 ? kept : kept.slice(0, kept.length - tail.length + at);
    }, text);
  }
}
