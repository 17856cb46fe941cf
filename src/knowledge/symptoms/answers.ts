// What the server or a hop said.
import { SSE_POST, type Symptom, status, symptom } from './symptom.ts';

const UNKNOWN_SESSION =
  /session(?: id)? (?:was |is |has )?(?:not found|expired|terminated|does not exist)|(?:invalid|unknown|could not find) session|no transport found|\b404\b.{0,40}session/i;

export const ANSWER_SYMPTOMS: Symptom[] = [
  symptom(/version negotiation|server\/discover/i, 'mcp/discover', 'mcp/version'),
  symptom(/header mismatch|-32020/i, 'client/headers', 'http/header-dropped'),
  symptom(/-320(?:21|42)\b/, 'mcp/input-required'),
  symptom(
    new RegExp(`${status('413').source}|(?:entity|payload|request body).{0,6}too.?large`, 'i'),
    'limit/request-size',
    'limit/response-size',
  ),
  symptom(new RegExp(`${status('426').source}|upgrade required`, 'i'), 'net/websocket'),
  symptom(
    new RegExp(`${status('504|524').source}|gateway time-?out`, 'i'),
    'timing/first-byte',
    'http/gateway',
    'timing/duration-cap',
    'sse/buffered',
  ),
  symptom(/origin.{0,80}(?:does not match|mismatch)|endpoint origin/i, 'sse/endpoint-origin'),
  symptom(/\bCORS\b|access-control-allow|preflight/i, 'http/cors', 'http/origin-rejected'),
  symptom(/invalid origin|origin.{0,20}not allowed/i, 'http/origin-rejected', 'http/cors'),
  symptom(
    new RegExp(`${status('421').source}|invalid host|host.{0,30}not allowed|misdirected`, 'i'),
    'http/host-rejected',
  ),
  symptom(new RegExp(`${status('30[12378]').source}|redirect`, 'i'), 'http/redirect', 'http/wrong-path'),
  symptom(
    new RegExp(`${status('50[234]|52\\d').source}|bad gateway|service unavailable|upstream`, 'i'),
    'http/gateway',
    'http/intermittent',
  ),
  symptom(
    new RegExp(`${status('429').source}|too many requests|rate.?limit`, 'i'),
    'http/rate-limited',
    'limit/concurrency',
  ),
  symptom(new RegExp(`${status('406').source}|not acceptable|must accept`, 'i'), 'client/accept', 'http/accept'),
  symptom(/already (?:initialized|connected)|cannot be reused/i, 'session/single-use', 'session/crosstalk'),
  symptom(/stream is not readable|parse error|stream encoding should not/i, 'http/body-consumed', 'rpc/invalid-json'),
  symptom([/unsupported protocol version|-32022/i, /supported\W+2026/], 'mcp/stateless-only', 'mcp/version'),
  symptom(
    /-32022|protocol.?version.{0,40}(?:not supported|unsupported|mismatch)|unsupported.{0,20}version/i,
    'mcp/version',
    'mcp/stateless-only',
  ),
  symptom(
    /server not initialized/i,
    'session/id-mismatch',
    'client/session-id-missing',
    'session/id-missing',
    'session/not-sticky',
    'http/body-consumed',
  ),
  symptom(
    /no valid session|(?:missing|without|no) session|session.?id.{0,30}(?:required|must be provided|missing)/i,
    'session/id-missing',
    'client/session-id-missing',
    'session/not-sticky',
    'http/wrong-transport',
    'http/body-consumed',
  ),
  symptom(
    /invalid session id/i,
    'session/id-mismatch',
    'sse/endpoint-missing',
    'session/not-sticky',
    'client/stale-session',
    'timing/session-race',
  ),
  symptom(
    [UNKNOWN_SESSION, SSE_POST],
    'session/not-sticky',
    'timing/session-race',
    'session/id-mismatch',
    'client/stale-session',
  ),
  symptom(
    UNKNOWN_SESSION,
    'session/not-sticky',
    'client/stale-session',
    'session/id-duplicated',
    'session/restart',
    'http/wrong-path',
  ),
  symptom(
    /before initiali[sz]ation|invalid request parameters|during session initiali[sz]ation/i,
    'timing/init-race',
    'client/stale-session',
    'client/early-request',
  ),
  symptom(
    [/method not found|-32601/i, /POSTing|\b40[04]\b|initialized/i],
    'http/notification-reply',
    'mcp/request-failed',
    'mcp/stateless-only',
  ),
  symptom(
    /initialized notification|notifications\/initialized/i,
    'http/notification-reply',
    'session/not-sticky',
    'session/id-missing',
  ),
];
