// An authorization server, spoken to through oauth4webapi over our recording client.

import * as oauth from 'oauth4webapi';
import type { Agent } from '../client/agent.ts';
import { challengeParameter } from '../protocol/challenge.ts';
import { mayContact, usualEndpoints } from '../protocol/oauth.ts';
import { guardOf } from '../protocol/oauth-errors.ts';
import { isObject, textsIn, tryParse } from '../records/json.ts';
import type { Header } from '../records/records.ts';
import type { SignInCure, SignInStep } from '../records/sign-in.ts';
import { quote } from '../records/text.ts';
import type { Discovery } from '../trace/discovery.ts';
import { isSuccess } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { SignInFailure, StepRefused } from './failure.ts';
import { guardSecret } from './secret-guard.ts';
import { recordOf, refusalOf, tokenStep } from './steps.ts';
import { type OAuthClient, type SignIn, serverKey } from './store.ts';
import { type TokenRequest, variationFor } from './token-variations.ts';
import { type Tokens, tokensIn } from './tokens.ts';
import { sendWhole, type Whole } from './whole.ts';

/** Takes a new sign-in as soon as it arrives, before the response is judged. */
type Keep = (signIn: SignIn) => void;

/** What the browser came back with, and what was asked for. */
interface Consent {
  parameters: URLSearchParams;
  redirectUri: string;
  verifier: string;
  scope?: string;
}

interface Grant {
  client: OAuthClient;
  /** What still holds where the response is silent. */
  before: Partial<Tokens>;
  keep: Keep;
  /** It is good once, so it cannot be sent again after it has worked. */
  isSpent?: boolean;
  send(
    self: oauth.Client,
    authentication: oauth.ClientAuth,
    options: oauth.TokenEndpointRequestOptions,
  ): Promise<Response>;
}

export interface Attempt {
  step: SignInStep;
  x: Exchange;
}

/** The unchanged request counts as a control only if it was refused in the same way as at first. */
export function cureBy(
  { reason, change }: Pick<SignInCure, 'reason' | 'change'>,
  { first, trial, control }: { first: Attempt; trial: Attempt; control?: Attempt },
): SignInCure {
  const [before, again] = [first.step.refusal, control?.step.refusal];
  const isAlike = again?.status === before?.status && again?.error === before?.error;
  return { reason, change, n: trial.x.n, control: isAlike ? control?.x.n : undefined };
}

/** Giving up on an answer can lose the only refresh token, so a short --timeout does not apply. */
const MIN_SPEND_TIMEOUT_MS = 10_000;

export const scopeFor = (refused: Exchange, { scopes }: Discovery): string | undefined =>
  challengeParameter(refused.response?.headers, 'scope') ?? (scopes?.join(' ') || undefined);

export class Authority {
  readonly server: oauth.AuthorizationServer;
  /** The client that this sign-in imitates. */
  imitates?: string;

  /** An empty `resource` is not sent. */
  constructor(
    readonly agent: Agent,
    metadata: object,
    public resource: string,
    private readonly provenIssuer?: string,
  ) {
    this.server = metadata as oauth.AuthorizationServer;
  }

  static discovered(agent: Agent, { server, resource, provenIssuer }: Discovery): Authority {
    const { origin, pathname } = agent.options.url;
    const ownResource = origin + pathname.replace(/^\/$/, '');
    const metadata = server ?? usualEndpoints(origin);
    return new Authority(agent, metadata, resource ?? ownResource, server ? provenIssuer : origin);
  }

  /** Throws unless the user's own client secret may go to this server. `isTyped` is about the MCP server's URL. */
  guardSecret(isTyped: boolean): void {
    guardSecret({
      typedOrigin: isTyped ? this.agent.options.url.origin : undefined,
      claimedIssuer: this.server.issuer,
      provenIssuer: this.provenIssuer,
      tokenEndpoint: this.server.token_endpoint ?? '',
    });
  }

  /** A URL from the metadata, if it is safe to send secrets to. */
  checked(address: string | undefined, what: string): URL {
    const url = URL.parse(address ?? '');
    if (url && mayContact(url, this.agent.options.url)) return url;
    throw new SignInFailure(
      `The ${what} is not at a public https URL`,
      "Put its https URL in the authorization server's metadata.",
      undefined,
      [quote(address)],
    );
  }

  post(address: string | undefined, headers: Header[], body: string, ms?: number): Promise<Whole> {
    const url = this.checked(address, 'endpoint of the authorization server');
    return sendWhole(this.agent, { method: 'POST', url, headers, body }, ms);
  }

  /** Records a step that the sign-in goes on from, and throws one that ends it. */
  note(step: SignInStep, x?: Exchange, isMild = false): void {
    const whole = { ...step, issuer: this.server.issuer, imitates: this.imitates };
    // A firewall's refusal is explained, and not worked around.
    if (step.refusal && (!step.cure || guardOf(step))) throw new StepRefused(whole, x);
    this.agent.emit(recordOf(whole, x?.n, isMild || step.grant === 'refresh_token'));
  }

  redeem(client: OAuthClient, { parameters, redirectUri, verifier, scope }: Consent, keep: Keep): Promise<void> {
    return this.#spend({
      client,
      before: { scope },
      keep,
      send: (self, authentication, options) =>
        oauth.authorizationCodeGrantRequest(
          this.server,
          self,
          authentication,
          parameters,
          redirectUri,
          verifier,
          options,
        ),
    });
  }

  refresh(old: SignIn, keep: Keep): Promise<void> {
    return this.#spend({
      client: old.client,
      before: old,
      keep,
      send: (self, authentication, options) =>
        oauth.refreshTokenGrantRequest(this.server, self, authentication, old.refreshToken ?? '', options),
    });
  }

  signInAsMachine(client: OAuthClient, scope: string | undefined, keep: Keep): Promise<void> {
    return this.#grant({
      client,
      before: {},
      keep,
      send: (self, authentication, options) => {
        const parameters = new URLSearchParams(options.additionalParameters as Record<string, string>);
        if (scope) parameters.set('scope', scope);
        return oauth.clientCredentialsGrantRequest(this.server, self, authentication, parameters, options);
      },
    });
  }

  /** Ctrl-C stops it before it is sent, or after its tokens are kept. */
  async #spend(grant: Grant): Promise<void> {
    await this.agent.pause(0);
    await this.agent.shield(() => this.#grant({ ...grant, isSpent: true }));
  }

  async #grant(grant: Grant): Promise<void> {
    const usual = { resource: this.resource, method: this.#methodFor(grant.client) };
    const first = await this.#attempt(grant, usual);
    const variation = first.step.refusal && variationFor(first.step, usual);
    const trial = variation && (await this.#attempt(grant, variation.request));
    if (!trial || trial.step.refusal) return this.note(first.step, first.x);
    const control = grant.isSpent ? undefined : await this.#attempt(grant, usual);
    if (control && !control.step.refusal) return this.note(control.step, control.x);
    const cure = cureBy(variation, { first, trial, control });
    // Nothing says how a client that was registered by hand authenticates, so our first try was a guess.
    this.note({ ...first.step, cure }, first.x, cure.reason === 'client' && grant.client.method === undefined);
    this.note(trial.step, trial.x);
  }

  async #attempt({ client, before, keep, send, isSpent }: Grant, { resource, method }: TokenRequest): Promise<Attempt> {
    const { agent, server } = this;
    if (client.secret) agent.conceal(client.secret);
    const authenticated = { ...client, method };
    const self = { client_id: client.id };
    const ms = Math.max(agent.fullTimeout.ms, isSpent ? MIN_SPEND_TIMEOUT_MS : 0);
    let sent!: { form: URLSearchParams; answer: Whole };
    const response = await send(self, authenticationOf(authenticated), {
      additionalParameters: resource ? { resource } : {},
      // `checked` decides instead, since loopback is allowed without TLS.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: async (address, { headers, body }) => {
        const own = Object.entries(headers).filter(([name]) => name !== 'user-agent');
        sent = { form: body, answer: await this.post(address, own, String(body), ms) };
        return responseOf(sent.answer);
      },
    });
    const { x, text } = sent.answer;
    const step = tokenStep(sent.form, sent.answer);
    const tokens = isSuccess(x) ? tokensIn(tryParse(text), before) : undefined;
    if (tokens) {
      for (const token of [tokens.accessToken, tokens.refreshToken]) if (token) agent.conceal(token);
      const { issuer, token_endpoint: tokenEndpoint = '' } = server;
      keep({
        version: 1,
        server: serverKey(agent.options.url),
        resource,
        issuer,
        tokenEndpoint,
        client: authenticated,
        ...tokens,
      });
    }
    if (step.refusal || step.flaw) return { step, x };
    const flaw = await oauth.processGenericTokenEndpointResponse(server, self, response).then(
      () => undefined,
      (error: Error) => refusalOf(sent.answer.status, undefined, error.message),
    );
    return { step: { ...step, refusal: flaw }, x };
  }

  #methodFor({ secret, method }: OAuthClient): string {
    if (!secret) return 'none';
    const methods = textsIn(this.server.token_endpoint_auth_methods_supported);
    const prefersPost = methods.includes('client_secret_post') && !methods.includes('client_secret_basic');
    return method ?? (prefersPost ? 'client_secret_post' : 'client_secret_basic');
  }
}

/** For the library to check. A refusal is not given to it, so the status does not matter. */
function responseOf({ text }: Whole): Response {
  const document = tryParse(text);
  // MCP has no use for an ID token, so one that the library would refuse must not fail the sign-in.
  const body = isObject(document) ? JSON.stringify({ ...document, id_token: undefined }) : text;
  return new Response(body, { headers: { 'content-type': 'application/json' } });
}

function authenticationOf({ id, secret = '', method }: OAuthClient): oauth.ClientAuth {
  if (method === 'client_secret_post') return oauth.ClientSecretPost(secret);
  if (method !== 'client_secret_basic') return oauth.None();
  // The library also escapes - _ and . , which many servers do not undo.
  return (_server, _client, _body, headers) =>
    headers.set('authorization', `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`);
}
