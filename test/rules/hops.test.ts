// Whose answer a response is, and whose fix is printed. No socket is opened.
import { describe, expect, test } from 'vitest';
import { PRODUCTS, productNamed } from '../../src/knowledge/products/index.ts';
import { pathText } from '../../src/render/path.ts';
import { withSpaces } from '../../src/render/style.ts';
import { Script, trial } from '../support/script.ts';

const NGINX_502 =
  '<html><head><title>502 Bad Gateway</title></head><body><hr><center>nginx/1.22.1</center></body></html>';
const GO_404 = [404, '404 page not found\n'];

function opening(answer, headers = {}, { stack, url } = {}) {
  const run = new Script();
  run.post('initialize', { answer, headers: Object.entries(headers), url });
  run.add({ type: 'finish', reached: false });
  const report = run.examination.report({ ignore: [], failOn: 'error', stack });
  return { ...report.findings[0], hops: report.hops, path: withSpaces(pathText(report)) };
}

test.for([
  ['caddy', 'http/wrong-path', true, [200], { Server: 'Caddy' }],
  ['caddy', 'http/gateway', false, [502], { Server: 'Caddy' }],
  ['nginx', 'http/redirect', true, [301, '<html><center>nginx</center></html>'], { Location: 'http://app:81/mcp/' }],
  ['traefik', 'http/gateway', false, [503, 'no available server\n']],
  [
    'haproxy',
    'http/blocked',
    true,
    [403, '<html><body><h1>403 Forbidden</h1>\nRequest forbidden by administrative rules.'],
  ],
  ['envoy', 'http/wrong-path', true, [404], { Server: 'istio-envoy' }],
  ['envoy', 'http/gateway', false, [503, 'upstream connect error or disconnect/reset before headers.']],
  ['cloudflare', 'http/gateway', true, [530, 'error code: 1033'], { 'CF-Ray': '1-AMS' }],
  ['ngrok', 'http/gateway', true, [404, '<html>offline</html>'], { 'Ngrok-Error-Code': 'ERR_NGROK_3200' }],
  ['aws', 'http/gateway', false, [503, '<html>503</html>'], { Server: 'awselb/2.0' }],
  ['azure', 'http/wrong-path', true, [404, '{ "statusCode": 404, "message": "Resource not found" }']],
  ['google-cloud', 'http/blocked', true, [403, '<html>Your client does not have permission to get URL /mcp']],
  ['vercel', 'http/wrong-path', true, [404, 'NOT_FOUND'], { 'X-Vercel-Error': 'DEPLOYMENT_NOT_FOUND' }],
  ['http-proxy-middleware', 'http/gateway', false, [504, 'Error occurred while trying to proxy: a/mcp']],
])("%s's own answer gives %s, and its fix", ([hop, rule, confirmed, answer, headers]) => {
  const found = opening(answer, headers);
  expect(found).toMatchObject({ rule, hop, confirmed, blames: 'network', hops: [hop] });
  const firstLines = Object.values(productNamed(hop).fixes()).map(({ text }) => text.split('\n')[0]);
  expect(found.fix.split('\n').filter((line) => firstLines.includes(line))).toHaveLength(1);
});

describe('a refused Host header', () => {
  const url = 'http://mcp.test:8080/mcp';

  test('is not said to have arrived as it was sent', () => {
    const { title, fix } = opening([421, 'Invalid Host header'], {}, { url });
    expect(title).toBe('The server refuses the Host header, which was sent as "mcp.test:8080"');
    expect(fix).toContain('allowed_hosts=["mcp.test", "mcp.test:*"]');
  });

  test.for([
    ['mcp.test', 'The server refuses the host name "mcp.test"'],
    ['backend', 'The server refuses the host name "backend", which a proxy has put in the place of "mcp.test:8080"'],
  ])('is the one that the server quotes: %s', ([name, expected]) => {
    const error = { code: -32000, message: `Invalid Host: ${name}` };
    const { title, fix } = opening([403, JSON.stringify({ jsonrpc: '2.0', error, id: null })], {}, { url });
    expect([title, fix]).toEqual([expected, expect.stringContaining(`allowedHosts: ["${name}"]`)]);
  });
});

describe('the path', () => {
  test('marks the hop that answered, and gives only its fix', () => {
    const { path, fix } = opening([502, NGINX_502], { 'CF-Ray': '1-AMS' });
    expect(path).toBe('client → Cloudflare → ✗ nginx → server');
    expect(fix).not.toContain('Cloudflare');
  });

  test('keeps the order that the user gave, and puts what was seen where it fits', () => {
    const { hops } = opening(
      [500, 'no'],
      { Server: 'uvicorn', 'CF-Ray': '1' },
      { stack: ['nginx', 'haproxy', 'fastapi'] },
    );
    expect(hops).toEqual(['cloudflare', 'nginx', 'haproxy', 'uvicorn', 'fastapi']);
  });

  test("blames no hop for the server's answer that it passed on", () => {
    expect(opening([404], { Via: '1.1 Caddy' })).toMatchObject({ hop: undefined, confirmed: false, hops: ['caddy'] });
  });

  test('does not take an answer that others give too for a sign', () => {
    expect(opening(GO_404)).toMatchObject({
      hops: [],
      hop: undefined,
      confirmed: false,
      fix: expect.stringContaining('Traefik'),
    });
    expect(opening(GO_404, {}, { stack: ['traefik'] }).hop).toBe('traefik');
    expect(opening(GO_404, {}, { stack: ['nginx'] }).fix).not.toContain('Traefik');
  });
});

test("a proxy's own refusal is blamed on it, and the same status from behind it is not", () => {
  expect(opening([413], { Server: 'Caddy' })).toMatchObject({ blames: 'network', hop: 'caddy' });
  const passedOn = opening([413, '{"code":"FST_ERR_CTP_BODY_TOO_LARGE"}'], { Via: '1.1 Caddy' });
  expect(passedOn).toMatchObject({ blames: 'server', hop: undefined, fix: expect.stringContaining('bodyLimit') });
  expect(passedOn.fix).not.toContain('Caddy');
});

test('a path that was only guessed is no sign of a product', () => {
  expect(opening([200], { Server: 'Caddy' }, { url: 'http://mcp.test/gradio_api/mcp/' }).hops).toEqual(['caddy']);
});

test('a redirect from https to http gets the usual fix, although a proxy hides the server', () => {
  const headers = { Location: 'http://mcp.test/mcp', Server: 'Google Frontend' };
  expect(opening([307], headers, { url: 'https://mcp.test/mcp/' }).fix).toMatch(
    /X-Forwarded-Proto.*forwarded-allow-ips/s,
  );
});

describe('a 404 that quotes a path', () => {
  const url = 'http://mcp.test/tools/mcp';

  test.for([
    ['Cannot POST /', /strips part/, true],
    ['{"message":"Route POST://mcp not found"}', /doubles a slash/, true],
    ['{"status":404,"path":"/v1/tools/mcp"}', /changes the path/, true],
    ['Cannot POST /tools/mcp', /prefix \/tools still on/, false],
  ])('%s', ([text, why, confirmed]) => {
    expect(opening([404, text], {}, { url })).toMatchObject({ why: expect.stringMatching(why), confirmed });
  });

  test('says nothing of a proxy where only the last slash differs', () => {
    expect(opening([404, 'Cannot POST /mcp/']).title).toBe('There is no MCP server at /mcp');
  });
});

test.for([
  [200, 'http/not-mcp'],
  [403, 'http/blocked'],
])('a sign-in page with %i is named', ([status, rule]) => {
  const found = opening([status, '<!doctype html><title>Acme</title><input name=p type="password">']);
  expect(found).toMatchObject({ rule, title: expect.stringContaining('sign-in page') });
});

describe('--direct', () => {
  const BROKEN = { answer: [500, 'Internal Server Error'] };

  function compared(atDirect, atControl) {
    const run = new Script();
    const failed = run.post('initialize', BROKEN);
    run.conversation++;
    run.post('initialize', { intent: trial(failed, 'direct'), ...atDirect });
    run.conversation++;
    if (atControl) run.post('initialize', { intent: trial(failed, 'direct-control'), ...atControl });
    return run.report(false);
  }

  test('proves the path at fault, and passes no milestone for it', () => {
    const { findings, milestones } = compared({}, BROKEN);
    expect(findings).toMatchObject([{ blames: 'network', basis: 'experiment', count: 1 }]);
    expect(milestones.channel).not.toBe('passed');
  });

  test('proves nothing where the target works the second time', () => {
    expect(compared({}, {}).findings).toMatchObject([{ blames: 'server', confirmed: false }]);
  });

  test('clears the path, and leaves the cause open', () => {
    const tested = expect.stringContaining('no proxy is at fault');
    expect(compared(BROKEN).findings).toMatchObject([{ blames: 'server', confirmed: false, tested }]);
  });
});

test('no two products share a name', () => {
  const names = PRODUCTS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  expect(names.filter((name, i) => names.indexOf(name) !== i)).toEqual([]);
});

test('a product runs only on products that are known', () => {
  expect(PRODUCTS.flatMap(({ runsOn = [] }) => runsOn).filter((name) => !productNamed(name))).toEqual([]);
});
