// Goes through the handshake again in a new session, with the workarounds of an old one, and without a pause.
import { USUAL_ENCODINGS } from '../client/identity.ts';
import type { Outbound, Session } from '../client/session.ts';
import { withSessionId } from '../protocol/route.ts';
import { isSuccess, worked } from '../trace/facts.ts';
import type { Conversation, Exchange } from '../trace/model.ts';
import { INITIALIZED } from './handshake.ts';
import { probe, type Run } from './run.ts';

/** Sends one message of the replay. `isLast` for the one that the replay is for. */
export type SendInReplay = (session: Session, message: Outbound, isLast: boolean) => Promise<Exchange>;

const sessionIdsIn = ({ session, privateSession }: Conversation): (string | undefined)[] => [
  session?.id,
  privateSession?.id,
];

/** Takes over the old session's route, with the new session's ID in it. */
function inheritRoute(session: Session, old: Session, from: Conversation, to: Conversation): void {
  const version = session.opening && old.route.headers['MCP-Protocol-Version'];
  session.adopt({ url: old.route.url, headers: { ...old.route.headers, 'MCP-Protocol-Version': version } });
  const newIds = sessionIdsIn(to);
  for (const [i, oldId] of sessionIdsIn(from).entries()) {
    const newId = newIds[i];
    if (oldId && newId) session.adopt(withSessionId(session.route, oldId, newId));
  }
}

/** Returns the stream once it has announced its session as the old one did; undefined if it does not. */
async function reopenStream(session: Session, old: Exchange): Promise<Exchange | undefined> {
  const { agent } = session;
  const x = await session.openStream(probe('replay'), agent.shortTimeout.ms);
  const hasAnnounced = (): unknown => (old.sse?.endpoint ? x.sse?.endpoint : x.sse?.events);
  return isSuccess(x) && (await agent.until(hasAnnounced, agent.shortTimeout.ms)) ? x : undefined;
}

function messagesUpTo({ sent }: Exchange, session: Session, opening: Exchange): Outbound[] {
  const handshake = [session.hello(session.ids.like(opening.sent?.id ?? '0')), INITIALIZED];
  const index = handshake.findIndex(({ method }) => method === sent?.method);
  return index >= 0
    ? handshake.slice(0, index + 1)
    : [...handshake, session.again({ method: sent?.method ?? '', id: sent?.id })];
}

/** Replays up to the request `last`. Returns its new exchange, or undefined where the replay did not get that far. */
export async function replay(
  run: Run,
  old: Session,
  last: Exchange,
  send: SendInReplay,
): Promise<Exchange | undefined> {
  const { stream, opening } = last.conversation;
  if (!opening) return undefined;
  // One stream at a time.
  for (const earlier of run.sessions.values()) earlier.close();
  const headers = { 'Accept-Encoding': old.route.headers['Accept-Encoding'] ?? USUAL_ENCODINGS };
  const session = run.newSession({ ...old.route, url: (stream ?? opening).url, headers });
  session.isForRace = true;
  if (stream) {
    const reopened = await reopenStream(session, stream);
    if (!reopened) return undefined;
    inheritRoute(session, old, last.conversation, reopened.conversation);
  }
  const messages = messagesUpTo(last, session, opening);
  for (const message of messages) {
    const isLast = message === messages.at(-1);
    const x = await send(session, message, isLast);
    if (message.method === 'initialize' && session.begin(x))
      inheritRoute(session, old, last.conversation, x.conversation);
    if (isLast) return x;
    if (!worked(x)) break;
  }
  return undefined;
}
