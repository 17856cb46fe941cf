// The handshake of `check`, and then what the user expects of the server.

import { didYouMean } from '../protocol/nearest.ts';
import { textOfResult } from '../protocol/tools.ts';
import type { Exchange } from '../trace/model.ts';
import { complaintOf } from '../trace/refusals.ts';
import { objectOr } from '../wire/json.ts';
import { clip, quote } from '../wire/text.ts';
import { callTool, observe, type ToolCall } from './call.ts';
import { examineHandshake, type Goal } from './goals.ts';
import type { Visit } from './visit.ts';

export interface ExpectedCall extends ToolCall {
  contains: string[];
  /** The call must fail; if this is text, with that text in its message. */
  error?: boolean | string;
}

export interface Expectations {
  tools: string[];
  calls: ExpectedCall[];
}

function compare(visit: Visit, x: Exchange, { name, contains, error }: ExpectedCall): void {
  const result = x.reply?.message?.result;
  const hasFailed = x.error !== undefined || objectOr(result).isError === true;
  if (hasFailed && !error) return;
  const { structuredContent } = objectOr(result);
  const text = x.error
    ? complaintOf(x)
    : [textOfResult(result), JSON.stringify(structuredContent)].filter(Boolean).join('\n') || JSON.stringify(result);
  const unmet = (subject: string): void =>
    observe(visit, { about: 'expectation', n: x.n, subject, details: [clip(text, 400)] });
  if (hasFailed) visit.wire.emit({ type: 'dismiss', n: x.n });
  else if (error) unmet(`The call of ${quote(name, 60)} was expected to fail, and succeeded`);
  const wanted = hasFailed && typeof error === 'string' ? [error, ...contains] : contains;
  for (const phrase of wanted.filter((each) => !text.includes(each)))
    unmet(`The ${hasFailed ? 'error' : 'result'} of ${quote(name, 60)} does not contain ${quote(phrase, 60)}`);
}

export const checkGoal =
  ({ tools: expected, calls }: Expectations): Goal =>
  async (visit) => {
    const { session, tools } = (await examineHandshake(visit)) ?? {};
    if (!session || !tools) return;
    const names = tools.map(({ name }) => name);
    const missing = new Set(
      [...expected, ...calls.filter(({ error }) => typeof error !== 'string').map(({ name }) => name)].filter(
        (name) => !names.includes(name),
      ),
    );
    for (const name of missing) {
      const advice = `Restore the tool, or stop expecting it.${didYouMean(name, names)}`;
      observe(visit, { about: 'expectation', subject: `The tool ${quote(name, 60)} is missing`, details: [], advice });
    }
    if (calls.length > 0 && session.isGuessed) return;
    let isComplete = true;
    for (const call of calls) {
      // A call that is meant to fail may well break the schema on purpose.
      const x = missing.has(call.name)
        ? undefined
        : await callTool(visit, session, tools, { ...call, force: Boolean(call.error) });
      if (x && !x.reply && !x.error) return;
      if (x) compare(visit, x, call);
      else isComplete = false;
    }
    visit.reached = isComplete;
  };
