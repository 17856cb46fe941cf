import { describe, expect } from 'vitest';
import { failing, http, sse } from '../../fixtures/fault.ts';
import { replicas } from '../../fixtures/faults-session.ts';
import { faultsOf, test } from '../support/harness.ts';
import { initialize, initialized, list, post, rawSseClient } from '../support/raw-client.ts';

const guarded = (behaviour) => ({
  ...behaviour,
  intercept: ({ request, respond }) => !request.headers.authorization && respond(401),
});

/** Initializes over Streamable HTTP, and then posts each message in that session. */
async function converse(url, messages, headers) {
  const session = (await post(url, initialize(), headers)).headers['mcp-session-id'];
  for (const message of messages) await post(url, message, { 'mcp-session-id': session, ...headers });
}

const CASES = [
  [
    'leaves out the header',
    http(),
    ['client/session-id-missing'],
    async (url) => [await post(url, initialize()), await post(url, initialized)],
  ],
  [
    'leaves out the query',
    sse(),
    ['client/session-id-missing'],
    async (url) => post(new URL((await rawSseClient(url)).endpoint.pathname, url), initialize()),
  ],
  [
    'posts to a path of its own',
    sse(),
    ['client/wrong-endpoint'],
    async (url) => (await rawSseClient(url)) && post(new URL('/rpc', url), initialize()),
  ],
  ['skips initialized', http(), ['client/early-request'], (url) => converse(url, [list()])],
  ['accepts only JSON', http(), ['client/accept'], (url) => post(url, initialize(), { accept: 'application/json' })],
  [
    'keeps a dead session',
    http(),
    ['client/stale-session'],
    async (url) => [
      await post(url, list(1), { 'mcp-session-id': 'gone' }),
      await post(url, list(2), { 'mcp-session-id': 'gone' }),
    ],
  ],
  [
    'sends its token with the GET only',
    guarded(sse()),
    ['client/credentials-missing'],
    async (url) => post((await rawSseClient(url, { authorization: 'Bearer t' })).endpoint, initialize()),
  ],
  [
    'reuses a pending id',
    sse({ reply: (reply, { message }) => (message.method === 'tools/list' ? undefined : reply) }),
    ['client/id-reused'],
    async (url) => {
      const { endpoint } = await rawSseClient(url);
      for (const message of [initialize(), initialized, list(5), list(5)]) await post(endpoint, message);
    },
  ],
  [
    'meets replicas',
    http(replicas(2)),
    ['session/not-sticky'],
    (url) => converse(url, [initialized, initialized, list(2), list(3)]),
  ],
  [
    'starts over after a 404',
    http(),
    [],
    async (url) => [await post(url, list(), { 'mcp-session-id': 'gone' }), await converse(url, [initialized, list()])],
  ],
  [
    'signs in after a 401',
    guarded(http()),
    [],
    async (url) => [
      await post(url, initialize()),
      await converse(url, [initialized, list()], { authorization: 'Bearer t' }),
    ],
  ],
  [
    'pings early, reuses an answered id and gets an everyday error',
    http(failing('prompts/list', 'no')),
    [],
    (url) => converse(url, [{ id: 2, method: 'ping' }, initialized, list(2), { id: 3, method: 'prompts/list' }]),
  ],
];

describe.concurrent('a client that', () => {
  test.for(CASES)('%s', async ([, behaviour, rules, client], { lab }) => {
    const proxy = await lab.proxy((await lab.serve(behaviour)).url, ['--save', 'run.ndjson']);
    await client(proxy.url);
    const report = await proxy.stop();
    expect(faultsOf(report)).toEqual(rules);
    if (rules[0]?.startsWith('client/')) expect(report.findings[0].blames).toBe('client');
    expect(faultsOf(await lab.report(['analyze', 'run.ndjson']))).toEqual(rules);
  });
});
