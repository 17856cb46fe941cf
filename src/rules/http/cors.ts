import { NO_ORIGIN } from '../../experiments/origin.ts';
import { cureOf } from '../../experiments/outcome.ts';
import { headerValues } from '../../records/headers.ts';
import { clip, duration } from '../../records/text.ts';
import { isProbe, isSuccess, redirectTarget, requestHeader, responseHeader, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { byElimination, byWording, cause, ON_WIRE, READ_THE_LOG, TRY_DIRECT } from '../basis.ts';
import { exchanges, responseHeaders } from '../evidence.ts';
import type { Hit, Rule } from '../rule.ts';
import { originOf } from './shared.ts';

/** What a browser would miss in a response. */
interface Gap extends Pick<Hit, 'title' | 'severity' | 'why' | 'fix'> {
  /** The header that supplies it. */
  header?: string;
}

const SAFELISTED_METHODS = ['GET', 'HEAD', 'POST'];

const itemsOf = (values: string[]): string[] =>
  values
    .flatMap((value) => value.split(','))
    .map((item) => item.trim())
    .filter(Boolean);
const listed = (x: Exchange, header: string): string[] => itemsOf(headerValues(x.response?.headers, header));
const methodAskedFor = (x: Exchange): string | undefined =>
  x.request.method === 'OPTIONS' ? requestHeader(x, 'access-control-request-method') : undefined;

function listsHeader(x: Exchange, list: string, name: string): boolean {
  const names = listed(x, list).map((item) => item.toLowerCase());
  // The wildcard does not cover Authorization.
  return names.includes(name) || (names.includes('*') && name !== 'authorization');
}

function originGap(x: Exchange, subject: string): Gap | undefined {
  const origin = originOf(x);
  const allowed = headerValues(x.response?.headers, 'access-control-allow-origin').join(', ');
  if (allowed === '*' || allowed === origin) return undefined;
  return { title: `${subject} does not allow the origin ${origin}`, header: `Access-Control-Allow-Origin: ${origin}` };
}

function headersGap(x: Exchange): Gap | undefined {
  const asked = itemsOf([requestHeader(x, 'access-control-request-headers')?.toLowerCase() ?? '']);
  const missing = asked.filter((name) => !listsHeader(x, 'access-control-allow-headers', name));
  if (missing.length === 0) return undefined;
  return {
    title: `The preflight does not allow ${clip(missing.join(', '), 100)}`,
    header: `Access-Control-Allow-Headers: ${clip(asked.join(', '), 300)}`,
  };
}

/** Unlike the names of headers, methods are compared with their case. */
function methodGap(x: Exchange, method: string): Gap | undefined {
  const allowed = listed(x, 'access-control-allow-methods');
  if (allowed.includes(method) || allowed.includes('*')) return undefined;
  // A browser needs no listing for these, but Starlette refuses the preflight for any method that it does not list.
  if (SAFELISTED_METHODS.includes(method) && (isSuccess(x) || allowed.length === 0)) return undefined;
  return {
    title: `The preflight does not allow the method ${clip(method, 20)}`,
    header: 'Access-Control-Allow-Methods: GET, POST, DELETE',
  };
}

function unansweredGap(x: Exchange): Gap | undefined {
  const fix = 'Answer OPTIONS at once with 204 and the CORS headers. Check that no firewall or proxy blocks OPTIONS.';
  if (x.timeout) return { title: `The preflight request gets no answer in ${duration(x.timeout.ms)}`, fix };
  const wasCut = x.end?.how === 'error' && x.socket !== undefined;
  return wasCut ? { title: 'The preflight request is dropped without an answer', fix } : undefined;
}

function preflightGap(x: Exchange, method: string): Gap | undefined {
  if (x.dismissed) return undefined;
  if (!x.response) return unansweredGap(x);
  if (redirectTarget(x)) {
    return {
      title: `The preflight request is redirected (${statusOf(x)})`,
      why: 'A browser never follows the redirect of a preflight. Clients outside a browser are not affected.',
      fix: 'Give the page the URL that the redirect leads to, or answer OPTIONS with 204 before redirecting.',
    };
  }
  const refusal = {
    title: `The preflight request gets ${statusOf(x)}`,
    header: `Access-Control-Allow-Origin: ${originOf(x)}   (with 204 for OPTIONS, before any authentication)`,
  };
  if (!isSuccess(x) && !responseHeader(x, 'access-control-allow-headers')) return refusal;
  const gap = originGap(x, 'The response') ?? headersGap(x) ?? methodGap(x, method);
  return gap ?? (isSuccess(x) ? undefined : refusal);
}

/** A page whose DELETE is blocked works, so that is no error. */
function closingGap(x: Exchange): Gap | undefined {
  const gap = preflightGap(x, 'DELETE');
  const why = 'A page ends its session with DELETE. The browser blocks that, so sessions stay open on the server.';
  return gap && { ...gap, severity: 'warning', why };
}

function hiddenHeaderGap(x: Exchange, name: string): Gap | undefined {
  const key = name.toLowerCase();
  if (!responseHeader(x, key) || listsHeader(x, 'access-control-expose-headers', key)) return undefined;
  return {
    title: `The browser hides ${name} from the page`,
    header: 'Access-Control-Expose-Headers: Mcp-Session-Id, WWW-Authenticate',
  };
}

function challengeGap(x: Exchange): Gap | undefined {
  const blocked = originGap(x, `The ${statusOf(x)} response`);
  if (blocked) {
    return {
      ...blocked,
      why: 'The browser hides the whole response, so the page sees a network error and never starts to sign in.',
      fix: `Run the CORS middleware before authentication, so that a refusal has this header too:\n  ${blocked.header}`,
    };
  }
  const hidden = hiddenHeaderGap(x, 'WWW-Authenticate');
  const why = 'The page cannot read where to sign in, or for which scope. It can only try the well-known addresses.';
  return hidden && { ...hidden, severity: 'warning', why };
}

function responseGap(x: Exchange): Gap | undefined {
  if (x.role === 'other' || isProbe(x, 'era')) return undefined;
  const isChallenge = statusOf(x) === 401 || (statusOf(x) === 403 && responseHeader(x, 'www-authenticate'));
  if (isChallenge) return x.intent.kind === 'step' && !cureOf(x, NO_ORIGIN) ? challengeGap(x) : undefined;
  if (x.redirectedTo) return originGap(x, 'The redirect');
  if (!isSuccess(x) || x.dismissed) return undefined;
  const startsSession = x.sent?.method === 'initialize';
  return originGap(x, 'The response') ?? (startsSession ? hiddenHeaderGap(x, 'Mcp-Session-Id') : undefined);
}

function corsGap(x: Exchange): Gap | undefined {
  const isCrossOrigin = /^(?:https?:|null)/.test(originOf(x)) && originOf(x) !== x.url.origin;
  if (!isCrossOrigin) return undefined;
  const method = methodAskedFor(x);
  if (method === undefined) return responseGap(x);
  return method === 'DELETE' ? closingGap(x) : preflightGap(x, method);
}

const UNANSWERED = byElimination(
  cause('The server has no handler for OPTIONS.', READ_THE_LOG),
  cause('A firewall or a proxy blocks OPTIONS.', TRY_DIRECT),
);

export const httpCors: Rule<'http/cors'> = {
  id: 'http/cors',
  severity: 'error',
  milestone: 'access',
  blames: 'server',
  summary: 'A browser would block the request, or hide the session header',
  why: "A page may read another origin's response, and its headers, only where CORS headers allow it. Clients outside a browser are not affected.",
  fix: 'Answer OPTIONS with 204, allow the origin, the MCP headers and DELETE, and expose Mcp-Session-Id and WWW-Authenticate. A 401 needs these headers too.',
  errors: [
    'has been blocked by CORS policy',
    'Failed to fetch',
    'NetworkError when attempting to fetch resource',
    'No valid session ID provided',
  ],
  command: 'handshake <url> --origin <origin>',
  stops: 'no client',
  failure(x) {
    // A browser tells no more than this of a request that CORS has stopped.
    if (x.end?.error?.code !== 'ERR_FAILED') return;
    return {
      ...byWording(
        cause('The response lacks CORS headers.', 'Run sse-doctor handshake <url> --origin <origin>.'),
        cause('An extension or a policy of the browser blocks it.', "The browser's console then says so."),
      ),
      title: 'The browser blocked the request',
      subject: 'Access-Control-Allow-Origin',
    };
  },
  exchange(x) {
    const gap = corsGap(x);
    if (!gap) return;
    const { header, ...words } = gap;
    return {
      ...(x.response ? ON_WIRE : UNANSWERED),
      fix: `Send this header:\n  ${header}`,
      ...words,
      subject: header?.split(':', 1)[0] ?? 'preflight',
      evidence: [...exchanges(x), ...responseHeaders(x, /^access-control-/i)],
    };
  },
};
