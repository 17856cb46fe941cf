// A call of one tool, checked against the tool's listing before and after.

import type { Session } from '../client/session.ts';
import { describeAbsence, describeViolations, formatViolations, validate } from '../protocol/schema.ts';
import { mirroredHeaders, mirrorFlaw, needsTask, type Tool, typedBy } from '../protocol/tools.ts';
import { isObject, objectOr, rawMembers, rawObject, valueAt } from '../records/json.ts';
import type { ObservationRecord } from '../records/observation.ts';
import type { Header } from '../records/records.ts';
import { quote } from '../records/text.ts';
import { resultOf, worked } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { ask, sendOnce } from './request.ts';
import type { Run } from './run.ts';

export interface ToolCall {
  name: string;
  /** A JSON object, as the user wrote it. */
  args: string;
  /** Arguments from the command line, still to be typed by the tool's schema. */
  pairs?: [name: string, text: string][];
  /** JSON text. */
  id?: string;
  /** Sends the call although the tool's listing says that it will fail. */
  force?: boolean;
}

function argumentsOf({ args, pairs = [] }: ToolCall, tool: Tool | undefined): string {
  if (pairs.length === 0) return args;
  const properties = objectOr(objectOr(tool?.inputSchema).properties);
  return rawObject(
    new Map([...rawMembers(args), ...pairs.map(([name, text]) => [name, typedBy(properties[name], text)] as const)]),
  );
}

/** The arguments that a stateless call repeats in `Mcp-Param-*` headers. */
export const parameterHeaders = (session: Session, tool: Tool | undefined, args: unknown): Header[] =>
  tool && session.route.revision.stateless && !mirrorFlaw(tool) ? mirroredHeaders(tool, args) : [];

/** How a value breaks one of the tool's schemas. Where that cannot be told, the report says so. */
function flawsAgainst({ agent }: Run, tool: Tool, schema: 'inputSchema' | 'outputSchema', value: unknown): string[] {
  const root = schema === 'inputSchema' ? 'arguments' : 'structuredContent';
  if (value === undefined) return [describeAbsence(root)];
  const { violations, unchecked } = validate(tool[schema], value);
  if (unchecked) agent.leaveUnchecked(`${root} against the ${schema} of ${quote(tool.name, 60)}, since ${unchecked}`);
  return describeViolations(root, violations);
}

/** Why the listing says that the call would fail, if it does. */
function objectionTo(
  run: Run,
  session: Session,
  tool: Tool | undefined,
  args: unknown,
): Pick<ObservationRecord, 'about' | 'details'> | undefined {
  if (!tool) return { about: 'tool-unknown', details: [] };
  const details = objectOr(tool.inputSchema).type === 'object' ? flawsAgainst(run, tool, 'inputSchema', args) : [];
  if (details.length > 0) return { about: 'tool-arguments', details };
  const badMark = session.route.revision.stateless && mirrorFlaw(tool);
  return badMark ? { about: 'tool-unknown', details: [badMark] } : undefined;
}

/** `tasks/result` is answered once the task is over, and carries the server's questions until then. */
async function awaitTask(run: Run, session: Session, call: Exchange): Promise<Exchange> {
  const taskId = valueAt(resultOf(call), ['task', 'taskId']);
  if (typeof taskId !== 'string') return call;
  const message = {
    method: 'tasks/result',
    id: session.ids.usual('number'),
    params: JSON.stringify({ taskId }),
    // The task reports its progress under the call's token.
    meta: objectOr(call.sent?.params._meta),
  };
  return sendOnce(run, session, message, { kind: 'step', of: call.n });
}

function checkOutput(run: Run, tool: Tool, x: Exchange): void {
  const { structuredContent, isError } = resultOf(x);
  if (!worked(x) || isError || !isObject(tool.outputSchema)) return;
  const details = flawsAgainst(run, tool, 'outputSchema', structuredContent);
  const about = { about: 'tool-output', n: x.n, subject: tool.name } as const;
  if (details.length > 0) {
    run.observe({ ...about, details });
    return;
  }
  const ofFormats = describeViolations('structuredContent', formatViolations(tool.outputSchema, structuredContent));
  if (ofFormats.length > 0) run.observe({ ...about, details: ofFormats, isMild: true });
}

/** Returns the call's last exchange; undefined where it was not sent, or did not come to a result. */
export async function callTool(
  run: Run,
  session: Session,
  tools: Tool[],
  call: ToolCall,
): Promise<Exchange | undefined> {
  const tool = tools.find(({ name }) => name === call.name);
  const args = argumentsOf(call, tool);
  const value = JSON.parse(args);
  const objection = !call.force && objectionTo(run, session, tool, value);
  if (objection) return run.observe({ ...objection, subject: call.name });

  const isTask = needsTask(tool, resultOf(session.opening).capabilities);
  const started = await ask(run, session, {
    method: 'tools/call',
    id: call.id ?? session.ids.usual('number'),
    params: rawObject([
      ['name', JSON.stringify(call.name)],
      ['arguments', args],
      ['task', isTask ? '{}' : undefined],
    ]),
    headers: parameterHeaders(session, tool, value),
  });
  const x = started && isTask ? await awaitTask(run, session, started) : started;
  if (x && tool) checkOutput(run, tool, x);
  return x;
}
