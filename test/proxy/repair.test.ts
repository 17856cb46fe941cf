import { describe, expect } from 'vitest';
import { changingId, http, sse } from '../../fixtures/fault.ts';
import { FAULTS } from '../../fixtures/faults.ts';
import { PRIVATE_HANDSHAKE } from '../../fixtures/faults-session.ts';
import { faultsOf, test } from '../support/harness.ts';
import { initialize, post, rawSseClient } from '../support/raw-client.ts';
import { callEcho, tryClient } from '../support/sdk.ts';

const REPAIRED = [
  'private-handshake',
  'nameless-endpoint',
  'lost-prefix',
  'doubled-prefix',
  'inner-address',
  'quoted-endpoint',
  'id-always-zero',
  'greeting-first',
];

describe.concurrent('proxy --repair', () => {
  test('is needed: the official client hangs on the private handshake', async ({ lab }) => {
    const proxy = await lab.proxy((await lab.serve(PRIVATE_HANDSHAKE)).url);
    expect((await tryClient(proxy.url, 'sse', callEcho, 1500)).outcome).toBe('hangs');
    expect(faultsOf(await proxy.stop())).toEqual(['sse/endpoint-missing']);
  });

  test.for(FAULTS.filter(({ name }) => REPAIRED.includes(name)))(
    'gets the official client through $name, and the finding stays',
    async ({ server, rule }, { lab }) => {
      const proxy = await lab.proxy((await lab.serve(server)).url, ['--repair']);
      expect((await tryClient(proxy.url, 'sse', callEcho)).result?.content[0].text).toBe('hi');
      const report = await proxy.stop();
      expect([report.code, faultsOf(report)]).toEqual([1, [rule]]);
      expect(report.transcript.some(({ text }) => text.startsWith('repaired: '))).toBe(true);
    },
  );

  test('asks for an uncompressed stream', async ({ lab }) => {
    const proxy = await lab.proxy((await lab.serve(FAULTS.find(({ name }) => name === 'gzip-stall').server)).url, [
      '--repair',
    ]);
    expect((await tryClient(proxy.url, 'sse')).outcome).toBe('works');
  });

  test('still finds a reply that is wrongly labelled as compressed', async ({ lab }) => {
    const server = await lab.serve(
      http({
        deliver: (json, { respond }) =>
          respond(200, json, { 'Content-Type': 'application/json', 'Content-Encoding': 'gzip' }),
      }),
    );
    const proxy = await lab.proxy(server.url, ['--repair']);
    await expect(post(proxy.url, initialize())).rejects.toThrow();
    expect(faultsOf(await proxy.stop())).toEqual(['sse/compressed']);
  });

  test('changes the id, and nothing else in a frame', async ({ lab }) => {
    const frame = (id) =>
      `id: 9\r\n: é\r\ndata: {"result": {"id": 1, "n": 1.50, "s": "é"},\r\ndata:  "id" : ${id}, "jsonrpc":"2.0"}\r\n\r\n`;
    const proxy = await lab.proxy((await lab.serve(sse({ frame: () => frame('1') }))).url, ['--repair']);
    expect(await (await rawSseClient(proxy.url)).exchange(initialize('1'))).toBe(frame('"1"'));
  });

  test('restores an integer that the server rounded, in a JSON reply', async ({ lab }) => {
    const proxy = await lab.proxy((await lab.serve(http({ json: true }))).url, ['--repair']);
    const { body } = await post(proxy.url, '{"jsonrpc":"2.0","id":9007199254740993,"method":"initialize","params":{}}');
    expect(body).toContain('"id":9007199254740993,');
  });

  test.for([http(), http({ json: true, ...changingId(Number) })])(
    '--string-ids makes every id a string (%#)',
    async (behaviour, { lab }) => {
      const proxy = await lab.proxy((await lab.serve(behaviour)).url, ['--string-ids']);
      for (const id of [7, '7']) expect((await post(proxy.url, initialize(id))).body).toContain('"id":"7",');
    },
  );
});
