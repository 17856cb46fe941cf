// Replicas are proven by a live session that is refused again and again, and still works afterwards.
import { withSessionId } from '../protocol/route.ts';
import { failureOf, isFirstContact, isProbe } from '../trace/facts.ts';
import type { Conversation, Exchange } from '../trace/model.ts';
import { mayConcernSession, refusesSession, wasAccepted } from '../trace/refusals.ts';
import type { Trace } from '../trace/trace.ts';
import type { Experiment } from './experiment.ts';
import { failsAlike, isTrial, recoveryOf, trialsOf } from './outcome.ts';
import { IN_BURST, REPEAT, SLOWLY } from './repeats.ts';

export const MADE_UP_SESSION = '00000000-0000-4000-8000-000000000000';

/** Some servers answer a session that they do not know with a 5xx, or not at all. */
export const mayMeanUnknownSession = (x: Exchange): boolean =>
  mayConcernSession(x) || (x.role === 'message' && !isFirstContact(x) && !x.response && x.timeout !== undefined);

/** A server that fails at random may do so several times by chance. Each silence costs a timeout. */
const TRIES = { refusal: 6, silence: 2 };

/** Shows what the server says to a session that it does not know, so that a refusal without words can be read. */
export const UNKNOWN_SESSION: Experiment = {
  id: 'unknown-session',
  label: 'made-up session',
  scope: 'request',
  keep: 'explain-only',
  skipsControl: true,
  *propose(failed) {
    const { url, carried, conversation } = failed;
    const id = (conversation.session ?? conversation.privateSession)?.id;
    if (!id || refusesSession(failed) || !mayMeanUnknownSession(failed)) return;
    const headers = carried?.place === 'header' ? { [carried.name ?? '']: id } : {};
    const route = withSessionId({ url, headers }, id, MADE_UP_SESSION);
    const isAlike = (): boolean => trialsOf(failed, UNKNOWN_SESSION).every((trial) => failsAlike(trial, failed));
    for (let left = failed.response ? TRIES.refusal : TRIES.silence; left > 0 && isAlike(); left--) yield { route };
  },
};

export interface Sample {
  /** The requests that went out unchanged once the session had worked. */
  all: Exchange[];
  /** Those that were turned away for their session. */
  refused: Exchange[];
  /** One that was accepted after a refusal. */
  acceptedLater?: Exchange;
  showsReplicas: boolean;
}

const isUnchanged = (x: Exchange): boolean => [REPEAT, IN_BURST, SLOWLY].some((kind) => isTrial(x, kind));
const isPlainPing = (x: Exchange): boolean => isProbe(x, 'new-connection') || (isProbe(x, 'id') && !x.parent);

/** A step's repeats count once one of them has worked: until then, a race would explain them. */
function isInSample(x: Exchange): boolean {
  if (isPlainPing(x)) return true;
  if (!x.parent || !isUnchanged(x)) return false;
  return isPlainPing(x.parent) || x.n > (recoveryOf(x.parent)?.n ?? x.n);
}

export function sampleOf(conversation: Conversation, trace: Trace): Sample {
  const own = [...trace.exchanges.values()].filter((x) => x.conversation === conversation && !x.dismissed);
  const unknown = own.flatMap((x) => trialsOf(x, UNKNOWN_SESSION));
  const isRefused = (x: Exchange): boolean =>
    refusesSession(x) ||
    (failureOf(x) !== undefined && unknown.length > 0 && unknown.every((each) => failsAlike(each, x)));
  const all = own.filter(isInSample);
  const refused = all.filter(isRefused);
  const [first] = refused;
  const acceptedLater = first && all.find((x) => wasAccepted(x) && x.request.t >= first.activeAt && x.n > first.n);
  const refusedSteps = own.filter((x) => x.intent.kind === 'step' && isRefused(x));
  const showsReplicas = acceptedLater !== undefined && refused.length + refusedSteps.length > 1;
  return { all, refused, acceptedLater, showsReplicas };
}
