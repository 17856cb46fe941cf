// The same fault in other words, and other faults in the same words.

import { describe, expect } from 'vitest';
import { changingResult, failing, http, sse } from '../../fixtures/fault.ts';
import { replicas } from '../../fixtures/faults-session.ts';
import { EVENT_STREAM, rpcError } from '../../fixtures/server.ts';
import { MADE_UP_SESSION } from '../../src/experiments/replicas.ts';
import { faultsOf, test } from '../support/harness.ts';

const refusing = (method, ...response) => ({
  intercept: ({ message, respond }) => message?.method === method && respond(...response),
});
const late = { knowsSession: ({ createdAt }) => Date.now() - createdAt > 300 };
const misspelt = { sessionIdOf: ({ url }) => url.searchParams.get('sessionid') };
const call = ['call', 'echo', '--arg', 'message=hi', '--url'];

function unconnected() {
  const open = [];
  return http({
    deliver: (_, { response }) => [open.push(response), response.writeHead(200, EVENT_STREAM).flushHeaders()],
    intercept: ({ request }) => void (request.method === 'DELETE' && open.map((response) => response.end())),
  });
}

/** Every third ping fails, and by bad luck so do the first five in a session that does not exist. */
function unlucky() {
  const counts = { known: 0, madeUp: 0 };
  return http({
    intercept({ message, request, respond }) {
      if (message?.method !== 'ping') return false;
      const fails =
        request.headers['mcp-session-id'] === MADE_UP_SESSION ? ++counts.madeUp <= 5 : ++counts.known % 3 === 0;
      return fails && respond(500, 'Nope');
    },
  });
}

const CASES = [
  ['failures by chance, for a made-up session too', unlucky(), 'http/intermittent'],
  ...[400, 403, 410, 500, 503].flatMap((status) => [
    [`replicas that answer ${status}`, http({ ...replicas(2), refusal: [status, 'Nope'] }), 'session/not-sticky'],
    [`a race that answers ${status}`, sse({ ...late, refusal: [status, 'Nope'] }), 'timing/session-race'],
    [`a misspelling that answers ${status}`, sse({ ...misspelt, refusal: [status, 'Nope'] }), 'session/id-mismatch'],
  ]),
  [
    'a body that nothing has parsed',
    http(refusing('initialize', 400, rpcError(-32000, 'No valid session ID provided'))),
    'http/body-consumed',
  ],
  [
    'a new transport for each request',
    http({ knowsSession: () => false, refusal: [400, rpcError(-32000, 'Server not initialized')] }),
    'session/id-mismatch',
  ],
  [
    "a tool's own invalid result",
    http({
      reply: (reply, { message }) =>
        message.method === 'tools/call' ? rpcError(-32602, 'Invalid tools/call result', reply.id) : reply,
    }),
    'mcp/request-failed',
    call,
  ],
  ['a silent stream that ends only on DELETE', unconnected(), 'timing/no-reply', ['handshake', '--timeout', '500ms']],
  ["a database's session", sse(failing('tools/list', 'could not open database session')), 'mcp/request-failed'],
  ["a gateway's connection", http(refusing('tools/list', 502, 'no connection could be made')), 'http/gateway'],
  ["another API's version", http(failing('tools/call', 'unsupported API version 3')), 'mcp/request-failed', call],
  [
    'a cut reply that names its revision',
    http({ json: true, reply: (reply) => JSON.stringify(reply).slice(0, -2) }),
    'rpc/invalid-json',
  ],
  ['a result without its envelope', http({ json: true, reply: ({ result }) => result }), 'rpc/envelope'],
  [
    'no list of tools, in a call',
    http(changingResult('tools/list', () => ({ tools: null }))),
    'mcp/result-shape',
    call,
  ],
  [
    'a silent GET on Streamable HTTP, with HTTP+SSE forced',
    http({
      intercept: ({ request, response }) =>
        request.method === 'GET' && [response.writeHead(200, EVENT_STREAM).flushHeaders()],
    }),
    'http/wrong-transport',
    ['handshake', '--transport', 'sse'],
  ],
];

describe.concurrent('the cause is found by mechanism', () => {
  test.for(CASES)('%s', async ([, behaviour, rule, command = ['handshake']], { lab }) => {
    expect(faultsOf(await lab.report([...command, (await lab.serve(behaviour)).url]))).toEqual([rule]);
  });
});
