import { NO_STREAM } from '../../experiments/other-request.ts';
import { cureOf, outcomeOf } from '../../experiments/outcome.ts';
import { statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { saysAlreadyInUse } from '../../trace/refusals.ts';
import type { Trace } from '../../trace/trace.ts';
import { andControl, byElimination, cause, curedBy, READ_THE_LOG, TRY_DIRECT } from '../basis.ts';
import { exchanges, ref } from '../evidence.ts';
import type { Hit, Rule } from '../rule.ts';

type Variant = 'refused' | 'shared-server';

/** A limit makes a request wait, or turns it away. An exception comes from the server's own code. */
const SHARED_SERVER = {
  variant: 'shared-server',
  title: 'While the GET stream is open, the server fails on every other request',
  blames: 'server',
  why: 'One server or transport object is used for all requests, and it can serve only one at a time. Clients open the stream right after the handshake, so their first real request fails.',
  fix: 'Create a new server and transport for each request, or for each session. Without sessions, also answer GET with 405.',
} as const;

function blockedByStream(x: Exchange): Hit<Variant> | undefined {
  const cure = cureOf(x, NO_STREAM);
  if (!cure) return undefined;
  const isQueued = !x.response || x.timeout !== undefined;
  return {
    ...curedBy(cure),
    title: `Only one request at a time is served: while the GET stream is open, others ${isQueued ? 'wait' : `get ${statusOf(x)}`}`,
    evidence: exchanges(x, cure.trial),
    tested: `It failed with the stream open (${ref(x)}), and worked with it closed (${ref(cure.trial)}).${andControl(cure)}`,
    explains: 'silence',
    variant: isQueued ? undefined : 'refused',
    // A client of Streamable HTTP may get its requests in before it opens the stream.
    stops: !isQueued && x.conversation.transport === 'sse' ? 'every client' : undefined,
    ...((statusOf(x) === 500 || saysAlreadyInUse(x)) && SHARED_SERVER),
  };
}

const ONE_SLOT = byElimination(
  cause('A proxy allows one connection to the server, and the stream has it.', TRY_DIRECT),
  cause('The server has one worker or thread, and the stream has it.', 'Answer GET with 405: the requests then work.'),
  cause('The server hangs once it gets the GET.', READ_THE_LOG),
);

/** Some proxies and servers free a slot only when they next write to the stream, so closing it shows nothing. */
function stalledSinceStream(x: Exchange, trace: Trace): Hit | undefined {
  const { listen } = x.conversation;
  if (!listen || x.n < listen.n || !x.timeout || x.intent.kind !== 'step' || statusOf(listen) >= 300) return undefined;
  // A tool that blocks the server looks the same.
  const outcome = outcomeOf(x, NO_STREAM);
  if (trace.hasCalledTool || outcome === 'untried') return undefined;
  // So does a cold start, but that ends in a reply. A queue ends in a refusal, or holds up a request that was quick before.
  if (outcome === 'flaky' && x.reply && !x.before.hasServed) return undefined;
  const later = x.followUps.filter(({ role }) => role === 'message');
  if (!later.every(({ timeout }) => timeout)) return undefined;
  return {
    ...ONE_SLOT,
    title: 'Since the GET stream opened, no request is answered',
    evidence: exchanges(listen, x),
    tested: `Requests were answered before the stream opened (${ref(listen)}), and ${later.length} more after it were not. Closing the stream did not help at once.`,
    explains: 'silence',
  };
}

const blockage = (x: Exchange, trace: Trace): Hit<Variant> | undefined =>
  blockedByStream(x) ?? stalledSinceStream(x, trace);

export const limitConcurrency: Rule<'limit/concurrency', Variant> = {
  id: 'limit/concurrency',
  severity: 'error',
  milestone: 'replies',
  blames: 'server',
  summary: 'Open streams use up the slots for concurrent requests',
  why: 'A stream holds its connection, worker or slot for as long as it is open. Each client opens one right after the handshake, and needs another slot for each request.',
  fix: 'Raise the limit on concurrent requests or connections, in the server and in each proxy: allow at least two for each client. A lock or a queue around the handler is such a limit. On Streamable HTTP, answering GET with 405 also frees the slot.',
  errors: ['Request timed out', '429 Too Many Requests', 'no available instance'],
  failure: blockage,
  // The ping that first met the blockage works once the stream is closed.
  sporadic: (x, trace) =>
    [...trace.exchanges.values()]
      .filter(({ conversation }) => conversation === x.conversation)
      .map((each) => blockage(each, trace))
      .find(Boolean),
  // Closing the stream lets the stuck request through, so in the end it has not failed.
  exchange: (x, trace) => x.timeout !== undefined && x.reply !== undefined && blockage(x, trace),
};
