// What a sign-in registers and asks for: our own choices, or those of the client that it imitates.

import { CLIENT_INFO } from '../client/identity.ts';
import { PUBLIC_CLIENT, type SignInProfile } from '../knowledge/sign-in-profile.ts';
import { challengeParameter } from '../protocol/challenge.ts';
import { withoutQuery } from '../protocol/endpoint.ts';
import { scopesIn } from '../protocol/oauth.ts';
import { type JsonObject, textsIn } from '../records/json.ts';
import type { Discovery } from '../trace/discovery.ts';
import type { Exchange } from '../trace/model.ts';

export type Manner = Omit<SignInProfile, 'basis' | 'source'>;

export const OWN_REDIRECT_URI = 'http://127.0.0.1:<port>/callback';

export function ownManner({ server }: Discovery): Manner {
  const methods = textsIn(server?.token_endpoint_auth_methods_supported);
  // The Python SDK lists Basic, and then misses the client's ID in the body.
  const method = ['none', 'client_secret_post', 'client_secret_basic'].find((name) => methods.includes(name));
  return {
    registration: {
      client_name: CLIENT_INFO.name,
      application_type: 'native',
      ...PUBLIC_CLIENT,
      token_endpoint_auth_method: method ?? 'none',
    },
    redirectUri: OWN_REDIRECT_URI,
    scopesFrom: ['challenge', 'resource'],
    addsOfflineAccess: true,
    promptsForConsent: true,
  };
}

export function registrationOf({ registration, moreGrantTypes }: Manner, server: JsonObject): JsonObject {
  if (!moreGrantTypes) return registration;
  const all = [...textsIn(registration.grant_types), ...moreGrantTypes];
  const listed = textsIn(server.grant_types_supported ?? all);
  return { ...registration, grant_types: all.filter((grant) => listed.includes(grant)) };
}

/** `more` are scopes that are wanted besides those that the server names. */
export function scopeOf(manner: Manner, after: Exchange, found: Discovery, more: string[]): string | undefined {
  const named = {
    challenge: scopesIn(challengeParameter(after.response?.headers, 'scope')),
    resource: found.scopes ?? [],
    server: textsIn(found.server?.scopes_supported),
  };
  const own = manner.scopesFrom.map((source) => named[source]).find((scopes) => scopes.length > 0) ?? [];
  const scopes = new Set([...own, ...more]);
  if (manner.addsOfflineAccess && scopes.size > 0 && named.server.includes('offline_access'))
    scopes.add('offline_access');
  return [...scopes].join(' ') || undefined;
}

export function resourceOf({ resource: form }: Manner, named: string, server: URL): string {
  if (form === 'url') return withoutQuery(server);
  return form === 'parsed' ? new URL(named).href : named;
}
