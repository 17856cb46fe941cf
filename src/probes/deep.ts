// Probes that can disturb a server's other clients.
import type { Session } from '../client/session.ts';
import type { Frame } from '../trace/model.ts';
import { attempt, enter, hasOpened } from './attempt.ts';
import { beginIfAnswered } from './endpoint.ts';
import { probe, type Visit } from './visit.ts';

const MADE_UP_SESSION = '00000000-0000-4000-8000-000000000000';

async function probeUnknownSession(session: Session): Promise<void> {
  const route = { headers: { 'Mcp-Session-Id': MADE_UP_SESSION } };
  await session.send(session.witness(), { intent: probe('unknown-session'), patience: session.wire.short, route });
}

/** Connects a second client while the first is there, and then has each of them ask something. */
async function probeSecondClient(visit: Visit, first: Session): Promise<void> {
  const { wire } = visit;
  const astray = new Set<string | undefined>();
  const noteStray = ({ match, message }: Frame): unknown => match === 'foreign' && astray.add(message?.id);
  wire.trace.listeners.push({ frame: noteStray });
  const options = { intent: probe('second-client'), patience: wire.short };
  const control = await first.send(first.witness(), options);
  if (!control.reply) return;

  const later = { ...options, intent: probe('second-client', control) };
  const url = first.transport === 'sse' ? (first.stream?.url ?? first.route.url) : first.route.url;
  const tried = await attempt(visit, first.transport, { url }, later.intent, wire.short);
  const second = tried.session;
  if (!hasOpened(tried) || !(await enter(tried))) return;
  if (second.opening || beginIfAnswered(second, await second.send(second.hello(second.ids.of('number')), later))) {
    await second.send(second.witness(), later);
  }
  await first.send(first.witness(), { ...later, patience: wire.full, unless: (x) => astray.has(x.sent?.id) });
  // A copy on the wrong stream may trail the reply on the right one.
  if (first.transport === 'sse') await wire.until(() => astray.size > 0, wire.short.ms / 8);
}

export async function probeDeeply(visit: Visit, session: Session): Promise<void> {
  if (session.route.revision.stateless || session.isErratic) return;
  if (session.route.headers['Mcp-Session-Id'] && session.transport === 'http') await probeUnknownSession(session);
  await probeSecondClient(visit, session);
}
