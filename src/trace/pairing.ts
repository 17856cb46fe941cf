// Matches replies to requests. It is looser than any client, so that a wrong id is one finding and not a timeout.

import { CODES, type Message, otherTypeOf } from '../protocol/jsonrpc.ts';
import { remember } from '../records/bounded-map.ts';
import { isObject } from '../records/json.ts';
import type { Conversation, Exchange, Frame } from './model.ts';

const MAX_ANSWERED = 64;
const TELLTALE_MEMBERS: Record<string, string> = {
  initialize: 'protocolVersion',
  'tools/list': 'tools',
  'tools/call': 'content',
};

function fits(request: Exchange, { result }: Message): boolean {
  const member = TELLTALE_MEMBERS[request.sent?.method ?? ''];
  return (
    isObject(result) && (member ? member in result : !Object.values(TELLTALE_MEMBERS).some((key) => key in result))
  );
}

function matchOf(request: Exchange, reply: Message): Frame['match'] {
  const id = request.sent?.id ?? '';
  if (reply.id === id) return 'exact';
  if (reply.id === otherTypeOf(id)) return 'type';
  // JSON-RPC gives a null id to an error about a request that could not be read.
  const isAboutUnread = reply.error?.code === CODES.parseError || reply.error?.code === CODES.invalidRequest;
  return isAboutUnread || (reply.error && request.intent.kind === 'probe') ? 'exact' : 'value';
}

function pair(frame: Frame, request: Exchange): void {
  const { conversation } = request;
  const id = request.sent?.id ?? '';
  frame.answers = request;
  frame.match = frame.message && matchOf(request, frame.message);
  request.reply = frame;
  request.error = frame.message?.error;
  if (conversation.pending.get(id) === request) conversation.pending.delete(id);
  remember(conversation.answered, id, frame.text.length, MAX_ANSWERED);
  if (frame.match !== 'value' && id !== '0') conversation.echoesIds = true;
}

function isDuplicate({ answered, echoesIds }: Conversation, { id = '', text }: Message): boolean {
  const length = answered.get(id) ?? answered.get(otherTypeOf(id));
  // Every client starts at 0, so on a shared stream only the very same reply counts.
  return length === text.length || (length !== undefined && id !== '0' && echoesIds);
}

/** A reply on a stream that several requests, and on some servers several clients, share. */
function placeOnSharedStream(frame: Frame, reply: Message): void {
  const { conversation } = frame.via;
  const { id = 'null' } = reply;
  const named = conversation.pending.get(id) ?? conversation.pending.get(otherTypeOf(id));
  const waiting = named ? [] : [...conversation.pending.values()].filter((request) => !request.timeout);
  const fitting = waiting.find((request) => fits(request, reply));
  const hasWrongIds = conversation.habits.has('wrong-id');
  const isStuckId = conversation.answered.has(id) && !conversation.echoesIds;
  frame.match = isDuplicate(conversation, reply) ? 'duplicate' : 'foreign';
  let request = named;
  if (id === 'null' || hasWrongIds) request ??= fitting ?? waiting[0];
  else if (isStuckId && frame.match === 'foreign') request ??= fitting;
  if (request) {
    pair(frame, request);
    if (frame.match === ('value' as Frame['match']) && isStuckId) conversation.habits.add('wrong-id');
  } else if (frame.match === 'foreign' && fitting) fitting.candidate ??= frame;
}

/** The request on whose own response this frame came. */
function requestBehind({ via }: Frame, { id = '' }: Message): Exchange | undefined {
  if (via.intent.kind === 'resume') return via.parent;
  const requests = via.batch?.filter(({ sent }) => sent?.kind === 'request') ?? [];
  const withId = (wanted: string): Exchange | undefined => requests.find(({ sent }) => sent?.id === wanted);
  return withId(id) ?? withId(otherTypeOf(id)) ?? requests.find(({ reply }) => !reply) ?? via;
}

/** An HTTP+SSE server may answer in the POST's body as well as on the stream. */
function placeInPost(frame: Frame, reply: Message, request: Exchange): void {
  frame.flaw = 'in-post';
  if (request.conversation.habits.has('in-post') || reply.error) pair(frame, request);
  else request.candidate = frame;
}

function placeOnOwnResponse(frame: Frame, reply: Message, own: Exchange): void {
  const { stream, pending } = own.conversation;
  const named = pending.get(reply.id ?? '');
  if (own.reply) frame.match = own.reply.flaw === 'in-post' || !stream ? 'duplicate' : undefined;
  else if (stream) placeInPost(frame, reply, own);
  else pair(frame, frame.block && named?.intent.kind === 'step' ? named : own);
}

/** Decides which request a reply answers, if any. */
export function place(frame: Frame, reply: Message): void {
  const own = requestBehind(frame, reply);
  if (own?.role !== 'message') placeOnSharedStream(frame, reply);
  else if (own.sent?.kind === 'request') placeOnOwnResponse(frame, reply, own);
}

/** Once the wait is over, takes the candidate for the reply. Returns it if so. */
export function settleForCandidate(request: Exchange): Frame | undefined {
  const { candidate, conversation } = request;
  if (!candidate || request.reply || candidate.answers) return undefined;
  // A server that echoes ids is more likely to have sent us another client's reply.
  if (candidate.flaw !== 'in-post' && conversation.echoesIds) return undefined;
  conversation.habits.add(candidate.flaw === 'in-post' ? 'in-post' : 'wrong-id');
  pair(candidate, request);
  return candidate;
}

/** Marks the request that unreadable text was meant to answer, so that nobody waits for it. */
export function markGarbled({ via, text }: Frame): void {
  const id = /["']id["']\s*:\s*["']?([\w-]+)/.exec(text)?.[1];
  const request = id && (via.conversation.pending.get(id) ?? via.conversation.pending.get(`"${id}"`));
  if (request) request.garbled = true;
  else if (via.format === 'document') via.garbled = true;
}
