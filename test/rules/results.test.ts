// Results, checked to their full depth, and what each flaw means for the clients.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { changingResult, failing, http, stateless } from '../../fixtures/fault.ts';
import { TOOLS } from '../../fixtures/server.ts';
import { schemaFlaws } from '../../src/protocol/schema-flaws.ts';
import { quirksOfUrl } from '../../src/trace/quirks.ts';
import { faultsOf, outcomeFor, rulesOf, test } from '../support/harness.ts';
import { initialize, initialized, post } from '../support/raw-client.ts';

const odd = (more) => ({ ...TOOLS[2], name: 'odd', ...more });
const listing = (tools) => changingResult('tools/list', (result) => ({ ...result, tools: [TOOLS[0], tools].flat() }));
const inPages = (...pages) =>
  changingResult('tools/list', (_, { message }) => {
    const page = Number(message.params?.cursor ?? 0);
    return { tools: pages[page], nextCursor: page + 1 < pages.length ? String(page + 1) : undefined };
  });
const offering = (capabilities) => changingResult('initialize', (result) => ({ ...result, capabilities }));
const having = (a) => ({ type: 'object', properties: { a } });
const verdictOf = ({ clients }, name) => clients.find(({ client }) => client === name);
const handshake = async (lab, server, ...flags) => lab.report(['handshake', (await lab.serve(server)).url, ...flags]);

describe.concurrent('a flaw in the list of tools', () => {
  test.for([
    [{ description: null }, 'has null for description', 'tools[1].description: null'],
    [
      { annotations: { readOnlyHint: 'true' } },
      'has "true" for annotations.readOnlyHint',
      'tools[1].annotations.readOnlyHint: "true"',
    ],
    [
      { inputSchema: { type: 'object', properties: [] } },
      'has [] for inputSchema.properties',
      'tools[1].inputSchema.properties: []',
    ],
    [{ inputSchema: undefined, input_schema: {} }, 'has input_schema in place of inputSchema', 'tools[1]: {'],
  ])('points at the member: %j', async ([more, says, evidence], { lab }) => {
    const { findings } = await handshake(lab, http(listing(odd(more))));
    expect(findings).toMatchObject([
      {
        rule: 'mcp/tool-schema',
        severity: 'error',
        title: expect.stringContaining(`The tool "odd" ${says}`),
        evidence: [{ text: expect.stringContaining(evidence) }],
      },
    ]);
  });

  test('says who loses the tool, and who loses all', async ({ lab }) => {
    const { url } = await lab.serve(http(listing(odd({ inputSchema: {} }))));
    const report = await lab.report(['handshake', url]);
    expect(verdictOf(report, 'claude-code')).toMatchObject({ outcome: 'works', drops: ['odd'] });
    expect([outcomeFor(report, 'gemini-cli'), verdictOf(report, 'codex').drops]).toEqual(['breaks', undefined]);
    const { all } = await lab.run(['handshake', url, '--html', 'page']);
    expect(all).toContain('loses "odd" (mcp/tool-schema): Claude Code');
    expect(lab.read('page')).toMatch(/Claude Code.*works, but loses &quot;odd&quot;/);
    expect(lab.read('page')).toMatch(/ChatGPT.*the URL is not a public https one/);
  });

  test('breaks a client that it leaves with no tool', async ({ lab }) => {
    const report = await handshake(lab, http(inPages([odd({ inputSchema: {} })])));
    expect(verdictOf(report, 'claude-code')).toMatchObject({ outcome: 'breaks', because: 'mcp/tool-schema' });
  });

  test.for([
    [{ name: 'read file' }, [], 'note'],
    [{ inputSchema: { type: 'object', anyOf: [] } }, [], 'warning'],
    [{ inputSchema: having({ type: 'array' }) }, [], 'warning'],
    [{ inputSchema: having({ type: 'array' }) }, ['--client', 'vscode'], 'error'],
    [{ outputSchema: having({ $ref: '#/$defs/Gone' }) }, [], 'error'],
  ])('is as grave as the clients make it: %j %j', async ([more, flags, severity], { lab }) => {
    const { findings, code } = await handshake(lab, http(listing(odd(more))), ...flags);
    expect([findings, code]).toMatchObject([[{ rule: 'mcp/tool-unusable', severity }], severity === 'error' ? 1 : 0]);
  });

  test('is gathered from every page, and spares a client that reads only the first', async ({ lab }) => {
    const [b, c] = ['b', 'c'].map((name) => odd({ name, inputSchema: {} }));
    const report = await handshake(lab, http(inPages([TOOLS[0]], [b], [c])));
    expect(faultsOf(report)).toEqual(['mcp/tool-schema']);
    expect(verdictOf(report, 'claude-code').drops).toEqual(['b', 'c']);
    expect(verdictOf(report, 'gemini-cli')).toMatchObject({
      outcome: 'works',
      because: 'several-pages',
      drops: ['b', 'c'],
    });
  });

  test('may be a name that another page has', async ({ lab }) => {
    const { findings } = await handshake(lab, http(inPages([TOOLS[0]], [TOOLS[1]], [TOOLS[0]])));
    expect(findings).toMatchObject([{ title: 'The tool "echo" is listed twice' }]);
  });

  test('in 20,000 tools is one finding', async ({ lab }) => {
    const tools = Array.from({ length: 20_000 }, (_, i) =>
      odd({ name: `t${i}`, title: null, inputSchema: having({}) }),
    );
    const { findings } = await handshake(lab, http(listing(tools)));
    expect(findings).toMatchObject([{ title: 'The tool "t0" has null for title (and 19999 other tools)' }]);
  });

  test('is none where the stateless revision allows it', async ({ lab }) => {
    const tool = odd({ inputSchema: having(true), outputSchema: { type: 'array' } });
    expect(rulesOf(await handshake(lab, stateless(listing(tool))))).toEqual(['mcp/stateless-only']);
  });
});

describe.concurrent('other results', () => {
  const withPrompts = (prompts) =>
    http({ ...offering({ tools: {}, prompts: {} }), results: { 'prompts/list': { prompts } } });

  test('a declared list is read, and a flaw in a member that was never measured is predicted', async ({ lab }) => {
    const { url } = await lab.serve(withPrompts([{ name: 'a', arguments: [{ name: 'b', required: 'yes' }] }]));
    const asked = await lab.report(['request', 'prompts/list', '--url', url]);
    expect(asked.findings).toMatchObject([
      { severity: 'error', title: expect.stringContaining('prompts[0].arguments[0].required') },
    ]);
    expect(outcomeFor(asked, 'typescript-sdk')).toBe('breaks');
    const probed = await lab.report(['handshake', url]);
    expect([faultsOf(probed), outcomeFor(probed, 'typescript-sdk')]).toEqual([['mcp/result-shape'], 'works']);
  });

  test('a sound list is no finding', async ({ lab }) => {
    expect((await handshake(lab, withPrompts([{ name: 'a', arguments: [{ name: 'b' }] }]))).findings).toEqual([]);
  });

  const onDiscover = (answer) =>
    http({ intercept: (turn) => turn.message?.method === 'server/discover' && answer(turn) });
  test.for([
    [http(offering({})), [], 'mcp/capability', 'error'],
    [http(offering({ tools: {}, resources: {} })), [], 'mcp/capability', 'note'],
    [http(failing('ping', 'No')), [], 'mcp/ping', 'note'],
    [onDiscover(({ respond }) => respond(500)), [], 'mcp/discover', 'warning'],
    [onDiscover(({ respond }) => respond(500)), ['--client', 'langchain'], 'mcp/discover', 'error'],
    [onDiscover(({ respond }) => respond(403)), ['--client', 'claude-code'], 'mcp/discover', 'warning'],
  ])('what only some clients need (%#)', async ([server, flags, rule, severity], { lab }) => {
    expect((await handshake(lab, server, ...flags)).findings).toMatchObject([{ rule, severity }]);
  });
});

describe.concurrent('a slow server', () => {
  const slow = (ms) => http({ intercept: ({ message }) => message?.method === 'initialize' && sleep(ms) });

  test('breaks only the clients whose timeout it passes', async ({ lab }) => {
    const report = await handshake(lab, slow(3200), '--timeout', '25s');
    expect(verdictOf(report, 'mastra').outcome).toBe('breaks');
    expect([report.code, outcomeFor(report, 'codex')]).toEqual([0, 'works']);
  });

  test('is waited for as long as --client would', async ({ lab }) => {
    const silent = http({ intercept: ({ message }) => message?.method === 'tools/list' });
    const report = await handshake(lab, silent, '--client', 'openai-agents');
    expect(report.findings).toMatchObject([{ title: expect.stringContaining(' 5 s') }]);
    expect(['openai-agents', 'codex'].map((name) => outcomeFor(report, name))).toEqual(['breaks', 'unknown']);
  });
});

test("the proxy checks a client's requests", async ({ lab }) => {
  const refusing = ({ message, respond }) =>
    typeof message?.params?.arguments === 'string' && respond(400, 'Bad Request');
  const proxy = await lab.proxy((await lab.serve(http({ intercept: refusing }))).url);
  const { headers } = await post(proxy.url, initialize());
  const session = { 'mcp-session-id': headers['mcp-session-id'], 'mcp-protocol-version': '2025-11-25' };
  await post(proxy.url, initialized, session);
  await post(proxy.url, { id: 2, method: 'tools/call', params: { name: 'echo', arguments: '{}' } }, session);
  const report = await proxy.stop();
  expect(rulesOf(report)).toEqual(['client/request-shape']);
  expect(report.findings[0].title).toBe('The client\'s tools/call has "{}" for params.arguments, not an object');
});

test.for([
  [
    {
      ...having({ $ref: '#/$defs/a~1b' }),
      $defs: { 'a/b': having({ $ref: '#/$defs/a~1b' }), unused: { type: 'int' } },
    },
    [],
  ],
  [{ ...having({ $ref: '#/$defs/A' }), $defs: { A: { type: 'int' } } }, ['bad-type $defs.A.type']],
  [{ type: 'object', properties: { id: { type: 'string' }, type: { enum: [{ type: 'int' }] }, pattern: true } }, []],
  [having({ anyOf: [{ type: 'null' }, { pattern: '\\_' }] }), ['bad-pattern properties.a.anyOf.1.pattern']],
  [{ ...having({ $ref: '#part' }), $defs: { A: { $anchor: 'part' } } }, []],
  [having({ $ref: '#/%' }), ['dangling-ref properties.a.$ref']],
])('the schema %j has the flaws %j', ([schema, flaws]) => {
  expect(schemaFlaws(schema).map(({ kind, path }) => `${kind} ${path.join('.')}`)).toEqual(flaws);
});

test.for([
  ['https://mcp.example.com/mcp', []],
  ['https://mcp.example.com:8443/mcp', ['other-port']],
  ['https://10.1.2.3/mcp', ['not-public']],
  ['https://10.example.com/mcp', []],
  ['http://localhost:6000/mcp', ['blocked-port', 'not-public', 'other-port']],
])('%s has the quirks %j', ([url, quirks]) => {
  expect(quirksOfUrl(new URL(url))).toEqual(quirks);
});
