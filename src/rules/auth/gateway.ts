import { challengeSchemes } from '../../protocol/challenge.ts';
import { withoutQuery } from '../../protocol/endpoint.ts';
import { isAccessRefusal } from '../../protocol/status.ts';
import { signInPageAfter } from '../../trace/discovery.ts';
import { isWebPage, responseHeader, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { isSignInPage } from '../../trace/refusals.ts';
import type { Trace } from '../../trace/trace.ts';
import { byElimination, cause, IS_IT_LOGGED, ON_WIRE, READ_THE_LOG } from '../basis.ts';
import { exchanges, responseHeaders } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { asksForBasic, refusalLines } from './shared.ts';

const isRefusal = (x: Exchange): boolean => isAccessRefusal(statusOf(x));
const asksForBearer = (x: Exchange): boolean => challengeSchemes(x.response?.headers).includes('bearer');

/** The challenge that the same URL gave with no token, where something else seems to have answered the token. */
function otherAuthorBefore(x: Exchange, { signIns: { challenged } }: Trace): Exchange | undefined {
  if (!x.request.claims || !isRefusal(x) || !challenged || !asksForBearer(challenged)) return undefined;
  const isOtherSoftware = responseHeader(x, 'server') !== responseHeader(challenged, 'server');
  return (isWebPage(x) && !isWebPage(challenged)) || (isOtherSoftware && !asksForBearer(x)) ? challenged : undefined;
}

/** The exchange that shows who answers. */
function signOfGateway(x: Exchange, trace: Trace): Exchange | undefined {
  if (x.author?.means === 'sign-in') return x;
  if (!isRefusal(x) || asksForBasic(x)) return undefined;
  // With 403 and no token, http/blocked says the same.
  if (isSignInPage(x) && !asksForBearer(x) && (statusOf(x) === 401 || x.request.claims)) return x;
  return signInPageAfter(x) ?? otherAuthorBefore(x, trace);
}

export const isFromGateway = (x: Exchange, trace: Trace): boolean => signOfGateway(x, trace) !== undefined;

export const authGateway: Rule<'auth/gateway'> = {
  id: 'auth/gateway',
  severity: 'error',
  milestone: 'access',
  blames: 'network',
  summary: "A sign-in gateway answers in the server's place",
  why: "A gateway in front wants its own cookie or token, and the request never reaches the MCP server. MCP clients cannot use a sign-in page, and the server's token means nothing to the gateway.",
  fix: 'Let the MCP path and /.well-known/ through the gateway, and have the server check tokens. Or have the gateway take bearer tokens, and answer 401 with a WWW-Authenticate header that names OAuth metadata.',
  errors: ['Invalid IAP credentials', 'Unexpected content type: text/html'],
  failure(x, trace) {
    const sign = signOfGateway(x, trace);
    if (!sign) return;
    const author = sign.author?.means === 'sign-in' ? sign.author : undefined;
    const likely = byElimination(
      cause('A gateway in front of the server checks who is asking.', IS_IT_LOGGED),
      cause("The server's own sign-in for browsers covers this path.", READ_THE_LOG),
    );
    const both = sign === x ? [x] : [x, sign];
    return {
      ...(author ? ON_WIRE : likely),
      title: `${author?.label ?? 'A layer in front'} ${x.request.claims ? 'refuses the token' : 'asks for its own sign-in'}, in the server's place`,
      evidence: [
        ...refusalLines(x),
        ...exchanges(both[1]),
        ...both.flatMap((each) => responseHeaders(each, /^server$/i)),
      ],
      blanks: { path: x.url.pathname, resource: withoutQuery(x.url), issuer: x.request.claims?.issuer },
    };
  },
};
