export function clip(text: string, length: number): string {
  // The lone half of a surrogate pair would not survive encoding.
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** String() would throw on foreign JSON that has a member named toString. */
export const asText = (value: unknown): string => (typeof value === 'string' ? value : String(JSON.stringify(value)));

/** Foreign text for use inside a sentence of ours: one line, in quotes, of bounded length. */
export const quote = (text: unknown, length = 200): string => JSON.stringify(clip(asText(text), length));

export const duration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${Number((ms / 1000).toFixed(1))} s`;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function size(bytes: number): string {
  if (bytes < 1024) return plural(bytes, 'byte');
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;
}

/** The first few of a list, and how many more there are. */
export const someOf = (items: string[], most = 5): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
