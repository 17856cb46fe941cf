// Text from servers and users stays text, wherever it is written.

/** The control characters that JSON allows in a string, and the marks that reorder or break lines. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
/** Those, the other control characters, lone surrogates, and what XML forbids. A class such as \p{Cc} is slow to compile. */
const UNSAFE = new RegExp(String.raw`${UNSAFE_IN_JSON.source}|[\0-\x1f\ud800-\udfff\ufeff\ufffe\uffff]`, 'gu');
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line, that neither a terminal nor a CI runner takes for a command. */
export function visible(text: string): string {
  const shown = /^[ -~]*$/.test(text)
    ? text
    : text.replace(UNSAFE, (character) => SHORT_ESCAPES[character] ?? unicodeEscape(character));
  return shown.includes('::') || shown.includes('##')
    ? shown.replace(/(?<!\S):(?=:[a-z][\w-]*(?:::|\s|$))|#(?=#(?:vso)?\[)/gi, '$&\\')
    : shown;
}

/** The same JSON, with what is legal in its strings but acts on a terminal or a CI runner escaped. */
export function safeJson(json: string): string {
  // Two passes, because one pattern with both alternatives takes twice as long on a large result.
  const safe = json.replace(UNSAFE_IN_JSON, unicodeEscape);
  return safe.includes('##') ? safe.replace(/#(?=#(?:vso)?\[)/g, unicodeEscape) : safe;
}

/** What may be the rest of a CI runner's command, or of a character. */
const CONTINUATION = /[#vso[\udc00-\udfff]*/y;
/** The first byte, in UTF-8, of all that `safeJson` changes. Looking for a byte is far quicker than a pattern. */
const SUSPECT_BYTES = [0x23, 0x7f, 0xc2, 0xd8, 0xe2];
/** Node measures a longer string before it encodes it. */
const PIECE_LENGTH = 50_000;

/** `safeJson` in pieces, each made when it is asked for. A piece is overwritten by the next. */
export function* safeJsonPieces(json: string, length = PIECE_LENGTH): Generator<string | Buffer> {
  const room = Buffer.allocUnsafe(4 * Math.min(json.length, length));
  for (let start = 0; start < json.length; ) {
    CONTINUATION.lastIndex = Math.min(start + length, json.length);
    CONTINUATION.test(json);
    const piece = json.slice(start, CONTINUATION.lastIndex);
    start += piece.length;
    const bytes = 3 * piece.length <= room.length ? room.subarray(0, room.write(piece)) : undefined;
    yield bytes && !SUSPECT_BYTES.some((byte) => bytes.includes(byte)) ? bytes : safeJson(piece);
  }
}
