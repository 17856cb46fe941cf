// What counts as a secret or as a session ID.
import { unescape as percentDecoded } from 'node:querystring';

export const SESSION_NAME = /session[-_]?id$|^sid$|(?:^|-)session$/i;
export const STAND_IN = /^session-[\da-f]{8}/;
const SECRET_NAME =
  /auth(?!or(?:$|s|ity|ization_))|cookie|key|token|secret|passw|pwd|credential|signature|assertion|jwt|^sig$|^code(?:_verifier)?$/i;
const PUBLIC_NAME = /authenticate$|^access-control-|^token_?type/i;

/** For the name of a header or of a query parameter. */
export const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !PUBLIC_NAME.test(name);

const SECRET_WORD =
  /(?:token|secret|password|passwd|passphrase|credential|apikey)s?\b|\b(?:keys?|pwd|pass|jwt|cookies?|authorization|assertion)\b/;
const ABOUT_A_SECRET = /\b(?:progress token|endpoint|ur[il]s?|type|methods?|supported|servers|at|count|name|tokens)$/;

/** For a member of a JSON object, where names such as `keyword` and `token_endpoint` are everyday. */
export function isSecretMember(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[-_.]/g, ' ').toLowerCase();
  return SECRET_WORD.test(words) && (words === 'tokens' || !ABOUT_A_SECRET.test(words));
}

/** `"key": "response"` is hidden where it stands, but such a word is not hunted through the rest of the traffic. */
export const isEverydayKey = (name: string, value: unknown): boolean =>
  /^keys?$/i.test(name) && typeof value === 'string' && /^[a-z/ ]{1,24}$/i.test(value);

/** The IDs in a session header, which a proxy may have joined from several. */
export const idsIn = (header: string): string[] => header.split(', ');

/** The strings that stand, however deeply, under a secret's name. */
export function secretsInJson(value: unknown, isSecret = false, depth = 0): string[] {
  if (typeof value === 'string') return isSecret ? [value] : [];
  if (typeof value !== 'object' || value === null || depth > 16) return [];
  return Object.entries(value).flatMap(([name, member]) =>
    secretsInJson(member, isSecret || (isSecretMember(name) && !isEverydayKey(name, member)), depth + 1),
  );
}

/** Whether a path segment or a value looks generated, and not like words. */
export function isTokenLike(text: string): boolean {
  if (text.length < 16) return false;
  if (STAND_IN.test(text) || /^(?:sk|pk|ghp|pat|key|tok|token|secret)[-_]\S{12}/i.test(text)) return true;
  const isRandom = (part: string): boolean => part.length >= 8 && (part.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 2;
  return /^[\da-f-]{32,}$/i.test(text) || text.split(/[-_.]/).some((part) => part.length >= 20 || isRandom(part));
}

export function secretsInUrl(url: URL): string[] {
  const values = url.search
    ? [...url.searchParams].filter(([name]) => isSecretName(name)).map(([, value]) => value)
    : [];
  // A user name that stands alone is a token.
  const userInfo = url.password || url.username;
  return [percentDecoded(userInfo), ...values, ...url.pathname.split('/').filter(isTokenLike)].filter(Boolean);
}

/** The parts of a secret header that a server might echo by themselves. */
export function secretsInHeader(value: string): string[] {
  const [, scheme, credentials] = /^(\w+) +(\S+)$/.exec(value) ?? [];
  if (!credentials) return [value, ...value.split(';').map((cookie) => cookie.slice(cookie.indexOf('=') + 1).trim())];
  if (scheme?.toLowerCase() !== 'basic') return /^bearer$/i.test(scheme ?? '') ? [credentials] : [value, credentials];
  const decoded = Buffer.from(credentials, 'base64').toString();
  return [credentials, decoded.slice(decoded.indexOf(':') + 1)];
}

/** Where an endpoint's URL holds the session ID: under a usual name, or else in whatever the stream's URL lacks. */
export function sessionInEndpoint(endpoint: URL, stream: URL): { id: string; name?: string } | undefined {
  const added = [...endpoint.searchParams].filter(([name, id]) => id && stream.searchParams.get(name) !== id);
  const [name, id] = added.find(([name]) => SESSION_NAME.test(name)) ?? added.find(([, id]) => id.length >= 8) ?? [];
  if (id) return { id, name };
  const segment = endpoint.pathname.split('/').findLast((part) => isTokenLike(part) && !stream.pathname.includes(part));
  if (segment) return { id: segment };
  return added[0] && { name: added[0][0], id: added[0][1] };
}
