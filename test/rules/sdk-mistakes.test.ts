// The official TypeScript server, wired up in the wrong ways that its users report.
import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { describe, expect } from 'vitest';
import { faultsOf, test } from '../support/harness.ts';

async function connected(options) {
  const server = new McpServer({ name: 'official', version: '1' });
  server.registerTool('hello', {}, () => ({ content: [] }));
  const transport = new StreamableHTTPServerTransport(options);
  await server.connect(transport);
  return transport;
}

const serve = async (lab, handler) => `${await lab.listen(handler)}/mcp`;
const firstFinding = async (lab, ...args) => (await lab.report(args)).findings[0];

function storing(isEarly) {
  const transports = new Map();
  return async (request, response) => {
    let transport = transports.get(request.headers['mcp-session-id']);
    if (!transport) {
      const onsessioninitialized = isEarly ? undefined : (id) => transports.set(id, transport);
      transport = await connected({ sessionIdGenerator: randomUUID, onsessioninitialized });
      if (isEarly && transport.sessionId) transports.set(transport.sessionId, transport);
    }
    await transport.handleRequest(request, response);
  };
}

describe.concurrent('with the official server', () => {
  test('a session that is stored before it has an ID leads with the server, and the printed fix cures it', async ({
    lab,
  }) => {
    const url = await serve(lab, storing(true));
    const { rule, causes, fix } = await firstFinding(lab, 'handshake', url);
    expect([rule, causes[0].cause]).toEqual(['session/id-mismatch', expect.stringContaining('does not keep')]);
    expect(fix).toContain('onsessioninitialized');
    const compared = await firstFinding(lab, 'handshake', url, '--direct', url);
    expect(compared.why + compared.fix).not.toContain('proxy');
    expect(faultsOf(await lab.report(['handshake', await serve(lab, storing(false))]))).toEqual([]);
  });

  test('a transport that is closed before it has replied is the first cause, and no time limit is one', async ({
    lab,
  }) => {
    const url = await serve(lab, async (request, response) => {
      const transport = await connected({});
      transport.send = () => transport.close();
      await transport.handleRequest(request, response);
    });
    const { rule, causes, fix } = await firstFinding(lab, 'handshake', url);
    expect([rule, causes[0].cause]).toEqual(['sse/closed-early', expect.stringContaining('transport is closed')]);
    expect(JSON.stringify([causes, fix])).not.toMatch(/how long|HTTP\+SSE/);
  });

  test('a transport that an earlier client has used up is among the causes', async ({ lab }) => {
    const transport = await connected({});
    const url = await serve(lab, (request, response) => transport.handleRequest(request, response));
    expect((await firstFinding(lab, 'handshake', url)).rule).toBe('session/single-use');
    expect((await firstFinding(lab, 'handshake', url)).causes[1].cause).toContain('used it up');
  });

  test("a queue that the GET stream holds stops an imitated client's call, and no other", async ({ lab }) => {
    let queue = Promise.resolve();
    const url = await serve(lab, (request, response) => {
      queue = queue.then(async () => (await connected({})).handleRequest(request, response));
    });
    const call = ['call', 'hello', '--url', url, '--timeout', '2s', '--call-timeout', '2s'];
    expect((await lab.run(call)).code).toBe(0);
    expect((await lab.run([...call, '--client', 'typescript-sdk'])).code).toBe(1);
  });

  test('a relay that passes on the label of a body that it has unpacked gets no advice on flushing', async ({
    lab,
  }) => {
    const own = await serve(lab, async (request, response) => {
      response.setHeader('X-Powered-By', 'Express');
      await (await connected({ enableJsonResponse: true })).handleRequest(request, response);
    });
    const relayed = await serve(lab, (_, response) =>
      response.writeHead(200, { 'Content-Type': 'application/json', 'Content-Encoding': 'gzip' }).end('{}'),
    );
    const { stdout } = await lab.run(['handshake', relayed, '--direct', own]);
    expect(stdout).toMatch(/client → ✗ an unknown hop → Express[\s\S]*sse\/compressed/);
    expect(stdout).not.toContain('flush');
  });
});
