import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { changingResult, http, sse, stateless } from '../../fixtures/fault.ts';
import { ID_TO_NUMBER, PRIVATE_HANDSHAKE, replicas } from '../../fixtures/faults-session.ts';
import { LOST_PREFIX } from '../../fixtures/faults-stream.ts';
import { EVENT_STREAM, sseEvent } from '../../fixtures/server.ts';
import { SAVED_AS } from '../support/encodings.ts';
import { BIN, faultsOf, ROOT, test, until } from '../support/harness.ts';

const echo = (url, ...flags) => ['call', 'echo', '{"message":"hi"}', '--url', url, ...flags];
const listing = (...tools) => changingResult('tools/list', (result) => ({ ...result, tools }));
const neverAnswering = { reply: (reply, { message }) => (message.method === 'tools/call' ? undefined : reply) };

describe.concurrent('arguments', () => {
  test.for(Object.keys(SAVED_AS))('arrive from a file saved as %s', async (encoding, { lab }) => {
    const server = await lab.serve(sse());
    lab.write('args.json', SAVED_AS[encoding](readFileSync(`${ROOT}/fixtures/args.json`, 'utf8')));
    const { code, stdout } = await lab.run(['call', 'echo', 'args.json', '--url', server.url]);
    expect([code, JSON.parse(stdout).content[0].text]).toEqual([0, 'héllo 世界']);
  });

  test('arrive as written from standard input, large integers included, without comments', async ({ lab }) => {
    const server = await lab.serve(http());
    await lab.run(['call', 'add', '-', '--url', server.url], {
      input: '{ "a": 9007199254740993, // big\n "b": 1.0, }',
    });
    expect(server.calls()[0].body).toContain('"arguments":{"a":9007199254740993,"b":1.0}');
  });

  test("are typed by the tool's schema with --arg", async ({ lab }) => {
    const properties = {
      zip: { type: 'string' },
      n: { type: 'integer' },
      on: { anyOf: [{ type: 'boolean' }, { type: 'null' }] },
    };
    const server = await lab.serve(http(listing({ name: 'echo', inputSchema: { type: 'object', properties } })));
    await lab.run([
      'call',
      'echo',
      '{"n":1,"x":[]}',
      '--url',
      server.url,
      ...['zip=12345', 'n=9007199254740993', 'on=true'].flatMap((pair) => ['--arg', pair]),
    ]);
    expect(server.calls()[0].body).toContain('{"n":9007199254740993,"x":[],"zip":"12345","on":true}');
  });

  test.for([
    ['{\n  "message": "hi"\n  "b": 1\n}', /args\.json:3:3: not valid JSON: comma expected/],
    ['{"message": “hi”}', /args\.json:1:13.*straight quotes/],
    ['```json\n{}\n```', /Markdown fence/],
    ['{"path": "C:\\Users"}', /backslash of a path twice/],
    ['["hi"]', /expected a JSON object/],
    [Buffer.from('{"message":"caf\xe9"}', 'latin1'), /Save it as UTF-8/],
    [Buffer.from('{"message":"hi"}', 'utf16le'), /UTF-16 without a byte order mark/],
    ['['.repeat(100_000), /nested more than 512/],
  ])('that are broken give a clear error, and nothing is sent (%#)', async ([content, message], { lab }) => {
    const server = await lab.serve(sse());
    const { code, stderr } = await lab.run(['call', 'echo', lab.write('args.json', content), '--url', server.url]);
    expect(stderr).toMatch(message);
    expect([code, server.turns]).toEqual([2, []]);
  });
});

describe.concurrent('a call', () => {
  test.for([
    ['7', '7'],
    ['"7"', '"7"'],
    ['call-1', '"call-1"'],
    ['007', '"007"'],
    ['9007199254740993', '9007199254740993'],
  ])('sends --id %s as %s', async ([typed, sent], { lab }) => {
    const server = await lab.serve(sse());
    await lab.run(echo(server.url, '--id', typed, '--call-timeout', '500ms'));
    expect(server.calls()[0].body).toContain(`"id":${sent},`);
  });

  test.for([sse(ID_TO_NUMBER), http(ID_TO_NUMBER), stateless(ID_TO_NUMBER)])(
    'finds rpc/id-type over $transport, and still gives the result',
    async (behaviour, { lab }) => {
      const report = await lab.report(echo((await lab.serve(behaviour)).url));
      expect([report.code, faultsOf(report), report.result.content[0].text]).toEqual([1, ['rpc/id-type'], 'hi']);
    },
  );

  test('prints the result unaltered, even where it holds a secret or a large integer', async ({ lab }) => {
    const result = '{"content":[],"structuredContent":{"n":9007199254740993,"token":"tok-1234567890"}}';
    const server = await lab.serve(
      http({
        reply: (reply, { message }) =>
          message.method === 'tools/call' ? `{"jsonrpc":"2.0","id":${reply.id},"result":${result}}` : reply,
      }),
    );
    const env = { SSE_DOCTOR_TOKEN: 'tok-1234567890' };
    expect((await lab.run(echo(server.url), { env })).stdout).toBe(`${result}\n`);
    expect((await lab.run(echo(server.url, '--json'), { env })).stdout).toContain(`"result": ${result}`);
  });

  describe('with a large result', () => {
    const content = Array.from({ length: 400 }, (_, i) => ({
      type: 'text',
      text: `${i} ${['é', '😀', '—', 'a'][i % 97]}`.repeat(2000),
    }));

    /** Nothing is read until the session is closed. */
    async function unread(lab) {
      const server = await lab.serve(http(changingResult('tools/call', () => ({ content }))));
      const run = lab.run(echo(server.url));
      run.child.stdout.pause();
      await until(() => run.output.stderr.includes('DELETE') && server.sessions.size === 0);
      return { run, stdout: run.child.stdout };
    }

    test('does not hold the session for a slow reader, who still gets it whole', async ({ lab }) => {
      const { run, stdout } = await unread(lab);
      stdout.resume();
      const { code, stdout: text } = await run;
      expect([code, text === `${JSON.stringify({ content })}\n`]).toEqual([0, true]);
    });

    test.skipIf(process.platform === 'win32').for([{}, { NODE_DEBUG: 'net' }])(
      'loses no line in a pipe that standard error shares: %o',
      async (env, { lab }) => {
        const server = await lab.serve(http(changingResult('tools/call', () => ({ content }))));
        const run = lab.spawn('sh', ['-c', '"$@" 2>&1', 'sh', process.execPath, BIN, ...echo(server.url)], { env });
        run.child.stdout.pause();
        await until(() => server.turns.some(({ request }) => request.method === 'DELETE'));
        run.child.stdout.resume();
        const lines = (await run).stdout.split('\n');
        expect(lines).toContain('PASS  The call succeeded.');
        // Node's own lines are not ours to hold back.
        if (!env.NODE_DEBUG) expect(lines.includes(JSON.stringify({ content }))).toBe(true);
      },
    );

    test('ends when the reader leaves half way', async ({ lab }) => {
      const { run, stdout } = await unread(lab);
      stdout.destroy();
      expect((await run).code).toBe(0);
    });
  });

  test.for([[['add', 'a=1']], [['add', 'a=1', 'b=2']], [['http://127.0.0.1:9/mcp', 'add', '{}']]])(
    'points to --arg, where it is typed as %j',
    async ([words], { lab }) => {
      const { code, stderr } = await lab.run(['call', ...words], { env: { SSE_DOCTOR_URL: 'http://127.0.0.1:9/mcp' } });
      expect([code, stderr]).toEqual([2, expect.stringContaining('--arg name=value')]);
    },
  );

  test('is withheld for an unknown tool or bad arguments, unless forced', async ({ lab }) => {
    const server = await lab.serve(http());
    const unknown = await lab.report(['call', 'Eccho', '--url', server.url]);
    expect(unknown.findings).toMatchObject([{ rule: 'mcp/tool-unknown', fix: expect.stringContaining('"echo"') }]);
    const wrong = await lab.report(['call', 'add', '{"a":"1"}']);
    expect(wrong.findings).toMatchObject([
      {
        rule: 'mcp/tool-arguments',
        evidence: [{ text: 'arguments must have "b"' }, { text: 'arguments.a is of type string, not "integer"' }],
      },
    ]);
    expect(server.calls()).toHaveLength(0);
    expect(faultsOf(await lab.report(['call', 'hidden', '--force']))).toEqual(['mcp/tool-error']);
    expect(server.calls()).toHaveLength(1);
  });

  test('fails although its only finding is ignored, if it did not reach its goal', async ({ lab }) => {
    const report = await lab.report([
      'call',
      'nope',
      '--url',
      (await lab.serve(http())).url,
      '--ignore',
      'mcp/tool-unknown',
    ]);
    expect(report).toMatchObject({ code: 1, ok: false, findings: [], ignored: ['mcp/tool-unknown'] });
  });

  test('goes through a private handshake, but never to a guessed URL', async ({ lab }) => {
    const [direct, guessed, moved] = await Promise.all(
      [PRIVATE_HANDSHAKE, LOST_PREFIX, http({ advertisedPath: '/' })].map((each) => lab.serve(each)),
    );
    expect((await lab.report(echo(direct.url))).result.content[0].text).toBe('hi');
    for (const server of [guessed, moved]) {
      expect((await lab.report(echo(server.url))).verdict).toContain('The tool was not called.');
      expect(server.calls()).toEqual([]);
    }
  });

  test('is sent once, even to replicas that refuse it', async ({ lab }) => {
    const server = await lab.serve(http(replicas(3)));
    expect(faultsOf(await lab.report(echo(server.url)))).toEqual(['session/not-sticky']);
    expect([server.calls().length, server.sessions.size]).toEqual([1, 0]);
  });

  test('is cancelled when it times out', async ({ lab }) => {
    const server = await lab.serve(sse(neverAnswering));
    const report = await lab.report(echo(server.url, '--call-timeout', '300ms'));
    expect(report.findings).toMatchObject([
      { rule: 'timing/no-reply', tested: expect.stringContaining('still answers a ping') },
    ]);
    expect(server.turns.at(-1).message).toMatchObject({
      method: 'notifications/cancelled',
      params: { requestId: server.calls()[0].message.id },
    });
  });

  test('is cancelled on Ctrl-C, which gives the transcript and closes the session', async ({ lab }) => {
    const server = await lab.serve(http(neverAnswering));
    const run = lab.run(echo(server.url));
    await until(() => server.calls().length);
    run.child.kill('SIGINT');
    const { code, stderr, stdout } = await run;
    expect(stderr).toMatch(/tools\/call[\s\S]*notifications\/cancelled[\s\S]*DELETE[\s\S]*interrupted/);
    expect([code, stdout, server.sessions.size]).toEqual([130, '', 0]);
  });

  test('is resumed with Last-Event-ID after the retry time', async ({ lab }) => {
    const pending = {};
    const server = await lab.serve(
      http({
        intercept: ({ request, response }) =>
          request.headers['last-event-id'] === 'e1' &&
          Object.assign(pending, { waited: Date.now() - pending.at }) &&
          response.writeHead(200, EVENT_STREAM).end(sseEvent(pending.json)),
        deliver: (json, { message, response }) =>
          message.method === 'tools/call' &&
          Object.assign(pending, { json, at: Date.now() }) &&
          response.writeHead(200, EVENT_STREAM).end('id: e1\nretry: 400\ndata:\n\n'),
      }),
    );
    const report = await lab.report(echo(server.url));
    expect([report.findings, report.result.content[0].text, server.calls().length]).toEqual([[], 'hi', 1]);
    expect(pending.waited).toBeGreaterThanOrEqual(390);
  });

  test('checks structuredContent against outputSchema, and fetches no $ref', async ({ lab }) => {
    const elsewhere = await lab.serve(http());
    const serve = (outputSchema) =>
      lab.serve(
        http({
          reply: (reply, { message }) => ({
            ...reply,
            result:
              {
                'tools/list': { tools: [{ name: 'echo', inputSchema: { type: 'object' }, outputSchema }] },
                'tools/call': { content: [], structuredContent: { n: 'one' } },
              }[message.method] ?? reply.result,
          }),
        }),
      );
    const withType = async (n) =>
      faultsOf(await lab.report(echo((await serve({ type: 'object', properties: { n } })).url)));
    expect(await withType({ type: 'number' })).toEqual(['mcp/tool-output']);
    expect(await withType({ type: 'string' })).toEqual([]);
    expect(await withType({ $ref: elsewhere.url })).toEqual(['mcp/tool-unusable']);
    expect(elsewhere.turns).toEqual([]);
  });
});

describe.concurrent('a stateless call', () => {
  const form = {
    method: 'elicitation/create',
    params: { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } },
  };
  const asking = (question, isSatisfied) =>
    stateless(
      changingResult('tools/call', (result, { message }) =>
        isSatisfied(message.params)
          ? result
          : { resultType: 'input_required', inputRequests: { q: question }, requestState: 'step 1' },
      ),
    );

  test('mirrors the name and marked arguments into headers', async ({ lab }) => {
    const inputSchema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
    const server = await lab.serve(stateless(listing({ name: 'echo', inputSchema })));
    await lab.run(['call', 'echo', '--arg', 'region=東京\r\nX: y', '--url', server.url]);
    expect(server.calls()[0].request.headers).toMatchObject({
      'mcp-name': 'echo',
      'mcp-param-region': `=?base64?${Buffer.from('東京\r\nX: y').toString('base64')}?=`,
    });
  });

  test('hands the state back, and confirms nothing that nobody has confirmed', async ({ lab }) => {
    const server = await lab.serve(asking(form, (params) => params.requestState === 'step 1'));
    expect((await lab.report(echo(server.url))).code).toBe(0);
    expect(server.calls()[1].message.params.inputResponses).toEqual({ q: { action: 'decline' } });
  });

  test.for([form, { method: 'sampling/createMessage', params: {} }])(
    'ends with a finding where $method cannot satisfy the server',
    async (question, { lab }) => {
      const report = await lab.report(echo((await lab.serve(asking(question, () => false))).url));
      expect([report.code, faultsOf(report)]).toEqual([1, ['mcp/input-required']]);
    },
  );
});
