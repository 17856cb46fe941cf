// Relays a client's registration, authorization and token requests, and records each as a step.

import { openPage } from '../auth/page.ts';
import { authorizationStep, callbackStep, formIn, recordOf, registrationStep, tokenStep } from '../auth/steps.ts';
import { sendWhole, type Whole } from '../auth/whole.ts';
import type { Agent } from '../client/agent.ts';
import { fingerprintOf } from '../protocol/oauth.ts';
import { remember } from '../records/bounded-map.ts';
import { headerValue } from '../records/headers.ts';
import { isObject, type JsonObject, objectOr, textOr, textsIn, tryParse } from '../records/json.ts';
import type { Header } from '../records/records.ts';
import type { SignInStep } from '../records/sign-in.ts';
import { type Addresses, type Endpoint, OWN_PATHS, withOrigin } from './addresses.ts';

/** A request of the client, or of its browser. */
export interface Visit {
  method: string;
  /** On the target's origin. */
  url: URL;
  /** The proxy's origin, as the client names it. */
  proxy: string;
  body: string;
  headersFor(destination: URL): Header[];
}

/** A status of 0 stands for no answer. */
export interface Reply {
  status: number;
  headers: Header[];
  text: string;
}

/** An authorization whose browser comes back by way of the proxy. */
interface Detour {
  asked: SignInStep;
  redirectUri: string;
  server: JsonObject;
}

const MAX_KEPT = 200;
/** Giving up on an answer can lose the client its only refresh token. */
const MIN_TIMEOUT_MS = 30_000;
const INSTEAD = 'Point the client straight at the server, or run sse-doctor login <url> --client <name>.';

const redirectTo = (url: URL): Reply => ({ status: 302, headers: [['Location', url.href]], text: '' });
const replyOf = ({ status, x, text }: Whole): Reply => ({ status, headers: x.response?.headers ?? [], text });

/**
 * The client takes the proxy for the issuer. An authorization server that names itself in the redirect (RFC 9207) would
 * contradict that, so such a redirect makes a detour through the proxy, which a registration must allow for.
 */
const namesItself = (server: JsonObject): boolean => server.authorization_response_iss_parameter_supported === true;

export class SignInSteps {
  /** The redirect URIs of each client that is also registered with the proxy's. */
  readonly #clients = new Map<string, string[]>();
  /** By `state`. */
  readonly #detours = new Map<string, Detour>();
  /** The client's redirect URI for each code that made the detour, by fingerprint. */
  readonly #detouredCodes = new Map<string, string>();
  readonly #limits = new Set<string>();

  constructor(
    private readonly agent: Agent,
    private readonly addresses: Addresses,
  ) {}

  async carry(name: Endpoint, visit: Visit, endpoint: URL, server: JsonObject): Promise<Reply> {
    if (name === 'authorization_endpoint') return this.#authorize(visit, endpoint, server);
    if (visit.method !== 'POST') return replyOf(await this.#send(visit, endpoint));
    if (name === 'registration_endpoint') return this.#register(visit, endpoint, server);
    return this.agent.shield(() => this.#token(visit, endpoint, server));
  }

  callback({ url, proxy }: Visit): Reply | undefined {
    const state = url.searchParams.get('state') ?? '';
    const detour = this.#detours.get(state);
    if (!detour) return undefined;
    this.#detours.delete(state);
    const back = new URL(detour.redirectUri);
    for (const [name, value] of url.searchParams) back.searchParams.append(name, value);
    const code = url.searchParams.get('code');
    if (code) remember(this.#detouredCodes, fingerprintOf(code), detour.redirectUri, MAX_KEPT);
    return this.#sendBack(back, detour, proxy);
  }

  #send({ method, body, headersFor }: Visit, url: URL, sent = body): Promise<Whole> {
    const ms = Math.max(this.agent.fullTimeout.ms, MIN_TIMEOUT_MS);
    return sendWhole(this.agent, { method, url, headers: headersFor(url), body: sent || undefined }, ms);
  }

  #note(step: SignInStep, server: JsonObject, n?: number): void {
    this.agent.emit(recordOf({ ...step, issuer: textOr(server.issuer), isWatched: true }, n));
  }

  #noteLimit(subject: string, detail: string): void {
    if (this.#limits.has(subject)) return;
    this.#limits.add(subject);
    this.agent.emit({ type: 'observation', about: 'oauth-limit', subject, details: [detail], advice: INSTEAD });
  }

  async #register(visit: Visit, endpoint: URL, server: JsonObject): Promise<Reply> {
    const asked = objectOr(tryParse(visit.body));
    const own = visit.proxy + OWN_PATHS.callback;
    const uris = textsIn(asked.redirect_uris);
    const widened = JSON.stringify({ ...asked, redirect_uris: [...uris, own] });
    let answer = namesItself(server) && uris.length > 0 ? await this.#send(visit, endpoint, widened) : undefined;
    const granted = objectOr(tryParse(answer?.text ?? ''));
    if (answer && typeof granted.client_id === 'string') {
      const listed = textsIn(granted.redirect_uris);
      if (listed.includes(own)) remember(this.#clients, granted.client_id, uris, MAX_KEPT);
      const redirect_uris = granted.redirect_uris && listed.filter((uri) => uri !== own);
      answer = { ...answer, text: JSON.stringify({ ...granted, redirect_uris }) };
    } else answer = await this.#send(visit, endpoint);
    this.#note(registrationStep(visit.body, answer), server, answer.x.n);
    return replyOf(answer);
  }

  async #authorize({ url, proxy }: Visit, endpoint: URL, server: JsonObject): Promise<Reply> {
    const page = new URL(endpoint);
    for (const [name, value] of url.searchParams)
      page.searchParams.append(name, name === 'resource' ? this.addresses.realResource(value, proxy) : value);
    const query = page.searchParams;
    const asked = authorizationStep(query);
    const detour = { asked, server, redirectUri: query.get('redirect_uri') ?? '' };
    this.#note(asked, server);
    if (query.has('request') || query.has('request_uri')) {
      this.#noteLimit(
        'The proxy cannot carry a pushed or signed authorization',
        "Its resource is the proxy's URL, and cannot be changed.",
      );
      return redirectTo(page);
    }
    // With prompt=none, the answer depends on the browser's cookies alone.
    const seen = query.get('prompt') === 'none' ? undefined : await openPage(this.agent, page);
    if (seen?.back) return this.#sendBack(seen.back, detour, proxy, seen.x.n);
    if (seen?.refusal) this.#note({ ...asked, refusal: seen.refusal }, server, seen.x.n);
    else if (namesItself(server)) this.#arrangeDetour(query, detour, proxy);
    return redirectTo(page);
  }

  #arrangeDetour(query: URLSearchParams, detour: Detour, proxy: string): void {
    const registered = this.#clients.get(query.get('client_id') ?? '');
    // The proxy sends a code on only where the authorization server would have.
    if (registered?.includes(detour.redirectUri) && URL.canParse(detour.redirectUri)) {
      remember(this.#detours, query.get('state') ?? '', detour, MAX_KEPT);
      query.set('redirect_uri', proxy + OWN_PATHS.callback);
      return;
    }
    this.#noteLimit(
      'A client that checks the issuer cannot finish this sign-in through the proxy',
      "The redirect will name the real issuer, and the client expects the proxy. The proxy can repair that only for a client that has registered through it, with the proxy's redirect URI too.",
    );
  }

  #sendBack(back: URL, { asked, server }: Detour, proxy: string, n?: number): Reply {
    this.#note(callbackStep(back.searchParams, asked), server, n);
    const issuer = back.searchParams.get('iss');
    if (issuer && issuer === server.issuer) back.searchParams.set('iss', withOrigin(issuer, proxy));
    return redirectTo(back);
  }

  async #token(visit: Visit, endpoint: URL, server: JsonObject): Promise<Reply> {
    const form = formIn(visit.body);
    if (form.has('client_assertion') || headerValue(visit.headersFor(endpoint), 'dpop')) {
      this.#noteLimit(
        'The proxy cannot carry a signed token request',
        "A client assertion or a DPoP proof names the proxy's URL, and cannot be changed.",
      );
    }
    const resource = form.get('resource');
    const real = resource && this.addresses.realResource(resource, visit.proxy);
    const isDetoured = this.#detouredCodes.get(fingerprintOf(form.get('code') ?? '')) === form.get('redirect_uri');
    const changes = {
      ...(real && real !== resource && { resource: real }),
      ...(isDetoured && { redirect_uri: visit.proxy + OWN_PATHS.callback }),
    };
    const answer = await this.#send(visit, endpoint, bodyWith(visit.body, changes));
    if (real) form.set('resource', real);
    this.#note({ ...tokenStep(form, answer), isJson: isObject(tryParse(visit.body)) }, server, answer.x.n);
    return replyOf(answer);
  }
}

/** The body stays in its own format, since that may be the fault. */
function bodyWith(body: string, changes: Record<string, string>): string {
  if (Object.keys(changes).length === 0) return body;
  const json = tryParse(body);
  if (isObject(json)) return JSON.stringify({ ...json, ...changes });
  const form = new URLSearchParams(body);
  for (const [name, value] of Object.entries(changes)) form.set(name, value);
  return form.toString();
}
