import { connect } from 'node:net';
import { generate } from 'selfsigned';
import { describe, expect } from 'vitest';
import { http, sse } from '../../fixtures/fault.ts';
import { faultsOf, freePort, STUBBED_LOOKUP, test } from '../support/harness.ts';

const DAY = 24 * 3600_000;
const resolving = (hosts, more) => ({
  env: { NODE_OPTIONS: STUBBED_LOOKUP, STUB_HOSTS: JSON.stringify(hosts), ...more },
});

async function secureServer(lab, { name = 'mcp.test', expiresIn = DAY } = {}) {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 2, value: name }] }];
  const dates = { notBeforeDate: new Date(Date.now() - 2 * DAY), notAfterDate: new Date(Date.now() + expiresIn) };
  const { private: key, cert } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions,
    ...dates,
  });
  lab.write('ca.pem', cert);
  return (await lab.serve(sse(), { tls: { key, cert } })).url.replace('127.0.0.1', 'mcp.test');
}
const atHome = resolving({ 'mcp.test': ['127.0.0.1'] });

describe.concurrent('the network', () => {
  test('net/refused names every address that was tried', async ({ lab }) => {
    const port = await freePort();
    const report = await lab.report(
      ['connect', `localhost:${port}/sse`],
      resolving({ localhost: ['::1', '127.0.0.1'] }),
    );
    expect(report.findings).toMatchObject([
      { rule: 'net/refused', title: `Nothing is listening on [::1]:${port} and 127.0.0.1:${port}` },
    ]);
  });

  test('net/dns, and net/timeout where nothing ever answers', async ({ lab }) => {
    expect(faultsOf(await lab.report(['connect', 'http://nowhere.test/mcp'], resolving({})))).toEqual(['net/dns']);
    expect(
      faultsOf(
        await lab.report(['connect', 'http://slow.test/mcp', '--timeout', '300ms'], resolving({ 'slow.test': 'hang' })),
      ),
    ).toEqual(['net/timeout']);
  });

  test('net/address-family is an error where the other loopback is open, and a warning where fallback saves it', async ({
    lab,
  }) => {
    const { port } = new URL((await lab.serve(http(), { host: '::1' })).url);
    const refused = await lab.report(['handshake', `127.0.0.1:${port}/mcp`]);
    expect(refused.findings).toMatchObject([
      { rule: 'net/address-family', severity: 'error', fix: expect.stringContaining(`http://[::1]:${port}/mcp`) },
    ]);
    const saved = await lab.report(
      ['handshake', `localhost:${port}/mcp`],
      resolving({ localhost: ['127.0.0.1', '::1'] }),
    );
    expect(saved).toMatchObject({ code: 0, findings: [{ rule: 'net/address-family', severity: 'warning' }] });
    expect(
      (await lab.report(['handshake', '--fail-on', 'warning'], resolving({ localhost: ['127.0.0.1', '::1'] }))).code,
    ).toBe(1);
  });

  test('net/scheme, in both directions', async ({ lab }) => {
    const [plain, secure] = [(await lab.serve(sse())).url, await secureServer(lab)];
    for (const [wrong, right] of [
      [plain.replace('http:', 'https:'), plain],
      [secure.replace('https:', 'http:'), secure],
    ]) {
      expect((await lab.report(['connect', wrong], atHome)).findings).toMatchObject([
        { rule: 'net/scheme', fix: expect.stringContaining(right) },
      ]);
    }
  });

  test.for([
    [{}, [], /self-signed/],
    [{ expiresIn: -DAY }, ['--ca', 'ca.pem'], /expired/],
    [{ name: 'other.test' }, ['--ca', 'ca.pem'], /another name/],
  ])('net/tls shows the certificate (%j)', async ([certificate, flags, title], { lab }) => {
    const { findings } = await lab.report(['connect', await secureServer(lab, certificate), ...flags], atHome);
    expect(findings).toMatchObject([{ rule: 'net/tls', title: expect.stringMatching(title) }]);
    expect(findings[0].evidence.map(({ text }) => text).join()).toMatch(/issuer.*names +DNS:\w+\.test.*valid/);
  });

  test.for([[['--ca', 'ca.pem']], [['--insecure']]])(
    '%j gets through, and each phase is timed',
    async ([flags], { lab }) => {
      const { findings, timings } = await lab.report(['handshake', await secureServer(lab), ...flags], atHome);
      expect([findings, Object.keys(timings)]).toEqual([
        [],
        ['dns', 'connect', 'tls', 'firstByte', 'endpoint', 'replies', 'total'],
      ]);
    },
  );

  test('the proxy variables are honoured, except for loopback and NO_PROXY', async ({ lab }) => {
    const url = await secureServer(lab);
    const tunnels = [];
    const proxy = await lab.listen(
      (_, response) => response.writeHead(407).end(),
      (request, near) => {
        tunnels.push(request.url);
        const far = connect(new URL(url).port, '127.0.0.1', () => near.write('HTTP/1.1 200 OK\r\n\r\n'));
        near
          .on('error', () => {})
          .pipe(far.on('error', () => {}))
          .pipe(near);
      },
    );
    const variables = { HTTPS_PROXY: proxy, http_proxy: proxy };
    expect((await lab.report(['handshake', (await lab.serve(http())).url], resolving({}, variables))).code).toBe(0);
    expect(
      (
        await lab.report(
          ['handshake', url, '--ca', 'ca.pem'],
          resolving({ 'mcp.test': ['127.0.0.1'] }, { ...variables, NO_PROXY: 'mcp.test' }),
        )
      ).code,
    ).toBe(0);
    expect(tunnels).toEqual([]);
    expect((await lab.report(['handshake', url, '--ca', 'ca.pem'], resolving({}, variables))).code).toBe(0);
    expect(tunnels).toContain(new URL(url).host);
    expect(faultsOf(await lab.report(['handshake', 'http://mcp.test/mcp'], resolving({}, variables)))).toEqual([
      'net/proxy',
    ]);
  });
});
