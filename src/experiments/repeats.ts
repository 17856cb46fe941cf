// The ways to send a failed request again unchanged, and when that is worth it.

import { isAccessRefusal } from '../protocol/status.ts';
import { channelOf, failureOf, isFirstContact, isOpening, retryAfterOf, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { blamesTiming, isTransient, mayConcernSession, namesRateLimit, namesSession } from '../trace/refusals.ts';
import type { TrialKind } from './experiment.ts';

/** Shows whether a failure passes by itself. After a cure, it is the control. */
export const REPEAT: TrialKind = { id: 'none', label: 'repeat' };
/** At the same point of a new session, to make a race happen again. */
export const IN_NEW_SESSION: TrialKind = { id: 'new-session', label: 'repeat in a new session' };
/** Many at once, and then one at a time, to tell a limit on load from a server that fails now and then. */
export const IN_BURST: TrialKind = { id: 'burst', label: 'repeat, many at once' };
export const SLOWLY: TrialKind = { id: 'slow', label: 'repeat, slowly' };

/** How long a race is given to be over. */
export const RACE_MS = 720;
const RACE_REPEATS_MS = [0, 25, 60, 120, 220, 350, 520, RACE_MS];
const TRANSIENT_REPEATS_MS = [0, 100, 400];
/** Most rate limits count by the second. */
export const RATE_LIMIT_MS = 1100;
const MAX_LIMIT_WAIT_MS = 3000;

/** How long to wait for a limit to pass; undefined where the server asks for more than a run can spare. */
export function limitWaitOf(refused: Exchange): number | undefined {
  const ms = retryAfterOf(refused) ?? RATE_LIMIT_MS;
  return ms <= MAX_LIMIT_WAIT_MS ? ms : undefined;
}

function mayBeRace(failed: Exchange): boolean {
  const { conversation, before } = failed;
  if (failed.role !== 'message' || isFirstContact(failed)) return false;
  if (mayConcernSession(failed)) {
    return conversation.session !== undefined || !namesSession(failed) || blamesTiming(failed);
  }
  if (isOpening(failed)) return failureOf(failed) === 'silence';
  const isCut = channelOf(failed).end?.how === 'error';
  return !before.hasServed && !isAccessRefusal(statusOf(failed)) && !isTransient(failed) && !isCut;
}

/** When to repeat a failed request, in milliseconds after the failure. Empty where it will not pass by itself. */
export function repeatTimesOf(failed: Exchange): number[] {
  if (namesRateLimit(failed)) return [limitWaitOf(failed) ?? []].flat();
  if (mayBeRace(failed)) return failureOf(failed) === 'silence' ? [0] : RACE_REPEATS_MS;
  return isTransient(failed) ? TRANSIENT_REPEATS_MS : [];
}

/** A failure that replicas or bad luck could bring about needs a second trial, and a second control. */
export const roundsFor = (failed: Exchange): number => (isTransient(failed) || mayConcernSession(failed) ? 2 : 1);
