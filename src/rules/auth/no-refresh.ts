import { duration } from '../../records/text.ts';
import { statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import type { TokenLife } from '../../trace/sign-ins.ts';
import type { Trace } from '../../trace/trace.ts';
import { ON_WIRE } from '../basis.ts';
import type { Evidence, Hit, Rule } from '../rule.ts';
import { refusalLines, stepLine } from './shared.ts';
import { hasExpired, tokenLifetimeOf } from './token.ts';

type Variant = 'old-token' | 'none-issued';

/** A client that renews its token is done by then, and its other requests may overlap with that. */
const RENEWS_WITHIN_MS = 10_000;

const NONE_ISSUED = {
  why: 'With no refresh token, the user must sign in again each time the token expires.',
  fix: 'Issue refresh tokens. Most authorization servers need the scope offline_access for that: list it in their scopes_supported, and allow clients the refresh_token grant. Some take that scope only with prompt=consent.',
  variant: 'none-issued',
  blames: 'server',
} as const;

function historyOf(x: Exchange, { accepted, refused, issuedBy }: TokenLife): Evidence[] {
  return [
    ...(issuedBy ? [stepLine(issuedBy)] : []),
    ...(accepted ? [{ exchange: accepted.n, text: 'the token is accepted for the last time' }] : []),
    { exchange: refused?.n, text: 'the same token gets 401' },
    ...refusalLines(x),
  ];
}

/** Whether this rule has more to say of the token than that it is refused. */
export function isKeptTooLong(x: Exchange, trace: Trace): boolean {
  const life = trace.signIns.lifeOf(x.request.claims?.fingerprint);
  return life?.refused?.isSentAgain === true && !life.isLent && (life.accepted !== undefined || hasExpired(x, trace));
}

function sentAgain(x: Exchange, life: TokenLife, trace: Trace): Hit<Variant> | undefined {
  const { signIns } = trace;
  const { accepted, refused, issuedBy } = life;
  if (!refused || x.request.t <= refused.t) return undefined;
  const hit = { ...ON_WIRE, evidence: historyOf(x, life), explains: 'refusal' } as const;
  const { issue } = signIns.latest;
  const newer = issue && issue !== issuedBy && issue.t < x.request.t && signIns.lifeOf(issue.issued?.access);
  if (issue && newer && !newer.isSent) {
    return {
      ...hit,
      title: 'The client has a new token, and still sends the old one',
      variant: 'old-token',
      evidence: [stepLine(issue), ...hit.evidence],
      why: 'The sign-in or the refresh worked, but the connection keeps the header that it began with.',
      fix: "Have the client read its token anew for each request. A fixed Authorization header in the client's settings overrides the sign-in: remove it.",
      unless: () => newer.isSent === true,
    };
  }
  const isExpired = hasExpired(x, trace);
  if (!isKeptTooLong(x, trace)) return undefined;
  const isRenewing = (t = Number.NEGATIVE_INFINITY): boolean =>
    t > (accepted?.t ?? 0) && t < refused.t + RENEWS_WITHIN_MS;
  let hasRenewed = false;
  const unless = (): boolean => {
    const { latest, lastAcceptedAt } = signIns;
    hasRenewed ||= !life.refused || [latest.refresh?.t, latest.authorization?.t, lastAcceptedAt].some(isRenewing);
    return hasRenewed;
  };
  const what = isExpired ? 'The token has expired' : 'The token was accepted and is now refused';
  if (issuedBy && !issuedBy.issued?.refresh && issuedBy.grant === 'authorization_code') {
    return { ...hit, ...NONE_ISSUED, title: `${what}, and no refresh token came with it`, unless };
  }
  return { ...hit, title: `${what}, and the client sends it again with no refresh`, unless };
}

export const authNoRefresh: Rule<'auth/no-refresh', Variant> = {
  id: 'auth/no-refresh',
  severity: 'error',
  milestone: 'access',
  blames: 'client',
  summary: 'A token runs out, and the client does not get a new one',
  why: 'Tokens expire, often within an hour. After a 401 a client must refresh its token or sign in again, and this one repeats the token that was refused.',
  fix: "Have the client use its refresh token after a 401, in mid-session too. A token that is fixed in the client's settings is never refreshed: use the client's own sign-in.",
  errors: ['Token has expired', 'requires re-authorization (token expired)'],
  command: 'proxy <url>',
  stops: 'no client',
  exchange(x, trace) {
    const life = trace.isWatching && statusOf(x) === 401 && trace.signIns.lifeOf(x.request.claims?.fingerprint);
    return life && !life.isLent && x.role !== 'other' && sentAgain(x, life, trace);
  },
  observation({ step }, trace) {
    const { issue } = trace.signIns.latest;
    const lifetime =
      step?.grant === 'authorization_code' && step.issued && !step.issued.refresh && tokenLifetimeOf(issue, trace);
    if (!issue || !lifetime) return;
    const title = `The token lasts ${lifetime < 120_000 ? duration(lifetime) : `${Math.round(lifetime / 60_000)} minutes`}, and no refresh token came with it`;
    return { ...ON_WIRE, ...NONE_ISSUED, title, severity: 'note', evidence: [stepLine(issue)] };
  },
};
