import { auth } from '@modelcontextprotocol/sdk/client/auth.js';
import { describe, expect } from 'vitest';
import { always, http } from '../../fixtures/fault.ts';
import { faultsOf, test, until } from '../support/harness.ts';
import { jwt, loginReport, protectedServer, ROBOT, refusing, wordsOf } from '../support/oauth.ts';

const HTML = { 'Content-Type': 'text/html' };
const sentTo = ({ authority }, path) => authority.turns.filter(({ url }) => url.pathname === path);

/** Whether the official client gets as far as opening the browser. */
function sdkTakes({ url }) {
  const redirectUrl = 'http://localhost:9/';
  const nothing = () => undefined;
  const names = ['clientInformation', 'saveClientInformation', 'tokens', 'saveCodeVerifier', 'redirectToAuthorization'];
  const provider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl] },
    ...Object.fromEntries(names.map((name) => [name, nothing])),
  };
  return auth(provider, { serverUrl: url }).then(Boolean, () => false);
}

describe.concurrent('metadata', () => {
  test.for([
    {
      title: /with a slash that this URL lacks/,
      change({ hooks, url, authority }) {
        const document = { resource: `${url}/`, authorization_servers: [authority.origin] };
        hooks.server = (turn) => turn.url.pathname !== '/mcp' && turn.respond(200, document);
      },
    },
    {
      title: /not a JSON object at the first URL/,
      change({ hooks }) {
        hooks.authority = ({ url, respond }) => {
          if (url.pathname.endsWith('authorization-server')) return respond(200, '<html></html>', HTML);
          if (url.pathname.endsWith('openid-configuration')) url.pathname = '/.well-known/oauth-authorization-server';
        };
      },
    },
    {
      title: /is at "\/.well-known\/oauth-authorization-server", where clients do not look/,
      change({ hooks, url, authority }) {
        const document = { resource: url, authorization_servers: [`${authority.origin}/oauth`] };
        hooks.authority = (turn) => turn.url.pathname === '/register' && turn.respond(404);
        hooks.server = (turn) => turn.url.pathname !== '/mcp' && turn.respond(200, document);
      },
    },
  ])('that stops the official SDK is the one error: $title', async ({ title, change }, { lab }) => {
    const server = await protectedServer(lab);
    change(server);
    const { findings } = await lab.report(['handshake', server.url]);
    expect(findings).toMatchObject([{ rule: 'auth/metadata', severity: 'error', title: expect.stringMatching(title) }]);
    expect(await sdkTakes(server)).toBe(false);
  });

  test('must be open to the page that --origin names', async ({ lab }) => {
    const { url } = await protectedServer(lab);
    const { findings } = await lab.report(['handshake', url, '--origin', 'http://localhost:6274']);
    expect(findings.map(({ title }) => title).join()).toContain(
      'metadata is closed to pages from "http://localhost:6274"',
    );
  });

  test.for([
    [{ code_challenge_methods_supported: undefined }, 'warning'],
    [{ response_types_supported: undefined }, 'error'],
    [{ revocation_endpoint: null }, 'error'],
    [{ scopes_supported: 'tools' }, 'error'],
  ])(
    'with the slip %j is as grave as it is to the official SDK, and the sign-in goes on with PKCE',
    async ([metadata, severity], { lab }) => {
      const server = await protectedServer(lab, { metadata });
      const { findings } = await loginReport(lab, server.url);
      const title = expect.stringContaining(Object.keys(metadata)[0]);
      expect([server.state.grants, findings]).toMatchObject([
        ['authorization_code'],
        [{ rule: 'auth/metadata', severity, title }],
      ]);
      expect(await sdkTakes(server)).toBe(severity === 'warning');
      expect(sentTo(server, '/authorize')[0].url.searchParams.get('code_challenge_method')).toBe('S256');
    },
  );

  test('leads to the second authorization server where the first is dead', async ({ lab }) => {
    const server = await protectedServer(lab);
    const listed = {
      resource: server.url,
      authorization_servers: [`${server.authority.origin}/gone`, server.authority.origin],
    };
    server.hooks.server = ({ url, respond }) => url.pathname === '/meta' && respond(200, listed);
    const { code, findings } = await loginReport(lab, server.url);
    expect([code, findings]).toMatchObject([
      0,
      [{ severity: 'warning', why: expect.stringContaining('first authorization server') }],
    ]);
  });

  test('that needs a token itself is named so', async ({ lab }) => {
    const server = await protectedServer(lab);
    server.hooks.server = ({ url, respond }) => url.pathname === '/meta' && respond(401);
    expect((await lab.report(['handshake', server.url])).findings).toMatchObject([
      { rule: 'auth/metadata', fix: expect.stringContaining('Exempt /.well-known/') },
    ]);
  });

  test('that is missing altogether is not taken for a refused registration', async ({ lab }) => {
    const { url } = await lab.serve(
      http({ intercept: ({ url, respond }) => respond(url.pathname === '/mcp' ? 401 : 404) }),
    );
    expect((await loginReport(lab, url)).findings).toMatchObject([
      { title: expect.stringContaining('no OAuth metadata') },
    ]);
  });
});

describe.concurrent('a refused registration', () => {
  test.for([
    ['scope', ({ scope }) => scope, /without a scope/],
    ['redirect URI', ({ redirect_uris }) => redirect_uris[0].includes('127.0.0.1'), /with http:\/\/localhost/],
    ['authenticates', (asked) => asked.token_endpoint_auth_method === 'none', /with a secret/],
    ['grant', (asked) => asked.grant_types.length > 1, /only grant type/],
  ])('is put down to the %s by an experiment, and the sign-in goes on', async ([about, isRefused, tested], { lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/register', [400, { error: 'invalid_client_metadata' }], ({ message }) => isRefused(message));
    const { code, findings } = await loginReport(lab, server.url);
    expect([code, server.state.grants, findings]).toMatchObject([1, ['authorization_code'], [{ basis: 'experiment' }]]);
    expect(findings[0].title).toContain(about);
    expect(findings[0].tested).toMatch(tested);
    expect(findings[0].tested).toContain('That registered a client.');
  });

  test("with a firewall's bare 403 is explained, and not worked around", async ({ lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/register', [403, { message: 'Forbidden' }], ({ body }) => body.includes('127.0.0.1'));
    const { findings } = await loginReport(lab, server.url);
    expect([server.state.grants, findings]).toMatchObject([
      [],
      [{ blames: 'network', title: expect.stringContaining('firewall'), tested: expect.stringContaining('localhost') }],
    ]);
  });

  test('gets few trials, and none where it wants a token', async ({ lab }) => {
    for (const [status, count] of [
      [400, 5],
      [401, 1],
    ]) {
      const server = await protectedServer(lab);
      refusing(server, '/register', [status, 'no']);
      const { findings } = await loginReport(lab, server.url);
      expect([sentTo(server, '/register').length, findings]).toMatchObject([count, [{ confirmed: false }]]);
    }
  });
});

describe.concurrent('an answer that only the official SDK refuses is a warning', () => {
  test.for([
    [{ client_id: 'a' }, /has no "redirect_uris"/],
    [{ client_id: 'a', redirect_uris: [], client_secret: null }, /has null under "client_secret"/],
    [{ client_id: 'a', redirect_uris: [], client_uri: '' }, /an empty text under "client_uri"/],
  ])('for the registration %j', async ([answer, title], { lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/register', [201, answer]);
    const { code, findings } = await loginReport(lab, server.url);
    expect([code, findings, await sdkTakes(server)]).toMatchObject([
      0,
      [{ severity: 'warning', title: expect.stringMatching(title) }],
      false,
    ]);
  });
});

describe.concurrent('a challenge with another status than 401', () => {
  test('is named, and login goes on', async ({ lab }) => {
    const server = await protectedServer(lab);
    server.hooks.server = ({ url, request, respond }) =>
      url.pathname === '/mcp' && !request.headers.authorization && respond(403, 'No token');
    const { findings } = await loginReport(lab, server.url);
    expect([findings, server.state.grants]).toMatchObject([[{ rule: 'auth/challenge' }], ['authorization_code']]);
  });

  test.for([403, 500])('is named for an expired token and %i', async (status, { lab }) => {
    const { url } = await lab.serve(http(always(status, 'no')));
    const { findings } = await lab.report(['handshake', url], { env: { SSE_DOCTOR_TOKEN: jwt({ exp: 1e9 }) } });
    expect(findings.at(-1).title).toContain(`${status}, in place of 401`);
    expect(findings[0].rule).toBe(status === 403 ? 'auth/rejected' : 'auth/challenge');
  });
});

describe.concurrent('a refused authorization', () => {
  test.for([
    [[400, '<html><head><style>.scope{}</style></head><body>Invalid redirect_uri</body></html>', HTML], /redirect URI/],
    [[302, '', { Location: '/error?error=redirect_mismatch' }], /redirect URI/],
    [[400, { error: 'invalid_client' }], /just registered this client/],
  ])('that stays in the browser, as %j, is read from the page', async ([answer, words], { lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/authorize', answer, ({ request }) => request.headers['user-agent'].startsWith('sse-doctor'));
    const run = await lab.report(['login', server.url, '--no-browser']);
    expect([run.code, wordsOf(run.findings[0])]).toEqual([1, expect.stringMatching(words)]);
  });

  test('over a scope that the client has just registered points at the store', async ({ lab }) => {
    const server = await protectedServer(lab, { redirect: { error: 'invalid_scope' } });
    expect((await loginReport(lab, server.url)).findings[0].causes[0].cause).toContain('not stored');
  });

  test('is not read into a page that only turns away programs', async ({ lab }) => {
    const server = await protectedServer(lab);
    let page = '';
    server.hooks.authority = ({ url, request, respond }) => {
      if (url.pathname !== '/authorize' || !request.headers['user-agent'].startsWith('sse-doctor')) return false;
      setTimeout(() => {
        page = url.href;
      }, 300);
      return respond(403, '<html>You may not access this resource</html>', HTML);
    };
    const run = lab.report(['login', server.url, '--no-browser']);
    await fetch(await until(() => page));
    expect((await run).code).toBe(0);
  });
});

describe.concurrent('a refused token request', () => {
  test('for a new code is not called used up', async ({ lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/token', [400, { error: 'invalid_grant' }]);
    const [finding] = (await loginReport(lab, server.url)).findings;
    expect(finding).toMatchObject({ confirmed: false, why: expect.stringContaining('not used up') });
    expect(finding.causes[0].check).toContain('--no-resource');
  });

  test.for([
    [415, 'Unsupported Media Type'],
    [400, { error: 'unsupported_grant_type', error_description: 'grant_type is required' }],
  ])('with %i %j has a form that was not read', async (answer, { lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/token', answer);
    expect((await loginReport(lab, server.url)).findings).toMatchObject([
      { fix: expect.stringContaining('x-www-form-urlencoded') },
    ]);
  });

  test.for(['Cross-site POST form submissions are forbidden', '<html><h1>CSRF verification failed</h1></html>'])(
    'with %j has met a CSRF guard',
    async (words, { lab }) => {
      const server = await protectedServer(lab);
      refusing(server, '/token', [403, words]);
      expect((await loginReport(lab, server.url)).findings).toMatchObject([{ title: expect.stringContaining('CSRF') }]);
      expect(sentTo(server, '/token')).toHaveLength(1);
    },
  );

  const tokens = { access_token: 'without-a-resource', token_type: 'Bearer' };
  function takingNoResource(server) {
    server.state.valid.add('Bearer without-a-resource');
    server.hooks.authority = ({ url, body, respond }) =>
      url.pathname === '/token' &&
      (body.includes('resource=') ? respond(400, { error: 'invalid_request' }) : respond(200, tokens));
  }

  test('is sent again without the resource, and --no-resource leaves that out from the start', async ({ lab }) => {
    const server = await protectedServer(lab);
    takingNoResource(server);
    const env = { ...ROBOT, SSE_DOCTOR_ISSUER: server.authority.origin };
    const { findings, milestones } = await lab.report(['handshake', server.url], { env });
    expect([findings, milestones.handshake]).toMatchObject([
      [{ basis: 'experiment', title: expect.stringContaining(server.url) }],
      'passed',
    ]);
    expect(faultsOf(await loginReport(lab, server.url, ['--no-resource']))).toEqual([]);
    expect(sentTo(server, '/authorize')[0].url.searchParams.has('resource')).toBe(false);
  });
});

describe.concurrent('a client secret that is refused', () => {
  const robot = (lab, { url, authority }, secret = ROBOT.SSE_DOCTOR_CLIENT_SECRET) =>
    lab.report(['handshake', url], {
      env: { ...ROBOT, SSE_DOCTOR_CLIENT_SECRET: secret, SSE_DOCTOR_ISSUER: authority.origin },
    });
  const INVALID_CLIENT = [401, { error: 'invalid_client' }];

  test('is tried by the other method, and the run goes on', async ({ lab }) => {
    const server = await protectedServer(lab, {
      metadata: { token_endpoint_auth_methods_supported: ['client_secret_post'] },
    });
    refusing(server, '/token', INVALID_CLIENT, ({ request }) => !request.headers.authorization);
    const report = await robot(lab, server);
    expect(report).toMatchObject({ code: 0, findings: [{ severity: 'warning', confirmed: true }] });
    expect(wordsOf(report.findings[0])).toMatch(
      /worked with the secret in a Basic header[\s\S]*to client_secret_basic/,
    );
  });

  test('is tried by the other method after a 401 with a vague code', async ({ lab }) => {
    const server = await protectedServer(lab, {
      metadata: { token_endpoint_auth_methods_supported: ['client_secret_post'] },
    });
    refusing(server, '/token', [401, { error: 'invalid_request' }], ({ request }) => !request.headers.authorization);
    expect(await robot(lab, server)).toMatchObject({ code: 0, findings: [{ severity: 'warning', confirmed: true }] });
  });

  test('proves nothing if the control fails in another way', async ({ lab }) => {
    const server = await protectedServer(lab, {
      metadata: { token_endpoint_auth_methods_supported: ['client_secret_post'] },
    });
    const answers = [INVALID_CLIENT, undefined, [429, 'Slow down']];
    server.hooks.authority = ({ url, respond }) => {
      const answer = url.pathname === '/token' && answers.shift();
      return answer && respond(...answer);
    };
    const [finding] = (await robot(lab, server)).findings;
    expect([finding.confirmed, finding.tested]).toEqual([false, expect.not.stringContaining('failed again')]);
  });

  test('proves nothing with a code, which leaves no room for a control', async ({ lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/token', INVALID_CLIENT, () => sentTo(server, '/token').length === 1);
    const env = { SSE_DOCTOR_CLIENT_SECRET: 'a-right-password', SSE_DOCTOR_ISSUER: server.authority.origin };
    const report = await loginReport(lab, server.url, ['--client-id', 'mine'], { env });
    expect(report).toMatchObject({ code: 0, findings: [{ severity: 'warning', confirmed: false }] });
  });

  test('is sent no more than twice, if it is wrong', async ({ lab }) => {
    const server = await protectedServer(lab);
    refusing(server, '/token', INVALID_CLIENT);
    const { code, findings } = await robot(lab, server, 'an-old-password');
    expect([code, findings[0].title, sentTo(server, '/token').length]).toEqual([
      1,
      expect.stringMatching(/ID or secret/),
      2,
    ]);
  });
});
