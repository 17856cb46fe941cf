// An authorization server that checks what a real one does, and an MCP server behind it.
import { createHash, randomUUID } from 'node:crypto';
import { http } from '../../fixtures/fault.ts';
import { until } from './harness.ts';

export async function protectedServer(lab, { expiresIn = 3600, metadata, redirect } = {}) {
  const state = { secrets: [], grants: [], valid: new Set(), codes: new Map(), refreshToken: undefined };
  const mint = (kind) => state.secrets[state.secrets.push(`${kind}-${randomUUID()}`) - 1];

  function isGranted(form, { authorization }) {
    const asked = state.codes.get(form.get('code'));
    const challenge = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    return {
      authorization_code:
        asked?.get('code_challenge') === challenge && asked.get('redirect_uri') === form.get('redirect_uri'),
      refresh_token: form.get('refresh_token') === state.refreshToken,
      client_credentials: authorization === `Basic ${btoa('ci-robot:robot-password')}`,
    }[form.get('grant_type')];
  }

  const routes = {
    '/.well-known/oauth-authorization-server': ({ url: { origin }, respond }) =>
      respond(200, {
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        code_challenge_methods_supported: ['S256'],
        authorization_response_iss_parameter_supported: true,
        ...metadata,
      }),
    '/register': ({ message, respond }) => respond(201, { ...message, client_id: 'registered' }),
    '/authorize'({ url: { searchParams: query, origin }, respond }) {
      const code = mint('code');
      state.codes.set(code, query);
      return respond(302, '', {
        Location: `${query.get('redirect_uri')}?${new URLSearchParams({ code, state: query.get('state'), iss: origin, ...redirect })}`,
      });
    },
    '/token'({ body, request, respond }) {
      const form = new URLSearchParams(body);
      state.grants.push(form.get('grant_type'));
      if (!isGranted(form, request.headers) || form.get('resource') !== server.url)
        return respond(400, { error: 'invalid_grant' });
      const token = mint('access');
      state.valid.add(`Bearer ${token}`);
      state.refreshToken = mint('refresh');
      return respond(200, {
        access_token: token,
        token_type: 'Bearer',
        expires_in: expiresIn,
        refresh_token: state.refreshToken,
      });
    },
  };
  const authority = await lab.serve(
    http({ intercept: (turn) => routes[turn.url.pathname]?.(turn) ?? turn.respond(404) }),
  );
  const server = await lab.serve(
    http({
      intercept({ url, request, respond }) {
        if (url.pathname === '/meta')
          return respond(200, {
            resource: server.url,
            authorization_servers: [authority.origin],
            scopes_supported: ['tools'],
          });
        const { authorization } = request.headers;
        return (
          !state.valid.has(authorization) &&
          respond(401, `refused ${authorization}`, {
            'WWW-Authenticate': `Bearer resource_metadata="${url.origin}/meta"`,
          })
        );
      },
    }),
  );
  return { ...server, state, authority };
}

/** Runs login, and plays the browser. */
export async function login(lab, url, ...flags) {
  const run = lab.run(['login', url, '--no-browser', ...flags]);
  const [page] = await until(() => /^http\S+authorize\S+$/m.exec(run.output.stderr));
  await fetch(page);
  return run;
}
