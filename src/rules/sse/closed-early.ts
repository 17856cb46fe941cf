import { lifetimeOf } from '../../trace/cuts.ts';
import { describeEnd, describeResponse, subjectOf } from '../../trace/describe.ts';
import { channelOf, failureOf, wasDropped } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import { byElimination, type Certainty, cause, TRY_DIRECT } from '../basis.ts';
import { exchanges, line, sent } from '../evidence.ts';
import type { Rule } from '../rule.ts';
import { CRASH, heldStreamDrop, MIN_LIMIT_MS, replyDrop } from './drops.ts';
import { shortBody } from './short-body.ts';

const EARLY_RETURN = cause('The handler returns, and that ends the response.', 'Log a line where the handler returns.');
const TIME_LIMIT = cause('A platform or a proxy limits how long a response may last.', TRY_DIRECT);

const CLOSED_TOO_SOON = cause(
  'The transport is closed, or the handler returns, before the reply is written.',
  'Log a line where it is closed: in a finally block, or right after the request is handed to it.',
);
const NO_STREAMING = cause('A platform or a proxy does not carry streamed responses.', TRY_DIRECT);

const IN_OWN_RESPONSE = {
  why: "The reply belongs in the POST's own response, and that has ended without it.",
  fix: 'Keep the response, the transport and the server open until the reply is written. Close them when the response closes. Where responses cannot be streamed, answer with plain JSON.',
};

/** A response that is ended properly was ended on purpose. */
function likelyCausesOf(x: Exchange): Certainty {
  const inHandler = x.role === 'message' ? CLOSED_TOO_SOON : EARLY_RETURN;
  const onTheWay = lifetimeOf(x) < MIN_LIMIT_MS ? NO_STREAMING : TIME_LIMIT;
  return x.end?.how === 'complete'
    ? byElimination(inHandler, onTheWay, CRASH)
    : byElimination(CRASH, onTheWay, inHandler);
}

export const sseClosedEarly: Rule<'sse/closed-early', 'length'> = {
  id: 'sse/closed-early',
  severity: 'error',
  milestone: 'channel',
  blames: 'server',
  summary: 'The stream ends before its work is done',
  why: 'Replies travel on the stream, and an HTTP+SSE session ends with it.',
  fix: 'Keep the response open until the reply is written (on HTTP+SSE, until the client leaves). On a serverless platform, use Streamable HTTP.',
  errors: [
    'Connection closed',
    'SSE stream disconnected: TypeError: terminated',
    'SSE connection not established',
    'Session not found',
    'peer closed connection without sending complete message body',
  ],
  showsAtStartUp: true,
  failure(x) {
    const short = (failureOf(x) === 'cut' || failureOf(x) === 'silence') && shortBody(x);
    if (short) return short;
    const channel = channelOf(x);
    const lostItsStream = channel.role === 'stream' && channel !== x && wasDropped(channel) && !x.reply && !x.timeout;
    if ((failureOf(x) !== 'cut' && !lostItsStream) || (replyDrop(x)?.kind ?? 'early') !== 'early') return;
    const refusedResumption = channel.intent.kind === 'resume' ? channel : undefined;
    const ended = refusedResumption ? x : channel;
    const head = ended === x && x.response ? `${describeResponse(x)}, then ` : '';
    return {
      ...likelyCausesOf(ended),
      title: `The stream ends before ${x.role === 'stream' ? 'the endpoint event' : `${subjectOf(x)} is answered`}`,
      evidence: [sent(x), line(ended, `← ${head}${describeEnd(ended)}`), ...exchanges(refusedResumption)],
      ...(ended.role === 'message' && IN_OWN_RESPONSE),
      symptom: 'silence',
    };
  },
  exchange(x, trace) {
    const drop = heldStreamDrop(x, trace);
    const title = 'The stream ends although it is not idle';
    if (drop) return drop.kind === 'early' && { ...drop.words, ...likelyCausesOf(x), title };
    const isUnused = x.role === 'stream' && x.sse?.endpoint && wasDropped(x) && x.conversation.posts === 0;
    if (!isUnused || x.intent.kind !== 'step' || trace.run.source === 'har') return;
    const evidence = [sent(x), line(x, `← ${describeEnd(x)}`)];
    return { ...likelyCausesOf(x), title: 'The stream ends right after the endpoint event', evidence };
  },
};
