import { metLoadLimit } from '../../experiments/sporadic.ts';
import { duration } from '../../records/text.ts';
import { failureOf, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { ON_WIRE } from '../basis.ts';
import { exchanges } from '../evidence.ts';
import type { Rule } from '../rule.ts';

type Refusal = 'forbidden' | 'server-error' | 'dropped' | 'accepted' | 'silent';

/** How it was refused, unless that is a way that tells a client to go on with initialize. */
function refusalOf(x: Exchange): [Refusal, says: string] | undefined {
  const status = statusOf(x);
  if (x.reply && status < 500) return undefined;
  if (status === 403) return ['forbidden', 'gets 403'];
  if (status >= 500) return ['server-error', `gets ${status}`];
  if (status === 202) return ['accepted', 'gets 202, and no reply'];
  if (failureOf(x) === 'network') return ['dropped', 'loses its connection'];
  return failureOf(x) === 'silence' ? ['silent', `gets no reply in ${duration(x.timeout?.ms ?? 0)}`] : undefined;
}

export const mcpDiscover: Rule<'mcp/discover', Refusal> = {
  id: 'mcp/discover',
  severity: 'warning',
  blames: 'server',
  summary: 'server/discover is refused in a way that stops some clients',
  why: 'Newer clients open with server/discover, and go on to initialize if the server does not know it. Some give up after any other failure.',
  fix: 'Answer a method that the server does not know with the JSON-RPC error -32601, or with 400. If a gateway allows only some methods, add server/discover.',
  errors: ['Version negotiation failed', 'Version negotiation probe'],
  run(trace) {
    const { overview, exchanges: all } = trace;
    if (!overview.hasHandshake || overview.transport !== 'http') return;
    const tries = [...all.values()].filter(({ sent }) => sent?.method === 'server/discover');
    const last = tries.at(-1);
    const refusal = last && tries.every(refusalOf) && !metLoadLimit(last, trace) && refusalOf(last);
    if (!refusal) return;
    const [variant, says] = refusal;
    // Where other requests fail alike, the method is not the reason.
    const meetsSameRefusal = (x: Exchange): boolean =>
      x.role === 'message' && !tries.includes(x) && refusalOf(x)?.[0] === variant && Boolean(failureOf(x));
    if ([...all.values()].some(meetsSameRefusal)) return;
    // A probe waits only a moment, so the reply may just be slow.
    const severity = last.timeout?.shortened ? 'note' : undefined;
    return { ...ON_WIRE, title: `server/discover ${says}`, variant, severity, evidence: exchanges(last) };
  },
};
