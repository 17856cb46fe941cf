// What counts as a secret or as a session ID.
import { remember } from './bounded-map.ts';
import { isTokenFormat, looksGenerated } from './shapes.ts';

export const MASK = '***';
export const SESSION_NAME = /session[-_]?id$|^sid$|(?:^|-)session$/i;
export const STAND_IN = /^session-[\da-f]{8}/;

/**
 * Where a value stands. A `setting` is something that a client was set up to send: a request header, or a parameter of
 * the request's URL. A `field` is any other header or parameter. A `member` is in JSON, and `prose` is free text.
 */
export type Place = 'setting' | 'field' | 'member' | 'prose';

/** What a name says of its value. An `ambiguous` name, such as `issueKey`, leaves it to the value's shape. */
type Meaning = 'secret' | 'ambiguous' | 'public' | 'unknown';

/** A quick test that every secret or ambiguous name passes. */
export const NAME_HINT = /token|key|secret|pass|pwd|jwt|cookie|auth|credential|assertion|bearer|signature|otp/i;
const SECRET_WORD =
  /(?:token|secret|password|passwd|passphrase|passcode|credential)s?\b|\b(?:pwd|pass|jwt|cookies?|authorization|assertion|bearer|t?otp|auth$|authentication$|code verifier)\b/;
const SECRET_KEY =
  /(?:api|access|private|secret|signing|encryption|licen[cs]e|subscription|master|admin|auth|app) ?keys?\b/;
const AMBIGUOUS_WORD = /keys?\b|auth(?!or)|signature|\bsig\b|^code$/;
const ABOUT_A_SECRET =
  /\b(?:(?:progress|page|next|continuation|max) ?tokens?|endpoint|ur[il]s?|type|methods?|supported|servers?|at|in|count|name|error|status|reason|message|description|scheme|mode|required|scopes?|expires|expiry|remaining|limit|file|path|(?:error|status|failure|result) code)$|authenticate$|^access control /;
const PUBLIC_WORD =
  /(?:id|ids|version|cursor|state|nonce|challenge|hash|digest|match|host|origin|referr?er|agent|for|resource)$|trace|^(?:mcp|sec|content|accept|forwarded|baggage|via|cf ray|idempotency)\b/;
/** In a URL or a header these are credentials. In JSON they are as often the key of a map, or source code. */
const CREDENTIAL_FIELD = /^(?:key|code|sig)$|-key$|signature$|(?:^|[-_])auth[-_]/i;
const ISSUE_KEY = /^[A-Z][A-Z\d]{1,9}-\d{1,7}$/;
/** A scheme and its credentials. `Token expired` is a sentence, and `Bearer realm="api"` a challenge. */
const WITH_SCHEME = /^(?:bearer +)+[\w.~+/-]+=*$|^(?:basic|token|dpop|api-?key) +(?:token=|(?![a-z]+$)[\w.~+/-]+=*$)/i;

const MAX_NAMES = 1000;
const meanings = new Map<string, Meaning>();

function meaningOfWords(words: string): Meaning {
  if (ABOUT_A_SECRET.test(words) || words === 'idempotency key') return 'public';
  if (SECRET_WORD.test(words) || SECRET_KEY.test(words)) return 'secret';
  if (AMBIGUOUS_WORD.test(words)) return 'ambiguous';
  return PUBLIC_WORD.test(words) ? 'public' : 'unknown';
}

function meaningOf(name: string): Meaning {
  let meaning = meanings.get(name);
  if (meaning) return meaning;
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z]+/g, ' ').trim();
  meaning = meaningOfWords(words.toLowerCase());
  remember(meanings, name, meaning, MAX_NAMES);
  return meaning;
}

/** Whether the name of a header or of a parameter is enough to say that it carries credentials. */
export function isSecretName(name: string): boolean {
  const meaning = meaningOf(name);
  return meaning === 'secret' || (meaning === 'ambiguous' && (CREDENTIAL_FIELD.test(name) || /_KEY$/.test(name)));
}

/** Such as a bare `Bearer`, which an unset variable leaves. */
export const isEmptyCredential = (value: string): boolean => /^(?:bearer|basic|token)?\s*$/i.test(value);

/** Whether everything inside a JSON member of this name is secret. */
export const isSecretMember = (name: string): boolean => meaningOf(name) === 'secret';

/** The one judgement of a value, by its place, its name and its shape. */
export function isSecret(place: Place, name: string, value: string): boolean {
  if (!value) return false;
  const meaning = meaningOf(name);
  if (meaning === 'secret' && place !== 'prose') return true;
  const isInHttp = place === 'setting' || place === 'field';
  if (isInHttp && WITH_SCHEME.test(value)) return true;
  if (meaning === 'public') return false;
  if (isInHttp && isTokenFormat(value)) return true;
  if (meaning === 'unknown') return place === 'setting' && looksGenerated(value);
  return looksGenerated(value) || (isInHttp && isSecretName(name) && !ISSUE_KEY.test(value));
}

/** Whether a path segment is a token, or stands in for one. */
export const isTokenLike = (segment: string): boolean => STAND_IN.test(segment) || looksGenerated(segment);

/** The IDs in a session header, which a proxy may have joined from several. */
export const idsIn = (header: string): string[] => header.split(', ');

/** Where an endpoint's URL holds the session ID: under a usual name, or else in whatever the stream's URL lacks. */
export function sessionInEndpoint(endpoint: URL, stream: URL): { id: string; name?: string } | undefined {
  const added = [...endpoint.searchParams].filter(([name, id]) => id && stream.searchParams.get(name) !== id);
  const [name, id] = added.find(([name]) => SESSION_NAME.test(name)) ?? added.find(([, id]) => id.length >= 8) ?? [];
  if (id) return { id, name };
  const segment = endpoint.pathname.split('/').findLast((part) => isTokenLike(part) && !stream.pathname.includes(part));
  if (segment) return { id: segment };
  return added[0] && { name: added[0][0], id: added[0][1] };
}
