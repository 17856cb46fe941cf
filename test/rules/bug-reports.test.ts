// Public bug reports, rebuilt from what they show on the wire. The right rule is not enough: its advice must fit too.
import { describe, expect } from 'vitest';
import { changingResult, http, sse } from '../../fixtures/fault.ts';
import { type Behaviour, EVENT_STREAM, rpcError, sseEvent } from '../../fixtures/server.ts';
import { faultsOf, test } from '../support/harness.ts';

interface BugReport {
  about: string;
  source: string;
  /** As a function, it is given the origin of a port that drops every request. */
  server: Behaviour | ((deadOrigin: string) => Behaviour);
  rule: string;
  /** What the finding's fix must say, with `<url>` for the URL that was given. */
  fix: RegExp;
  flags?: string[];
  /** A client to watch through the proxy, where a handshake would not meet the fault. */
  client?(url: string): Promise<void>;
}

const PAGE = 'http://localhost:8080';
const ALLOWED_HEADERS = ['accept', 'authorization', 'content-type', 'mcp-session-id'];

function afterFirstRequest(intercept: Behaviour['intercept']): Behaviour['intercept'] {
  let requests = 0;
  return (turn) => requests++ > 0 && intercept(turn);
}

async function initializeWithCharset(url: string): Promise<void> {
  const stream = await fetch(url, { headers: { Accept: 'text/event-stream' } });
  let received = '';
  for await (const chunk of stream.body.pipeThrough(new TextDecoderStream())) {
    received += chunk;
    const endpoint = /data: (.+)\n\n/.exec(received)?.[1];
    if (!endpoint) continue;
    const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'client', version: '1' } };
    const response = await fetch(new URL(endpoint, url), {
      method: 'POST',
      headers: { 'Content-Type': 'application/json; charset=utf-8' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params }),
    });
    await response.text();
    return;
  }
}

const REPORTS: BugReport[] = [
  {
    about: 'a reused sessionless transport answers once, then gives empty 500s',
    source: 'https://github.com/mcp-router/mcp-router/issues/199',
    server: http({ json: true, sessionHeaders: () => ({}), intercept: afterFirstRequest((turn) => turn.respond(500)) }),
    rule: 'session/single-use',
    fix: /(?:each|every|per) request/,
  },
  {
    about: 'a proxy unpacks a JSON reply and leaves its gzip label on',
    source: 'https://github.com/neutree-ai/agent-platform/pull/224',
    server: http({
      json: true,
      deliver: (json, { request, respond }) =>
        /gzip/.test(request.headers['accept-encoding'] ?? '') &&
        respond(200, json, { 'Content-Type': 'application/json', 'Content-Encoding': 'gzip' }),
    }),
    rule: 'sse/compressed',
    fix: /Content-Encoding/i,
  },
  {
    about: 'a chunked reply also has a Content-Length',
    source: 'https://github.com/honojs/node-server/issues/270',
    server: http({
      deliver: (json, { respond }) =>
        respond(200, sseEvent(json), {
          ...EVENT_STREAM,
          'Transfer-Encoding': 'chunked',
          'Content-Length': Buffer.byteLength(sseEvent(json)),
        }),
    }),
    rule: 'net/not-http',
    fix: /Content-Length/,
  },
  {
    about: 'an earlier client has taken the only transport',
    source: 'https://github.com/laradumps/app/issues/558',
    server: http({
      refusal: [400, rpcError(-32000, 'Bad Request: Mcp-Session-Id header is required')],
      intercept: ({ message, respond }) =>
        message?.method === 'initialize' &&
        respond(400, rpcError(-32600, 'Invalid Request: Server already initialized')),
    }),
    rule: 'session/single-use',
    fix: /(?:each|every|per) session/,
  },
  {
    about: 'the last page of tools has null for its cursor',
    source: 'https://github.com/gensecaihq/Wazuh-MCP-Server/issues/75',
    server: http({ json: true, ...changingResult('tools/list', (result) => ({ ...result, nextCursor: null })) }),
    rule: 'mcp/result-shape',
    fix: /leave out|omit/i,
  },
  {
    about: 'the session ID travels as X-MCP-Session',
    source: 'https://github.com/cognitum-one/support/issues/10',
    server: http({
      json: true,
      sessionHeaders: (id) => ({ 'X-MCP-Session': id }),
      sessionIdOf: ({ request }) => request.headers['x-mcp-session'],
    }),
    rule: 'session/id-missing',
    fix: /Mcp-Session-Id/,
  },
  {
    about: 'the endpoint is a full URL with its colons percent-encoded',
    source: 'https://github.com/modelcontextprotocol/python-sdk/issues/827',
    server: sse({
      greeting: (endpoint, _session, { url }) => sseEvent(url.origin.replaceAll(':', '%3A') + endpoint, 'endpoint'),
    }),
    rule: 'sse/endpoint-malformed',
    fix: /\/messages|encod/,
  },
  {
    about: 'the preflight gets 400, because MCP-Protocol-Version is not an allowed header',
    source: 'https://github.com/cameronrye/openzim-mcp/pull/93',
    server: http({
      intercept({ request, response, respond }) {
        response.setHeader('Access-Control-Allow-Origin', PAGE);
        response.setHeader('Access-Control-Expose-Headers', 'Mcp-Session-Id');
        if (request.method !== 'OPTIONS') return false;
        response.setHeader('Access-Control-Allow-Methods', 'GET, POST, OPTIONS');
        response.setHeader('Access-Control-Allow-Headers', ALLOWED_HEADERS.join(', '));
        const asked = request.headers['access-control-request-headers']?.toLowerCase().match(/[\w-]+/g) ?? [];
        const isAllowed = asked.every((name) => ALLOWED_HEADERS.includes(name));
        return isAllowed ? respond(200, 'OK') : respond(400, 'Disallowed CORS headers');
      },
    }),
    flags: ['--origin', PAGE],
    rule: 'http/cors',
    fix: /Access-Control-Allow-Headers:.*mcp-protocol-version/i,
  },
  {
    about: 'a POST is refused for the charset in its Content-Type',
    source: 'https://github.com/modelcontextprotocol/kotlin-sdk/issues/450',
    server: sse({
      intercept: ({ request: { method, headers }, respond }) =>
        method === 'POST' &&
        headers['content-type'] !== 'application/json' &&
        respond(400, `Invalid message: Unsupported content-type: ${headers['content-type']})`),
    }),
    client: initializeWithCharset,
    rule: 'http/content-type',
    fix: /charset/,
  },
  {
    about: 'nginx adds the trailing slash with a 301 to its inner port',
    source: 'https://github.com/agentic-community/mcp-gateway-registry/issues/1606',
    server: (deadOrigin) =>
      http({
        path: '/registry/docs/',
        advertisedPath: '/registry/docs',
        intercept: ({ url, respond }) =>
          url.pathname === '/registry/docs' &&
          respond(301, '<h1>301 Moved Permanently</h1>', {
            Server: 'nginx',
            'Content-Type': 'text/html',
            Location: `${deadOrigin}/registry/docs/`,
          }),
      }),
    rule: 'http/redirect',
    fix: /<url>\/|absolute_redirect/,
  },
];

async function diagnose(lab, url: string, { client, flags = [] }: BugReport) {
  if (!client) return lab.report(['handshake', url, '--timeout', '2s', ...flags]);
  const proxy = await lab.proxy(url, flags);
  await client(proxy.url);
  return proxy.stop();
}

describe.concurrent('a public bug report', () => {
  test.for(REPORTS.map((bug) => [bug.rule, bug.about, bug] as const))(
    'gives %s where %s',
    async ([, , bug], { lab }) => {
      const server = await lab.serve(
        typeof bug.server === 'function' ? bug.server(await lab.listen((request) => request.destroy())) : bug.server,
      );
      const report = await diagnose(lab, server.url, bug);
      expect(faultsOf(report), bug.source).toEqual([bug.rule]);
      expect(report.findings[0].fix.replaceAll(server.url, '<url>'), bug.source).toMatch(bug.fix);
      expect(report.code).toBe(1);
    },
  );
});
