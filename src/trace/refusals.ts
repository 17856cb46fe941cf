// What a refusal is about. Its wording may suggest a cause; experiments decide.

import { CODES } from '../protocol/jsonrpc.ts';
import { newestOf } from '../protocol/revisions.ts';
import {
  isGatewayError,
  isNoRoute,
  isTransientStatus,
  mayMeanBadMessage,
  mayMeanLoadLimit,
  mayMeanNoSession,
  mayMeanOtherTransport,
  usuallyMeansNoSession,
} from '../protocol/status.ts';
import { objectOr, textOr } from '../records/json.ts';
import type { NetworkError } from '../records/network.ts';
import {
  channelOf,
  failureOf,
  isFirstContact,
  isOpening,
  isSuccess,
  isUndecodable,
  isWebPage,
  revisionOf,
  statusOf,
} from './facts.ts';
import type { Exchange } from './model.ts';

const BODY_WORDS =
  /stream (?:is not readable|encoding|consumed)|parse|invalid json|unexpected end|(?:empty|missing|no|invalid|read).{0,20}(?:body|payload)|(?:body|payload).{0,30}(?:empty|missing|required|consumed|read|undefined|unusable)|invalid message/i;
const SESSION_WORD = /\bsession(?:[-_ ]?id)?\b/i;
/** A server has other sessions too, such as its database's, so where the status does not point to ours the words must. */
const UNKNOWN_SESSION =
  /\b(?:invalid|unknown|missing|expired|no|find)\W+(?:\w+\W+){0,4}session(?:[-_ ]?id)?\b|\bsession(?:[-_ ]?id)?\b.{0,50}(?:not found|invalid|unknown|missing|expired|required|must be|terminated|not exist)|no (?:active )?(?:sse )?transport|no active (?:sse )?connection|(?:transport|connection) (?:was )?not (?:found|established)/i;

/** What the server said when it refused, without the markup. */
export function complaintOf(x: Exchange): string {
  if (x.error) return [x.error.message, textOr(x.error.data)].filter(Boolean).join(': ').replace(/\s+/g, ' ');
  if (x.format !== 'document') return '';
  const { error_description, detail, message, error } = objectOr(x.document);
  const stated = textOr(error_description) ?? textOr(detail) ?? textOr(message) ?? textOr(error);
  const inMarkup = isWebPage(x)
    ? (/<pre>([^<]+)/i.exec(x.excerpt) ?? /<(?:title|h1)[^>]*>([^<]+)/i.exec(x.excerpt))?.[1]
    : undefined;
  return (stated ?? inMarkup ?? x.excerpt).replace(/\s+/g, ' ').trim();
}

/** The name of the proxy that made this response itself, where nothing else could have. */
export const proxyThatAnswered = ({ author }: Exchange): string | undefined =>
  author?.isInFront && !author.lookalike ? author.label : undefined;

const says = (x: Exchange, words: RegExp): boolean =>
  (x.error !== undefined || statusOf(x) >= 400) && words.test(complaintOf(x));

export const blamesContentType = (x: Exchange): boolean =>
  statusOf(x) === 415 || (statusOf(x) === 400 && says(x, /content.type|media type/i));

export const blamesAccept = (x: Exchange): boolean =>
  statusOf(x) === 406 ||
  (statusOf(x) === 400 && says(x, /\baccept\b.{0,60}(?:header|event-stream|application\/json)/i));

export const saysAlreadyInUse = (x: Exchange): boolean =>
  says(
    x,
    /(?:server|transport) (?:is |has )?already (?:been )?(?:initiali[sz]ed|connected|started)|already connected to a transport|cannot be reused/i,
  );

export const namesRateLimit = (x: Exchange): boolean =>
  statusOf(x) === 429 || (mayMeanLoadLimit(statusOf(x)) && says(x, /rate.?limit|too many requests|throttl|slow down/i));

export const blamesBody = (x: Exchange): boolean =>
  x.role === 'message' &&
  mayMeanBadMessage(statusOf(x)) &&
  !blamesContentType(x) &&
  (x.error?.code === CODES.parseError || says(x, BODY_WORDS));

export const blamesRevision = (x: Exchange): boolean =>
  x.error?.code === CODES.unsupportedVersion ||
  says(x, isOpening(x) ? /protocol.?version|unsupported.{0,20}version/i : /protocol.?version/i);

export const blamesTiming = (x: Exchange): boolean => says(x, /initiali[sz]|not ready|too early/i);

/** The server says, in words or with Streamable HTTP's 404, that it does not know the session. */
export function namesSession(x: Exchange): boolean {
  const status = statusOf(x);
  const isFromElsewhere = proxyThatAnswered(x) || status === 429 || (isGatewayError(status) && status !== 503);
  if (x.role === 'other' || isFromElsewhere || (x.sent?.method === 'tools/call' && isSuccess(x))) return false;
  if (status === 404 && x.carried?.place === 'header' && x.error?.code !== CODES.methodNotFound && !isWebPage(x))
    return true;
  return says(x, UNKNOWN_SESSION) || (status >= 400 && status < 500 && says(x, SESSION_WORD));
}

/** A message in a session was refused with such a status, and the refusal does not blame the message. */
function isRefusedInSession(x: Exchange, hasStatus: (status: number) => boolean): boolean {
  if (x.role !== 'message' || isFirstContact(x) || revisionOf(x)?.stateless) return false;
  if (proxyThatAnswered(x)) return false;
  if (namesSession(x)) return true;
  if (!hasStatus(statusOf(x))) return false;
  const isAboutRequest =
    x.error?.code === CODES.methodNotFound ||
    x.error?.code === CODES.urlElicitationRequired ||
    (x.error?.code === CODES.invalidParams && x.sent?.method === 'tools/call');
  return !isAboutRequest && !blamesBody(x) && !blamesRevision(x) && !blamesContentType(x);
}

/** The server turned the request away for its session, or in a way that may well mean that. */
export const refusesSession = (x: Exchange): boolean => isRefusedInSession(x, usuallyMeansNoSession);

/** Servers answer an unknown session with almost any status, so these are worth the experiments too. */
export function mayConcernSession(x: Exchange): boolean {
  if (refusesSession(x)) return true;
  // A proxy's page is not the server's answer, but a framework's page for an exception is.
  const isFromProxy = isWebPage(x) && statusOf(x) !== 500;
  if (isFromProxy || namesRateLimit(x) || !x.conversation.session) return false;
  return isRefusedInSession(x, mayMeanNoSession);
}

/** The server took the request, whatever it went on to answer. */
export const wasAccepted = (x: Exchange): boolean =>
  x.reply !== undefined ? !namesSession(x) : isSuccess(x) && !isWebPage(x) && !x.author;

/** A product says, in its own answer, that nothing is set up for this path. */
export const hasNoRoute = (x: Exchange): boolean => x.author?.means === 'no-route';

/** Frameworks quote the path in their 404, which shows what the proxies have made of it. */
export function pathSeenBy(x: Exchange): string | undefined {
  if (statusOf(x) !== 404) return undefined;
  const quoted = /(?:Cannot (?:GET|POST) |Route (?:GET|POST):|requested URL (?:<code>)?|"path": ?")(\/[^\s"<?]*)/.exec(
    x.excerpt,
  );
  return quoted?.[1];
}

export const isSignInPage = (x: Exchange): boolean =>
  x.author?.means === 'sign-in' ||
  (isWebPage(x) &&
    /<input[^>]+type=["']?password|<(?:title|h1)[^>]*>[^<]*\b(?:sign|log)[ -]?(?:in|on)\b/i.test(x.excerpt));

/** Nothing of the transport that was tried seems to live at this URL. */
export function findsNothing(x: Exchange): boolean {
  if (!isFirstContact(x)) return false;
  if (hasNoRoute(x)) return true;
  if (failureOf(x) === 'unreadable') return !x.garbled && statusOf(x) !== 202;
  return isNoRoute(statusOf(x)) || (statusOf(x) === 400 && namesSession(x));
}

/** An MCP server asks `initialize` itself for a session ID, so it has not recognised the request. */
export const missesInitialize = (x: Exchange): boolean =>
  x.sent?.method === 'initialize' &&
  isFirstContact(x) &&
  statusOf(x) === 400 &&
  x.error !== undefined &&
  namesSession(x);

/** The request was turned away before it reached the MCP server's dispatcher. */
export const wasTurnedAway = (x: Exchange): boolean => failureOf(x) === 'status' || isWebPage(x) || namesSession(x);

export const isUnreadableHttp = ({ code, message }: NetworkError): boolean =>
  /HTTPParserError|HEADERS_OVERFLOW|CONTENT_LENGTH_MISMATCH/.test(code) || message === 'bad response';

/** Only a new connection has a socket record, but only one that was accepted can be reset or closed. */
export function wasReset(x: Exchange): boolean {
  const error = failureOf(x) === 'network' ? x.end?.error : undefined;
  if (!error || isUnreadableHttp(error)) return false;
  return (
    x.socket !== undefined || /^(?:ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET|HANDSHAKE_DROPPED)$/.test(error.code)
  );
}

/** A connection that had been used before was closed under the request. */
export const metStaleSocket = (x: Exchange): boolean =>
  wasReset(x) && !x.socket && x.end?.error?.code !== 'HANDSHAKE_DROPPED' && x.n > 1;

/** A failure that the very same request may not meet again. */
export function isTransient(x: Exchange): boolean {
  if (wasReset(x)) return true;
  if (failureOf(x) === 'cut') return channelOf(x) === x && !isUndecodable(x);
  return isTransientStatus(statusOf(x));
}

/** The refusal lists the stateless revision among those that the server has. */
export const offersStateless = (x: Exchange): boolean =>
  newestOf(objectOr(x.error?.data).supported)?.stateless === true;

/** A server that has only the stateless revision could have refused `initialize` like this. */
export const mayBeStateless = (x: Exchange): boolean =>
  x.error !== undefined || (statusOf(x) === 400 && !findsNothing(x));

/** A server of the other transport could have answered the opening request like this. */
export function mayBeOtherTransport(x: Exchange): boolean {
  const failure = failureOf(x);
  const wasNeverConnected = !x.response && !x.socket && x.timeout !== undefined;
  if (failure === 'network' || failure === 'limit' || failure === 'cached' || wasNeverConnected) return false;
  const speaksMcp = x.sent?.method === 'initialize' && (x.reply || x.garbled || offersStateless(x));
  return !speaksMcp && (statusOf(x) < 300 || mayMeanOtherTransport(statusOf(x)));
}
