// A bare status, or no answer at all.
import { SSE_POST, type Symptom, status, symptom } from './symptom.ts';

const NOT_FOUND = new RegExp(`${status('404').source}|(?<!(?:method|session|tool|host) )not found`, 'i');
const NOT_ALLOWED = new RegExp(`${status('405').source}|method not allowed`, 'i');
const SSE_OPENING = /SSE error|Non-200 status|SSE connect|sse_client|EventSource/i;
const TIMEOUT = /timed? ?out|deadline exceeded|-32001/i;
const REQUEST_TIMEOUT = /request timed out|-32001/i;
const AT_START = /connect(?:ion|ing)?\b|initiali[sz]|handshak|start|discovery/i;

export const VAGUE_SYMPTOMS: Symptom[] = [
  // A bare status
  symptom([NOT_ALLOWED, SSE_OPENING], 'http/wrong-transport', 'http/redirect', 'session/not-sticky', 'http/wrong-path'),
  symptom(NOT_ALLOWED, 'http/wrong-transport', 'http/redirect', 'http/wrong-path'),
  symptom(
    [NOT_FOUND, SSE_POST],
    'sse/endpoint-prefix',
    'session/not-sticky',
    'sse/endpoint-malformed',
    'timing/session-race',
    'http/wrong-transport',
  ),
  symptom(NOT_FOUND, 'http/wrong-path', 'http/wrong-transport', 'sse/endpoint-prefix', 'session/not-sticky'),
  symptom(
    new RegExp(`${status('403').source}|forbidden|just a moment`, 'i'),
    'http/blocked',
    'auth/rejected',
    'http/host-rejected',
    'http/origin-rejected',
  ),
  symptom(
    new RegExp(`${status('500').source}|internal server error`, 'i'),
    'http/server-error',
    'session/single-use',
    'http/body-consumed',
  ),
  symptom([status('400'), SSE_OPENING], 'http/wrong-transport', 'session/id-missing'),
  symptom(
    new RegExp(`${status('400').source}|bad request`, 'i'),
    'session/id-missing',
    'http/wrong-transport',
    'http/notification-reply',
    'mcp/version',
  ),

  // The TypeScript SDK's message has the body, and not the status.
  symptom(
    /Error POSTing to endpoint:\s*$/i,
    'http/server-error',
    'session/single-use',
    'http/wrong-path',
    'http/gateway',
  ),

  // Nothing came
  symptom(
    /body ?timeout|\bterminated\b|stream disconnected|ReadTimeout|incomplete chunked|after (?:\d+|a few) minutes?/i,
    'sse/idle-cut',
    'sse/buffered',
    'sse/long-silence',
    'timing/duration-cap',
    'sse/closed-early',
  ),
  symptom(
    /(?:stream|transport|connection) (?:ended|closed)|unexpected EOF/i,
    'sse/closed-early',
    'sse/event-name',
    'rpc/id-refused',
    'rpc/id-value',
    'session/restart',
  ),
  symptom(
    [TIMEOUT, /tools\/call|calling|tool call/i],
    'timing/no-reply',
    'timing/slow',
    'sse/buffered',
    'sse/idle-cut',
  ),
  // The SDKs time a request only once the stream has opened, so it is the reply that never came, or was not recognised.
  symptom(
    [REQUEST_TIMEOUT, AT_START],
    'timing/no-reply',
    'sse/event-name',
    'rpc/id-refused',
    'rpc/id-type',
    'timing/slow',
  ),
  symptom(REQUEST_TIMEOUT, 'timing/no-reply', 'timing/slow', 'sse/event-name', 'rpc/id-type', 'sse/buffered'),
  symptom(
    [TIMEOUT, AT_START],
    'sse/buffered',
    'timing/no-reply',
    'sse/endpoint-missing',
    'sse/compressed',
    'timing/slow',
  ),
  symptom(TIMEOUT, 'timing/no-reply', 'sse/buffered', 'timing/slow', 'rpc/id-type', 'sse/event-name'),
  symptom(
    /\b(?:no|0|zero) tools|tools (?:are |is )?(?:missing|empty|not (?:show|appear|load|list))|(?:get|list|load|fetch|discover\w*) tools|tools fetch/i,
    'mcp/tool-schema',
    'mcp/request-failed',
    'mcp/capability',
    'mcp/result-shape',
    'mcp/tool-unusable',
  ),
  symptom(
    /-32\d{3}\b|\b(?:MCP|JSON-RPC|Protocol) ?error/i,
    'mcp/request-failed',
    'mcp/tool-arguments',
    'mcp/tool-unknown',
  ),
  symptom(
    /fetch failed|failed to fetch|error sending request|couldn.t reach|network error/i,
    'net/refused',
    'net/tls',
    'net/dns',
    'net/proxy',
  ),
];
