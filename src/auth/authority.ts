// An authorization server, spoken to through oauth4webapi over our recording client.
import * as oauth from 'oauth4webapi';
import { CLIENT_INFO } from '../client/identity.ts';
import { Interrupted, type Wire } from '../client/wire.ts';
import { challengeParameter, isSameIssuer, mayContact } from '../protocol/oauth.ts';
import type { Discovery } from '../trace/discovery.ts';
import { isSuccess, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { complaintOf } from '../trace/refusals.ts';
import { objectOr, textOr, textsIn } from '../wire/json.ts';
import { quote } from '../wire/text.ts';
import { type OAuthClient, type SignIn, serverKey } from './store.ts';

/** A step that failed, with what to do about it. */
export class SignInFailure extends Error {
  constructor(
    message: string,
    readonly advice: string,
    readonly at?: Exchange,
    readonly details: string[] = [],
  ) {
    super(message);
  }
}

export function reportFailure(wire: Wire, error: unknown, isMild = false): void {
  if (!(error instanceof SignInFailure)) throw error;
  const { message, advice, at, details } = error;
  wire.emit({ type: 'observation', about: 'sign-in', n: at?.n, subject: message, details, advice, isMild });
}

const TOKEN_ADVICE: Record<string, string> = {
  invalid_client: "Check the client's ID and secret, and which authentication method it is registered with.",
  invalid_grant: 'The code or refresh token is used up or has expired. Run sse-doctor login again.',
  invalid_scope: 'Ask with --scope only for scopes that this client is allowed.',
  invalid_target: "Register the MCP server's URL as a resource (an API, or audience) at the authorization server.",
  unauthorized_client: 'Allow this grant type for the client at the authorization server.',
  unsupported_grant_type: 'Allow this grant type at the authorization server.',
};
const MALFORMED_TOKEN_ADVICE =
  'The token endpoint must answer 200 with JSON that has access_token and "token_type": "Bearer".';

export const scopeFor = (refused: Exchange, { scopes }: Discovery): string | undefined =>
  challengeParameter(refused.response?.headers, 'scope') ?? (scopes?.join(' ') || undefined);

export class Authority {
  readonly server: oauth.AuthorizationServer;
  #last?: Exchange;

  constructor(
    private readonly wire: Wire,
    metadata: object,
    readonly resource: string,
  ) {
    this.server = metadata as oauth.AuthorizationServer;
  }

  static discovered(wire: Wire, { server, resource }: Discovery): Authority {
    const { origin, pathname } = wire.options.url;
    // Revision 2025-03-26 lets a server without metadata use these paths.
    const usual = {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
    };
    return new Authority(wire, server ?? usual, resource ?? origin + pathname.replace(/^\/$/, ''));
  }

  /** A URL from the metadata, if it is safe to send secrets to. */
  checked(address: string | undefined, what: string): URL {
    const url = URL.parse(address ?? '');
    if (url && mayContact(url, this.wire.options.url)) return url;
    throw new SignInFailure(
      `The ${what} is not at a public https URL`,
      "Put its https URL in the authorization server's metadata.",
      undefined,
      [quote(address)],
    );
  }

  async register(redirectUri: string, scope: string | undefined): Promise<OAuthClient> {
    const advice =
      'Register a client by hand, with the redirect URI http://127.0.0.1:<port>/callback, and run:\n  sse-doctor login --client-id <id> --port <port>';
    if (!this.server.registration_endpoint) {
      throw new SignInFailure('The authorization server does not let clients register themselves', advice, undefined, [
        'Its metadata has no registration_endpoint.',
      ]);
    }
    const methods = textsIn(this.server.token_endpoint_auth_methods_supported);
    const method =
      ['none', 'client_secret_basic', 'client_secret_post'].find((name) => methods.includes(name)) ?? 'none';
    const metadata = {
      client_name: CLIENT_INFO.name,
      application_type: 'native',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: method,
      scope,
    };
    await this.#attempt(
      'Client registration',
      () => advice,
      () => oauth.dynamicClientRegistrationRequest(this.server, metadata, this.#options()),
    );
    // The library's own check refuses answers that MCP clients accept: a 200, or a secret with no expiry.
    const { client_id, client_secret, token_endpoint_auth_method } = objectOr(this.#last?.document);
    const id = this.#last && isSuccess(this.#last) && textOr(client_id);
    if (!id) throw new SignInFailure('Client registration is refused', advice, this.#last);
    return {
      id,
      secret: textOr(client_secret),
      method: textOr(token_endpoint_auth_method) ?? (client_secret && method === 'none' ? undefined : method),
    };
  }

  redeem(client: OAuthClient, callback: URLSearchParams, redirectUri: string, verifier: string): Promise<SignIn> {
    return this.#grant('The token request', client, async (self, authentication) => {
      const response = await oauth.authorizationCodeGrantRequest(
        this.server,
        self,
        authentication,
        callback,
        redirectUri,
        verifier,
        this.#options(),
      );
      return oauth.processAuthorizationCodeResponse(this.server, self, response);
    });
  }

  async refresh(old: SignIn): Promise<SignIn> {
    const renewed = await this.#grant('Refreshing the token', old.client, async (self, authentication) => {
      const response = await oauth.refreshTokenGrantRequest(
        this.server,
        self,
        authentication,
        old.refreshToken ?? '',
        this.#options(),
      );
      return oauth.processRefreshTokenResponse(this.server, self, response);
    });
    return { ...renewed, refreshToken: renewed.refreshToken ?? old.refreshToken, scope: renewed.scope ?? old.scope };
  }

  signInAsMachine(client: OAuthClient, scope: string | undefined): Promise<SignIn> {
    const expected = process.env.SSE_DOCTOR_ISSUER;
    if (expected && !isSameIssuer(expected, this.server.issuer)) {
      const advice = 'The client secret was not sent. If that issuer is right, change SSE_DOCTOR_ISSUER.';
      throw new SignInFailure('The server names another issuer than SSE_DOCTOR_ISSUER', advice, undefined, [
        `issuer ${quote(this.server.issuer)}`,
      ]);
    }
    return this.#grant('The client credentials grant', client, async (self, authentication) => {
      const response = await oauth.clientCredentialsGrantRequest(
        this.server,
        self,
        authentication,
        scope ? { scope, resource: this.resource } : { resource: this.resource },
        this.#options(),
      );
      return oauth.processClientCredentialsResponse(this.server, self, response);
    });
  }

  async #grant(
    what: string,
    client: OAuthClient,
    request: (self: oauth.Client, authentication: oauth.ClientAuth) => Promise<oauth.TokenEndpointResponse>,
  ): Promise<SignIn> {
    const { wire, server, resource } = this;
    if (client.secret) wire.conceal(client.secret);
    const methods = textsIn(server.token_endpoint_auth_methods_supported);
    const prefersPost = methods.includes('client_secret_post') && !methods.includes('client_secret_basic');
    const method = client.secret
      ? (client.method ?? (prefersPost ? 'client_secret_post' : 'client_secret_basic'))
      : 'none';
    const advice = (): string =>
      TOKEN_ADVICE[textOr(objectOr(this.#last?.document).error) ?? ''] ?? MALFORMED_TOKEN_ADVICE;
    const tokens = await this.#attempt(what, advice, () =>
      request({ client_id: client.id }, authenticationOf({ ...client, method })),
    );
    for (const token of [tokens.access_token, tokens.refresh_token]) if (token) wire.conceal(token);
    return {
      version: 1,
      server: serverKey(wire.options.url),
      resource,
      issuer: server.issuer,
      tokenEndpoint: server.token_endpoint ?? '',
      client: { ...client, method },
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token,
      expiresAt: tokens.expires_in === undefined ? undefined : Date.now() + tokens.expires_in * 1000,
      scope: tokens.scope,
    };
  }

  async #attempt<T>(what: string, advice: () => string, action: () => Promise<T>): Promise<T> {
    this.#last = undefined;
    try {
      return await action();
    } catch (error) {
      if (error instanceof Interrupted || error instanceof SignInFailure) throw error;
      const at = this.#last as Exchange | undefined;
      if (at && !at.response)
        throw new SignInFailure(
          `${what} gets no answer`,
          'Check that this machine can reach the authorization server.',
          at,
        );
      const reason = at && !isSuccess(at) ? complaintOf(at) || `HTTP ${statusOf(at)}` : (error as Error).message;
      throw new SignInFailure(`${what} fails: ${quote(reason)}`, advice(), at);
    }
  }

  #options() {
    return {
      additionalParameters: { resource: this.resource },
      // `checked` decides instead, since loopback is allowed without TLS.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: (
        address: string,
        request: { method: string; headers: Record<string, string>; body: URLSearchParams | string },
      ) => this.#fetch(address, request),
    };
  }

  async #fetch(
    address: string,
    { method, headers, body }: { method: string; headers: Record<string, string>; body: URLSearchParams | string },
  ): Promise<Response> {
    const { wire } = this;
    const url = this.checked(address, 'endpoint of the authorization server');
    const own = Object.entries(headers).filter(([name]) => name !== 'user-agent');
    const x = await wire.request(
      { method, url, headers: own, body: String(body), intent: { kind: 'probe', purpose: 'sign-in' }, anonymous: true },
      wire.full.ms,
    );
    this.#last = x;
    await wire.expect(x, () => x.end, wire.full);
    return new Response(JSON.stringify(x.document) ?? x.excerpt, {
      status: statusOf(x),
      headers: { 'content-type': 'application/json' },
    });
  }
}

function authenticationOf({ id, secret = '', method }: OAuthClient): oauth.ClientAuth {
  if (method === 'client_secret_post') return oauth.ClientSecretPost(secret);
  if (method !== 'client_secret_basic') return oauth.None();
  // The library also escapes - _ and . , which many servers do not undo.
  return (_server, _client, _body, headers) =>
    headers.set('authorization', `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`);
}
