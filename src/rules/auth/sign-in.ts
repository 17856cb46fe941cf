import { guardOf, readingOf, refusedMember } from '../../protocol/oauth-errors.ts';
import type { ObservationRecord } from '../../records/observation.ts';
import type { Reason, SignInStep } from '../../records/sign-in.ts';
import { quote } from '../../records/text.ts';
import { complaintOf } from '../../trace/refusals.ts';
import type { Trace } from '../../trace/trace.ts';
import { byElimination, byWording, type Certainty, cause, ON_WIRE, REPRODUCED } from '../basis.ts';
import { exchanges, line, observed } from '../evidence.ts';
import type { Evidence, Hit, Rule } from '../rule.ts';
import { wordsFor } from './reasons.ts';
import { READ_ITS_LOG, type Words } from './reasons-in-context.ts';
import { wasSpentTwice } from './refresh-reused.ts';

const GRANTS: Record<string, string> = {
  authorization_code: 'The token request for a new code',
  refresh_token: 'Refreshing the token',
  client_credentials: 'The client credentials grant',
};

const GUARDS: Partial<Record<Reason, string>> = { csrf: 'a CSRF guard', firewall: 'a firewall' };
const MAX_SHOWN = 120;

function nameOf({ name, grant = '' }: SignInStep): string {
  if (name === 'registration') return 'Client registration';
  if (name !== 'token') return 'The authorization';
  return Object.hasOwn(GRANTS, grant) ? (GRANTS[grant] as string) : 'The token request';
}

function titleOf(step: SignInStep, reason: Reason, about: string | undefined): string {
  const { refusal: { error, description, status } = {}, imitates } = step;
  if (reason === 'no-registration') return 'The authorization server does not let clients register themselves';
  const what = nameOf(step) + (imitates ? ` as ${imitates}` : '');
  if (status === 0) return `${what} gets no answer`;
  const said = reason === 'unknown' || !error ? (description ?? error) : error;
  const verb = reason === 'outage' || reason === 'malformed' ? 'fails' : 'is refused';
  const guard = GUARDS[reason];
  if (guard) return `${what} is blocked, most likely by ${guard}`;
  if (about) return `${what} ${verb} over ${about}${error ? ` (${quote(error, 60)})` : ''}`;
  return `${what} ${verb}: ${said ? quote(said, 120) : `HTTP ${status}`}`;
}

function evidenceFor(step: SignInStep, n: number | undefined, trace: Trace): Evidence[] {
  const { refusal: { error, description } = {}, resource, scope, redirectUris = [] } = step;
  const x = trace.exchanges.get(n ?? 0);
  const asked = Object.entries({ resource, scope, 'redirect URI': redirectUris.join(' ') });
  // The exchange's own line has the start of what the server said.
  const isShown = x !== undefined && description === complaintOf(x) && description.length <= MAX_SHOWN;
  const said = Object.entries({ error, description: !isShown && description });
  return [
    ...exchanges(x),
    ...said.flatMap(([name, value]) => (value ? line(x, `${name} ${quote(value, 380)}`) : [])),
    ...(x || error || description ? [] : [line(x, 'The metadata has no registration_endpoint.')]),
    ...asked.flatMap(([name, value]) => (value ? line(x, `${name} ${quote(value, 300)}`) : [])),
  ].map((each) => ({ ...each, exchange: each.exchange ?? n }));
}

function testedBy(step: SignInStep): string | undefined {
  const { cure, name } = step;
  if (!cure) return undefined;
  const control = cure.control ? ` Unchanged, it failed again (#${cure.control}).` : '';
  const registered = name === 'registration' ? ' That registered a client.' : '';
  return `It worked ${cure.change} (#${cure.n})${guardOf(step) ? '' : ', and the sign-in went on that way'}.${control}${registered}`;
}

function certaintyOf(step: SignInStep, isCertain: boolean, { about, causes }: Words): Certainty {
  const { cure } = step;
  if (causes) return byElimination(...causes);
  if (cure?.control) return REPRODUCED;
  // A code is good once, so no control can follow its cure. An error code may name the resource, but not a method.
  const own = readingOf({ ...step, cure: undefined });
  const isNamed = own.isCertain && own.reason === cure?.reason && cure.reason !== 'client';
  if (cure && !isNamed) {
    return byElimination(
      cause(`The fault is ${about ?? 'what the change has cured'}.`, 'Apply the fix, and sign in again.'),
      cause('The request fails now and then, and the change was luck.', 'Sign in again, with no change.'),
    );
  }
  if (isCertain) return ON_WIRE;
  return byWording(
    cause(`The message is right: the fault is ${about ?? 'what it names'}.`, 'Apply the fix, and sign in again.'),
    cause('The message hides another reason.', READ_ITS_LOG),
  );
}

function refusedStep(step: SignInStep, { n, isMild }: ObservationRecord, trace: Trace): Hit<Reason> {
  const { signIns, now } = trace;
  const { reason, isCertain } = readingOf(step);
  const words = wordsFor(reason, step, trace);
  const { about, why, fix, causes, blames } = words;
  // A refresh token that ran out long ago is an everyday event.
  const isEveryday = isMild || (reason === 'refresh' && !causes);
  const gotPast = (): boolean => step.grant !== 'refresh_token' && (signIns.redemptions.at(-1)?.t ?? 0) > now;
  return {
    ...certaintyOf(step, isCertain, words),
    title: titleOf(step, reason, about),
    subject: `${nameOf(step)} ${refusedMember(step) ?? ''}`,
    variant: reason,
    evidence: evidenceFor(step, n, trace),
    why,
    fix: [fix, step.refusal?.known?.advice].filter(Boolean).join('\n'),
    blanks: { resource: step.resource ?? trace.run.target },
    tested: testedBy(step),
    blames,
    severity: isEveryday ? 'warning' : undefined,
    explains: isEveryday || (step.cure && !guardOf(step)) ? undefined : 'refusal',
    unless: step.isWatched ? () => gotPast() || wasSpentTwice(step, trace) : undefined,
  };
}

/** We can use the answer. Whether it stops the client that is watched shows in what that does next. */
function flawedAnswer(step: SignInStep, n: number | undefined, trace: Trace): Hit<'answer'> {
  const { signIns, now } = trace;
  const what = step.name === 'registration' ? "The registration's answer" : 'The token response';
  const wentOn = (): boolean =>
    (step.name === 'token' ? signIns.lastSentAt : (signIns.latest.authorization?.t ?? 0)) > now;
  return {
    ...ON_WIRE,
    title: `${what} ${step.flaw}`,
    subject: step.name,
    variant: 'answer',
    evidence: [...exchanges(trace.exchanges.get(n ?? 0)).slice(0, 1), { exchange: n, text: `the answer ${step.flaw}` }],
    why: 'The official TypeScript SDK refuses such an answer, so its clients stop here although the server reports success.',
    fix: 'Answer with JSON that has every member that the standard requires, and leave out those that have no value.',
    severity: step.isWatched || (step.name === 'token' && step.grant !== 'refresh_token') ? undefined : 'warning',
    explains: step.isWatched ? 'refusal' : undefined,
    unless: step.isWatched ? wentOn : undefined,
  };
}

export const authSignIn: Rule<'auth/sign-in', Reason | 'answer' | 'proxy-limit'> = {
  id: 'auth/sign-in',
  severity: 'error',
  milestone: 'access',
  blames: 'server',
  summary: 'A step of the OAuth sign-in fails',
  why: 'A sign-in takes an authorization server, a registered client, an authorization and a token request. It stops at this step.',
  fix: "Compare the step's answer with the client's settings at the authorization server.",
  errors: [
    'does not support dynamic client registration',
    'invalid_client',
    'invalid_grant',
    'invalid_target',
    'invalid_scope',
    'redirect_uri mismatch',
    'access_denied',
    'AADSTS9010010',
    'AADSTS50011',
    'rejected request to client-registration service',
  ],
  command: 'login <url>',
  observation(observation, trace) {
    const { about, subject, advice, isMild, n, step } = observation;
    if (step?.refusal) return refusedStep(step, observation, trace);
    if (step?.flaw) return flawedAnswer(step, n, trace);
    const hit = { ...ON_WIRE, title: subject, subject, evidence: observed(observation, trace), fix: advice };
    if (about === 'oauth-limit') {
      const why = 'This comes from the proxy, and is no fault of the client or the server.';
      return { ...hit, why, variant: 'proxy-limit', severity: 'note', blames: 'configuration', stops: 'no client' };
    }
    if (about !== 'sign-in') return;
    return {
      ...hit,
      // A step that stops before any request has met a setting, and no fault of the server.
      blames: n === undefined ? 'configuration' : undefined,
      severity: isMild ? 'warning' : undefined,
      explains: isMild ? undefined : 'refusal',
    };
  },
};
