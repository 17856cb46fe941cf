// What MCP asks of OAuth discovery, for the client that walks the chain and the rules that judge it.

import type { TokenClaims } from '../records/claims.ts';
import { fingerprint } from '../records/fingerprint.ts';
import { headerValue } from '../records/headers.ts';
import { objectOr, textOr, textsIn, tryParse } from '../records/json.ts';
import type { Header } from '../records/records.ts';
import { isLoopback } from './endpoint.ts';

const pathOf = (url: URL): string => url.pathname.replace(/\/$/, '');
const distinct = (base: URL, paths: string[]): URL[] => [...new Set(paths)].map((path) => new URL(base.origin + path));

export function resourceMetadataUrls(server: URL): URL[] {
  const wellKnown = '/.well-known/oauth-protected-resource';
  return distinct(server, [wellKnown + pathOf(server), wellKnown]);
}

export function serverMetadataUrls(issuer: URL): URL[] {
  const [oauth, openId] = ['/.well-known/oauth-authorization-server', '/.well-known/openid-configuration'];
  return distinct(issuer, [oauth + pathOf(issuer), openId + pathOf(issuer), pathOf(issuer) + openId]);
}

/** Where servers put the metadata of an issuer with a path by mistake. */
export function strayMetadataUrls(issuer: URL): URL[] {
  const oauth = '/.well-known/oauth-authorization-server';
  return pathOf(issuer) ? distinct(issuer, [pathOf(issuer) + oauth, oauth, '/.well-known/openid-configuration']) : [];
}

/** Revision 2025-03-26 lets a server without metadata use these paths. */
export const usualEndpoints = (origin: string) => ({
  issuer: origin,
  authorization_endpoint: `${origin}/authorize`,
  token_endpoint: `${origin}/token`,
  registration_endpoint: `${origin}/register`,
});

/** A server must not be able to steer our requests to this machine or its network, nor send secrets in the clear. */
export function mayContact(url: URL, server: URL): boolean {
  if (!/^https?:$/.test(url.protocol)) return false;
  if (isLoopback(url.hostname)) return isLoopback(server.hostname);
  if (url.hostname === server.hostname) return url.protocol === 'https:' || server.protocol === 'http:';
  return url.protocol === 'https:' && !/^(?:[\d.]+|\[.*\])$/.test(url.hostname);
}

export function resourceCovers(resource: string, server: URL): boolean {
  const url = URL.parse(resource);
  return url?.origin === server.origin && `${pathOf(server)}/`.startsWith(`${pathOf(url)}/`);
}

export const isSameIssuer = (a: string, b: string): boolean => a.replace(/\/$/, '') === b.replace(/\/$/, '');

export const scopesIn = (scope: string | undefined): string[] => scope?.split(/\s+/).filter(Boolean) ?? [];

/** Never written anywhere, so that a capture cannot be used to check a guess at a token. */
const SALT = String(Math.random());
export const fingerprintOf = (secret: string): string => fingerprint(SALT + secret);

const timeOf = (seconds: unknown): number | undefined =>
  typeof seconds === 'number' && Math.abs(seconds) < 1e12 ? seconds * 1000 : undefined;

export function claimsIn(headers: Header[]): TokenClaims | undefined {
  const token = /^bearer +(\S+)/i.exec(headerValue(headers, 'authorization') ?? '')?.[1];
  // Tokens that were masked before we read them all look the same.
  if (!token || /^[*<[]|redacted/i.test(token)) return undefined;
  const payload = /^eyJ[\w-]*\.([\w-]*)\./.exec(token)?.[1];
  if (payload === undefined)
    return { fingerprint: fingerprintOf(token), prefix: /^[a-z]{2,3}\d{0,2}[._](?=.{30})/.exec(token)?.[0] };
  if (token.split('.').length === 5) return { fingerprint: fingerprintOf(token), isEncrypted: true };
  const { exp, nbf, aud, iss, scope, scp } = objectOr(tryParse(Buffer.from(payload, 'base64url').toString()));
  return {
    fingerprint: fingerprintOf(token),
    expiresAt: timeOf(exp),
    notBefore: timeOf(nbf),
    issuer: textOr(iss),
    audience: textsIn(aud),
    scopes: textsIn(scope ?? scp).flatMap(scopesIn),
  };
}
