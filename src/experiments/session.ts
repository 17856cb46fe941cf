// Other ways to tell the server which session a message belongs to.
import { withQuery } from '../protocol/route.ts';
import { headerValues } from '../records/headers.ts';
import { statusOf } from '../trace/facts.ts';
import type { Conversation, Exchange } from '../trace/model.ts';
import { mayConcernSession } from '../trace/refusals.ts';
import type { Experiment, Variation } from './experiment.ts';

const SESSION_PARAMETERS = ['sessionId', 'sessionid', 'session_id'];
const SESSION_HEADERS = ['X-Session-ID', 'Mcp-Session-Id'];

/** Every usual way to hand a session ID back, but for the way that the conversation has announced. */
export function sessionCarriers(url: URL, id: string, conversation?: Conversation): Variation[] {
  const { session, privateSession } = conversation ?? {};
  const announcedParameter = session?.place === 'query' ? session.name : undefined;
  const announcedHeader = session?.place === 'header' ? session.name?.toLowerCase() : undefined;
  const bare = announcedParameter ? withQuery(url, [[announcedParameter, undefined]]) : url;
  const withoutHeader = { 'Mcp-Session-Id': undefined };
  const isOtherId = id !== session?.id;
  const inHeader = [...new Set([...SESSION_HEADERS, privateSession?.name ?? []].flat())]
    .filter((name) => isOtherId || name.toLowerCase() !== announcedHeader)
    .map((name) => ({ detail: name, route: { url: bare, headers: { ...withoutHeader, [name]: id } } }));
  const inQuery = SESSION_PARAMETERS.filter((name) => isOtherId || name !== announcedParameter).map((name) => ({
    detail: `?${name}`,
    route: { url: withQuery(bare, [[name, id]]), headers: withoutHeader },
  }));
  return announcedParameter ? [...inQuery, ...inHeader] : [...inHeader, ...inQuery];
}

const mayNeedOtherSession = (failed: Exchange): boolean => mayConcernSession(failed) && failed.before.accepted === 0;

export const OTHER_CARRIER: Experiment = {
  id: 'session',
  label: 'session ID elsewhere',
  scope: 'request',
  keep: 'adopt',
  propose(failed) {
    const { url, conversation } = failed;
    const ids = mayNeedOtherSession(failed) ? [conversation.session?.id, conversation.privateSession?.id] : [];
    return [...new Set(ids)].flatMap((id) => (id ? sessionCarriers(url, id, conversation) : []));
  },
};

/** Sends back the cookies that came with the session. A load balancer may pin a client with one. */
export function cookieVariation({ stream, opening }: Conversation): Variation | undefined {
  const cookies = headerValues((stream ?? opening)?.response?.headers, 'set-cookie');
  const Cookie = cookies.map((cookie) => cookie.split(';', 1)[0]).join('; ');
  return Cookie ? { route: { headers: { Cookie } } } : undefined;
}

export const WITH_COOKIE: Experiment = {
  id: 'cookie',
  label: 'with the cookie',
  scope: 'request',
  keep: 'adopt',
  propose: (failed) => (mayNeedOtherSession(failed) ? [cookieVariation(failed.conversation) ?? []].flat() : []),
};

/** On a server without sessions, the opening request that worked before. */
export const REOPEN: Experiment = {
  id: 'reopen',
  label: 'initialize again',
  scope: 'request',
  keep: 'explain-only',
  skipsControl: true,
  propose(failed) {
    const { opening, session, stream } = failed.conversation;
    return statusOf(failed) === 500 && opening && !session && !stream ? [{ message: 'opening' }] : [];
  },
};
