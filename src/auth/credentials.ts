import { discover } from '../client/discover.ts';
import type { Credentials, Wire } from '../client/wire.ts';
import type { Exchange } from '../trace/model.ts';
import { Authority, reportFailure, scopeFor } from './authority.ts';
import { loadSignIn, lockSignIn, type OAuthClient, type SignIn, saveSignIn } from './store.ts';

/** A token that would run out during the handshake is renewed before it. */
const EXPIRY_MARGIN_MS = 5000;

/** A new token that is refused as well will not be helped by a third. */
const LEAST_RENEWAL_GAP_MS = 30_000;

/** Tokens from a stored sign-in or from client credentials. It never involves the user. */
export class OAuthCredentials implements Credentials {
  #signIn?: SignIn;
  #refreshing?: Promise<boolean>;
  #renewedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly wire: Wire,
    private readonly machine: OAuthClient | undefined,
  ) {
    this.#use(loadSignIn(wire.options.url));
  }

  get token(): string | undefined {
    return this.#signIn?.accessToken;
  }

  async prepare(): Promise<void> {
    if ((this.#signIn?.expiresAt ?? Number.POSITIVE_INFINITY) - EXPIRY_MARGIN_MS > Date.now()) return;
    this.#refreshing ??= this.#refresh().finally(() => {
      this.#refreshing = undefined;
    });
    await this.#refreshing;
  }

  async renew(refused: Exchange): Promise<boolean> {
    if (this.wire.clock() - this.#renewedAt < LEAST_RENEWAL_GAP_MS) return false;
    this.#renewedAt = this.wire.clock();
    if (await this.#refresh()) return true;
    const found = this.machine && (await discover(this.wire, refused));
    if (!this.machine || !found?.server || found.broken) return false;
    try {
      this.#use(await Authority.discovered(this.wire, found).signInAsMachine(this.machine, scopeFor(refused, found)));
      return true;
    } catch (error) {
      reportFailure(this.wire, error);
      return false;
    }
  }

  async #refresh(): Promise<boolean> {
    const { wire } = this;
    const old = this.#signIn;
    if (!old?.refreshToken) return false;
    const unlock = await lockSignIn(wire.options.url);
    try {
      if (this.#adoptNewer(old)) return true;
      // The refresh token goes only to the endpoint that issued it, whatever the server advertises by now.
      const renewed = await new Authority(
        wire,
        { issuer: old.issuer, token_endpoint: old.tokenEndpoint },
        old.resource,
      ).refresh(old);
      this.#use(renewed);
      await saveSignIn(wire.options.url, renewed);
      return true;
    } catch (error) {
      this.#signIn = { ...old, refreshToken: undefined };
      reportFailure(wire, error, true);
      return false;
    } finally {
      await unlock();
    }
  }

  /** Another run may have refreshed meanwhile, and used up the refresh token. */
  #adoptNewer(old: SignIn): boolean {
    const stored = loadSignIn(this.wire.options.url);
    const isNewer = stored !== undefined && stored.accessToken !== old.accessToken;
    if (isNewer) this.#use(stored);
    return isNewer;
  }

  #use(signIn: SignIn | undefined): void {
    this.#signIn = signIn;
    for (const secret of [signIn?.accessToken, signIn?.refreshToken]) if (secret) this.wire.conceal(secret);
  }
}
