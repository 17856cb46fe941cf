import { cureOf } from '../../experiments/outcome.ts';
import { OTHER_PATH } from '../../experiments/path.ts';
import { withoutQuery } from '../../protocol/endpoint.ts';
import { isRedirect, keepsMethod } from '../../protocol/status.ts';
import { clip } from '../../records/text.ts';
import { isSuccess, redirectTarget, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { ON_WIRE } from '../basis.ts';
import { exchanges, ref } from '../evidence.ts';
import type { Hit, Rule } from '../rule.ts';
import { ifPlain, SIGN_IN_GATE } from './shared.ts';

type Variant = 'nowhere' | 'downgrade' | 'origin' | 'method' | 'loop' | 'followed';

const SIGN_IN_WORD = /\b(?:log-?in|sign[-_]?in|o?auth2?|authorize|sso)\b/i;

function redirectFault(x: Exchange, to: URL | undefined): [variant: Variant, title: string] {
  const status = statusOf(x);
  if (!to) return ['nowhere', `The server answers ${status} and names no place to go`];
  if (x.url.protocol === 'https:' && to.protocol === 'http:')
    return ['downgrade', 'The server redirects from https to http'];
  if (to.origin !== x.url.origin) return ['origin', `The server redirects to another origin, ${to.origin}`];
  const losesBody = x.request.method !== 'GET' && !keepsMethod(status) && to.href !== x.url.href;
  return losesBody
    ? ['method', `A ${status} redirect turns the POST into a GET`]
    : ['loop', 'The redirects go round in a loop'];
}

const fixFor = (to: URL): string =>
  `Give clients the final URL, if you trust it, or redirect with 307 on the same origin:\n  ${clip(to.href, 300)}`;

const behindTls = (to: URL | undefined): Pick<Hit, 'why' | 'fix'> => ({
  why: 'A proxy ends TLS, so the server sees plain http, and builds its redirects with that scheme. Clients do not follow them.',
  fix: `Have the proxy send X-Forwarded-Proto, and the server trust it. Until then, give clients the path that needs no redirect: ${clip(to?.pathname ?? '', 100)}`,
});

function toSignIn(x: Exchange, to: URL | undefined): Partial<Pick<Hit, 'title' | 'why' | 'fix'>> {
  const namesSignIn = ({ host, pathname }: URL): boolean => SIGN_IN_WORD.test(host + pathname);
  if (!to || !namesSignIn(to) || namesSignIn(x.url)) return {};
  return {
    ...SIGN_IN_GATE,
    title: `The request is redirected to a sign-in page, ${clip(withoutQuery(to), 100)}`,
  };
}

export const httpRedirect: Rule<'http/redirect', Variant> = {
  id: 'http/redirect',
  severity: 'error',
  milestone: 'channel',
  blames: 'server',
  summary: 'A redirect that clients cannot follow',
  why: 'Clients follow only a redirect that keeps the method and the origin. After a 301 or 302 a POST loses its body, and credentials do not travel to another origin.',
  fix: 'Give clients the final URL, or redirect with 307 or 308 on the same origin.',
  errors: [
    'Redirect response',
    '307 Temporary Redirect',
    '301 Moved Permanently',
    'redirect count exceeded',
    'TooManyRedirects',
    'Method Not Allowed',
  ],
  failure(x, trace) {
    if (!isRedirect(statusOf(x))) return;
    const to = redirectTarget(x);
    const [variant, title] = redirectFault(x, to);
    // Somebody else's client follows such a redirect by itself.
    if (trace.isWatching && variant === 'loop' && to?.href !== x.url.href) {
      return { ...ON_WIRE, title: 'The URL redirects', severity: 'note', variant: 'followed' };
    }
    const there = cureOf(x, OTHER_PATH)?.trial;
    return {
      ...ON_WIRE,
      title,
      variant,
      stops: variant === 'loop' ? 'every client' : undefined,
      fix: to && (variant === 'method' || variant === 'origin') ? fixFor(there?.url ?? to) : undefined,
      tested: there && `The same request worked at ${clip(there.url.pathname, 100)} on this origin (${ref(there)}).`,
      blanks: { route: ifPlain(x.url.pathname) },
      ...(variant === 'downgrade' && behindTls(to)),
      ...toSignIn(x, to),
    };
  },
  exchange(x) {
    if (!x.redirectedFrom || !isSuccess(x) || x.intent.kind !== 'step') return;
    return {
      ...ON_WIRE,
      title: `Each request is redirected to ${clip(x.url.pathname, 100)}`,
      severity: 'note',
      variant: 'followed',
      evidence: exchanges(x.redirectedFrom),
      why: 'Most clients follow it, at the cost of a round trip. Some do not.',
      fix: `Give clients the final path:\n  ${x.url.origin}${clip(x.url.pathname, 300)}`,
    };
  },
};
