import { quote } from '../../records/text.ts';
import { requestHeader, statusOf } from '../../trace/facts.ts';
import { complaintOf, namesSession, proxyThatAnswered } from '../../trace/refusals.ts';
import { byWording, cause, ON_WIRE, READ_THE_LOG } from '../basis.ts';
import type { Rule } from '../rule.ts';

/** What the checks of the Host header say themselves. */
const HOST_CHECK = /\binvalid host\b|\bthis host \(.*\) is not allowed/i;

/** Only a refusal that quotes the name shows what has arrived. */
const QUOTED_HOST = /(?:invalid host(?: header)?: |this host \(")([\w.-]{1,253}(?::\d+)?)(?:"|$)/i;

const hostnameIn = (host: string): string => host.replace(/:\d+$/, '').toLowerCase();

const LIKELY = byWording(
  cause(
    "The name is not on the server's list of hosts.",
    "Run sse-doctor on the server's own machine, with localhost in the URL.",
  ),
  cause("The refusal is about something else, such as this machine's address.", READ_THE_LOG),
);

export const httpHostRejected: Rule<'http/host-rejected'> = {
  id: 'http/host-rejected',
  severity: 'error',
  milestone: 'access',
  blames: 'server',
  summary: 'The Host header is not on the allow-list',
  why: 'A server guards against DNS rebinding with a list of host names, and the Host header that reaches it is not on it. Most allow only localhost until told otherwise, and a proxy may change the name, or drop its port.',
  fix: "Add the name to the server's allow-list of hosts, with its port and without.",
  errors: ['Invalid Host header', '421 Misdirected Request', 'Invalid Host', 'This host is not allowed'],
  stops: 'every client',
  failure(x) {
    const isRefused = statusOf(x) === 400 || statusOf(x) === 403;
    const namesHost = isRefused && /\bhost(?:name)?\b/i.test(complaintOf(x)) && !namesSession(x);
    if (statusOf(x) !== 421 && !namesHost) return;
    const who = proxyThatAnswered(x) ?? 'The server';
    const sent = requestHeader(x, 'host') ?? x.url.host;
    const quoted = QUOTED_HOST.exec(complaintOf(x))?.[1];
    const hostname = hostnameIn(quoted ?? sent);
    const origin = hostname === hostnameIn(sent) ? '' : `, which a proxy has put in the place of ${quote(sent)}`;
    return {
      ...(HOST_CHECK.test(complaintOf(x)) ? ON_WIRE : LIKELY),
      title: quoted
        ? `${who} refuses the host name ${quote(quoted)}${origin}`
        : `${who} refuses the Host header, which was sent as ${quote(sent)}`,
      blanks: { hostname: quote(hostname), anyPort: quote(`${hostname}:*`) },
    };
  },
};
