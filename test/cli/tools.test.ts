import { describe, expect } from 'vitest';
import { always, changingResult, http, sse, stateless } from '../../fixtures/fault.ts';
import { faultsOf, rulesOf, test, until } from '../support/harness.ts';
import { streamableHandler } from '../support/sdk.ts';

const listing = (tools) => changingResult('tools/list', (result) => ({ ...result, tools }));
const tool = (name, properties = {}, required = []) => ({
  name,
  inputSchema: { type: 'object', properties, required },
});
const SEARCH = tool('search', { query: { type: 'string' }, limit: { type: 'number' } }, ['query']);

describe.concurrent('tools', () => {
  test.for([http, sse, stateless])('prints the same JSON every time, piped or with --json', async (kind, { lab }) => {
    const { url, calls } = await lab.serve(kind(listing([SEARCH, tool('other')])));
    const [piped, flagged] = [await lab.run(['tools', url]), await lab.run(['tools', '--json'])];
    expect(JSON.parse(piped.stdout)).toEqual({
      schemaVersion: 1,
      ok: true,
      findings: [],
      tools: [SEARCH, tool('other')],
    });
    expect([piped.code, flagged.stdout, calls()]).toEqual([0, piped.stdout, []]);
    expect(piped.stderr).toContain('The server lists 2 tools.');
    expect(piped.stderr.split('\n')[0]).toBe(`${url}  (as given)`);
  });

  test('leaves a line separator in a string as it is', async ({ lab }) => {
    const tools = [tool('split', { at: { enum: ['a\u2028b', 'a\u2029b'] } })];
    const { url } = await lab.serve(http(listing(tools)));
    expect((await lab.report(['tools', url])).tools).toEqual(tools);
  });

  test('gives one tool, or names the nearest', async ({ lab }) => {
    const { url } = await lab.serve(http(listing([SEARCH, tool('other')])));
    expect((await lab.report(['tools', 'search', '--url', url])).tools).toEqual([SEARCH]);
    const missing = await lab.report(['tools', 'serach']);
    expect(missing).toMatchObject({ code: 1, ok: false, findings: [{ fix: 'Did you mean "search"?' }] });
  });

  test('keeps large integers and names such as password, and hides the token that it was given', async ({ lab }) => {
    const token = 'a7Qz9LmP2xWv8KcR4tYb';
    const password = { type: 'string', default: 'none', description: `Yours is ${token}` };
    const tools = [tool('login', { password, id: { maximum: 'LARGE' } })];
    const body = (id) =>
      JSON.stringify({ jsonrpc: '2.0', id, result: { tools } }).replace('"LARGE"', '9223372036854775807');
    const intercept = (turn) =>
      turn.message?.method === 'tools/list' &&
      turn.respond(200, body(turn.message.id), { 'content-type': 'application/json' });
    const { url } = await lab.serve(http({ intercept }));
    const { stdout } = await lab.run(['tools', url], { env: { SSE_DOCTOR_TOKEN: token } });
    expect(stdout).toContain('"maximum": 9223372036854775807');
    expect(JSON.parse(stdout).tools[0].inputSchema.properties.password).toEqual({
      ...password,
      description: expect.not.stringContaining(token),
    });
  });

  test('gives the findings and no list where the server fails', async ({ lab }) => {
    const { url } = await lab.serve(http(always(500, 'Oops')));
    const { code, ok, tools, findings } = await lab.report(['tools', url]);
    expect([code, ok, tools, findings.length]).toEqual([1, false, undefined, 1]);
  });
});

describe.concurrent('a contract', () => {
  async function checkAgainst(lab, tools, ...flags) {
    const [before, after] = [await lab.serve(http(listing([SEARCH]))), await lab.serve(http(listing(tools)))];
    lab.write('ci/tools.json', (await lab.run(['tools', before.url])).stdout);
    lab.write('ci/sse-doctor.json', { mcpServers: { app: { url: after.url, contract: 'tools.json' } } });
    return lab.run(['check', 'ci/sse-doctor.json', ...flags]);
  }

  test('fails on a change that breaks callers, and lists the others', async ({ lab }) => {
    const narrower = tool('search', { query: { type: 'string' }, limit: { type: 'integer' } }, ['query']);
    const { code, stdout } = await checkAgainst(lab, [narrower, tool('added')], '--json');
    const [server] = JSON.parse(stdout).servers;
    expect([code, faultsOf(server)]).toEqual([1, ['check/contract']]);
    expect(server.findings.map(({ severity, evidence }) => [severity, evidence.map(({ text }) => text)])).toEqual([
      ['error', ['search: arguments.limit was number, and is now integer']],
      ['note', ['added: the tool is new']],
    ]);
  });

  test('passes with a harmless change, even with --fail-on warning, and shows it', async ({ lab }) => {
    const { code, stdout } = await checkAgainst(lab, [SEARCH, tool('added')], '--fail-on', 'warning');
    expect([code, stdout]).toEqual([0, expect.stringContaining('added: the tool is new')]);
  });

  test("holds for an SDK's server when PowerShell has saved it", async ({ lab }) => {
    const url = await lab.listen(streamableHandler());
    const { stdout } = await lab.run(['tools', url]);
    lab.write('tools.json', Buffer.from(`\ufeff${stdout.replaceAll('\n', '\r\n')}`, 'utf16le'));
    lab.write('sse-doctor.json', { mcpServers: { app: { url, contract: 'tools.json' } } });
    const { code, servers } = await lab.report(['check']);
    expect([code, rulesOf(servers[0]).includes('check/contract')]).toEqual([0, false]);
  });

  test.for([
    ['', 'is not a contract'],
    ['{"tools":[],"transcript":[]}', 'is not a contract'],
    [undefined, 'tools.json: no such file'],
  ])('that holds %j is wrong usage, before any request', async ([content, message], { lab }) => {
    const { url, turns } = await lab.serve(http());
    if (content !== undefined) lab.write('tools.json', content);
    lab.write('sse-doctor.json', { mcpServers: { app: { url, contract: 'tools.json' } } });
    const { code, stderr } = await lab.run(['check']);
    expect([code, stderr, turns]).toEqual([2, expect.stringContaining(message), []]);
  });
});

test('a result is printed before the session is closed', async ({ lab }) => {
  async function intercept({ request }) {
    if (request.method === 'DELETE') await until(() => run.output.stdout);
  }
  const { url } = await lab.serve(http({ intercept }));
  const run = lab.run(['call', 'echo', '{"message":"early"}', '--url', url]);
  const { stdout, stderr } = await run;
  // The server answers the DELETE only once the result is out.
  expect([stdout, stderr]).toEqual([expect.stringContaining('early'), expect.stringMatching(/was\s+closed/)]);
});
