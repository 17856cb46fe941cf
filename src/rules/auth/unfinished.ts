import { stopsSignIn, worstSlip } from '../../protocol/oauth-metadata.ts';
import type { Discovery } from '../../trace/discovery.ts';
import type { NotedStep } from '../../trace/sign-ins.ts';
import type { Trace } from '../../trace/trace.ts';
import { byElimination, cause, ON_WIRE } from '../basis.ts';
import type { Hit, Rule } from '../rule.ts';
import { byHand } from './reasons-in-context.ts';
import { stepLine } from './shared.ts';

type Variant = 'discovery' | 'registration' | 'browser' | 'code' | 'token';

const CLIENT_LOG = "Read the client's log.";
const ASKS_USER = cause(
  'The client waits for the user to start the sign-in.',
  'Look for a sign-in button or command in the client.',
);

function afterDiscovery({ server, slips = [], issuer }: Discovery): Hit<Variant> {
  const hit = {
    variant: 'discovery',
    evidence: [{ text: `metadata of ${issuer ?? server?.issuer}, and no request after it` }],
  } as const;
  const slip = worstSlip(slips);
  const refuses = cause(`The client refuses the metadata${slip ? `, which ${slip.says}` : ''}.`, CLIENT_LOG);
  if (server?.registration_endpoint) {
    const causes = slip ? byElimination(refuses, ASKS_USER) : byElimination(ASKS_USER, refuses);
    return {
      ...hit,
      ...causes,
      evidence: [...hit.evidence],
      title: 'The client reads the OAuth metadata, and goes no further',
    };
  }
  return {
    ...hit,
    ...byElimination(cause('The client has no ID, and cannot get one.', CLIENT_LOG), refuses),
    evidence: [...hit.evidence],
    title: 'The client stops at an authorization server that does not let clients register themselves',
    why: 'The metadata has no registration_endpoint, so there is no dynamic client registration.',
    fix: byHand(true),
    blames: 'configuration',
  };
}

function afterStep(step: NotedStep, { signIns }: Trace): Hit<Variant> | undefined {
  const evidence = [stepLine(step)];
  if (step.name === 'registration') {
    const refuses = cause(
      "The client refuses the registration's answer, as for a null or an empty member.",
      CLIENT_LOG,
    );
    const title = 'The client registers, and never opens the authorization page';
    return { ...byElimination(refuses, ASKS_USER), title, variant: 'registration', evidence };
  }
  if (step.name === 'authorization') {
    return {
      ...byElimination(
        cause('The page shows an error, or the user has not finished.', 'Look at the browser.'),
        cause('The code reaches the client, which never redeems it.', CLIENT_LOG),
        cause('Nothing listens at the redirect URI.', 'See whether the browser shows a connection error there.'),
      ),
      title: 'The browser goes off to sign in, and no code is redeemed',
      variant: 'browser',
      evidence,
    };
  }
  const life = signIns.lifeOf(step.issued?.access);
  if (step.grant !== 'authorization_code' || !life || signIns.lastSentAt > step.t) return undefined;
  const isSentWithout = (signIns.challenged?.request.t ?? 0) > step.t;
  const drops = cause('The client refuses the token response, or fails to store it.', CLIENT_LOG);
  return {
    ...(isSentWithout
      ? ON_WIRE
      : byElimination(drops, cause('The client has not connected again yet.', 'Reconnect it.'))),
    title: `The client gets a token, and ${isSentWithout ? 'sends its next request without it' : 'never sends it'}`,
    why: 'The sign-in worked, and the token does not reach the server.',
    fix: 'Have the client send the token as "Authorization: Bearer" with every request. It may have stored it under another URL, or refused the response, whose token_type must be Bearer.',
    variant: 'token',
    evidence,
  };
}

function unredeemed({ signIns }: Trace): Hit<Variant> | undefined {
  const { callback, refresh } = signIns.latest;
  if (!callback?.spent || signIns.usesOf(callback.spent).length > 0) return undefined;
  const isRefreshing = refresh !== undefined && refresh.t > callback.t;
  return {
    ...ON_WIRE,
    title: `The client gets a new code, and never redeems it${isRefreshing ? ': it uses its old refresh token' : ''}`,
    why: 'The user signed in, and the browser was sent back with a code. No token request with that code followed, so the client has no new token.',
    fix: 'Have the client redeem a new code before it uses any stored token. It must still listen at its redirect URI, and find its state and PKCE verifier. Clearing its stored sign-in often helps.',
    variant: 'code',
    evidence: [callback, ...(isRefreshing ? [refresh] : [])].map(stepLine),
    severity: signIns.lastAcceptedAt > callback.t && !isRefreshing ? 'warning' : undefined,
  };
}

function whereItStopped(trace: Trace): Hit<Variant> | undefined {
  const { latest, discovery, challenged } = trace.signIns;
  const step = latest.any;
  // Where no request waits for it, a client may only look for metadata, or only sign in.
  if (!challenged && (!step || step.name === 'token')) return undefined;
  if (step) return step.isWatched && !step.refusal && !step.flaw ? afterStep(step, trace) : undefined;
  const isExplained = discovery?.slips?.some(stopsSignIn);
  return discovery?.server && !isExplained ? afterDiscovery(discovery) : undefined;
}

export const authUnfinished: Rule<'auth/unfinished', Variant> = {
  id: 'auth/unfinished',
  severity: 'error',
  milestone: 'access',
  blames: 'client',
  summary: "The client's sign-in stops half way",
  why: 'No step was refused, and the client did not take the next one.',
  fix: 'Run sse-doctor login <url> --client <name>. If that works, the fault is in the client.',
  errors: ['Authorization with the MCP server failed', 'Existing OAuth client information is required'],
  command: 'proxy <url>',
  stops: 'no client',
  run(trace) {
    const { latest, discovery, lastAcceptedAt } = trace.signIns;
    const { any: step } = latest;
    if (!trace.isWatching) return;
    const stoppedAt = step ?? discovery;
    const isStuck = stoppedAt !== undefined && lastAcceptedAt < stoppedAt.t;
    const hit = unredeemed(trace) ?? (isStuck ? whereItStopped(trace) : undefined);
    return hit ? { ...hit, explains: 'refusal' } : undefined;
  },
};
