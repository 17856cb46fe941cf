// The user's own request: sent once, and never again where it may have run.

import { MAX_QUESTIONS, resultFor } from '../client/answers.ts';
import { discover } from '../client/discover.ts';
import type { Outbound, Session } from '../client/session.ts';
import { objectOr, rawAt, rawMembers, rawObject } from '../records/json.ts';
import { type Intent, STEP } from '../records/records.ts';
import { asText } from '../records/text.ts';
import { failureOf, requestHeader, resultOf, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { probe, type Run } from './run.ts';
import { investigate } from './runner.ts';
import { renewsToken } from './step.ts';

/** The members to add for the next round, where the stateless server wants input; undefined if we cannot give it. */
async function inputFor(run: Run, x: Exchange): Promise<[string, string | undefined][] | undefined> {
  const responses: [string, string][] = [];
  for (const [key, request] of Object.entries(objectOr(resultOf(x).inputRequests))) {
    const { method, params } = objectOr(request);
    const response = await resultFor(method, objectOr(params), run.plan.elicit);
    if (!response) return run.observe({ about: 'input', n: x.n, subject: asText(method), details: [] });
    responses.push([key, response]);
  }
  return [
    ['inputResponses', responses.length > 0 ? rawObject(responses) : undefined],
    ['requestState', rawAt(x.reply?.text ?? '{}', ['result', 'requestState'])],
  ];
}

/** Some servers guard only their calls. One that had no credentials and was challenged has not run, so it may go again. */
const signsInAfter = async ({ agent }: Session, x: Exchange): Promise<boolean> =>
  !requestHeader(x, 'authorization') && renewsToken(agent, x);

/** The request is not sent again. Only a ping is, and after a 401 the next run will have a fresh token. */
async function lookInto(run: Run, session: Session, x: Exchange): Promise<void> {
  const { agent } = session;
  if (statusOf(x) === 401) await (agent.credentials?.renew(x) ?? discover(agent, x));
  else await investigate(run, { session, x });
}

/** Opens Streamable HTTP's optional stream. A server with sessions may ask its questions there, and real clients always open it. */
export function prepareToAsk({ plan }: Run, session: Session): void {
  const { transport, revision } = session.route;
  const isNeeded = session.mayAskOnStream || (plan.client !== undefined && !revision.stateless);
  if (transport === 'http' && isNeeded) session.startStream(probe('answer'));
}

export async function sendOnce(
  run: Run,
  session: Session,
  message: Outbound,
  intent: Intent = STEP,
): Promise<Exchange> {
  const options = { intent, timeout: { ms: run.plan.callTimeout }, once: true };
  run.call = { session, id: message.id };
  let x = await session.send(message, options);
  if (await signsInAfter(session, x)) x = await session.send(message, options);
  if (failureOf(x)) await lookInto(run, session, x);
  return x;
}

/** Sends a request, and the further rounds that the server asks for. Returns the last exchange, if the rounds came to an end. */
export async function ask(run: Run, session: Session, request: Outbound): Promise<Exchange | undefined> {
  await session.awaitStream();
  await run.agent.awaitTrailingClose();
  let message = request;
  for (let round = 0; ; round++) {
    const meta = message.id === undefined ? undefined : { progressToken: `doctor-${session.ids.of('number')}` };
    const x = await sendOnce(run, session, { ...message, meta });
    if (resultOf(x).resultType !== 'input_required') return x;
    if (round === MAX_QUESTIONS) {
      return run.observe({ about: 'input', n: x.n, subject: '', details: [`${round} rounds`] });
    }
    const input = await inputFor(run, x);
    if (!input) return undefined;
    const params = rawObject(new Map([...rawMembers(request.params ?? '{}'), ...input]));
    message = { ...request, id: session.ids.usual('number'), params };
  }
}
