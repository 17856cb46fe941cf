import { sessionSampleOf } from '../../experiments/other-sessions.ts';
import { cureOf, trialsOf } from '../../experiments/outcome.ts';
import { mayMeanUnknownSession, sampleOf } from '../../experiments/replicas.ts';
import { WITH_COOKIE } from '../../experiments/session.ts';
import type { Exchange } from '../../trace/model.ts';
import { blamesTiming, namesSession, refusesSession, wasAccepted } from '../../trace/refusals.ts';
import type { Trace } from '../../trace/trace.ts';
import { andControl, byElimination, cause, curedBy, ON_WIRE, REPRODUCED } from '../basis.ts';
import { exchanges, testedRepeats } from '../evidence.ts';
import type { Hit, Rule } from '../rule.ts';
import { CRASH } from '../sse/drops.ts';

const SOMETIMES = { title: 'A live session is refused some of the time', explains: 'refusal' } as const;
const COOKIE_CURES = "The server's cookie cures it, but most clients keep no cookies.";

function needsCookie(x: Exchange): Hit<'cookie'> | undefined {
  const cure = cureOf(x, WITH_COOKIE);
  if (!cure) return undefined;
  return {
    ...curedBy(cure),
    ...SOMETIMES,
    variant: 'cookie',
    evidence: exchanges(x, cure.trial),
    tested: COOKIE_CURES + andControl(cure),
  };
}

/** Undefined where it was not tried often enough to tell. */
function doesCookieCure(refused: Exchange[]): boolean | undefined {
  const trials = refused.flatMap((x) => trialsOf(x, WITH_COOKIE));
  return trials.length < 2 ? undefined : trials.every(wasAccepted);
}

function refusedAtTimes(x: Exchange, trace: Trace): Hit<'cookie'> | undefined {
  if (!x.conversation.session || !mayMeanUnknownSession(x)) return undefined;
  const { all, refused, acceptedLater, showsReplicas } = sampleOf(x.conversation, trace);
  if (!showsReplicas) return undefined;
  const cures = doesCookieCure([x, ...refused]);
  const ofCookie = cures ? COOKIE_CURES : "The server's cookie does not cure it.";
  const counted = `Of ${all.length} more requests in the same session, ${refused.length} ${refused.length === 1 ? 'was' : 'were'} refused.`;
  return {
    ...REPRODUCED,
    ...SOMETIMES,
    evidence: exchanges(x, acceptedLater),
    variant: cures ? 'cookie' : undefined,
    tested: cures === undefined ? counted : `${counted} ${ofCookie}`,
  };
}

const refusedFromThenOn = (x: Exchange): Hit => ({
  ...byElimination(
    cause('The requests go to a replica or worker that does not hold the session.', 'Run one replica, and try again.'),
    cause('The server closes the transport after one request.', 'Log a line where the session is closed.'),
    CRASH,
  ),
  title: 'A session that worked is refused from then on',
  why: 'The server took a request in this session, and then no longer knew the session.',
  tested: testedRepeats(x),
});

function refusedBySession(trace: Trace): Hit<'hashed'> | undefined {
  const { accepted, refused, showsReplicas } = sessionSampleOf(trace);
  if (!showsReplicas) return undefined;
  return {
    ...REPRODUCED,
    title: 'Some new sessions work, and others are refused for good',
    variant: 'hashed',
    blames: 'network',
    evidence: exchanges(refused[0], accepted[0]),
    tested: `Of ${accepted.length + refused.length} sessions, opened one after the other, ${refused.length} were refused.`,
    why: 'There are several replicas, and the balancer does not send a session back to the one that began it. Hashing Mcp-Session-Id does this, since initialize has no such header yet.',
    fix: "Route by the client's address, or remember which replica gave out each ID. Or run one replica, or turn off sessions in the server.",
    explains: 'refusal',
  };
}

export const sessionNotSticky: Rule<'session/not-sticky', 'cookie' | 'hashed'> = {
  id: 'session/not-sticky',
  severity: 'error',
  milestone: 'handshake',
  blames: 'server',
  summary: 'A live session is refused only sometimes',
  why: 'A session lives in the memory of one process, and requests are spread over several replicas or workers.',
  fix: 'Run one worker, route each client to one replica, or turn off sessions in the server.',
  errors: [
    'Session not found',
    'Could not find session',
    'No valid session ID provided',
    'No transport found for sessionId',
    'Session terminated',
    'Invalid session ID',
  ],
  stops: 'every client',
  failure(x, trace) {
    // A watched session may simply have expired.
    if (trace.isWatching) return;
    const wasLive = x.before.accepted > 0 && namesSession(x) && !blamesTiming(x);
    return needsCookie(x) ?? refusedAtTimes(x, trace) ?? (wasLive && refusedFromThenOn(x));
  },
  sporadic(x, trace) {
    const proven = refusedAtTimes(x, trace);
    if (proven || x.intent.kind !== 'probe' || !refusesSession(x)) return proven;
    const { refused, acceptedLater } = sampleOf(x.conversation, trace);
    return refused.length > 1 && !acceptedLater && refusedFromThenOn(x);
  },
  run: (trace) => !trace.isWatching && refusedBySession(trace),
  exchange(x, trace) {
    const { lost } = x.conversation;
    const isBack = lost && lost.n < x.n && x.carried && x.role === 'message' && wasAccepted(x);
    return trace.isWatching && isBack && { ...ON_WIRE, ...SOMETIMES, evidence: exchanges(lost, x) };
  },
};
