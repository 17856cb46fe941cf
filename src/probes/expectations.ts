// The handshake of `check`, and then what the user expects of the server.

import type { Session } from '../client/session.ts';
import { didYouMean } from '../protocol/nearest.ts';
import { type Tool, textOfResult } from '../protocol/tools.ts';
import { objectOr } from '../records/json.ts';
import { clip, plural, quote } from '../records/text.ts';
import type { Exchange } from '../trace/model.ts';
import { complaintOf } from '../trace/refusals.ts';
import { callTool, type ToolCall } from './call.ts';
import { listAdvertisedTools, sendProbes } from './goals.ts';
import { openReady } from './handshake.ts';
import { prepareToAsk } from './request.ts';
import type { Goal, Run } from './run.ts';

export interface ExpectedCall extends ToolCall {
  contains: string[];
  /** The call must fail; if this is text, with that text in its message. */
  error?: boolean | string;
}

export interface Expectations {
  tools: string[];
  calls: ExpectedCall[];
  /** The tools as they were saved. */
  contract?: Tool[];
}

const MAX_CHANGES_SHOWN = 100;

function compare(run: Run, x: Exchange, { name, contains, error }: ExpectedCall): void {
  const result = x.reply?.message?.result;
  const hasFailed = x.error !== undefined || objectOr(result).isError === true;
  if (hasFailed && !error) return;
  const { structuredContent } = objectOr(result);
  const text = x.error
    ? complaintOf(x)
    : [textOfResult(result), JSON.stringify(structuredContent)].filter(Boolean).join('\n') || JSON.stringify(result);
  const unmet = (subject: string): void =>
    run.observe({ about: 'expectation', n: x.n, subject, details: [clip(text, 400)] });
  if (hasFailed) run.agent.emit({ type: 'dismiss', n: x.n });
  else if (error) unmet(`The call of ${quote(name, 60)} was expected to fail, and succeeded`);
  const wanted = hasFailed && typeof error === 'string' ? [error, ...contains] : contains;
  for (const phrase of wanted.filter((each) => !text.includes(each)))
    unmet(`The ${hasFailed ? 'error' : 'result'} of ${quote(name, 60)} does not contain ${quote(phrase, 60)}`);
}

/** Reports the expected tools that are not listed, and returns their names. */
function reportMissing(run: Run, tools: Tool[], expected: Expectations): Set<string> {
  const names = tools.map(({ name }) => name);
  // A call that must fail with a certain text may name a missing tool on purpose.
  const called = expected.calls.filter(({ error }) => typeof error !== 'string').map(({ name }) => name);
  const missing = new Set([...expected.tools, ...called].filter((name) => !names.includes(name)));
  for (const name of missing) {
    const advice = `Restore the tool, or stop expecting it.${didYouMean(name, names)}`;
    run.observe({ about: 'expectation', subject: `The tool ${quote(name, 60)} is missing`, details: [], advice });
  }
  return missing;
}

async function compareContract(run: Run, saved: Tool[], tools: Tool[]): Promise<void> {
  const changes = (await import('../protocol/contract.ts')).contractChanges(saved, tools);
  for (const breaks of [true, false]) {
    const texts = changes.filter((change) => change.breaks === breaks).map(({ text }) => text);
    if (texts.length === 0) continue;
    const rest = texts.length - MAX_CHANGES_SHOWN;
    run.observe({
      about: 'contract',
      subject: `${plural(texts.length, breaks ? 'breaking change' : 'other change')} since the contract was saved`,
      details: [...texts.slice(0, MAX_CHANGES_SHOWN), ...(rest > 0 ? [`and ${rest} more`] : [])],
      isMild: !breaks,
    });
  }
}

/** Returns whether every expected call was made and answered. */
async function checkExpectations(run: Run, session: Session, tools: Tool[], expected: Expectations): Promise<boolean> {
  if (expected.contract) await compareContract(run, expected.contract, tools);
  const missing = reportMissing(run, tools, expected);
  if (expected.calls.length > 0 && session.isGuessed) return false;
  const calls = expected.calls.filter(({ name }) => !missing.has(name));
  if (calls.length > 0) prepareToAsk(run, session);
  let answered = 0;
  for (const call of calls) {
    // A call that is meant to fail may well break the schema on purpose.
    const x = await callTool(run, session, tools, { ...call, force: Boolean(call.error) });
    if (!x) continue;
    if (!x.reply && !x.error) return false;
    compare(run, x, call);
    answered++;
  }
  return answered === expected.calls.length;
}

export const checkGoal =
  (expected: Expectations): Goal =>
  async (run) => {
    const session = await openReady(run);
    const tools = session && (await listAdvertisedTools(run, session));
    if (!session || !tools) return;
    // The user's calls go first, so that our probes cannot use up a rate limit for them.
    const isMet = await checkExpectations(run, session, tools, expected);
    const isStuck = run.call !== undefined && !isMet;
    await run.endCall();
    if (!isStuck) await sendProbes(run, session);
    run.reached = isMet;
  };
