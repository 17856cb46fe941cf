// Which conversation a request belongs to, and what the server has announced for it.

import { sessionInside } from '../protocol/endpoint.ts';
import { remember } from '../records/bounded-map.ts';
import { headerValue } from '../records/headers.ts';
import { textOr } from '../records/json.ts';
import type { Header, RequestRecord, Transport } from '../records/records.ts';
import { idsIn, SESSION_NAME, sessionInEndpoint } from '../records/sensitive.ts';
import { isOpening, resultOf, resumePoint, revisionOf, worked } from './facts.ts';
import type { Conversation, Exchange, Frame, SessionId } from './model.ts';
import { wasAccepted } from './refusals.ts';

const MAX_CONVERSATIONS = 2000;

const newConversation = (transport: Transport): Conversation => ({
  transport,
  accepted: 0,
  refused: 0,
  posts: 0,
  pending: new Map(),
  answered: new Map(),
  echoesIds: false,
  habits: new Set(),
});

function sessionInHeaders(headers: Header[]): SessionId | undefined {
  const candidates = headers.filter(([name, value]) => value && SESSION_NAME.test(name));
  const [name, id] = candidates.find(([name]) => /^mcp-/i.test(name)) ?? candidates[0] ?? [];
  return id === undefined ? undefined : { id, place: 'header', name };
}

export function sessionCarriedBy(request: RequestRecord, url: URL): SessionId | undefined {
  const [name, id] = (url.search && [...url.searchParams].find(([name, id]) => id && SESSION_NAME.test(name))) || [];
  return id ? { id, place: 'query', name } : sessionInHeaders(request.headers);
}

const eventKey = (id: string | undefined): string | undefined => (id ? `after event ${id}` : undefined);

export const isStandardHeader = (session: SessionId | undefined): boolean =>
  session?.name?.toLowerCase() === 'mcp-session-id';

export class Conversations {
  /** The one that a client which lost its way was most likely meant to join. */
  latestAnnounced?: Conversation;
  readonly #byKey = new Map<number | string, Conversation>();
  #streamablePath?: string;
  #postedPath?: string;

  of(request: RequestRecord, url: URL, carried: SessionId | undefined): Conversation {
    const key = request.conversation ?? carried?.id ?? eventKey(headerValue(request.headers, 'last-event-id'));
    const byEndpoint = request.conversation === undefined && request.method === 'POST';
    const known =
      (key !== undefined && this.#byKey.get(key)) || (byEndpoint && this.#byKey.get(url.pathname + url.search));
    const conversation = known || newConversation(request.transport ?? this.#likelyTransport(request, url, carried));
    if (key !== undefined) this.#register(key, conversation);
    if (request.method === 'POST' && conversation.transport === 'http') this.#postedPath = url.pathname;
    return conversation;
  }

  noteHeaders(x: Exchange, headers: Header[]): void {
    const { conversation } = x;
    const session = sessionInHeaders(headers);
    if (x.sent?.method === 'initialize' && conversation.transport === 'http') this.#streamablePath = x.url.pathname;
    if (!session) return;
    if (!isStandardHeader(session) || conversation.transport === 'sse') this.#announce(x, 'privateSession', session);
    // Two copies of the header, which a proxy may have joined, are still one session.
    else this.#announce(x, 'session', { ...session, id: idsIn(session.id)[0] ?? '' });
  }

  /** Without a session, the last event id is all that ties a resumed stream to its request. */
  noteResumable(x: Exchange): void {
    const key = x.conversation.pending.size > 0 && !x.carried ? eventKey(resumePoint(x)) : undefined;
    if (key) this.#register(key, x.conversation);
  }

  noteEndpoint(x: Exchange, endpoint: URL): void {
    this.latestAnnounced = x.conversation;
    this.#register(endpoint.pathname + endpoint.search, x.conversation);
    const session = sessionInEndpoint(endpoint, x.url);
    if (session) this.#announce(x, 'session', { ...session, place: session.name ? 'query' : 'path' });
  }

  /** Looks for a session ID in what a stream sends before any request. */
  noteGreeting(x: Exchange, eventName: string | undefined, value: unknown): void {
    const id = sessionInside(eventName ? { [eventName]: value } : value);
    if (id && !x.conversation.privateSession) this.#announce(x, 'privateSession', { id, place: 'message' });
  }

  #announce(x: Exchange, how: 'session' | 'privateSession', session: SessionId): void {
    x.conversation[how] = { ...session, n: x.n };
    this.#register(session.id, x.conversation);
    if (how === 'session') this.latestAnnounced = x.conversation;
  }

  #register(key: number | string, conversation: Conversation): void {
    remember(this.#byKey, key, conversation, MAX_CONVERSATIONS);
  }

  #likelyTransport(request: RequestRecord, url: URL, carried: SessionId | undefined): Transport {
    if (carried) return isStandardHeader(carried) ? 'http' : 'sse';
    if (request.method !== 'GET') return 'http';
    // Some clients name a revision on HTTP+SSE's GET too, but they have not posted to that path before.
    const followsPost = url.pathname === this.#postedPath && headerValue(request.headers, 'mcp-protocol-version');
    return followsPost || url.pathname === this.#streamablePath ? 'http' : 'sse';
  }
}

/** Notes what a reply settles for its conversation. */
export function noteReply({ answers: x }: Frame): void {
  if (!x) return;
  const { conversation } = x;
  const method = x.sent?.method;
  const isPing = method === 'ping' || (method === 'server/discover' && conversation.opening !== undefined);
  if (isPing) notePing(x);
  if (!worked(x) || isPing) return;
  if (!isOpening(x)) {
    conversation.hasServed = true;
    return;
  }
  conversation.opening = x;
  conversation.revision = method === 'initialize' ? textOr(resultOf(x).protocolVersion) : revisionOf(x)?.name;
}

function notePing(x: Exchange): void {
  const { conversation } = x;
  if (!wasAccepted(x) || (conversation.answersPings && x.error)) return;
  conversation.answersPings = true;
  conversation.pingError = x.error?.code;
}
