// A refused token, held against what the server asks for.

import { challengeParameter } from '../../protocol/challenge.ts';
import { withoutQuery } from '../../protocol/endpoint.ts';
import { isSameIssuer, resourceCovers, scopesIn } from '../../protocol/oauth.ts';
import { textsIn } from '../../records/json.ts';
import { clip, quote } from '../../records/text.ts';
import { discoveryAfter } from '../../trace/discovery.ts';
import type { Exchange } from '../../trace/model.ts';
import { complaintOf } from '../../trace/refusals.ts';
import type { NotedStep } from '../../trace/sign-ins.ts';
import type { Trace } from '../../trace/trace.ts';
import { line } from '../evidence.ts';
import type { Evidence } from '../rule.ts';

export type Flaw =
  'expired' | 'early' | 'issuer' | 'audience' | 'scope' | 'signature' | 'opaque' | 'missing' | 'no-expiry';

export interface Comparison {
  /** It was issued in this run, and never accepted. */
  isFresh: boolean;
  resource: string;
  issuer?: string;
  /** What the token itself shows to be wrong, likeliest first. */
  shown: Flaw[];
  /** What the server says, where that is more than "invalid token". */
  said?: string;
  named?: Flaw;
  missingScopes: string[];
  expiresAt?: number;
  lines: Evidence[];
}

const NAMED: [Flaw, RegExp][] = [
  [
    'signature',
    /signature|jwks|signing key|\bkid\b|(?:no|matching|public|unknown) key|key not found|\balg(?:orithm)?\b/i,
  ],
  ['issuer', /issuer|\biss\b/i],
  [
    'audience',
    /audience|\baud\b|resource (?:indicator|mismatch)|(?:another|different|wrong|expected|for this) resource/i,
  ],
  ['early', /not yet valid|not (?:active|valid) yet|\b(?:nbf|iat)\b|in the future|before issued/i],
  ['no-expiry', /(?:\bno|missing|without)\W+(?:\w+\W+)?(?:expir|exp\b)/i],
  ['expired', /expired|\bexp\b/i],
  ['scope', /\bscopes?\b/i],
  ['opaque', /malformed|not a (?:valid )?jw[st]|compact jws|segments|(?:decode|parse)\b.{0,20}(?:token|jwt)/i],
  [
    'missing',
    /(?:missing|\bno)\W+(?:\w+\W+)?(?:authorization|bearer|token|credentials)|(?:header|token) (?:is )?(?:missing|not provided)/i,
  ],
];
/** What servers say whatever the reason is. */
const EMPTY_WORDS =
  /\b(?:40[13]|access|an?|auth\w*|bad|be|bearer|could|credentials?|denied|error|failed|forbidden|invalid|is|jwt|not|provided|refused|required|the|token|unauthori[sz]ed|valid\w*|verif\w*|no)\b/gi;

/** The token, or an ID of the request. */
const ECHO = /(?<=Bearer )\S*[-_.\d]\S*|[^\s"]{40,}|(?<![^\s"])(?=[^\s"]*\d)[^\s"]{12,}/g;

const iso = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+Z/, 'Z');
const wallClock = ({ run }: Trace, t: number): number => Date.parse(run.startedAt) + t;

/** How long the token of a token request lasts, where its answer says. */
export function tokenLifetimeOf(step: NotedStep | undefined, trace: Trace): number | undefined {
  const expiresAt = step?.issued?.expiresAt;
  return step && expiresAt ? Math.max(0, Math.round((expiresAt - wallClock(trace, step.t)) / 1000) * 1000) : undefined;
}

function expiryOf({ request: { claims } }: Exchange, { signIns }: Trace): number | undefined {
  const expiresAt = claims?.expiresAt ?? signIns.lifeOf(claims?.fingerprint)?.issuedBy?.issued?.expiresAt;
  return expiresAt !== undefined && Math.abs(expiresAt) < 1e15 ? expiresAt : undefined;
}

export const hasExpired = (x: Exchange, trace: Trace): boolean =>
  (expiryOf(x, trace) ?? Number.POSITIVE_INFINITY) <= wallClock(trace, x.response?.t ?? x.request.t);

/** A list of possible reasons, as in "invalid or expired", names none. */
function reasonGivenBy(x: Exchange): string | undefined {
  const texts = [challengeParameter(x.response?.headers, 'error_description'), clip(complaintOf(x), 1000)];
  const isTelling = (text = ''): boolean =>
    /[a-z]{3}/i.test(text.replace(ECHO, '').replaceAll('_', ' ').replace(EMPTY_WORDS, '')) &&
    !/(?:invalid|expired|missing|revoked)\b.{0,30}\bor\b/i.test(text);
  return texts.find(isTelling);
}

/** What the server asks for, and what the token has. */
interface Facts {
  resource: string;
  issuer?: string;
  wanted: string[];
  scopes?: string[];
  expiresAt?: number;
  /** Its token request was seen. */
  isIssuedHere: boolean;
}

/** These say who the user is or how long the sign-in lasts, and a token need not list them. */
const NO_RIGHT = /^(?:offline_access|openid|profile|email)$|\/\.default$/;

function missingFrom({ wanted, scopes }: Facts): string[] {
  // Some tokens hold only the last part of a scope's name.
  const isHeld = (scope: string): boolean => (scopes ?? [scope]).some((held) => `/${scope}`.endsWith(`/${held}`));
  return wanted.filter((scope) => !isHeld(scope) && !NO_RIGHT.test(scope));
}

/** An authorization server with endpoints in several versions may put one name in the tokens of them all. */
function isOtherIssuer(claimed: string, { issuer, isIssuedHere }: Facts): boolean {
  if (!issuer || isSameIssuer(claimed, issuer)) return false;
  return !isIssuedHere || URL.parse(claimed)?.origin !== URL.parse(issuer)?.origin;
}

function flawsShown(x: Exchange, facts: Facts, trace: Trace): Flaw[] {
  const { notBefore = 0, issuer, audience, isEncrypted } = x.request.claims ?? {};
  const isForOthers = audience?.every((name) => !resourceCovers(name, x.url));
  const isWrong = {
    expired: hasExpired(x, trace),
    early: notBefore > wallClock(trace, x.request.t) + 1000,
    issuer: issuer && isOtherIssuer(issuer, facts),
    audience: isForOthers && (facts.isIssuedHere || audience?.length),
    opaque: isEncrypted ?? (facts.isIssuedHere && !audience),
    scope: missingFrom(facts).length > 0,
  };
  return (Object.keys(isWrong) as (keyof typeof isWrong)[]).filter((flaw) => isWrong[flaw]);
}

function linesOf(x: Exchange, { issuer, resource, wanted, scopes, expiresAt }: Facts, shown: Flaw[]): Evidence[] {
  const claims = x.request.claims ?? {};
  const listed = (values: string[]): string => (values.length > 0 ? quote(values.join(' '), 150) : 'none');
  const rows: [Flaw, name: string, has: string | false | undefined, asked?: string][] = [
    ['issuer', 'issuer', claims.audience && listed(textsIn(claims.issuer)), issuer],
    ['audience', 'audience', claims.audience && listed(claims.audience), resource],
    ['opaque', 'form', shown.includes('opaque') && (claims.isEncrypted ? 'an encrypted JWT' : 'not a JWT')],
    ['scope', 'scopes', scopes && listed(scopes), wanted.join(' ')],
    ['expired', 'expiry', expiresAt !== undefined && iso(expiresAt)],
  ];
  return rows.flatMap(([flaw, name, has, asked]) => {
    if (!has) return [];
    const own = line(x, `token's ${name.padEnd(8)}  ${has}`, shown.includes(flaw) ? has : undefined);
    const wanted = asked && quote(asked, 150);
    return wanted && wanted !== has ? [own, line(x, `the server names  ${wanted}`)] : own;
  });
}

export function compare(x: Exchange, trace: Trace): Comparison {
  const { claims = {} } = x.request;
  const life = trace.signIns.lifeOf(claims.fingerprint);
  const step = life?.issuedBy;
  const found = trace.signIns.discovery ?? discoveryAfter(x, URL.parse(trace.run.target) ?? x.url);
  const granted = step?.issued?.scope === undefined ? undefined : scopesIn(step.issued.scope);
  const facts: Facts = {
    resource: found.resource ?? step?.resource ?? withoutQuery(x.url),
    issuer: found.issuer ?? step?.issuer,
    wanted: scopesIn(challengeParameter(x.response?.headers, 'scope') ?? found.scopes?.join(' ')),
    scopes: claims.scopes?.length ? claims.scopes : granted,
    expiresAt: expiryOf(x, trace),
    isIssuedHere: step !== undefined,
  };
  const shown = flawsShown(x, facts, trace);
  const said = reasonGivenBy(x);
  return {
    ...facts,
    isFresh: step !== undefined && !life?.accepted,
    shown,
    said,
    named: NAMED.find(([, words]) => words.test(said?.replaceAll('_', ' ') ?? ''))?.[0],
    missingScopes: missingFrom(facts),
    lines: linesOf(x, facts, shown),
  };
}
