import type { Route, SendOptions, Session } from '../client/session.ts';
import type { Patience } from '../client/wire.ts';
import { newestOf } from '../protocol/revisions.ts';
import { isSuccess, worked } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { objectOr } from '../wire/json.ts';
import type { Intent } from '../wire/records.ts';
import { beginIfAnswered, followEndpoint } from './endpoint.ts';
import type { Visit, Way } from './visit.ts';

export interface Attempt {
  way: Way;
  session: Session;
  x: Exchange;
}

export async function attempt(
  visit: Visit,
  way: Way,
  route: Pick<Route, 'url'> & Partial<Route>,
  intent: Intent,
  patience: Patience & Pick<SendOptions, 'unless'>,
): Promise<Attempt> {
  const { wire, ids } = visit;
  const session = visit.newSession(way, route.url);
  session.adopt(route);
  if (way !== 'sse') {
    const id = intent.kind === 'probe' ? ids.of('number') : ids.opening();
    return { way, session, x: await session.send(session.hello(id), { intent, patience, unless: patience.unless }) };
  }
  const x = await session.openStream(intent, patience.ms);
  const left = x.request.t + patience.ms - wire.clock();
  if (isSuccess(x)) await wire.until(() => hasSpoken(x), Math.min(wire.short.ms, left));
  if (x.format === 'document') await wire.drain(x);
  if (!x.response && !x.end && !patience.shortened) wire.giveUp(x, patience);
  return { way, session, x };
}

export const hasSpoken = (stream: Exchange): unknown => worked(stream) || stream.end || stream.format === 'document';

/** A result alone does not prove the stateless era: some older servers answer `server/discover` too. */
export const hasOpened = ({ way, x }: Attempt): boolean =>
  worked(x) && (way !== 'stateless' || x.conversation.opening === x);

export const offersStateless = (x: Exchange): boolean =>
  Boolean(newestOf(objectOr(x.error?.data).supported)?.stateless);

/** Readies an attempt's session for messages. */
export async function enter({ way, session, x }: Attempt): Promise<boolean> {
  if (way !== 'sse') return beginIfAnswered(session, x);
  return worked(x) ? followEndpoint(session, x) : true;
}
