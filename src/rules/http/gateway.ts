import { isGatewayError } from '../../protocol/status.ts';
import { isFirstContact, isOfHandshake, responseHeader, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { namesSession, proxyThatAnswered } from '../../trace/refusals.ts';
import { byElimination, byWording, cause, IS_IT_LOGGED, ON_WIRE, TRY_DIRECT } from '../basis.ts';
import type { Hit, Rule } from '../rule.ts';
import { CRASH } from '../sse/drops.ts';
import { withHopHeaders } from './shared.ts';

type Variant = 'unhealthy' | 'tunnel' | 'timeout' | 'busy' | 'limited';

const DOWN = cause('The server is down, or still starting.', TRY_DIRECT);
const WRONG_UPSTREAM = cause(
  "The gateway's upstream address or port is wrong.",
  "The gateway's error log names the address that it tried.",
);
const TOO_SLOW = cause(
  'The server takes longer than the gateway waits.',
  "The gateway's error log then speaks of a timeout.",
);
const FAILS_CHECK = cause(
  'The health check fails, although the server runs.',
  "The gateway's log then names the status that the check got.",
);

const HEALTH_CHECK = {
  why: 'The gateway has taken every server out of service. A health check that GETs the MCP path does that to a running server, which answers it with 400, 405 or 406.',
  fix: "Point the health check at a path that answers 200, or have it only connect. Check too that the server runs, and the gateway's upstream address.",
};

/** A gateway may keep the stream's slot after we have hung up, so that closing the stream proves nothing. */
function besideStream(x: Exchange, hop: string): Hit<Variant> | undefined {
  const { listen, stream, hasServed } = x.conversation;
  const isFirstPost = stream?.sse?.endpoint !== undefined && x.before.accepted === 0;
  const workedBefore = hasServed && listen?.sse !== undefined && listen.n < x.n;
  if (statusOf(x) !== 503 || !isOfHandshake(x) || x.author?.means === 'busy' || !(isFirstPost || workedBefore))
    return undefined;
  const other = isFirstPost
    ? cause('The gateway sends this path to another upstream, which is down.', IS_IT_LOGGED)
    : CRASH;
  return {
    ...byElimination(
      cause('The open stream has taken the last connection that the gateway allows.', TRY_DIRECT),
      other,
    ),
    title: `${hop} answers 503 once the GET stream is open`,
    variant: 'busy',
    why: 'The server was reached until the stream was opened. A stream holds its slot for as long as it is open.',
    fix: "Raise the gateway's limit on concurrent connections to the server.",
  };
}

function wordsFor(x: Exchange, hop: string): Hit<Variant> {
  const title = `${hop} answers ${statusOf(x)} in place of the server`;
  const means = x.author?.means;
  if (means === 'tunnel') {
    return {
      ...ON_WIRE,
      title: `${hop} knows this host name, but its tunnel is not connected`,
      variant: 'tunnel',
      why: "No connector on the server's side holds the tunnel open, so requests end at the provider.",
      fix: "Start the tunnel's connector next to the server, and check that the URL is the one that it prints.",
    };
  }
  if (means === 'unhealthy') {
    const causes = byWording(DOWN, FAILS_CHECK, WRONG_UPSTREAM);
    return {
      ...causes,
      ...HEALTH_CHECK,
      title: `${hop} has no healthy server to ask`,
      variant: 'unhealthy',
      ifOnTheWay: HEALTH_CHECK,
    };
  }
  if (means === 'busy' && !isFirstContact(x)) {
    return {
      ...byWording(
        cause(
          'A limit on the rate of requests has no room for a handshake.',
          "The gateway's error log names the limit.",
        ),
        cause('A limit on connections is used up, or a maintenance page is on.', 'It then fails after a pause too.'),
      ),
      title: `${hop} turns the request away with ${statusOf(x)}`,
      variant: 'limited',
      why: 'The gateway answers like this at a rate limit or a connection limit of its own. A handshake takes three or four requests in quick succession.',
      fix: 'Raise the limit and its burst for the MCP path.',
    };
  }
  if (means === 'timeout' || statusOf(x) === 504) {
    return { ...byWording(TOO_SLOW, WRONG_UPSTREAM, DOWN), title, variant: 'timeout' };
  }
  const mayBeCheck = statusOf(x) === 503 && means !== 'unreachable';
  const ifOnTheWay = {
    why: 'The server runs, so the gateway asks at another address, port or scheme, or has taken it out of service.',
    fix: "Point the gateway's upstream at the address, port and scheme that the server listens on.",
  };
  const causes = mayBeCheck ? byWording(DOWN, WRONG_UPSTREAM, FAILS_CHECK) : byWording(DOWN, WRONG_UPSTREAM);
  return { ...causes, title, ifOnTheWay };
}

export const httpGateway: Rule<'http/gateway', Variant> = {
  id: 'http/gateway',
  severity: 'error',
  milestone: 'access',
  blames: 'network',
  summary: 'A gateway cannot reach the server (502 to 504)',
  why: 'A proxy or load balancer answered in place of the server, which is down, still starting, on another port, or too slow.',
  fix: "Check that the server runs, and that the gateway's upstream address and port are the ones that it listens on.",
  errors: [
    '502 Bad Gateway',
    '503 Service Unavailable',
    '504 Gateway Timeout',
    'upstream connect error',
    'no healthy upstream',
  ],
  stops: 'every client',
  showsAtStartUp: true,
  failure(x) {
    const isSaid = x.author?.means === 'unreachable' || x.author?.means === 'tunnel';
    if (!(isGatewayError(statusOf(x)) || isSaid) || namesSession(x)) return;
    const named = /^[\w .-]{1,30}/.exec(responseHeader(x, 'server') ?? '')?.[0];
    const hop = proxyThatAnswered(x) ?? named ?? 'A gateway';
    return { ...(besideStream(x, hop) ?? wordsFor(x, hop)), evidence: withHopHeaders(x) };
  },
};
