import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, gunzipSync, gzipSync } from 'node:zlib';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect } from 'vitest';
import { always, http, sse } from '../../fixtures/fault.ts';
import { compress } from '../../fixtures/faults-stream.ts';
import { EVENT_STREAM, sseEvent } from '../../fixtures/server.ts';
import { zstd } from '../support/encodings.ts';
import { faultsOf, test, until } from '../support/harness.ts';
import { initialize, openStream, post, rawSseClient, send } from '../support/raw-client.ts';
import { callEcho, SDK_SERVERS, tryClient } from '../support/sdk.ts';

describe.concurrent('the proxy', () => {
  test.for(SDK_SERVERS.slice(0, 5))(
    'carries the official client to the SDK $name without a finding',
    async ({ handler, path, transport }, { lab }) => {
      const proxy = await lab.proxy((await lab.listen(handler())) + path, ['--save', 'run.ndjson']);
      expect((await tryClient(proxy.url, transport, callEcho)).result.content[0].text).toBe('hi');
      expect(await proxy.stop()).toMatchObject({ code: 0, transport, findings: [] });
      expect((await lab.report(['analyze', 'run.ndjson'])).findings).toEqual([]);
    },
  );

  test('carries the official 2.x client through its stateless revision', async ({ lab }) => {
    const proxy = await lab.proxy(`${await lab.listen(SDK_SERVERS[5].handler())}/mcp`);
    const client = new Client({ name: 'official', version: '2' }, { versionNegotiation: { mode: 'auto' } });
    await client.connect(new StreamableHTTPClientTransport(new URL(proxy.url)));
    expect((await callEcho(client)).content[0].text).toBe('hi');
    await client.close();
    expect(await proxy.stop()).toMatchObject({ code: 0, protocolVersion: '2026-07-28', findings: [] });
  });

  test.for([
    [SDK_SERVERS[0], '/sse'],
    [SDK_SERVERS[5], '/mcp'],
  ])("takes a client's wrong first guesses in its stride (%#)", async ([{ handler }, path], { lab }) => {
    const proxy = await lab.proxy((await lab.listen(handler())) + path);
    expect(
      (
        await lab.report([
          'call',
          'echo',
          '--arg',
          'message=hi',
          '--url',
          proxy.url,
          '--client',
          'go-sdk',
          '--transport',
          'auto',
        ])
      ).code,
    ).toBe(0);
    expect(faultsOf(await proxy.stop())).toEqual([]);
  });

  test.for([
    [
      'odd bytes',
      Buffer.from('\xef\xbb\xbf: hi\r\nevent:endpoint\r\ndata:/m?sessionId=1\r\n\r\nodd\xff\rdata: {', 'latin1'),
      {},
    ],
    ['gzip', gzipSync(sseEvent('/m?sessionId=1', 'endpoint')), { 'Content-Encoding': 'gzip' }],
    ['zstd', zstd.frame(sseEvent('/m?sessionId=1', 'endpoint')), { 'Content-Encoding': 'zstd' }],
    ['an unknown encoding', Buffer.from([0x1f, 0x9d, 0x90, 1, 2, 3]), { 'Content-Encoding': 'compress' }],
  ])('forwards a stream of %s byte for byte', async ([, bytes, headers], { lab }) => {
    const server = await lab.serve(
      sse({ intercept: ({ response }) => [response.writeHead(200, { ...EVENT_STREAM, ...headers }).write(bytes)] }),
    );
    const stream = await openStream((await lab.proxy(server.url)).url);
    await until(() => stream.bytes().length >= bytes.length);
    expect(stream.bytes()).toEqual(bytes);
  });

  test('keeps absolute endpoints and redirects on itself, compressed or not', async ({ lab }) => {
    const server = await lab.serve(
      sse({
        greeting: (endpoint, _, { url }) => sseEvent(url.origin + endpoint, 'endpoint'),
        intercept: (turn) =>
          turn.url.pathname === '/old'
            ? turn.respond(307, '', { Location: `${turn.url.origin}/sse` })
            : compress(turn, true),
      }),
    );
    const { url } = await lab.proxy(server.url);
    for (const headers of [{}, { 'accept-encoding': 'gzip' }])
      expect((await rawSseClient(url, headers)).endpoint.origin).toBe(new URL(url).origin);
    expect((await send(new URL('/old', url))).headers.location).toBe(url);
  });

  test.for([
    ['zstd', (text) => Buffer.concat([zstd.frameHead(), zstd.stored(text)])],
    ['deflate', deflateRawSync],
    ['BR, x-gzip', (text) => gzipSync(brotliCompressSync(text))],
  ])('keeps an absolute endpoint on itself in a stream of %s', async ([coding, encode], { lab }) => {
    const origin = await lab.listen((request, response) =>
      response
        .writeHead(200, { ...EVENT_STREAM, 'Content-Encoding': coding })
        .write(encode(sseEvent(`http://${request.headers.host}/m?sessionId=1`, 'endpoint'))),
    );
    const { url } = await lab.proxy(`${origin}/sse`);
    expect((await rawSseClient(url)).endpoint.origin).toBe(new URL(url).origin);
  });

  test.for([[[]], [['--repair']]])(
    'passes on what it cannot read, and accuses nobody (%j)',
    async ([flags], { lab }) => {
      const bytes = Buffer.from([0x1f, 0x9d, 0x90, 1, 2, 3]);
      const head = { 'Content-Type': 'application/json', 'Content-Encoding': 'compress' };
      const origin = await lab.listen((_, response) => response.writeHead(200, head).end(bytes));
      const proxy = await lab.proxy(`${origin}/mcp`, flags);
      expect(await post(proxy.url, initialize())).toMatchObject({ bytes, headers: { 'content-encoding': 'compress' } });
      const report = await proxy.stop();
      expect([report.findings, report.notChecked[0]]).toEqual([[], expect.stringContaining('"compress"')]);
    },
  );

  test('passes a compressed reply on untouched', async ({ lab }) => {
    const server = await lab.serve(
      http({
        deliver: (json, { response }) =>
          response
            .writeHead(200, { 'Content-Type': 'application/json', 'Content-Encoding': 'gzip' })
            .end(gzipSync(json)),
      }),
    );
    expect(JSON.parse(gunzipSync((await post((await lab.proxy(server.url)).url, initialize())).bytes)).id).toBe(1);
  });

  test('slows the server down to the pace of the client, and hangs up with it', async ({ lab }) => {
    const flow = { written: 0, isClosed: false };
    const server = await lab.serve(
      sse({
        intercept({ response }) {
          const pour = () => {
            do flow.written += 65_536;
            while (response.write(`:${'x'.repeat(65_533)}\n\n`));
          };
          response
            .writeHead(200, EVENT_STREAM)
            .on('drain', pour)
            .on('close', () => Object.assign(flow, { isClosed: true }));
          return [pour()];
        },
      }),
    );
    const { response } = await openStream((await lab.proxy(server.url)).url);
    response.pause();
    await sleep(1500);
    const stalledAt = flow.written;
    await sleep(500);
    expect(flow.written).toBe(stalledAt);
    response.destroy();
    await until(() => flow.isClosed);
  });

  test('is no pass where the client gave up on initialize', async ({ lab }) => {
    const proxy = await lab.proxy((await lab.serve(http({ intercept: () => true }))).url);
    await tryClient(proxy.url, 'http', undefined, 2300);
    expect(await proxy.stop()).toMatchObject({ code: 1, findings: [{ rule: 'timing/no-reply' }] });
  });

  test('prints a finding at once with the fix for the product that --stack names', async ({ lab }) => {
    const intercept = ({ response }) => response.writeHead(413).end();
    const proxy = await lab.proxy((await lab.serve(http({ intercept }))).url, ['--stack', 'caddy']);
    await post(proxy.url, initialize());
    await until(() => /limit\/request-size.*Fix/s.test(proxy.run.output.stderr));
    expect(proxy.run.output.stderr).toContain('request_body {');
  });

  test('outlives its upstream', async ({ lab }) => {
    const server = await lab.serve(sse());
    const proxy = await lab.proxy(server.url);
    const { response } = await rawSseClient(proxy.url);
    server.stop();
    await expect(once(response, 'end')).rejects.toThrow('aborted');
    expect((await send(proxy.url, { headers: { accept: 'text/event-stream' } })).status).toBe(502);
    await until(() => proxy.run.output.stderr.includes('net/refused'));
    expect(faultsOf(await proxy.stop())).toContain('net/refused');
  });

  test('lends its credentials to local clients, and to no web page', async ({ lab }) => {
    const server = await lab.serve(http({ path: '/k9Zx7Qp2Lm4Vn8Rt/mcp', ...always(200) }));
    const proxy = await lab.proxy(`${server.url}?key=query-secret`, [
      '-H',
      'X-Api-Key: header-secret',
      '--allow-origin',
      'http://localhost:6274',
    ]);
    const hostile = [
      { origin: 'http://localhost:8080' },
      { origin: 'null' },
      { host: 'rebound.test' },
      { 'sec-fetch-site': 'cross-site' },
    ];
    for (const headers of hostile) expect((await send(proxy.url, { headers })).status).toBe(403);
    expect((await send(proxy.url, { path: server.url })).status).toBe(403);
    expect(server.turns).toEqual([]);
    await send(proxy.url, { headers: { origin: 'http://localhost:6274' } });
    expect(server.turns[0].request).toMatchObject({
      url: '/k9Zx7Qp2Lm4Vn8Rt/mcp?key=query-secret',
      headers: { 'x-api-key': 'header-secret' },
    });
    await proxy.stop();
    expect((await proxy.run).all).not.toMatch(/-secret|k9Zx7/);
  });

  test('leaves a capture that can be read after kill -9', async ({ lab }) => {
    const proxy = await lab.proxy(
      (await lab.serve(http({ reply: (reply) => ({ ...reply, id: String(reply.id) }) }))).url,
      ['--save', 'run.ndjson'],
    );
    await post(proxy.url, initialize());
    await until(() => proxy.run.output.stderr.includes('rpc/id-type'));
    proxy.run.child.kill('SIGKILL');
    lab.write('cut.ndjson', `${lab.read('run.ndjson')}{"type":"requ`);
    expect(faultsOf(await lab.report(['analyze', 'cut.ndjson']))).toEqual(['rpc/id-type']);
  });
});
