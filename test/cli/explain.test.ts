import { describe, expect } from 'vitest';
import { test } from '../support/harness.ts';

describe.concurrent('explain', () => {
  test.for([
    ['Error POSTing to endpoint (HTTP 400): Invalid session ID', ['session/id-mismatch', 'sse/endpoint-missing']],
    ['sessionid must be provided', ['client/session-id-missing', 'session/id-missing']],
    ['SSE error: TypeError: terminated: Body Timeout Error', ['sse/buffered', 'sse/idle-cut']],
    ['connect ECONNREFUSED ::1:3001', ['net/address-family', 'net/refused']],
    ['MCP error -32001: Request timed out', ['timing/no-reply', 'rpc/id-type']],
    ['RPC/ID-Type', ['rpc/id-type']],
  ])('%s', async ([text, causes], { lab }) => {
    expect((await lab.report(['explain', text])).rules.map(({ rule }) => rule)).toEqual(expect.arrayContaining(causes));
  });

  test('gives the command that tells the causes apart', async ({ lab }) => {
    expect((await lab.run(['explain', 'Body Timeout Error'])).stdout).toMatch(
      /sse-doctor handshake <url>[\s\S]*--hold/,
    );
  });

  test('says so where it knows no cause', async ({ lab }) => {
    expect(await lab.run(['explain', 'the kettle is cold'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('No known cause'),
    });
  });
});

describe.concurrent('the shell', () => {
  test('is given completion for commands and choices', async ({ lab }) => {
    expect((await lab.run(['completion', 'bash'])).stdout).toContain('complete -');
    expect((await lab.run(['complete', '--', 'hand'])).stdout).toMatch(/^handshake\t/);
    expect((await lab.run(['complete', '--', 'call', '--client', 'py'])).stdout).toContain('python-sdk');
  });

  test('is given colour on request only', async ({ lab }) => {
    expect((await lab.run(['demo', 'id-to-number'], { env: { FORCE_COLOR: '1' } })).stdout).toContain('\x1b[31m');
    expect((await lab.run(['demo', 'id-to-number'])).stdout).not.toContain('\x1b');
  });
});
