import { NO_SSE_STREAM, PING_AFTER_SILENCE } from '../../experiments/other-request.ts';
import { recoveryOf, trialsOf } from '../../experiments/outcome.ts';
import { duration } from '../../records/text.ts';
import { subjectOf } from '../../trace/describe.ts';
import { channelOf, failureOf, isProbe, isStartUp, isSuccess, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { byElimination, byWording, cause, IS_IT_LOGGED, READ_THE_LOG, TRY_DIRECT } from '../basis.ts';
import { exchanges, rawLines, ref } from '../evidence.ts';
import type { Hit, Rule } from '../rule.ts';
import { NO_FLUSH, PROXY_BUFFERS, sseBuffered } from '../sse/buffered.ts';

const NOTICEABLE_WAIT_MS = 2000;

const HANGS = cause('The handler hangs or throws.', READ_THE_LOG);
const HANGS_OR_QUEUES = cause(
  "The handler hangs, or waits for a worker or a lock that another client's stream holds.",
  "Read the server's log. Then restart the server, and run this again before any other client connects.",
);
const SLOW = cause('The server is only slow.', 'Run again with a longer --timeout or --call-timeout.');
const HELD_BACK = cause('A proxy holds back the request or the reply.', TRY_DIRECT);

function isStillWaiting(x: Exchange): boolean {
  if (x.role === 'stream') return !x.sse?.endpoint;
  return x.sent?.kind === 'request' && !x.reply && !x.cancelled && !x.sse?.events;
}

function noReply(x: Exchange): Pick<Hit, 'title' | 'subject' | 'evidence' | 'symptom' | 'unless'> {
  const channel = channelOf(x);
  const leftover = channel.sse?.reader.unfinished;
  const what = x.timeout ? `no reply in ${duration(x.timeout.ms)}` : `${statusOf(x)}, and no reply`;
  return {
    title: `${subjectOf(x)} gets ${what}`,
    subject: subjectOf(x),
    evidence: [...exchanges(x), ...(leftover ? rawLines(channel, leftover) : [])],
    symptom: 'silence',
    unless: () => x.reply !== undefined,
  };
}

/** HTTP+SSE takes a message in one request, and answers it in another. */
function neverOnStream(x: Exchange, tested: string | undefined): Hit<'other-process'> {
  const otherProcess = cause(
    'The POST goes to another process than the one that holds the stream.',
    'Log the process ID in both handlers.',
  );
  return {
    ...noReply(x),
    ...byElimination(otherProcess, HANGS, HELD_BACK),
    variant: 'other-process',
    tested,
    why: 'Each POST is accepted, and nothing comes on the stream. Only the process that holds the stream can write to it, and another process or instance shares no memory with that one.',
    fix: "Use Streamable HTTP, which answers in the POST's own response. Or run one process, or pass replies between processes through a shared store. Check too that the server is connected to this session's transport, and that no proxy buffers the stream.",
  };
}

/** Some proxies free a slot only when the server next writes to the stream, so closing it shows nothing. */
function keptOutByStream(x: Exchange): Hit<'one-slot'> | undefined {
  const [alone] = x.conversation.stream ? trialsOf(x, NO_SSE_STREAM) : [];
  if (!alone?.timeout) return undefined;
  const oneSlot = cause('A proxy allows one connection to the server, and the stream has it.', TRY_DIRECT);
  const oneWorker = cause('The server has one worker or thread, and the stream has it.', IS_IT_LOGGED);
  return {
    ...noReply(x),
    ...byElimination(oneSlot, oneWorker, HANGS),
    variant: 'one-slot',
    tested: `No POST got even a status, whatever its body. Closing the stream did not help at once (${ref(alone)}).`,
    why: 'The stream opens, and from then on no request is answered. Where only one request at a time is served, the open stream takes the slot.',
    fix: "Raise the limit on concurrent requests or connections, in the server and in each proxy. If the POST is in the server's log, look for a handler that hangs.",
  };
}

/** Until a POST has gone unanswered too, nothing says that the server hangs, and a stream is what buffers hold back. */
function streamAlone(x: Exchange): Hit | undefined {
  if (x.role !== 'stream' || [x.parent, ...x.followUps].some((other) => other?.role === 'message')) return undefined;
  const stuck = cause('The server hangs, or is only slow.', 'Run again with a longer --timeout, and read its log.');
  return {
    ...noReply(x),
    ...byElimination(PROXY_BUFFERS, NO_FLUSH, stuck),
    why: sseBuffered.why,
    fix: sseBuffered.fix,
  };
}

function silence(x: Exchange): Hit<'other-process'> {
  const [ping] = trialsOf(x, PING_AFTER_SILENCE);
  if (ping?.reply) {
    const tested = `The server still answers a ping (${ref(ping)}), so the connection works.`;
    return { ...noReply(x), ...byElimination(HANGS, SLOW), tested };
  }
  const tested = ping && `A ping got no quick answer either (${ref(ping)}).`;
  if (x.conversation.stream && isSuccess(x) && !x.conversation.opening) return neverOnStream(x, tested);
  return { ...noReply(x), ...byElimination(x.response ? HANGS : HANGS_OR_QUEUES, HELD_BACK, SLOW), tested };
}

function emptyAnswer(x: Exchange): Hit {
  const inPlace = cause('A proxy answers in place of the server.', IS_IT_LOGGED);
  if (x.garbled || x.conversation.stream) return { ...noReply(x), ...byElimination(HANGS, inPlace) };
  const noBody = cause('The server ends the response before it has the reply.', READ_THE_LOG);
  return {
    ...noReply(x),
    ...(statusOf(x) === 202 ? byWording(noBody, inPlace) : byElimination(inPlace, noBody)),
    why: "On Streamable HTTP, the reply to a request belongs in the POST's own response. 202 is for notifications.",
    fix: 'Answer the POST with 200 and the JSON-RPC reply.',
  };
}

/** A server drops a question that it asks before the optional stream is open, and then waits for the answer. */
function overtookStream(x: Exchange): Hit | undefined {
  const { listen } = x.conversation;
  const gaveUpOnIt = listen?.timeout && isProbe(listen, 'answer') && listen.timeout.t <= x.request.t;
  if (!gaveUpOnIt) return undefined;
  const lost = cause('The server asked a question on the GET stream, and it never arrived.', READ_THE_LOG);
  return {
    ...noReply(x),
    ...byElimination(lost, SLOW, HANGS),
    evidence: exchanges(listen, x),
    why: 'The GET stream had not opened when the request was sent, and a server drops what it sends there before then.',
    fix: "Have the server send the GET's headers at once, and let no proxy hold them back.",
  };
}

export const timingNoReply: Rule<'timing/no-reply', 'other-process' | 'one-slot'> = {
  id: 'timing/no-reply',
  severity: 'error',
  milestone: 'replies',
  blames: 'server',
  summary: 'A request is accepted, and never answered',
  why: 'The request arrived, and no reply to it came back.',
  fix: "Look in the server's log for a handler that hangs or throws, and check that the server is connected to this session's transport, and flushes its reply. If it is only slow, raise --timeout or --call-timeout.",
  errors: [
    'Request timed out',
    'MCP error -32001',
    'Connection timed out',
    'Timed out while waiting for response',
    'context deadline exceeded',
  ],
  stops: 'every client',
  showsAtStartUp: true,
  lastResort: true,
  failure(x) {
    if (failureOf(x) === 'silence') return overtookStream(x) ?? keptOutByStream(x) ?? streamAlone(x) ?? silence(x);
    return failureOf(x) === 'unreadable' && x.sent?.kind === 'request' && emptyAnswer(x);
  },
  sporadic(x) {
    const later = x.intent.kind === 'step' && failureOf(x) === 'silence' && recoveryOf(x);
    return (
      later && { ...silence(x), tested: `The same request was answered later (${ref(later)}), as after a cold start.` }
    );
  },
  exchange(x, { run, now }) {
    const waited = now - x.request.t;
    if (run.source !== 'proxy' || !isStillWaiting(x) || failureOf(x) || waited < NOTICEABLE_WAIT_MS) return;
    return {
      ...byElimination(SLOW, HANGS),
      title: `${subjectOf(x)} was still unanswered after ${duration(waited)}`,
      subject: subjectOf(x),
      severity: isStartUp(x) ? 'error' : 'warning',
      symptom: 'silence',
    };
  },
};
