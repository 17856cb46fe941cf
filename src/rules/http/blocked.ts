import { isOfHandshake, isWebPage, responseHeader, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { isSignInPage, namesRateLimit, namesSession, proxyThatAnswered } from '../../trace/refusals.ts';
import { byWording, cause, IS_IT_LOGGED, ON_WIRE } from '../basis.ts';
import type { Rule } from '../rule.ts';
import { SIGN_IN_GATE, withHopHeaders } from './shared.ts';

export const hasFirewallMark = (x: Exchange): boolean =>
  responseHeader(x, 'cf-mitigated') !== undefined || responseHeader(x, 'x-amzn-waf-action') !== undefined;

const LIKELY = byWording(
  cause('A firewall or an access rule in front of the server refuses this client.', IS_IT_LOGGED),
  cause('The server wants credentials, and answers 403 in place of 401.', 'Run again with SSE_DOCTOR_TOKEN or -H.'),
);

const ACCESS_RULE = {
  why: "The refusal is the proxy's own, so the request never reached the server. A firewall or an access rule refuses this client's address, this method or this path.",
  fix: "Allow GET, POST and DELETE on the MCP path from the client's address, and exempt the path from bot protection.",
};

const IN_THE_BODY = {
  variant: 'content',
  why: 'Other POSTs to this URL got through. A web application firewall reads the body, and takes SQL, HTML, a path or a local URL in the arguments for an attack.',
  fix: "Find the rule in the firewall's log, and exempt the MCP path from the rules that inspect bodies.",
} as const;

const IN_THE_ARGUMENTS = cause(
  'A firewall refuses something in the arguments.',
  'Send the same request with other arguments.',
);
const BY_RATE = cause('A firewall blocks this client after a number of requests.', 'Any other request then fails too.');
const NO_RIGHTS = cause('These credentials may not use this tool.', IS_IT_LOGGED);

/** A firewall answers with a page. A server that refuses a tool says so in JSON. */
const isForItsContent = (x: Exchange): boolean =>
  !isOfHandshake(x) && x.before.accepted > 0 && (isWebPage(x) || x.author?.isInFront === true);

export const httpBlocked: Rule<'http/blocked', 'sign-in' | 'content'> = {
  id: 'http/blocked',
  severity: 'error',
  milestone: 'access',
  blames: 'network',
  summary: 'A firewall or an access rule refuses the request',
  why: 'The refusal asks for no credentials, so it most likely comes from a firewall, a bot filter or an address allow-list. MCP clients cannot solve a browser challenge.',
  fix: "Exempt the MCP path from bot protection, or allow the client's address.",
  errors: ['403 Forbidden', 'Just a moment...', 'Attention Required! | Cloudflare', 'Request blocked'],
  failure(x) {
    if (!(statusOf(x) === 403 || hasFirewallMark(x)) || namesSession(x) || namesRateLimit(x)) return;
    const evidence = withHopHeaders(x);
    if (isSignInPage(x)) {
      return { ...LIKELY, ...SIGN_IN_GATE, title: 'A sign-in page refuses the request', variant: 'sign-in', evidence };
    }
    const hop = proxyThatAnswered(x);
    const title = hop ? `${hop} blocks the request with ${statusOf(x)}` : `The request is blocked with ${statusOf(x)}`;
    if (isForItsContent(x))
      return {
        ...byWording(IN_THE_ARGUMENTS, hop ? BY_RATE : NO_RIGHTS),
        ...IN_THE_BODY,
        title: `${title}, although earlier ones got through`,
        evidence,
      };
    if (hop && !hasFirewallMark(x)) return { ...ON_WIRE, ...ACCESS_RULE, title, evidence };
    return { ...(hasFirewallMark(x) ? ON_WIRE : LIKELY), title, evidence };
  },
};
