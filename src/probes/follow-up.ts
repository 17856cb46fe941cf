// Once the command has done its own work: finds out why requests failed that worked later.

import type { Outbound, Session } from '../client/session.ts';
import { trialOf } from '../experiments/experiment.ts';
import { failsAlike } from '../experiments/outcome.ts';
import { happensAtAnyTime, proofNeededFor, racedEventOf, reproductionsOf } from '../experiments/race.ts';
import { IN_NEW_SESSION, limitWaitOf, repeatTimesOf } from '../experiments/repeats.ts';
import { mayMeanUnknownSession } from '../experiments/replicas.ts';
import { worked } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { namesRateLimit } from '../trace/refusals.ts';
import { compareSessions } from './other-sessions.ts';
import { Prober } from './prober.ts';
import { replay, type SendInReplay } from './replay.ts';
import { probe, type Run } from './run.ts';
import { newConnections, settleReplicas } from './sample.ts';
import { step } from './step.ts';

/** An earlier race may stand in the way of the one that is to be shown. */
async function sendUntilAccepted(session: Session, message: Outbound): Promise<Exchange> {
  const { agent } = session;
  const options = { intent: probe('replay'), timeout: agent.shortTimeout };
  const first = await session.send(message, options);
  let x = first;
  for (const time of worked(first) ? [] : repeatTimesOf(first)) {
    await agent.pause(first.activeAt + time - agent.clock());
    x = await session.send(session.again(message), options);
    if (worked(x)) break;
  }
  return x;
}

async function reproduce(run: Run, old: Session, failed: Exchange): Promise<void> {
  const { agent } = run;
  const send: SendInReplay = (session, message, isLast) =>
    isLast
      ? session.send(message, { intent: trialOf(failed, IN_NEW_SESSION), timeout: agent.shortTimeout })
      : sendUntilAccepted(session, message);
  // Our own probes must not be what meets the limit this time.
  if (namesRateLimit(failed)) await agent.pause(limitWaitOf(failed) ?? 0);
  let misses = 0;
  while (!reproductionsOf(failed) && misses <= proofNeededFor(failed).misses) {
    const trial = await replay(run, old, failed, send);
    if (!trial || !failsAlike(trial, failed)) misses++;
  }
}

/** Replicas look like a race at first, so they are ruled out before one is reproduced. */
async function ruleOutReplicas(run: Run, session: Session): Promise<void> {
  const conversation = session.opening?.conversation;
  if (!conversation?.session || conversation.stream?.end || session.isSampled || session.isForRace) return;
  const isOwnStep = (x: Exchange): boolean => x.conversation === conversation && x.intent.kind === 'step';
  const wasRefused = [...run.agent.trace.exchanges.values()].filter(isOwnStep).some(mayMeanUnknownSession);
  if (!wasRefused || conversation.accepted === 0) return;
  const prober = new Prober(session);
  await prober.sendAll(newConnections(prober));
  await settleReplicas(run, session, prober);
}

export async function followUp(run: Run): Promise<void> {
  const reproduced = new Set<string | undefined>();
  const mayBeRace = (x: Exchange): boolean => racedEventOf(x) !== undefined && !happensAtAnyTime(x, run.agent.trace);
  // A replay adds a session to the map, which this loop then comes to.
  for (const session of run.sessions.values()) {
    await ruleOutReplicas(run, session);
    if (session.hasReplicas) continue;
    for (const failed of session.recovered) {
      if (!mayBeRace(failed) || reproduced.has(failed.sent?.method)) continue;
      reproduced.add(failed.sent?.method);
      await reproduce(run, session, failed);
    }
    const { hiddenRace } = session;
    if (!hiddenRace || session.isForRace || reproduced.has(hiddenRace.sent?.method)) continue;
    await replay(run, session, hiddenRace, (fresh, message) => step(run, fresh, message));
  }
  const own = [...run.sessions.values()].find(({ opening }) => opening);
  if (own) await compareSessions(run, own);
}
