import { WITHOUT_NOTIFICATION } from '../../experiments/other-request.ts';
import { cureOf } from '../../experiments/outcome.ts';
import { isReplay } from '../../experiments/replay.ts';
import { isTransientStatus } from '../../protocol/status.ts';
import { subjectOf } from '../../trace/describe.ts';
import { failureOf, isSuccess, responseHeader, statusOf } from '../../trace/facts.ts';
import type { Exchange } from '../../trace/model.ts';
import type { Trace } from '../../trace/trace.ts';
import { andControl, byElimination, cause, curedBy, ON_WIRE, READ_THE_LOG, TRY_DIRECT } from '../basis.ts';
import { exchanges, ref } from '../evidence.ts';
import type { Rule } from '../rule.ts';

const EMPTY_ANSWERS = {
  why: 'Replies get through, and the empty 202 for a notification does not. Some proxies and adapters fail on a response that has no body.',
  fix: 'Fix the proxy or its plug-in. Until then, have the server send a short body, such as Accepted, with its 202.',
};

/** A GET or a DELETE, whose usual answer is empty too, that got the same server error. One with a JSON-RPC error is the server's. */
function failsAlikeWithoutBody(x: Exchange, trace: Trace): Exchange | undefined {
  if (!isTransientStatus(statusOf(x)) || x.error) return undefined;
  const isAlike = (other: Exchange): boolean =>
    other.conversation === x.conversation && other.request.method !== 'POST' && statusOf(other) === statusOf(x);
  return [...trace.exchanges.values()].find(isAlike);
}

export const httpNotificationReply: Rule<'http/notification-reply', 'refused' | 'untyped'> = {
  id: 'http/notification-reply',
  severity: 'warning',
  milestone: 'handshake',
  blames: 'server',
  summary: 'A notification gets something other than an empty 202',
  why: 'A notification has no id and takes no reply. Strict clients give up on any other answer.',
  fix: 'Answer every message that has no id with 202 and an empty body.',
  errors: [
    'Method not found: notifications/initialized',
    'error decoding response body, when send initialized notification',
  ],
  failure(x, trace) {
    const cure = x.sent?.kind === 'notification' && failureOf(x) === 'status' && cureOf(x, WITHOUT_NOTIFICATION);
    if (!cure) return;
    const tested = `A request in the same session was accepted (${ref(cure.trial)}).${andControl(cure)}`;
    const hit = { severity: 'error', variant: 'refused', tested, ifOnTheWay: EMPTY_ANSWERS } as const;
    const other = failsAlikeWithoutBody(x, trace);
    if (!other) return { ...hit, ...curedBy(cure), title: `The server refuses ${subjectOf(x)}` };
    return {
      ...hit,
      ...byElimination(
        cause('A proxy fails on a response that has no body.', TRY_DIRECT),
        cause('The server throws on each of these.', READ_THE_LOG),
      ),
      ...EMPTY_ANSWERS,
      isCure: true,
      blames: 'network',
      title: `Answers that have no body arrive as ${statusOf(x)}`,
      evidence: exchanges(x, other),
      explains: 'refusal',
    };
  },
  exchange(x) {
    if (x.sent?.kind !== 'notification' || x.conversation.transport !== 'http' || !isSuccess(x) || failureOf(x)) return;
    const hasBody = /^\s*(?:[[{]|data:|event:)/.test(x.excerpt);
    if (statusOf(x) === 202 && !hasBody) return;
    return {
      ...ON_WIRE,
      title: `${subjectOf(x)} gets ${statusOf(x)}${hasBody ? ' with a body' : ''}, not an empty 202`,
      variant: responseHeader(x, 'content-type') ? undefined : 'untyped',
      symptom: isReplay(x) ? 'silence' : undefined,
    };
  },
};
