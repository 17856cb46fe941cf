// Registers a client. Where that is refused, it looks for the one change that gets it through.
import { readingOf, refusedMember } from '../protocol/oauth-errors.ts';
import { type JsonObject, objectOr, textOr, textsIn, tryParse } from '../records/json.ts';
import type { Header } from '../records/records.ts';
import type { Reason, SignInStep } from '../records/sign-in.ts';
import { quote } from '../records/text.ts';
import { type Attempt, type Authority, cureBy } from './authority.ts';
import { registrationStep } from './steps.ts';
import type { OAuthClient } from './store.ts';

export interface Registered {
  client: OAuthClient;
  /** The one to use, which an experiment may have changed. */
  redirectUri: string;
}

export interface Application {
  metadata: JsonObject;
  redirectUri: string;
}

interface Variation extends Application {
  reason: Reason;
  change: string;
}

const JSON_HEADERS: Header[] = [
  ['Accept', 'application/json'],
  ['Content-Type', 'application/json'],
];
/** Servers ration registrations. */
const MAX_TRIALS = 4;
/** The refusal is about the request, or the server has crashed on it. */
const WORTH_TRIALS = [400, 403, 422, 500];

const withOtherLoopback = (uri: string): string =>
  uri.replace(/(?<=\/\/)(?:localhost|127\.0\.0\.1)\b/, (host) => (host === 'localhost' ? '127.0.0.1' : 'localhost'));

function variationsOf({ metadata, redirectUri }: Application, refused: SignInStep, localUri: string): Variation[] {
  const vary = (reason: Reason, change: string, members: JsonObject, uri = redirectUri): Variation => ({
    reason,
    change,
    metadata: { ...metadata, ...members },
    redirectUri: uri,
  });
  const only = (uri: string): Variation =>
    vary('redirect-uri', `with ${uri} as its only redirect URI`, { redirect_uris: [uri] }, uri);
  const member = refusedMember(refused) ?? 'application_type';
  const all = [
    vary('scope', 'without a scope', { scope: undefined }),
    only(localUri),
    only(withOtherLoopback(localUri)),
    vary('client', 'as a client with a secret', { token_endpoint_auth_method: 'client_secret_post' }),
    vary('grant-type', 'with authorization_code as its only grant type', { grant_types: ['authorization_code'] }),
    vary('member', `without ${quote(member)}`, { [member]: undefined }),
  ].filter((each) => JSON.stringify(each.metadata) !== JSON.stringify(metadata));
  const { reason, isCertain } = readingOf(refused);
  const named = all.filter((each) => each.reason === reason);
  return (isCertain ? named : [...new Set([...named, ...all])]).slice(0, MAX_TRIALS);
}

/** oauth4webapi refuses answers that MCP clients accept: a 200, or a secret with no expiry. */
async function attempt(authority: Authority, { metadata }: Application): Promise<Attempt & { client: OAuthClient }> {
  const body = JSON.stringify(metadata);
  const answer = await authority.post(authority.server.registration_endpoint, JSON_HEADERS, body);
  const granted = objectOr(tryParse(answer.text));
  const secret = textOr(granted.client_secret);
  if (secret) authority.agent.conceal(secret);
  const asked = textOr(metadata.token_endpoint_auth_method);
  const method = textOr(granted.token_endpoint_auth_method) ?? (secret && asked === 'none' ? undefined : asked);
  const client = { id: textOr(granted.client_id) ?? '', secret, method };
  return { step: registrationStep(body, answer), x: answer.x, client };
}

/** `localUri` is where this run can take the browser back. */
export async function register(authority: Authority, application: Application, localUri: string): Promise<Registered> {
  const { metadata, redirectUri } = application;
  if (!authority.server.registration_endpoint) {
    const refusal = { known: { reason: 'no-registration' } } as const;
    authority.note({ name: 'registration', redirectUris: textsIn(metadata.redirect_uris), refusal });
  }
  const first = await attempt(authority, application);
  const isWorthTrials = WORTH_TRIALS.includes(first.step.refusal?.status ?? 0);
  for (const variation of isWorthTrials ? variationsOf(application, first.step, localUri) : []) {
    const trial = await attempt(authority, variation);
    if (trial.step.refusal) continue;
    const control = await attempt(authority, application);
    if (!control.step.refusal) {
      authority.note(control.step, control.x);
      return { client: control.client, redirectUri };
    }
    const cure = cureBy(variation, { first, trial, control });
    authority.note({ ...first.step, cure }, first.x);
    authority.note(trial.step, trial.x);
    return { client: trial.client, redirectUri: variation.redirectUri };
  }
  authority.note(first.step, first.x);
  return { client: first.client, redirectUri };
}
