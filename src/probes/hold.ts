import type { Session } from '../client/session.ts';
import { isSuccess, resumePoint, wasDropped } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { attempt, enter, hasOpened } from './attempt.ts';
import { listen } from './checkup.ts';
import { probe, type Visit } from './visit.ts';

const MOST_RECONNECTS = 1000;
const LEAST_RETRY_MS = 250;

/** Reconnects as a client would, and asks after the old session. Returns the session that has a stream again. */
async function reconnect(visit: Visit, session: Session, dropped: Exchange): Promise<Session | undefined> {
  const { wire } = visit;
  const intent = probe('listen', dropped);
  const askAfterSession = (): Promise<Exchange> =>
    session.send(session.witness(), { intent: probe('survival', dropped), patience: wire.short });
  if (session.transport === 'http') {
    await askAfterSession();
    return isSuccess(await listen(session, intent, resumePoint(dropped))) ? session : undefined;
  }
  const headers = { 'Last-Event-ID': dropped.stream?.reader.lastEventId };
  const tried = await attempt(visit, 'sse', { url: dropped.url, headers }, intent, wire.full);
  await askAfterSession();
  tried.session.adopt({ headers: { 'Last-Event-ID': undefined } });
  return hasOpened(tried) && (await enter(tried)) ? tried.session : undefined;
}

/** Keeps a stream open for `ms`, through drops. */
export async function hold(visit: Visit, opened: Session, ms: number): Promise<void> {
  const { wire } = visit;
  const until = wire.clock() + ms;
  const left = (): number => until - wire.clock();
  let session: Session | undefined = opened;
  for (let drops = 0; session && drops < MOST_RECONNECTS && left() > 0; drops++) {
    const stream: Exchange | undefined = session.stream;
    if (!stream || (stream.response && !isSuccess(stream)) || stream.format === 'document') return;
    await wire.until(() => stream.end, left());
    if (!wasDropped(stream) || stream.exceeded) return;
    await wire.pause(Math.min(left(), Math.max(stream.stream?.reader.retry ?? 0, drops > 0 ? LEAST_RETRY_MS : 0)));
    session = await reconnect(visit, session, stream);
  }
}
