import { challengeParameter, challengeSchemes } from '../../protocol/challenge.ts';
import { withoutQuery } from '../../protocol/endpoint.ts';
import type { ObservationRecord } from '../../records/observation.ts';
import type { Header } from '../../records/records.ts';
import { isEmptyCredential, isSecret, isSecretName, MASK, SESSION_NAME } from '../../records/sensitive.ts';
import { quote } from '../../records/text.ts';
import { type Discovery, discoveryAfter } from '../../trace/discovery.ts';
import { isProbe, isWebPage, responseHeader, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { complaintOf, namesRateLimit, refusesSession } from '../../trace/refusals.ts';
import type { NotedStep } from '../../trace/sign-ins.ts';
import type { Trace } from '../../trace/trace.ts';
import { exchanges, responseHeaders } from '../evidence.ts';
import { hasFirewallMark } from '../http/blocked.ts';
import type { Evidence, Hit } from '../rule.ts';

export const CHALLENGE = /www-authenticate$/i;
export const refusalLines = (x: Exchange): Evidence[] => [...exchanges(x), ...responseHeaders(x, CHALLENGE)];

export const BASIC_ADVICE =
  "Put the user name and password in the URL, as in https://<user>:<password>@<host>/, or pass the header, which is what most clients need:\n  -H 'Authorization: Basic <user:password in base64>'";

export function asksForBasic({ response }: Exchange): boolean {
  const schemes = challengeSchemes(response?.headers);
  return schemes.includes('basic') && !schemes.includes('bearer');
}

/** A name is not enough: the value may be empty, and a cookie may only pick a replica. Nor is it needed. */
export function hasCredentials(x: Exchange): boolean {
  const namesScheme = challengeSchemes(x.response?.headers).length > 0;
  const isCredential = ([name, value]: Header): boolean => {
    if (SESSION_NAME.test(name) || isEmptyCredential(value)) return false;
    if (isSecretName(name)) return !(namesScheme && /^cookie$/i.test(name));
    // A generated value may as well be a tenant's ID, so a server that names a scheme decides.
    return !namesScheme && (value.includes(MASK) || isSecret('setting', name, value));
  };
  return [...x.request.headers, ...x.url.searchParams].some(isCredential);
}

export function asksForCredentials(x: Exchange): boolean {
  const isChallenged = responseHeader(x, 'www-authenticate') !== undefined;
  if (refusesSession(x) && !isChallenged) return false;
  if (statusOf(x) !== 403) return statusOf(x) === 401;
  if (isChallenged) return true;
  if (hasFirewallMark(x) || isWebPage(x) || namesRateLimit(x)) return false;
  return hasCredentials(x) || /token|key|auth|credential|scope|log.?in/i.test(complaintOf(x));
}

/** The official SDKs answer `invalid_token` to a request with no token too, and say so in the description. */
function blamesToken(x: Exchange): boolean {
  const parameter = (name: string): string => challengeParameter(x.response?.headers, name) ?? '';
  if (parameter('error') === 'insufficient_scope') return true;
  const saysMissing = /missing|required|\bno\b|not provided/i.test(parameter('error_description'));
  return parameter('error') === 'invalid_token' && !saysMissing;
}

/** Where the source has removed the credentials, only the server's answer can show that there were some. */
export const sentCredentials = (x: Exchange): boolean =>
  hasCredentials(x) || (x.request.isSanitized === true && blamesToken(x));

/** The discovery chain that was walked after this exchange, by a client that had nothing to show. */
export function chainOf(x: Exchange, trace: Trace): Discovery | undefined {
  const wasWalked =
    x.followUps.some((next) => isProbe(next, 'resource-metadata')) || (statusOf(x) === 401 && !trace.isWatching);
  const isSigningIn = trace.run.command === 'login';
  return wasWalked && (isSigningIn || !hasCredentials(x)) ? discoveryAfter(x, new URL(trace.run.target)) : undefined;
}

/** Judges the chain that the proxy has walked beside its client. A client that gets in all the same clears an error. */
export function watchedChain<Variant>(
  { about }: ObservationRecord,
  { signIns }: Trace,
  judge: (chain: Discovery) => Hit<Variant> | undefined,
): Hit<Variant> | undefined {
  const chain = about === 'oauth-discovery' ? signIns.discovery : undefined;
  const hit = chain && judge(chain);
  if (!chain || !hit || hit.severity) return hit;
  return { ...hit, explains: 'refusal', unless: () => signIns.lastAcceptedAt > chain.t };
}

export const ledToNewToken = (x: Exchange, { signIns }: Trace): boolean =>
  (signIns.latest.issue?.t ?? 0) > (x.response?.t ?? Number.POSITIVE_INFINITY);

export function ownResource({ run }: Trace): string {
  const url = URL.parse(run.target);
  return url ? withoutQuery(url) : '<url>';
}

/** A step in one line, with codes and tokens by fingerprint. The trace may have let go of its exchange. */
export function stepLine({ n, name, grant, spent, issued, refusal, redirectUris = [] }: NotedStep): Evidence {
  const used = grant === 'refresh_token' ? 'refresh token' : 'code';
  const what = {
    registration: 'a client is registered',
    authorization: `the browser is to come back at ${quote(redirectUris.join(' '), 150)}`,
    callback: `the browser is sent back with code ${spent}`,
    token: spent ? `${used} ${spent}` : 'a token request',
  }[name];
  const refresh = issued?.refresh ? `refresh token ${issued.refresh}` : 'no refresh token';
  const gives = issued && `gives token ${issued.access}, ${refresh}`;
  const outcome = refusal ? `is refused: ${quote(refusal.error ?? refusal.status, 60)}` : gives;
  return { exchange: n, text: outcome ? `${what} ${outcome}` : what };
}
