import { describe, expect } from 'vitest';
import { test } from '../support/harness.ts';

describe.concurrent('explain', () => {
  test.for([
    ['Error POSTing to endpoint (HTTP 400): Invalid session ID', 'session/id-mismatch'],
    ['sessionid must be provided', 'session/id-missing'],
    ['SSE error: TypeError: terminated: Body Timeout Error', 'sse/idle-cut'],
    ['connect ECONNREFUSED ::1:3001', 'net/address-family'],
    ['MCP error -32001: Request timed out', 'timing/no-reply'],
    ['it connects, but there are no tools', 'mcp/tool-schema'],
    [
      "httpx.HTTPStatusError: Client error '404 Not Found' for url 'http://localhost:8000/messages/?session_id=1'",
      'sse/endpoint-prefix',
    ],
    ['connect to 127.0.0.1:404 failed: x509: certificate signed by unknown authority', 'net/tls'],
    ['Incompatible auth server: does not support dynamic client registration', 'auth/sign-in'],
    [
      'HTTP 421 Invalid Host header. Additionally, tried falling back to SSE: connect ECONNREFUSED',
      'http/host-rejected',
    ],
    ['Failed to validate tool x: Error: tool parameters array type must have items', 'mcp/tool-unusable'],
    ['Version negotiation failed: the server answered the probe with HTTP 500', 'mcp/discover'],
    ['Error POSTing to endpoint (HTTP 413): Payload Too Large', 'limit/request-size'],
    ['tlsv13 alert certificate required', 'net/client-certificate'],
    ['HTTP 504 Gateway Time-out', 'timing/first-byte'],
    ['invalid_grant: refresh token already used', 'auth/refresh-reused'],
    ['Error POSTing to endpoint: {"error":{"message":"Bad Request: Server not initialized"}}', 'session/id-mismatch'],
    ['Streamable HTTP error: Error POSTing to endpoint: ', 'http/server-error'],
    ['RPC/ID-Type', 'rpc/id-type'],
  ])('%s', async ([text, likeliest], { lab }) => {
    const { rules } = await lab.report(['explain', text]);
    expect([rules[0].rule, rules.length <= 5]).toEqual([likeliest, true]);
  });

  test.for([
    ['Body Timeout Error', /sse-doctor connect <url> --hold \w+\n$/],
    ['MCP client for `app` failed to start: timed out', /Codex[\s\S]*sse-doctor handshake <url> --client codex\n$/],
    ['SSE error: Non-200 status code (405)', /second error[\s\S]*sse-doctor handshake <url>\n$/],
  ])('ends with the one command to run: %s', async ([text, ending], { lab }) => {
    expect((await lab.run(['explain', text])).stdout).toMatch(ending);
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
