// Picks the requests of an MCP server's sign-in from a HAR file, and reads each into a step.

import { authorizationStep, callbackStep, formIn, registrationStep, tokenStep } from '../auth/steps.ts';
import { withoutQuery } from '../protocol/endpoint.ts';
import { objectOr, textsIn, tryParse } from '../records/json.ts';
import type { SignInStep } from '../records/sign-in.ts';
import type { Entry } from './har-entries.ts';

const placeOf = (url: URL | null): string => (url ? withoutQuery(url) : '');

/** A page has other sign-ins too. Those for MCP begin with discovery, or name the server as their resource. */
function endpointsIn(entries: Entry[], server: URL): Set<string> {
  const discovered = entries
    .filter(({ url }) => /\/\.well-known\/(?:oauth-authorization-server|openid-configuration)/.test(url.pathname))
    .map(({ body }) => objectOr(tryParse(body ?? '')));
  const issuers = entries
    .filter(({ url }) => url.origin === server.origin && url.pathname.includes('/oauth-protected-resource'))
    .flatMap(({ body }) => textsIn(objectOr(tryParse(body ?? '')).authorization_servers));
  const origins = [server.origin, ...issuers.map((issuer) => URL.parse(issuer)?.origin)];
  const listed = discovered
    .filter(({ issuer }) => origins.includes(URL.parse(String(issuer))?.origin))
    .flatMap((each) => [each.authorization_endpoint, each.token_endpoint, each.registration_endpoint].flatMap(textsIn));
  const naming = entries.filter(({ url, requestBody = '' }) => {
    const resource =
      url.searchParams.get('resource') ?? (requestBody.includes('grant_type') && formIn(requestBody).get('resource'));
    return URL.parse(resource || '')?.origin === server.origin;
  });
  return new Set([...listed.map((each) => URL.parse(each)), ...naming.map(({ url }) => url)].map(placeOf));
}

function stepAtEndpoint({
  method,
  url,
  requestBody = '',
  status,
  body,
  startedAt,
  wait,
}: Entry): SignInStep | undefined {
  if (method === 'GET') return url.searchParams.has('response_type') ? authorizationStep(url.searchParams) : undefined;
  // A success whose body was not saved says nothing.
  if (method !== 'POST' || (body === undefined && status > 0 && status < 300)) return undefined;
  const answer = { status, text: body ?? '' };
  if (requestBody.includes('"redirect_uris"')) return registrationStep(requestBody, answer);
  return requestBody.includes('grant_type') ? tokenStep(formIn(requestBody), answer, startedAt + wait) : undefined;
}

export function signInStepsOf(entries: Entry[], server: URL): Map<Entry, SignInStep> {
  const endpoints = endpointsIn(entries, server);
  const steps = new Map<Entry, SignInStep>();
  let asked: SignInStep | undefined;
  for (const entry of entries) {
    const { url } = entry;
    const isBack =
      placeOf(url) === placeOf(URL.parse(asked?.redirectUris?.[0] ?? '')) && /[?&](?:code|error)=/.test(url.search);
    const step =
      asked && isBack ? callbackStep(url.searchParams, asked) : endpoints.has(placeOf(url)) && stepAtEndpoint(entry);
    if (!step) continue;
    if (step.name === 'authorization') asked = step;
    steps.set(entry, { ...step, isWatched: true });
  }
  // Where a token's answer is missing, the rest would look like a sign-in that stopped.
  const lacksAnswer = entries.some(
    (entry) => entry.method === 'POST' && endpoints.has(placeOf(entry.url)) && !steps.has(entry),
  );
  return lacksAnswer ? new Map([...steps].filter(([, { refusal }]) => refusal)) : steps;
}
