// What the comparison with the server's own URL adds to a case: on which side the fault lies.

import { counterpartOf, DIRECT, DIRECT_CONTROL, doesAlike, doesBetter } from '../experiments/direct.ts';
import { recoveryOf } from '../experiments/outcome.ts';
import { type Causes, cause, isConfirmed, READ_THE_LOG, TRY_DIRECT } from '../rules/basis.ts';
import { exchanges, ref } from '../rules/evidence.ts';
import type { AnyHit } from '../rules/rule.ts';
import { findsServerGone } from '../trace/cuts.ts';
import { describeOutcome } from '../trace/describe.ts';
import { failureOf, isDirect } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import type { Trace } from '../trace/trace.ts';
import type { Case } from './cases.ts';

/** Whether a rule has found its fault in one of the comparison's exchanges too. */
export type HasFault = (trial: Exchange, found: Case) => boolean;

const ON_THE_WAY = {
  why: 'The server does this right when it is asked directly, so the fault is in what stands in front of it.',
  fix: 'Have each proxy pass this request and its answer on unchanged, and at once.',
};

const NOT_RUNNING: Causes = [
  cause('The server is not running.', READ_THE_LOG),
  cause('It listens on another address or port.', 'Compare both URLs with the one that it prints at start-up.'),
];

const SERVER_DOWN = {
  causes: NOT_RUNNING,
  why: 'Neither the gateway nor sse-doctor finds the server.',
  fix: "Start the server, on the address and port of the gateway's upstream.",
  blames: 'server',
  isOnTheWay: false,
} as const;

const withTest = (hit: AnyHit, tested: string): AnyHit => ({
  ...hit,
  tested: [hit.tested, tested].filter(Boolean).join(' '),
});

function onTheWay({ rule, hit, at }: Case, trial: Exchange, control: Exchange): AnyHit {
  const tested = withTest(
    hit,
    `It works at the server's own URL (${ref(trial)}), and failed again at the target (${ref(control)}).`,
  );
  const blames = hit.blames ?? rule.blames;
  // A gateway may be meant to ask for credentials, or to serve another path.
  if (isConfirmed(hit.basis) && blames === 'configuration' && !hit.ifOnTheWay) return tested;
  const isExplained = isConfirmed(hit.basis) || at?.author?.isInFront;
  const addedWhy = blames === 'server' ? { why: `${hit.why ?? rule.why} ${ON_THE_WAY.why}` } : {};
  const general = isExplained
    ? addedWhy
    : { why: ON_THE_WAY.why, ...(blames !== 'network' && { fix: ON_THE_WAY.fix }) };
  return {
    ...tested,
    ...general,
    ...hit.ifOnTheWay,
    basis: 'experiment',
    causes: undefined,
    blames: 'network',
    isOnTheWay: true,
    blanks: { ...hit.blanks, upstream: trial.url.host },
    evidence: [...(hit.evidence ?? exchanges(at)), ...exchanges(trial)],
  };
}

function inTheServer({ rule, hit }: Case, trial: Exchange): AnyHit {
  const tested = withTest(hit, `It is the same at the server's own URL (${ref(trial)}), so no proxy is at fault.`);
  const blames = hit.blames ?? rule.blames;
  const placed = {
    ...tested,
    ...hit.ifInTheServer,
    blames: blames === 'network' ? 'server' : blames,
    isOnTheWay: false,
  } as const;
  if (!placed.causes) return placed;
  const left = placed.causes.filter(({ check }) => !check.includes(TRY_DIRECT));
  return left.length > 0 ? { ...placed, causes: left as Causes } : placed;
}

function comparedHit(found: Case, at: Exchange, trace: Trace, hasFault: HasFault): AnyHit {
  const trial = counterpartOf(at, DIRECT, trace);
  const isAlike = (x: Exchange | undefined): x is Exchange =>
    x !== undefined && (doesAlike(x, at) || hasFault(x, found));
  if (trial && !trial.response && failureOf(trial) === 'network' && at.response) {
    const down = `The server's own URL cannot be reached either (${ref(trial)}): ${describeOutcome(trial)}.`;
    const hit = withTest(found.hit, down);
    return findsServerGone(at) && hit.causes ? { ...hit, ...SERVER_DOWN } : hit;
  }
  if (isAlike(trial)) return inTheServer(found, trial);
  const control = counterpartOf(at, DIRECT_CONTROL, trace);
  return trial && doesBetter(trial, at) && isAlike(control) ? onTheWay(found, trial, control) : found.hit;
}

export function comparedWithDirect(cases: Case[], trace: Trace, hasFault: HasFault): Case[] {
  if (trace.isWatching || ![...trace.exchanges.values()].some(isDirect)) return cases;
  // One success elsewhere says nothing about a failure that comes and goes.
  return cases.map((found) =>
    found.at && !recoveryOf(found.at) ? { ...found, hit: comparedHit(found, found.at, trace, hasFault) } : found,
  );
}
