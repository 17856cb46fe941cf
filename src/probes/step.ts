// A step of the handshake: a request that every client sends, and that is safe to repeat.
import type { Agent } from '../client/agent.ts';
import { discover } from '../client/discover.ts';
import type { Outbound, Session } from '../client/session.ts';
import { isReplay } from '../experiments/replay.ts';
import { failureOf, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { testReplay } from './cache.ts';
import type { Run } from './run.ts';
import { investigate } from './runner.ts';

/** How many faults in a row are worked around. */
export const MAX_WORKAROUNDS = 4;

/** After a 401, tries for a new token. With one, the refusal was ours to fix, and is dismissed. */
export async function renewsToken(agent: Agent, x: Exchange): Promise<boolean> {
  const hasNewToken = statusOf(x) === 401 && Boolean(await agent.credentials?.renew(x));
  if (hasNewToken) agent.emit({ type: 'dismiss', n: x.n });
  return hasNewToken;
}

/** Returns the exchange that got through, or else the one that failed. */
export async function step(run: Run, session: Session, message: Outbound, workarounds = 0): Promise<Exchange> {
  let x = await session.send(message);
  if (await renewsToken(run.agent, x)) x = await session.send(session.again(message));
  if (isReplay(x)) await testReplay(session, message, x);
  if (!failureOf(x)) return x;
  const past = await investigate(run, { session, message, x });
  if (!past) {
    if (statusOf(x) === 401) await discover(run.agent, x);
    return x;
  }
  const meetsNextFault = failureOf(past.x) !== undefined && !past.x.reply?.message?.result;
  if (!meetsNextFault || workarounds === MAX_WORKAROUNDS || past.x.sent?.method !== message.method) return past.x;
  return step(run, session, session.again({ ...message, id: past.x.sent?.id }), workarounds + 1);
}
