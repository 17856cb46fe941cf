import { metLoadLimit } from '../../experiments/sporadic.ts';
import { quote } from '../../records/text.ts';
import { subjectOf } from '../../trace/describe.ts';
import { isFirstContact, isProbe, statusOf } from '../../trace/facts.ts';
import { complaintOf, isTransient } from '../../trace/refusals.ts';
import { byWording, cause, READ_THE_LOG } from '../basis.ts';
import { testedRepeats } from '../evidence.ts';
import type { Rule } from '../rule.ts';

const THROWS = cause('The server throws an exception.', READ_THE_LOG);
const PROXY_FAILS = cause(
  'A proxy in front of it fails.',
  "The server's log then has nothing, and the proxy's log has.",
);
const USED_UP = cause(
  'One transport is used for all requests, and an earlier client has used it up.',
  'Restart the server, and run this again before any other client connects.',
);
const LIKELY = byWording(THROWS, PROXY_FAILS);

export const httpServerError: Rule<'http/server-error', 'opening'> = {
  id: 'http/server-error',
  severity: 'error',
  milestone: 'replies',
  blames: 'server',
  summary: 'The server answers 500',
  why: 'The server threw an exception while it handled a valid request.',
  fix: "Read the server's log at the time of this request: the exception there is the cause.",
  errors: ['500 Internal Server Error', 'Error POSTing to endpoint (HTTP 500)'],
  stops: 'every client',
  showsAtStartUp: true,
  lastResort: true,
  failure(x) {
    if (statusOf(x) < 500) return;
    const said = complaintOf(x) && `: ${quote(complaintOf(x), 100)}`;
    const title = `${subjectOf(x)} fails with ${statusOf(x)}${said}`;
    const variant = isFirstContact(x) ? 'opening' : undefined;
    const causes = isFirstContact(x) && statusOf(x) === 500 ? byWording(THROWS, USED_UP, PROXY_FAILS) : LIKELY;
    return { ...causes, title, variant, subject: subjectOf(x), tested: testedRepeats(x) };
  },
  exchange(x, trace) {
    const isFirstPing = isProbe(x, 'id') && !x.parent && !x.dismissed && !x.conversation.answersPings;
    if (!isFirstPing || !isTransient(x) || metLoadLimit(x, trace)) return;
    return {
      ...LIKELY,
      title: `${subjectOf(x)} fails every time`,
      subject: subjectOf(x),
      severity: 'warning',
      stops: 'no client',
      why: 'A server must answer a ping. Clients that check the connection with one will drop it.',
      tested: testedRepeats(x),
      symptom: 'refusal',
    };
  },
};
