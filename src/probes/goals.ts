// What each command does to a server.
import type { Outbound, Session } from '../client/session.ts';
import type { Tool } from '../protocol/tools.ts';
import { rawAt } from '../records/json.ts';
import type { Header } from '../records/records.ts';
import { worked } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { callTool, parameterHeaders, type ToolCall } from './call.ts';
import { checkUp } from './checkup.ts';
import { probeDeeply } from './deep.ts';
import { advertisesTools, initialize, listRequest, listTools, openReady } from './handshake.ts';
import { hold } from './hold.ts';
import { listen } from './listen.ts';
import { open } from './open.ts';
import { Prober } from './prober.ts';
import { ask, prepareToAsk } from './request.ts';
import { type Goal, probe, type Run } from './run.ts';

/** Takes the result of the user's request, as the server wrote it. */
export type Deliver = (json: string) => void;

/** Long enough for what a server sends right after the endpoint. */
const LINGER_MS = 60;

export const connectGoal =
  (holdMs: number | undefined): Goal =>
  async (run) => {
    const session = await open(run);
    if (!session || (session.transport === 'http' && !(await initialize(run, session)))) return;
    if (session.transport === 'http') {
      await new Prober(session).send({ intent: probe('listen'), send: (intent) => listen(session, intent) });
    }
    run.reached = true;
    if (holdMs) await hold(run, session, holdMs);
    else await run.agent.until(() => session.stream?.end, LINGER_MS);
  };

/** None, where the server does not say that it has tools. */
export const listAdvertisedTools = async (run: Run, session: Session): Promise<Tool[] | undefined> =>
  advertisesTools(session) ? listTools(run, session) : [];

/** Some servers have tools and forget to say so. */
export async function listEvenUnadvertised(run: Run, session: Session): Promise<Tool[] | undefined> {
  const hasTools =
    advertisesTools(session) || worked(await session.send(listRequest(session), { intent: probe('id') }));
  return hasTools ? listTools(run, session) : [];
}

export async function sendProbes(run: Run, session: Session): Promise<void> {
  const prober = new Prober(session);
  await checkUp(run, session, prober);
  if (run.plan.deep) await probeDeeply(run, session, prober);
}

export const handshakeGoal: Goal = async (run) => {
  const session = await openReady(run);
  if (!session || !(await listAdvertisedTools(run, session))) return;
  await sendProbes(run, session);
  run.reached = true;
};

function conclude(run: Run, x: Exchange | undefined, deliver: Deliver): void {
  if (!x || !worked(x)) return;
  run.reached = true;
  deliver((x.reply && rawAt(x.reply.text, ['result'])) ?? 'null');
}

export const callGoal =
  (call: ToolCall, deliver: Deliver): Goal =>
  async (run) => {
    const session = await openReady(run);
    if (!session) return;
    prepareToAsk(run, session);
    const tools = await listEvenUnadvertised(run, session);
    if (tools && !session.isGuessed) conclude(run, await callTool(run, session, tools, call), deliver);
  };

/** Only the tool's listing says which arguments a stateless call must repeat in headers. */
async function parameterHeadersFor(run: Run, session: Session, { method, params = '{}' }: Outbound): Promise<Header[]> {
  if (method !== 'tools/call' || !session.route.revision.stateless) return [];
  const { name, arguments: args } = JSON.parse(params);
  const tool = (await listTools(run, session))?.find((listed) => listed.name === name);
  return parameterHeaders(session, tool, args);
}

export const requestGoal =
  (request: Outbound, deliver: Deliver): Goal =>
  async (run) => {
    const session = await openReady(run);
    if (!session || session.isGuessed) return;
    prepareToAsk(run, session);
    const headers = await parameterHeadersFor(run, session, request);
    const id = request.method.startsWith('notifications/') ? undefined : (request.id ?? session.ids.usual('number'));
    conclude(run, await ask(run, session, { ...request, id, headers }), deliver);
  };
