// What is wrong with an OAuth metadata document, and how the official SDKs take it.
import { type JsonObject, textOr, textsIn } from '../records/json.ts';
import { quote } from '../records/text.ts';
import { isSameIssuer, mayContact } from './oauth.ts';

export type SlipKind =
  | 'pkce'
  | 'members'
  | 'issuer-slash'
  | 'fallback'
  | 'first-server'
  | 'types'
  | 'resource-slash'
  | 'earlier-url'
  | 'endpoint'
  | 'cors';

/** A flaw that the sign-in can go on with. */
export interface Slip {
  kind: SlipKind;
  says: string;
  /** An official SDK stops here all the same. */
  stopsSdk: boolean;
}

const MAX_ISSUERS = 5;
const OPENID_MEMBERS = ['jwks_uri', 'subject_types_supported', 'id_token_signing_alg_values_supported'];

const TEXT_MEMBERS =
  /^(?:(?:registration|revocation|introspection)_endpoint|(?:resource|service)_documentation|resource_name|scope|refresh_token|id_token|client_(?:name|secret|uri)|(?:logo|tos|policy|jwks)_uri|token_endpoint_auth_method)$/;
const LIST_MEMBERS =
  /^(?:(?:scopes|bearer_methods|response_(?:types|modes)|grant_types|code_challenge_methods|token_endpoint_auth_methods)_supported|redirect_uris|grant_types|response_types|contacts)$/;
const NUMBER_MEMBERS = /^client_(?:id_issued|secret_expires)_at$/;

function isMistyped([name, value]: [string, unknown]): boolean {
  if (LIST_MEMBERS.test(name)) return !Array.isArray(value);
  if (NUMBER_MEMBERS.test(name)) return typeof value !== 'number';
  const isEmptyUrl = value === '' && /^(?:client_uri|jwks_uri|re\w+_endpoint)$/.test(name);
  return isEmptyUrl || (TEXT_MEMBERS.test(name) && typeof value !== 'string');
}

/** A member for which the official TypeScript SDK refuses a whole answer, be it metadata, a registration or a token. */
export function typeFlawIn(document: JsonObject): string | undefined {
  const [name, value] = Object.entries(document).find(isMistyped) ?? [];
  if (name === undefined) return undefined;
  const kind = value === '' ? 'an empty text' : Array.isArray(value) ? 'a list' : `a ${typeof value}`;
  return `has ${value === null ? 'null' : kind} under ${quote(name)}`;
}

const typeSlips = (metadata: JsonObject): Slip[] => {
  const says = typeFlawIn(metadata);
  return says ? [{ kind: 'types', says, stopsSdk: true }] : [];
};

export function resourceMetadataSlips(metadata: JsonObject, server: URL): Slip[] {
  const isLonger = (URL.parse(String(metadata.resource))?.pathname.length ?? 0) > server.pathname.length;
  const says = `names the resource ${quote(metadata.resource)}, with a slash that this URL lacks`;
  return [...typeSlips(metadata), ...(isLonger ? [{ kind: 'resource-slash', says, stopsSdk: true } as const] : [])];
}

export function endpointSlips(metadata: JsonObject, server: URL): Slip[] {
  const name = ['authorization_endpoint', 'token_endpoint', 'registration_endpoint'].find((each) => {
    const url = URL.parse(textOr(metadata[each]) ?? '');
    return url && !mayContact(url, server);
  });
  const says = `has ${quote(metadata[name ?? ''])} under "${name}", which is not a public https URL`;
  return name ? [{ kind: 'endpoint', says, stopsSdk: false }] : [];
}

export const issuersIn = ({ authorization_servers: listed }: JsonObject): string[] =>
  (Array.isArray(listed) ? textsIn(listed) : []).filter((issuer) => URL.canParse(issuer)).slice(0, MAX_ISSUERS);

export function resourceMetadataFlaw(metadata: JsonObject): string | undefined {
  if (!textOr(metadata.resource)) return 'has no "resource"';
  return issuersIn(metadata).length > 0 ? undefined : 'lists no URL under "authorization_servers"';
}

const grantsCodes = ({ grant_types_supported: grants }: JsonObject): boolean =>
  !grants || textsIn(grants).includes('authorization_code');

const listsWithout = (list: unknown, value: string): boolean => Array.isArray(list) && !list.includes(value);

/** What ends the sign-in. `issuer` is absent for a 2025-03-26 server, whose own origin serves the metadata. */
export function serverMetadataFlaw(
  metadata: JsonObject,
  issuer: string | undefined,
): { says: string; fault?: 'other-issuer' } | undefined {
  const needed = ['issuer', 'token_endpoint', ...(grantsCodes(metadata) ? ['authorization_endpoint'] : [])];
  const missing = needed.find((name) => !URL.canParse(textOr(metadata[name]) ?? ''));
  if (missing) return { says: `has no URL under "${missing}"` };
  if (issuer && !isSameIssuer(String(metadata.issuer), issuer)) {
    return { says: `names the issuer ${quote(metadata.issuer)}, not ${quote(issuer)}`, fault: 'other-issuer' };
  }
  if (!grantsCodes(metadata)) return undefined;
  if (listsWithout(metadata.code_challenge_methods_supported, 'S256')) {
    return { says: 'does not list S256 under "code_challenge_methods_supported"' };
  }
  if (listsWithout(metadata.response_types_supported, 'code')) {
    return { says: 'does not list "code" under "response_types_supported"' };
  }
  return undefined;
}

export function serverMetadataSlips(metadata: JsonObject, issuer: string | undefined, isOpenId: boolean): Slip[] {
  const slips = typeSlips(metadata);
  const missing = ['response_types_supported', ...(isOpenId ? OPENID_MEMBERS : [])].filter((name) => !metadata[name]);
  if (missing.length > 0) {
    const says = `has no ${missing.map((name) => quote(name)).join(' and no ')}`;
    slips.push({ kind: 'members', says, stopsSdk: grantsCodes(metadata) });
  }
  if (grantsCodes(metadata) && !Array.isArray(metadata.code_challenge_methods_supported)) {
    slips.push({ kind: 'pkce', says: 'has no list under "code_challenge_methods_supported"', stopsSdk: false });
  }
  if (issuer && metadata.issuer !== issuer) {
    const says = `names the issuer ${quote(metadata.issuer)}, a slash away from ${quote(issuer)}`;
    // Version 2 of the TypeScript SDK forgives a slash only on the issuer that is listed.
    slips.push({ kind: 'issuer-slash', says, stopsSdk: !issuer.endsWith('/') });
  }
  return slips;
}

export const worstSlip = <T extends Slip>(slips: T[]): T | undefined =>
  slips.find(({ stopsSdk }) => stopsSdk) ?? slips[0];

/** A first authorization server that fails may be meant for other users. */
export const stopsSignIn = ({ stopsSdk, kind }: Slip): boolean => stopsSdk && kind !== 'first-server';
