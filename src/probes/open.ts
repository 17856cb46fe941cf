// Finds a way to talk to the server: transport and era, and after a failure the path and the encoding too.
import { discover } from '../client/discover.ts';
import type { Route, Session } from '../client/session.ts';
import type { Patience } from '../client/wire.ts';
import { isStreamPath, siblingsOf } from '../protocol/endpoint.ts';
import { objectOr } from '../protocol/json.ts';
import { CODES } from '../protocol/jsonrpc.ts';
import { newestOf, revisionNamed } from '../protocol/revisions.ts';
import {
  blamesBody,
  blamesRevision,
  failureOf,
  findsNothing,
  isSuccess,
  mayBeCompressed,
  redirectTarget,
  statusOf,
  wasDropped,
  worked,
} from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { type Change, type Intent, STEP } from '../wire/records.ts';
import { beginIfAnswered, followEndpoint, followGreeting } from './endpoint.ts';
import { dialAround } from './network.ts';
import { UNCOMPRESSED } from './remedies.ts';
import { deservesRetry, experiment, recover } from './step.ts';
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
  patience: Patience,
): Promise<Attempt> {
  const { wire, ids } = visit;
  const session = visit.newSession(way, route.url);
  session.adopt(route);
  if (way !== 'sse') {
    const id = intent.kind === 'probe' ? ids.of('number') : ids.opening();
    return { way, session, x: await session.send(session.hello(id), { intent, patience }) };
  }
  const x = await session.openStream(intent, patience.ms);
  const left = x.request.t + patience.ms - wire.clock();
  if (isSuccess(x)) await wire.until(() => hasSpoken(x), Math.min(wire.short.ms, left));
  if (x.format === 'document') await wire.drain(x);
  if (!x.response && !x.end && !patience.shortened) wire.giveUp(x, patience);
  return { way, session, x };
}

const hasSpoken = (stream: Exchange): unknown => worked(stream) || stream.end || stream.format === 'document';

/** A result alone does not prove the stateless era: some older servers answer `server/discover` too. */
export const hasOpened = ({ way, x }: Attempt): boolean =>
  worked(x) && (way !== 'stateless' || x.conversation.opening === x);

const isStillOpen = ({ way, x }: Attempt): boolean => way === 'sse' && !x.end;
const offersStateless = (x: Exchange): boolean => Boolean(newestOf(objectOr(x.error?.data).supported)?.stateless);

/** How much a failed attempt says about the real fault. Of several, the most telling is the one that is judged. */
function insightOf(tried: Attempt, isFirst: boolean): number {
  const { way, x } = tried;
  if (way === 'stateless' && x.error?.code === CODES.headerMismatch) return 3;
  if (findsNothing(x) || worked(x)) return 0;
  if (way === 'stateless' && !isFirst) return x.origin && offersStateless(x.origin) ? 3 : 0;
  if (way === 'stateless' && (x.error || statusOf(x) === 400)) return 0;
  if (way === 'sse' && statusOf(x) < 300 && !x.stream?.greeting) return isFirst ? 3 : 1;
  return [202, 400, 406, 415, 500].includes(statusOf(x)) ? 2 : 4;
}

function suggests(way: Way, tries: Attempt[]): boolean {
  const post = tries.find((tried) => tried.way === 'http')?.x;
  if (way === 'stateless' && post) return post.error !== undefined || (statusOf(post) === 400 && !findsNothing(post));
  return tries.every(({ way: earlier, x }) => {
    if (['network', 'limit'].includes(failureOf(x) ?? '') || (!x.response && !x.socket && x.timeout)) return false;
    if (earlier === 'http' && (x.reply || x.garbled || offersStateless(x))) return false;
    return statusOf(x) < 300 || [400, 404, 405, 406, 415, 500, 501].includes(statusOf(x));
  });
}

/** The ways in the order to try them, each with what trying it would change about the user's choices. */
function waysFor({ plan, wire }: Visit): [Way, Change | undefined][] {
  const { transport, client } = plan;
  const era =
    plan.revision ??
    (client?.newest && !revisionNamed(client.newest)?.stateless ? revisionNamed(client.newest) : undefined);
  const posts: Way[] = era?.stateless || client?.discovers ? ['stateless', 'http'] : ['http', 'stateless'];
  const streamsFirst = transport ? transport === 'sse' : isStreamPath(wire.options.url) && !era?.stateless;
  const ways: Way[] = plan.avoidsSse ? posts : streamsFirst ? ['sse', ...posts] : [...posts, 'sse'];
  return ways.map((way) => {
    if (transport && (way === 'sse') !== (transport === 'sse')) return [way, 'transport'];
    return [way, era && era.stateless !== (way === 'stateless') && way !== ways[0] ? 'revision' : undefined];
  });
}

async function firstAttempt(visit: Visit, way: Way, intent: Intent, patience: Patience): Promise<Attempt> {
  const { wire } = visit;
  const tried = await attempt(visit, way, { url: wire.options.url }, intent, patience);
  // The specification has a client ask again, even for the revision that was just refused.
  const asksAgain = way === 'stateless' && offersStateless(tried.x);
  if (asksAgain) wire.emit({ type: 'dismiss', n: tried.x.n });
  const isRetried = asksAgain || (await deservesRetry(wire, tried.x));
  return isRetried ? attempt(visit, way, { url: wire.options.url }, intent, patience) : tried;
}

/** Tries the ways at the given URL. Returns the attempt that opened, or else the one to judge. */
async function detect(visit: Visit): Promise<Attempt> {
  const { wire } = visit;
  const [[firstWay], ...others] = waysFor(visit) as [[Way, undefined], ...[Way, Change | undefined][]];
  const tries = [await firstAttempt(visit, firstWay, STEP, wire.full)];
  let best = tries[0] as Attempt;
  for (const [way, change] of others) {
    if (hasOpened(best) || !suggests(way, tries)) continue;
    const intent: Intent = change ? experiment(best.x, change, way) : { kind: 'step', of: best.x.n };
    const isMainHope = !change && way !== 'sse' && !isStillOpen(best) && !best.x.timeout;
    const next = await firstAttempt(visit, way, intent, isMainHope ? wire.full : wire.short);
    tries.push(next);
    const wins =
      !hasOpened(best) &&
      (hasOpened(next) ||
        (!change && !next.x.timeout?.shortened && insightOf(next, false) > insightOf(best, best === tries[0])));
    const loser = wins ? best : next;
    if (!change) wire.emit({ type: 'dismiss', n: loser.x.n });
    loser.session.close();
    wire.hangUp(loser.x);
    if (wins) best = next;
  }
  return best;
}

async function tryPaths(visit: Visit, failed: Attempt, urls: URL[]): Promise<Attempt | undefined> {
  for (const url of urls) {
    const way = redirectTarget(failed.x) ? failed.way : isStreamPath(url) ? 'sse' : 'http';
    if (way === 'sse' && visit.plan.avoidsSse) continue;
    const intent = experiment(failed.x, 'path', url.pathname);
    let tried = await attempt(visit, way, { url }, intent, visit.wire.short);
    if (way === 'http' && offersStateless(tried.x))
      tried = await attempt(visit, 'stateless', { url }, intent, visit.wire.short);
    tried.session.isGuessed = true;
    if (hasOpened(tried)) return tried;
    tried.session.close();
    if (!tried.x.response) break;
  }
  return undefined;
}

/** A stream is open, or on its way, and has not said where to post. */
async function awaitEndpoint(visit: Visit, tried: Attempt): Promise<Attempt | undefined> {
  const { wire } = visit;
  const { session, x } = tried;
  if (x.stream?.events && (await followGreeting(session, x))) return tried;
  if (!x.timeout && !(await wire.until(() => hasSpoken(x), x.request.t + wire.full.ms - wire.clock())))
    wire.giveUp(x, wire.full);
  if (worked(x)) return tried;
  session.close();
  if (!mayBeCompressed(x)) return undefined;
  const route = { url: x.url, ...UNCOMPRESSED.route };
  const plain = await attempt(visit, 'sse', route, experiment(x, 'encoding', UNCOMPRESSED.detail), wire.short);
  plain.session.close();
  if (!hasOpened(plain)) return undefined;
  // One stream at a time: the control, and then a plain stream to go on with.
  const control = await attempt(visit, 'sse', { url: x.url }, experiment(x, 'none'), wire.short);
  if (hasOpened(control)) return control;
  control.session.close();
  const next = await attempt(visit, 'sse', route, STEP, wire.full);
  return hasOpened(next) ? next : undefined;
}

async function investigate(visit: Visit, failed: Attempt): Promise<Attempt | undefined> {
  const { wire } = visit;
  const { way, session, x } = failed;
  const status = statusOf(x);
  const location = redirectTarget(x);
  if (failureOf(x) === 'network' || (status === 400 && /plain HTTP|HTTPS (?:port|server)|SSL/i.test(x.excerpt)))
    await dialAround(wire, x);
  else if (failureOf(x) === 'limit' || (!x.response && !x.socket && x.timeout)) return undefined;
  else if (status === 401) await discover(wire, x);
  else if (location)
    return location.origin === x.url.origin && status < 307 ? tryPaths(visit, failed, [location]) : undefined;
  else if (status >= 400 && !findsNothing(x) && visit.plan.origin && (await worksWithoutOrigin(visit, failed)))
    return undefined;
  else if (findsNothing(x) && !blamesBody(x) && !blamesRevision(x)) return tryPaths(visit, failed, siblingsOf(x.url));
  else if (way === 'sse')
    return status < 300 && (!wasDropped(x) || mayBeCompressed(x)) ? awaitEndpoint(visit, failed) : undefined;
  else if (!worked(x)) {
    const outcome = { ...failed, x: await recover(session, session.hello(x.sent?.id ?? '0'), x) };
    return hasOpened(outcome) ? outcome : undefined;
  }
  return undefined;
}

/** The refusal is explained, and not worked around. */
async function worksWithoutOrigin(visit: Visit, { way, x }: Attempt): Promise<boolean> {
  const tried = await attempt(
    visit,
    way,
    { url: x.url, headers: { Origin: undefined } },
    experiment(x, 'origin'),
    visit.wire.short,
  );
  tried.session.close();
  return hasOpened(tried);
}

/** Readies an attempt's session for messages. */
export async function enter({ way, session, x }: Attempt): Promise<boolean> {
  if (way !== 'sse') return beginIfAnswered(session, x);
  return worked(x) ? followEndpoint(session, x) : true;
}

/** A session to which messages can be sent, if there is any way to get one. */
export async function open(visit: Visit): Promise<Session | undefined> {
  const best = await detect(visit);
  const opened = hasOpened(best) ? best : await investigate(visit, best);
  return opened && (await enter(opened)) ? opened.session : undefined;
}
