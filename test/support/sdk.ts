// Servers and a client made with the official TypeScript SDKs.
import { randomUUID } from 'node:crypto';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer as McpServer2 } from '@modelcontextprotocol/server';
import { z } from 'zod';

const said = (text) => ({ content: [{ type: 'text', text }] });

function server1() {
  const server = new McpServer({ name: 'sdk-1', version: '1.0.0' }, { capabilities: { logging: {} } });
  server.registerTool('echo', { inputSchema: { message: z.string() } }, ({ message }) => said(message));
  server.registerTool('work', {}, async ({ sendNotification, _meta }) => {
    await sendNotification({ method: 'notifications/message', params: { level: 'info', data: 'warming up' } });
    for (let progress = 1; progress <= 4; progress++) {
      await new Promise((resolve) => setTimeout(resolve, 400));
      await sendNotification({
        method: 'notifications/progress',
        params: { progressToken: _meta.progressToken, progress, total: 4 },
      });
    }
    await server.server.ping();
    return said('done');
  });
  server.registerTool('ask', {}, async () => {
    const properties = { name: { type: 'string', default: 'Ada' }, age: { type: 'integer' } };
    return said(
      JSON.stringify(
        await server.server.elicitInput({ message: 'Who are you?', requestedSchema: { type: 'object', properties } }),
      ),
    );
  });
  server.registerResource('notes', 'file:///notes.txt', {}, ({ href }) => ({
    contents: [{ uri: href, text: 'remember' }],
  }));
  return server;
}

function server2() {
  const server = new McpServer2({ name: 'sdk-2', version: '2.0.0' });
  server.registerTool('echo', { inputSchema: z.object({ message: z.string() }) }, ({ message }) => said(message));
  return server;
}

export function sseHandler() {
  const transports = new Map();
  return async (request, response) => {
    const url = new URL(request.url, 'http://localhost');
    if (request.method === 'GET' && url.pathname === '/sse') {
      const transport = new SSEServerTransport('/messages', response);
      transports.set(transport.sessionId, transport);
      response.on('close', () => transports.delete(transport.sessionId));
      return server1().connect(transport);
    }
    const transport = url.pathname === '/messages' && transports.get(url.searchParams.get('sessionId'));
    return transport ? transport.handlePostMessage(request, response) : response.writeHead(404).end('Not Found');
  };
}

export function streamableHandler(options = {}) {
  const transports = new Map();
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id && !transports.has(id)) return response.writeHead(404).end('Session not found');
    const onsessioninitialized = (sessionId) => transports.set(sessionId, transport);
    const transport =
      transports.get(id) ??
      new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized, ...options });
    if (!id) await server1().connect(transport);
    return transport.handleRequest(request, response);
  };
}

export const SDK_SERVERS = [
  { name: '1.x, HTTP+SSE', path: '/sse', handler: sseHandler, transport: 'sse', revision: '2025-11-25' },
  {
    name: '1.x, streamed replies',
    path: '/mcp',
    handler: streamableHandler,
    transport: 'http',
    revision: '2025-11-25',
  },
  {
    name: '1.x, JSON replies',
    path: '/mcp',
    handler: () => streamableHandler({ enableJsonResponse: true }),
    transport: 'http',
    revision: '2025-11-25',
  },
  {
    name: '1.x, no sessions',
    path: '/mcp',
    handler: () => streamableHandler({ sessionIdGenerator: undefined }),
    transport: 'http',
    revision: '2025-11-25',
  },
  {
    name: '2.x, both eras',
    path: '/mcp',
    handler: () => toNodeHandler(createMcpHandler(server2)),
    transport: 'http',
    revision: '2025-11-25',
  },
  {
    name: '2.x, stateless only',
    path: '/mcp',
    handler: () => toNodeHandler(createMcpHandler(server2, { legacy: 'reject' })),
    transport: 'http',
    revision: '2026-07-28',
  },
];

/** Connects the official client, does `work` with it, and says how that went. */
export async function tryClient(url, transport, work = (client) => client.listTools(), patience = 4000) {
  const client = new Client({ name: 'official', version: '1.0.0' });
  const wire = new (transport === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url));
  const attempt = client.connect(wire).then(async () => ({ outcome: 'works', result: await work(client) }));
  const deadline = new Promise((resolve) => setTimeout(resolve, patience, { outcome: 'hangs' }).unref());
  const outcome = await Promise.race([attempt.catch((error) => ({ outcome: 'fails', error })), deadline]);
  await client.close();
  return outcome;
}

export const callEcho = (client) => client.callTool({ name: 'echo', arguments: { message: 'hi' } });
