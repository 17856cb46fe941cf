import { cureOf } from '../trace/experiments.ts';
import { isProbe, isSuccess, requestHeader, responseHeader, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { complaintOf } from '../trace/refusals.ts';
import { headerValues } from '../wire/headers.ts';
import { clip } from '../wire/text.ts';
import { exchanges, ref, responseHeaders } from './evidence.ts';
import type { Hit, Rule } from './rule.ts';

const base = {
  severity: 'error',
  milestone: 'access',
  blames: 'server',
  command: 'handshake <url> --origin <origin>',
} as const;
const originOf = (x: Exchange): string => clip(requestHeader(x, 'origin') ?? '', 200);
const listIn = (text: string | undefined): string[] =>
  text
    ?.toLowerCase()
    .split(/\s*,\s*/)
    .filter(Boolean) ?? [];

const originRejected: Rule = {
  ...base,
  id: 'http/origin-rejected',
  summary: "The server refuses the page's Origin",
  why: 'The server checks the Origin header, as it should, and this origin is not on its list.',
  fix: 'Add the origin to the list: allowed_origins in the Python SDK, allowedOrigins in the TypeScript SDK.',
  errors: ['Invalid Origin header', 'Invalid Origin', 'Not allowed by CORS'],
  failure(x) {
    const without = cureOf(x, 'origin');
    if (!originOf(x) || !(without || (statusOf(x) === 403 && /origin|cors/i.test(complaintOf(x))))) return;
    return {
      title: `The server refuses requests from ${originOf(x)}`,
      proven: Boolean(without),
      tested: without && `Refused with the Origin header (${ref(x)}), accepted without it (${ref(without)}).`,
      explains: 'refusal',
    };
  },
};

function allows(x: Exchange, header: string, name: string): boolean {
  const listed = listIn(headerValues(x.response?.headers, header).join(','));
  // The wildcard does not cover Authorization.
  return listed.includes(name) || (listed.includes('*') && name !== 'authorization');
}

/** What a browser would miss in this response, and the header that supplies it. */
function corsGap(x: Exchange, isPreflight: boolean): [title: string, header: string] | undefined {
  const origin = originOf(x);
  const allowOrigin = `Access-Control-Allow-Origin: ${origin}`;
  const isUnhandled = !isSuccess(x) && !responseHeader(x, 'access-control-allow-headers');
  if (isPreflight && isUnhandled)
    return [
      `The preflight request gets ${statusOf(x)}`,
      `${allowOrigin}   (with 204 for OPTIONS, before any authentication)`,
    ];
  const allowed = headerValues(x.response?.headers, 'access-control-allow-origin').join(', ');
  if (allowed !== '*' && allowed !== origin) return [`The response does not allow the origin ${origin}`, allowOrigin];
  if (isPreflight) {
    const asked = listIn(requestHeader(x, 'access-control-request-headers'));
    const missing = asked.filter((name) => !allows(x, 'access-control-allow-headers', name));
    const header = `Access-Control-Allow-Headers: ${clip(asked.join(', '), 300)}`;
    if (missing.length > 0) return [`The preflight does not allow ${clip(missing.join(', '), 100)}`, header];
    return isSuccess(x)
      ? undefined
      : [`The preflight request gets ${statusOf(x)}`, 'Access-Control-Allow-Methods: GET, POST, DELETE'];
  }
  const isHidden =
    x.sent?.method === 'initialize' &&
    responseHeader(x, 'mcp-session-id') &&
    !allows(x, 'access-control-expose-headers', 'mcp-session-id');
  return isHidden
    ? ['The browser hides Mcp-Session-Id from the page', 'Access-Control-Expose-Headers: Mcp-Session-Id']
    : undefined;
}

const cors: Rule = {
  ...base,
  id: 'http/cors',
  summary: 'A browser would block the request, or hide the session header',
  why: "A page may read another origin's response, and its headers, only where CORS headers allow it. Clients outside a browser are not affected.",
  fix: 'Answer OPTIONS with 204, allow the origin and the MCP headers, and send Access-Control-Expose-Headers: Mcp-Session-Id.',
  products: {
    express: "With Express:\n  app.use(cors({ origin: ORIGIN, exposedHeaders: ['Mcp-Session-Id'] }))",
    uvicorn:
      'With Starlette:\n  app.add_middleware(CORSMiddleware, allow_origins=[ORIGIN], allow_methods=["*"],\n      allow_headers=["*"], expose_headers=["Mcp-Session-Id"])',
  },
  errors: [
    'has been blocked by CORS policy',
    'Failed to fetch',
    'NetworkError when attempting to fetch resource',
    'No valid session ID provided',
  ],
  // A browser tells no more than this of a request that CORS has stopped.
  failure: (x) =>
    x.end?.error?.code === 'ERR_FAILED' && {
      title: 'The browser blocked the request',
      guess: true,
      variant: 'Access-Control-Allow-Origin',
    },
  exchange(x): Hit | undefined {
    const isPreflight = x.request.method === 'OPTIONS';
    const isJudged = isPreflight
      ? x.response
      : x.role !== 'other' && isSuccess(x) && !x.dismissed && !isProbe(x, 'era');
    const isCrossOrigin = /^(?:https?:|null)/.test(originOf(x)) && originOf(x) !== x.url.origin;
    const [title, header] = (isJudged && isCrossOrigin && corsGap(x, isPreflight)) || [];
    if (!title) return undefined;
    return {
      title,
      variant: header?.split(':', 1)[0],
      evidence: [...exchanges(x), ...responseHeaders(x, /^access-control-/i)],
      fix: `Send this header:\n  ${header}`,
    };
  },
};

export const browserRules: Rule[] = [originRejected, cors];
