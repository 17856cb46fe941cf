// The history of a run's sign-ins and tokens, by fingerprint. It holds no more after a day than after a minute.
import { remember } from '../records/bounded-map.ts';
import type { LogRecord, Timed } from '../records/records.ts';
import type { SignInStep } from '../records/sign-in.ts';
import { type Discovery, discoveryFrom } from './discovery.ts';
import { isProbe, isSuccess, requestHeader, statusOf } from './facts.ts';
import type { Exchange } from './model.ts';

export type NotedStep = Timed<SignInStep> & { n?: number };

export interface TokenLife {
  /** The token request that gave it, where that was seen. */
  issuedBy?: NotedStep;
  /** The proxy adds it, and the client knows nothing of it. */
  isLent?: boolean;
  isSent?: boolean;
  accepted?: { t: number; n: number };
  /** The first 401 since it was last accepted. */
  refused?: { t: number; n: number; isSentAgain?: boolean };
}

const MAX_TOKENS = 500;
const MAX_SIGN_INS = 10;
const MAX_FETCHES = 100;

export class SignIns {
  /** The newest step of each kind, and of any kind. */
  readonly latest: Partial<Record<SignInStep['name'] | 'any' | 'refresh' | 'issue', NotedStep>> = {};
  /** The newest codes that were redeemed. */
  readonly redemptions: NotedStep[] = [];
  /** What the proxy found when its client began discovery. */
  discovery?: Timed<Discovery>;
  /** The newest 401 for a request with no token. */
  challenged?: Exchange;
  /** When any token was last sent, and last accepted. */
  lastSentAt = Number.NEGATIVE_INFINITY;
  lastAcceptedAt = Number.NEGATIVE_INFINITY;
  readonly #tokens = new Map<string, TokenLife>();
  /** The newest token requests for each code or refresh token. */
  readonly #uses = new Map<string, NotedStep[]>();
  /** The requests for metadata since the last discovery. */
  readonly #fetches: Exchange[] = [];

  lifeOf = (fingerprint: string | undefined): TokenLife | undefined => this.#tokens.get(fingerprint ?? '');

  usesOf = (fingerprint: string | undefined): NotedStep[] => this.#uses.get(fingerprint ?? '') ?? [];

  note(record: LogRecord, x: Exchange | undefined, target: string): void {
    if (record.type === 'request' && x) this.#noteFetch(x);
    if (record.type === 'response' && x && x.role !== 'other') this.#noteAnswer(x, record.t);
    if (record.type !== 'observation') return;
    const { about, subject, step, t, n } = record;
    if (about === 'lent-token') this.#life(subject).isLent = true;
    else if (step) this.#noteStep({ ...step, t, n });
    else if (about === 'oauth-discovery' && URL.canParse(target)) {
      const fetches = this.#fetches.splice(0).filter(({ redirectedTo }) => !redirectedTo);
      this.discovery = { ...discoveryFrom(subject || undefined, fetches, new URL(target)), t };
    }
  }

  #noteFetch(x: Exchange): void {
    if (!isProbe(x, 'resource-metadata') && !isProbe(x, 'server-metadata')) return;
    // The trace lets go of a watched redirect before the request that follows it.
    x.redirectedFrom ??= this.#fetches.find(({ n }) => n === x.request.redirectOf);
    if (x.redirectedFrom) x.redirectedFrom.redirectedTo = x;
    if (this.#fetches.push(x) > MAX_FETCHES) this.#fetches.shift();
  }

  #life(fingerprint: string): TokenLife {
    const life = this.#tokens.get(fingerprint) ?? {};
    remember(this.#tokens, fingerprint, life, MAX_TOKENS);
    return life;
  }

  #noteAnswer(x: Exchange, t: number): void {
    const fingerprint = x.request.claims?.fingerprint;
    if (statusOf(x) === 401 && !requestHeader(x, 'authorization')) this.challenged = x;
    if (x.request.isSanitized) {
      // The file does not show the token, so any request may have had it.
      this.lastSentAt = t;
      if (isSuccess(x)) this.lastAcceptedAt = t;
    }
    if (!fingerprint) return;
    const life = this.#life(fingerprint);
    life.isSent = true;
    this.lastSentAt = t;
    if (statusOf(x) === 401 && life.refused && x.request.t > life.refused.t) life.refused.isSentAgain = true;
    if (statusOf(x) === 401) life.refused ??= { t, n: x.n };
    if (!isSuccess(x)) return;
    life.accepted = { t, n: x.n };
    life.refused = undefined;
    this.lastAcceptedAt = t;
  }

  #noteStep(step: NotedStep): void {
    const { name, grant, spent, issued } = step;
    Object.assign(this.latest, { [name]: step, any: step });
    if (name !== 'token') return;
    if (grant === 'refresh_token') this.latest.refresh = step;
    if (spent) remember(this.#uses, spent, [...this.usesOf(spent).slice(-1), step], MAX_TOKENS);
    if (!issued) return;
    this.latest.issue = step;
    this.#life(issued.access).issuedBy = step;
    if (grant === 'authorization_code' && this.redemptions.push(step) > MAX_SIGN_INS) this.redemptions.shift();
  }
}
