// How many requests may be open at a time.
import { RATE_LIMIT_MS } from '../experiments/repeats.ts';
import type { Exchange } from '../trace/model.ts';
import { answerOf, type Surveyor } from './surveyor.ts';

export const MAX_CONCURRENT = 32;
const HOLD_MS = 600;
const TICK_MS = 200;

interface Hold {
  all: Exchange[];
  ms: number;
  /** When `serve` ends all of them, on its own clock. A request that was queued until then is answered at once. */
  until: number;
}

function hold(surveyor: Surveyor, count: number, ms: number): Hold {
  const until = Math.round(surveyor.agent.clock() + surveyor.clockOffset + ms);
  const start = (): Exchange =>
    surveyor.start('survey/wait', { until, streams: true, tickMs: TICK_MS }, { fresh: true });
  return { all: Array.from({ length: count }, start), ms, until };
}

const cameInTime = (x: Exchange, { until }: Hold): boolean =>
  (answerOf(x, 'survey/wait')?.startedAt ?? Number.POSITIVE_INFINITY) < until;

async function admittedOf(surveyor: Surveyor, held: Hold): Promise<Exchange[]> {
  await Promise.all(held.all.map((x) => surveyor.finish(x, held.ms)));
  return held.all.filter((x) => cameInTime(x, held));
}

/**
 * A rate limit, or a slow link, keeps part of a burst out too. So `count` streams are held for longer, and one more
 * request follows after a pause. Returns it if it was kept out, together with the same request sent alone.
 */
async function blockedBehind(surveyor: Surveyor, count: number, margin: number): Promise<Exchange[] | undefined> {
  await surveyor.agent.pause(RATE_LIMIT_MS);
  const held = hold(surveyor, count, RATE_LIMIT_MS + margin);
  await surveyor.agent.pause(RATE_LIMIT_MS);
  const extra = await surveyor.finish(surveyor.start('survey/wait', {}, { fresh: true }), margin);
  const isFull = (await admittedOf(surveyor, held)).length === count;
  if (!isFull || cameInTime(extra, held)) return undefined;
  const alone = await surveyor.ask('survey/wait', {});
  return alone.reply ? [extra, alone] : undefined;
}

/** Returns how many requests can be open at a time. */
export async function measureConcurrency(surveyor: Surveyor): Promise<number> {
  const of = 'concurrentRequests';
  // Enough for a new connection, with TLS, and the request on it.
  const margin = HOLD_MS + surveyor.momentMs;
  const burst = hold(surveyor, MAX_CONCURRENT, margin);
  const amount = (await admittedOf(surveyor, burst)).length;
  const proof = amount > 0 && amount < MAX_CONCURRENT ? await blockedBehind(surveyor, amount, margin) : undefined;
  if (proof) {
    surveyor.record({ of, outcome: 'met', amount, exchanges: proof.map(({ n }) => n), isRepeated: true });
    return amount;
  }
  if (amount > 0) surveyor.record({ of, outcome: 'not-met', amount, exchanges: [] });
  const left = burst.all.find((x) => !cameInTime(x, burst));
  if (left)
    surveyor.agent.leaveUnchecked(
      `more than ${amount} requests at a time, since a burst was slowed or refused (#${left.n}), as by a rate limit`,
    );
  return MAX_CONCURRENT;
}
