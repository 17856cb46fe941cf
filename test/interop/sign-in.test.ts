import { readFileSync } from 'node:fs';
import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect } from 'vitest';
import { http } from '../../fixtures/fault.ts';
import { faultsOf, freePort, test, until } from '../support/harness.ts';
import { wordsOf } from '../support/oauth.ts';
import { callEcho } from '../support/sdk.ts';
import {
  browse,
  fastMcp,
  oauth2Proxy,
  oidcProvider,
  resourceServer,
  SECRET,
  sdkAuthServer,
  secrets,
} from './sign-in-servers.ts';

const KEEP = ['--verbose', '--save', 'run.ndjson', '--html', 'run.html'];
const ECHO = ['call', 'echo', '--arg', 'message=hi', '--url'];

/** Only the stored sign-in may hold a secret. */
function expectNoSecret(lab, output) {
  const files = lab.files().filter((file) => /run\.(?:ndjson|html)$/.test(file));
  const all = output + files.map((file) => readFileSync(file, 'utf8')).join();
  expect(files).toHaveLength(2);
  expect([...secrets].filter((secret) => all.includes(secret.slice(-16)))).toEqual([]);
}

/** Runs a command, and plays the browser if it is asked to. */
async function doctor(lab, args, env) {
  const run = lab.run([...args, '--json', ...KEEP], { env });
  const page = () => /^http\S+response_type=code\S+$/m.exec(run.output.stderr)?.[0];
  await until(() => page() || run.child.exitCode !== null, 40_000);
  if (page()) await browse(page());
  const { stdout, all, code } = await run;
  expectNoSecret(lab, all);
  return { ...JSON.parse(stdout), code };
}

const login = (lab, url, flags = [], env = {}) => doctor(lab, ['login', url, '--no-browser', ...flags], env);
const behindOidc = async (lab, provider, server) => resourceServer(lab, await oidcProvider(lab, provider), server);

const SOUND = { 'oidc-provider': behindOidc, "the SDK's auth router": sdkAuthServer, "FastMCP's OAuth proxy": fastMcp };

/** The official client, as an application would set it up. */
async function signInOfficially(url, [McpClient, Transport]) {
  const redirectUrl = 'http://localhost:9/back';
  const kept = {};
  const keeping = (name) => (value) => {
    kept[name] = value;
  };
  const authProvider = {
    redirectUrl,
    clientMetadata: {
      client_name: 'official',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => kept.client,
    saveClientInformation: keeping('client'),
    tokens: () => kept.tokens,
    saveTokens: keeping('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keeping('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keeping('discovery'),
    redirectToAuthorization: keeping('page'),
  };
  const newClient = () => new McpClient({ name: 'official', version: '1.0.0' });
  const first = new Transport(new URL(url), { authProvider });
  await expect(newClient().connect(first)).rejects.toThrow(/unauthorized/i);
  const { searchParams } = await browse(kept.page, redirectUrl);
  await first.finishAuth(Transport === Transport2 ? searchParams : searchParams.get('code'));
  for (const secret of [kept.verifier, kept.tokens.access_token, kept.tokens.refresh_token])
    if (secret) secrets.add(secret);
  const client = newClient();
  await client.connect(new Transport(new URL(url), { authProvider }));
  const result = await callEcho(client);
  await client.close();
  return result;
}

describe.concurrent('a sound sign-in', () => {
  test.for(Object.keys(SOUND))(
    'at %s works for login, and for both official clients through the proxy',
    async (name, { lab }) => {
      const url = await SOUND[name](lab);
      const proxy = await lab.proxy(url, KEEP);
      for (const sdk of [
        [Client, StreamableHTTPClientTransport],
        [Client2, Transport2],
      ]) {
        expect((await signInOfficially(proxy.url, sdk)).content[0].text).toBe('hi');
      }
      expect(faultsOf(await proxy.stop())).toEqual([]);
      expectNoSecret(lab, (await proxy.run).all);
      expect(faultsOf(await lab.report(['analyze', 'run.ndjson']))).toEqual([]);

      expect(faultsOf(await login(lab, url))).toEqual([]);
      expect((await doctor(lab, [...ECHO, url])).result.content[0].text).toBe('hi');
    },
  );
});

const FIXED = { SSE_DOCTOR_CLIENT_ID: 'fixed', SSE_DOCTOR_CLIENT_SECRET: SECRET };
test('a client that the Python SDK knows with its secret in the body signs in', async ({ lab }) => {
  const port = await freePort();
  const url = await fastMcp(lab, { registered: { id: 'by-hand', redirect_uri: `http://127.0.0.1:${port}/callback` } });
  const flags = ['--client-id', 'by-hand', '--port', String(port)];
  const report = await login(lab, url, flags, { SSE_DOCTOR_CLIENT_SECRET: SECRET });
  expect(report).toMatchObject({ code: 0, findings: [{ rule: 'auth/sign-in', severity: 'warning' }] });
  expect(wordsOf(report.findings[0])).toMatch(/worked with the secret in the body[\s\S]*to client_secret_post/);
  expect((await doctor(lab, [...ECHO, url])).result.content[0].text).toBe('hi');
});

const openServer = async (lab) => (await lab.serve(http())).url;

/** Each makes one mistake, and runs the command that meets it. */
const MISTAKES = [
  {
    name: 'oidc-provider does not know the resource',
    run: async (lab) => login(lab, await behindOidc(lab, { api: false })),
    rule: 'auth/sign-in',
    says: /refused over the resource "http:\S+\/mcp"/,
  },
  {
    name: 'oidc-provider issues tokens for another audience',
    run: async (lab) => login(lab, await behindOidc(lab, { api: { audience: 'api://tools' } })),
    rule: 'auth/rejected',
    says: /a new token, whose audience is "api:\/\/tools"/,
  },
  {
    name: 'oidc-provider issues opaque tokens',
    run: async (lab) => login(lab, await behindOidc(lab, { api: { accessTokenFormat: 'opaque' } })),
    rule: 'auth/rejected',
    says: /expects a JWT/,
  },
  {
    name: 'oidc-provider does not grant the scope',
    run: async (lab) => login(lab, await behindOidc(lab, { api: { scope: 'other' } })),
    rule: 'auth/rejected',
    says: /lacks the scope "tools"[\s\S]*It was asked for/,
  },
  {
    name: 'oidc-provider has registration turned off',
    run: async (lab) => login(lab, await behindOidc(lab, { registration: { enabled: false } })),
    rule: 'auth/sign-in',
    says: /does not let clients register themselves/,
  },
  {
    name: 'oidc-provider wants a token for registration',
    run: async (lab) =>
      login(lab, await behindOidc(lab, { registration: { enabled: true, initialAccessToken: true } })),
    rule: 'auth/sign-in',
    says: /registration is refused[\s\S]*needs a token/,
  },
  {
    name: 'oidc-provider lacks a scope that the server names',
    run: async (lab) => login(lab, await behindOidc(lab, { scopes: ['openid', 'offline_access'] })),
    rule: 'auth/sign-in',
    says: /registration is refused over the scope "tools offline_access"[\s\S]*worked without a scope/,
  },
  {
    name: 'oidc-provider has another redirect URI for the client',
    async run(lab) {
      const issuer = await oidcProvider(lab);
      const env = { SSE_DOCTOR_CLIENT_SECRET: SECRET, SSE_DOCTOR_ISSUER: issuer };
      return login(lab, await resourceServer(lab, issuer), ['--client-id', 'fixed'], env);
    },
    rule: 'auth/sign-in',
    says: /refused over the redirect URI "http:\/\/127.0.0.1:\d+\/callback"/,
  },
  {
    name: 'the client secret is wrong',
    async run(lab) {
      const issuer = await oidcProvider(lab);
      const env = { ...FIXED, SSE_DOCTOR_CLIENT_SECRET: `${SECRET}-old`, SSE_DOCTOR_ISSUER: issuer };
      return doctor(lab, ['handshake', await resourceServer(lab, issuer)], env);
    },
    rule: 'auth/sign-in',
    says: /refused over the client's ID or secret/,
  },
  {
    name: 'the server trusts another issuer than it names',
    async run(lab) {
      const metadata = { authorization_servers: [await oidcProvider(lab)] };
      return login(lab, await behindOidc(lab, {}, { metadata }));
    },
    rule: 'auth/rejected',
    says: /expects another issuer/,
  },
  {
    name: "the SDK's router has an inner resource URL",
    run: async (lab) =>
      login(lab, await sdkAuthServer(lab, () => ({ resourceServerUrl: new URL('http://app:8000/mcp') }))),
    rule: 'auth/resource-mismatch',
    says: /"http:\/\/app:8000\/mcp"/,
  },
  {
    name: "the SDK's router forgets the clients that it registers",
    async run(lab) {
      const forget = ({ clientsStore }) => void Object.assign(clientsStore, { getClient: () => undefined });
      return login(lab, await sdkAuthServer(lab, forget));
    },
    rule: 'auth/sign-in',
    says: /has just registered this client[\s\S]*state in memory/,
  },
  {
    name: 'FastMCP checks for another audience',
    run: async (lab) => login(lab, await fastMcp(lab, { audience: 'api://tools' })),
    rule: 'auth/rejected',
    says: /refuses a new token[\s\S]*audience and required_scopes in its token_verifier/,
  },
  {
    name: 'FastMCP allows only some redirect URIs',
    run: async (lab) => login(lab, await fastMcp(lab, { redirect_uris: ['https://claude.ai/*'] })),
    rule: 'auth/sign-in',
    says: /refused over the redirect URI/,
  },
  {
    name: 'oauth2-proxy guards the path for browsers',
    run: async (lab) => login(lab, await oauth2Proxy(lab, await oidcProvider(lab), await openServer(lab))),
    rule: 'auth/gateway',
    says: /^oauth2-proxy asks for its own sign-in/,
  },
];

describe.concurrent('a mistake is named where', () => {
  test.for(MISTAKES)('$name', async ({ run, rule, says }, { lab }) => {
    const report = await run(lab);
    const errors = report.findings.filter(({ severity }) => severity === 'error');
    expect([report.code, errors.map((finding) => finding.rule), errors.map(wordsOf).join()]).toEqual([
      1,
      [rule],
      expect.stringMatching(says),
    ]);
  });
});

describe.concurrent('the fix for oauth2-proxy', () => {
  async function flagsInFix(lab, issuer, flag) {
    const { findings } = await doctor(lab, ['handshake', await oauth2Proxy(lab, issuer, await openServer(lab))]);
    const line = findings[0].fix.split('\n').find((each) => each.startsWith(`  ${flag}`));
    return line.trim().replaceAll("'", '').split(' ');
  }

  test('lets the MCP path through', async ({ lab }) => {
    const issuer = await oidcProvider(lab);
    const flags = await flagsInFix(lab, issuer, '--skip-auth-route');
    expect(
      (await doctor(lab, [...ECHO, await oauth2Proxy(lab, issuer, await openServer(lab), () => flags)])).code,
    ).toBe(0);
  });

  test('has it take a JWT', async ({ lab }) => {
    const issuer = await oidcProvider(lab);
    const flags = await flagsInFix(lab, issuer, '--skip-jwt-bearer-tokens');
    const filledIn = (own) => flags.map((flag) => flag.replace(/<issuer>=.*/, `${issuer}=${own}`));
    const url = await oauth2Proxy(lab, issuer, await openServer(lab), filledIn);
    async function callWithTokenFor(resource) {
      const body = new URLSearchParams({ grant_type: 'client_credentials', resource });
      const headers = { authorization: `Basic ${btoa(`fixed:${SECRET}`)}` };
      const { access_token } = await (await fetch(`${issuer}/token`, { method: 'POST', headers, body })).json();
      return doctor(lab, [...ECHO, url], { SSE_DOCTOR_TOKEN: access_token });
    }
    expect((await callWithTokenFor(url)).code).toBe(0);
    expect((await callWithTokenFor('https://other.test/')).findings).toMatchObject([
      { rule: 'auth/gateway', title: expect.stringContaining('oauth2-proxy refuses the token') },
    ]);
  });
});
