import { describe, expect } from 'vitest';
import { http } from '../../fixtures/fault.ts';
import { EVENT_STREAM } from '../../fixtures/server.ts';
import { test, until } from '../support/harness.ts';

const causesOf = ({ causes }) => causes.map(({ cause }) => cause);

describe.concurrent('a stream that gets no headers', () => {
  const buffering = (lab, methods = []) =>
    lab.listen(({ method }, response) => methods.push(method) && method === 'POST' && response.writeHead(404).end());

  test('is forecast as buffering, with nothing more sent', async ({ lab }) => {
    const methods = [];
    const { output } = lab.run(['handshake', `${await buffering(lab, methods)}/sse`, '--timeout', '45s']);
    await until(() => output.stdout.includes('only slow'));
    expect([output.stdout, methods]).toEqual([expect.stringContaining('are:\n- A proxy buffers the stream.'), ['GET']]);
  });

  test('is buffered where HTTP+SSE is insisted on too', async ({ lab }) => {
    const url = `${await buffering(lab)}/sse`;
    const { findings } = await lab.report(['handshake', url, '--transport', 'sse', '--timeout', '2s']);
    expect(findings).toMatchObject([{ rule: 'sse/buffered' }]);
  });

  test.for(['auto', 'sse'])('is a hang once a POST is silent too, with %s', async (transport, { lab }) => {
    const url = `${await lab.listen(() => {})}/sse`;
    const { findings } = await lab.report(['handshake', url, '--transport', transport, '--timeout', '1s']);
    expect(findings.map((finding) => causesOf(finding)[0])).toEqual([
      expect.stringMatching(/^The handler hangs, or waits for a worker/),
    ]);
  });
});

describe.concurrent('a path with nothing at it', () => {
  const answering = (lab, status) =>
    lab.listen(({ url }, response) => response.writeHead(url === '/mcp/mcp' ? status : 404).end());

  test('points to the one that refuses the host name', async ({ lab }) => {
    const { findings } = await lab.report(['handshake', `${await answering(lab, 421)}/mcp`]);
    const title = 'The MCP server seems to be at /mcp/mcp, not /mcp';
    expect(findings).toMatchObject([{ title, confirmed: false, why: expect.stringContaining('strips /mcp') }]);
  });

  test('does not call a path empty that failed in another way', async ({ lab }) => {
    const { findings } = await lab.report(['handshake', `${await answering(lab, 500)}/mcp`]);
    expect(findings[0].tested.split('either.')).toEqual([
      expect.not.stringContaining('/mcp/mcp'),
      expect.stringContaining('another way at /mcp/mcp'),
    ]);
  });

  test("is a matter of the proxy's route once the server works directly", async ({ lab }) => {
    const [origin, server] = await Promise.all([answering(lab, 404), lab.serve(http())]);
    const { findings } = await lab.report(['handshake', `${origin}/mcp`, '--direct', server.url]);
    expect(findings).toMatchObject([{ confirmed: true, fix: expect.stringContaining("Change the proxy's route") }]);
  });
});

test('a cut that the session survives is not put down to a crash', async ({ lab }) => {
  function intercept({ message, response }) {
    if (message?.method !== 'tools/call') return false;
    response.writeHead(200, EVENT_STREAM).flushHeaders();
    return setTimeout(() => response.destroy(), 1500);
  }
  const { url } = await lab.serve(http({ intercept }));
  const { findings } = await lab.report(['call', 'echo', '--arg', 'message=a', '--url', url]);
  expect(findings).toMatchObject([{ rule: 'sse/idle-cut', fix: expect.stringMatching(/within every [\d.]+ s/) }]);
  expect(causesOf(findings[0]).join()).not.toContain('crashed');
});
