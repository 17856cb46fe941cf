import { OTHER_PREFIX } from '../../experiments/endpoint.ts';
import { cureOf, outcomeOf } from '../../experiments/outcome.ts';
import { prefixCorrections } from '../../protocol/endpoint.ts';
import { clip } from '../../records/text.ts';
import type { Exchange } from '../../trace/model.ts';
import { proxyThatAnswered, wasAccepted } from '../../trace/refusals.ts';
import {
  andControl,
  byElimination,
  byWording,
  cause,
  curedBy,
  IS_IT_LOGGED,
  ON_WIRE,
  RUN_HANDSHAKE,
  TRY_DIRECT,
} from '../basis.ts';
import { endpointEvidence, exchanges, ref } from '../evidence.ts';
import { ifPlain } from '../http/shared.ts';
import type { Evidence, Hit, Rule } from '../rule.ts';
import { endpointLines, leadsNowhere } from './shared.ts';

const LOST_PREFIX = cause('The endpoint lacks the prefix under which the server is mounted.', RUN_HANDSHAKE);
const NOT_ROUTED = cause("A proxy routes the stream's path, and not the endpoint's.", IS_IT_LOGGED);

const evidenceFor = (x: Exchange): Evidence[] => [
  ...endpointEvidence(x.conversation.stream, 'leads nowhere'),
  ...exchanges(x),
];

function wrongPath(x: Exchange, right: string): Pick<Hit, 'title' | 'blanks' | 'evidence' | 'fix' | 'explains'> {
  const announced = x.conversation.stream?.sse?.endpoint?.url?.pathname ?? '';
  const parameter = x.conversation.session?.name;
  const lost = right.endsWith(announced) && right.slice(0, -announced.length);
  const query = parameter ? `?${clip(parameter, 40)}=<id>` : '';
  return {
    title: lost
      ? `The endpoint lacks the prefix ${clip(lost, 100)}`
      : `The endpoint's path should be ${clip(right, 100)}`,
    blanks: { prefix: ifPlain(lost), route: ifPlain(announced), meant: ifPlain(right) },
    evidence: evidenceFor(x),
    fix: `Have the server announce its public path:\n${endpointLines(clip(right, 200) + query)}`,
    explains: 'refusal',
  };
}

function notRouted(x: Exchange): Hit<'not-routed'> {
  const hop = proxyThatAnswered(x);
  const path = clip(x.url.pathname, 100);
  return {
    ...(hop
      ? ON_WIRE
      : byElimination(NOT_ROUTED, cause('The server announces a path that it does not serve.', TRY_DIRECT))),
    title: hop
      ? `${hop} routes the stream, and not the POSTs to ${path}`
      : 'Nothing takes POSTs at the announced endpoint',
    variant: 'not-routed',
    blames: 'network',
    stops: 'every client',
    blanks: { route: ifPlain(path) },
    evidence: evidenceFor(x),
    why: 'The stream reaches the server, but POSTs to the path that it announces never reach it.',
    fix: 'Route POST on that path to the MCP server, or announce the path that is routed.',
    ifOnTheWay: { title: `A proxy routes the stream, and not the POSTs to ${path}` },
  };
}

export const sseEndpointPrefix: Rule<'sse/endpoint-prefix', 'not-routed'> = {
  id: 'sse/endpoint-prefix',
  severity: 'error',
  milestone: 'channel',
  blames: 'server',
  summary: 'The endpoint gives 404, because a mount prefix is lost or doubled',
  why: 'The server builds the endpoint from the path that it sees. Behind a proxy or a mount point, that is not the path that clients must use.',
  fix: 'Have the server announce the public path, prefix included.',
  errors: ['Error POSTing to endpoint (HTTP 404)', 'Cannot POST /messages', "Client error '404 Not Found' for url"],
  failure(x) {
    const cure = cureOf(x, OTHER_PREFIX);
    if (cure) {
      const right = cure.trial.url.pathname;
      const tested = `Refused as announced (${ref(x)}), found at ${clip(right, 100)} (${ref(cure.trial)}).`;
      return { ...wrongPath(x, right), ...curedBy(cure), tested: tested + andControl(cure) };
    }
    const { stream } = x.conversation;
    if (!leadsNowhere(x) || !stream) return;
    const [likeliest] = outcomeOf(x, OTHER_PREFIX) === 'untried' ? prefixCorrections(x.url, stream.url) : [];
    if (likeliest) return { ...wrongPath(x, likeliest.pathname), ...byWording(LOST_PREFIX, NOT_ROUTED) };
    return notRouted(x);
  },
  exchange(x) {
    if (!x.repairs.some(({ repair }) => repair === 'prefix') || !wasAccepted(x)) return;
    return { ...wrongPath(x, x.url.pathname), ...curedBy({}), tested: `The corrected path works (${ref(x)}).` };
  },
};
