// The fault server without a fault, on whichever transport a request speaks and at whichever path it uses.
import type { ServerResponse } from 'node:http';
import {
  type Behaviour,
  EVENT_STREAM,
  type Json,
  rpcError,
  sseEvent,
  TOOLS,
  type Turn,
} from '../../fixtures/server.ts';
import { CLIENT_INFO } from '../client/identity.ts';
import { CODES } from '../protocol/jsonrpc.ts';
import { META, revisionNamed } from '../protocol/revisions.ts';
import { describeViolations, validate } from '../protocol/schema.ts';
import { SERVE_NAME } from '../protocol/survey.ts';
import { isObject } from '../records/json.ts';

const SERVER_INFO = { name: SERVE_NAME, version: CLIENT_INFO.version };
const KEEP_ALIVE_MS = 15_000;

/** There is nothing here for a web page to steal, so any may connect. */
export function allowBrowsers({ request, response, respond }: Turn): boolean {
  response.setHeader('Access-Control-Allow-Origin', '*');
  response.setHeader('Access-Control-Expose-Headers', 'Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate');
  if (request.method !== 'OPTIONS') return false;
  return respond(204, '', {
    'Access-Control-Allow-Methods': 'GET, POST, DELETE',
    'Access-Control-Allow-Headers': request.headers['access-control-request-headers'] ?? '*',
  });
}

function keepAlive(stream: ServerResponse): void {
  const timer = setInterval(() => stream.writableNeedDrain || stream.write(': keep-alive\n\n'), KEEP_ALIVE_MS);
  stream.on('close', () => clearInterval(timer));
}

function openOptionalStream({ request, response, sessions, respond }: Turn): boolean {
  const session = sessions.get(String(request.headers['mcp-session-id']));
  if (!session) return respond(404, 'Session not found');
  session.stream?.destroy();
  session.stream = response;
  // Some proxies hold the headers back until the body begins.
  response.writeHead(200, EVENT_STREAM).write(': open\n\n');
  keepAlive(response);
  return true;
}

function refuseMalformed({ request, message, respond }: Turn): boolean {
  if (request.method !== 'POST') return false;
  if (message === undefined) return respond(400, rpcError(CODES.parseError, 'Parse error'));
  if (!isObject(message) || message.jsonrpc !== '2.0')
    return respond(400, rpcError(CODES.invalidRequest, 'Send one JSON-RPC 2.0 message'));
  const needsParams = message.method === 'initialize' || message.method === 'tools/call';
  return (
    needsParams && !isObject(message.params) && respond(400, rpcError(CODES.invalidParams, 'No params', message.id))
  );
}

function interceptStreamable(turn: Turn): boolean {
  const { method, headers } = turn.request;
  const version = headers['mcp-protocol-version'];
  if (version && headers['mcp-session-id'] && !revisionNamed(version))
    return turn.respond(400, rpcError(CODES.invalidRequest, 'Unsupported protocol version'));
  if (method === 'DELETE') turn.sessions.get(String(headers['mcp-session-id']))?.stream?.destroy();
  return method === 'GET' ? openOptionalStream(turn) : refuseMalformed(turn);
}

function checkedCall(reply: Json, { name, arguments: args = {} }: Json): Json {
  const tool = TOOLS.find((each) => each.name === name);
  if (!tool) return rpcError(CODES.invalidParams, 'Unknown tool', reply.id);
  const flaws = describeViolations('arguments', validate(tool.inputSchema, args, 0).violations);
  if (flaws.length === 0) return reply;
  return { ...reply, result: { ...reply.result, content: [{ type: 'text', text: flaws.join('\n') }], isError: true } };
}

function ownReply(reply: Json, { message }: Turn): Json {
  const { result } = reply;
  if (result && message.method === 'tools/call') return checkedCall(reply, message.params);
  if (result?.serverInfo) result.serverInfo = SERVER_INFO;
  if (result?.supportedVersions) result._meta = { [`${META}serverInfo`]: SERVER_INFO };
  return reply;
}

/** Only a query, so that it fits under whatever prefix a proxy adds or strips. */
function announceEndpoint(_: string, { id }: { id: string }, { response }: Turn): string {
  keepAlive(response);
  return sseEvent(`?sessionId=${id}`, 'endpoint');
}

/** A health check, or a person with a browser. */
const sayWhatThisIs = ({ respond }: Turn): boolean =>
  respond(200, `This is ${SERVE_NAME}, an MCP server for tests.\n`, { 'Cache-Control': 'no-store' });

export function healthyBehaviour({ request: { method, headers }, url, message }: Turn): Behaviour {
  const base = { path: url.pathname, postPath: url.pathname, reply: ownReply, intercept: refuseMalformed };
  const isSessionless = !headers['mcp-session-id'];
  const wantsStream = method === 'GET' && /text\/event-stream/.test(headers.accept ?? '');
  const isPost = method === 'POST';
  if (isPost ? url.searchParams.has('sessionId') : wantsStream && isSessionless)
    return { ...base, transport: 'sse', greeting: announceEndpoint };
  if (method === 'HEAD' || (method === 'GET' && isSessionless)) return { transport: 'http', intercept: sayWhatThisIs };
  if (isSessionless && message?.params?._meta?.[`${META}protocolVersion`]) return { ...base, transport: 'stateless' };
  return { ...base, transport: 'http', intercept: interceptStreamable };
}
