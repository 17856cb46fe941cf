import { distance } from 'fastest-levenshtein';

/** The name that a mistyped one most likely meant. */
export function nearest(typed: string, names: Iterable<string>): string | undefined {
  const lower = typed.toLowerCase();
  let best: string | undefined;
  let least = Math.max(2, typed.length / 3) + 0.5;
  for (const name of names) {
    const other = name.slice(0, 200).toLowerCase();
    const isPart = Math.min(lower.length, other.length) >= 4 && (other.includes(lower) || lower.includes(other));
    const steps = Math.min(distance(lower, other), isPart ? 2 : Number.POSITIVE_INFINITY);
    if (steps < least) [best, least] = [name, steps];
  }
  return best;
}

export function didYouMean(typed: string, names: Iterable<string>): string {
  const name = nearest(typed, names);
  return name === undefined ? '' : ` Did you mean ${JSON.stringify(name)}?`;
}
