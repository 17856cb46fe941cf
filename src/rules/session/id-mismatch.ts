import { mayBeBalanced } from '../../experiments/other-sessions.ts';
import { type Cure, cureOf, detailOf, trialsOf } from '../../experiments/outcome.ts';
import { OTHER_CARRIER } from '../../experiments/session.ts';
import { clip, someOf } from '../../records/text.ts';
import { statusOf } from '../../trace/facts.ts';
import type { Exchange, SessionId } from '../../trace/model.ts';
import { blamesTiming, complaintOf, namesSession } from '../../trace/refusals.ts';
import { andControl, byElimination, byWording, cause, curedBy, RUN_HANDSHAKE, TRY_DIRECT } from '../basis.ts';
import { exchanges, ref } from '../evidence.ts';
import type { Hit, Rule } from '../rule.ts';
import { announcementIn, isNeverAccepted } from './shared.ts';

const IN_CURL_OUTPUT: Hit = {
  ...byWording(
    cause('The session had ended before curl used its ID.', RUN_HANDSHAKE),
    cause('The server loses its sessions.', 'That command then fails too.'),
  ),
  title: 'The server refuses the session ID that curl sent',
};

const NOT_KEPT = cause(
  'The server does not keep the session between requests.',
  'Log the ID where it is stored, and where it is looked up.',
);
const OTHER_REPLICA = cause(
  'The requests go to another replica or worker than initialize did.',
  'Run one replica, and try again.',
);

function refusalOf(x: Exchange): Pick<Hit, 'title' | 'evidence' | 'tested' | 'symptom'> {
  const tried = [...new Set(trialsOf(x, OTHER_CARRIER).map(detailOf))];
  return {
    title: 'The server refuses the session ID that it announced',
    evidence: [...announcementIn(x.conversation), ...exchanges(x)],
    tested: tried.length > 0 ? `Also refused after a pause, on new connections, and as ${someOf(tried)}.` : undefined,
    symptom: 'refusal',
  };
}

const refusedEverywhere = (x: Exchange): Hit<'unknown'> => ({
  variant: 'unknown',
  why: `The server does not find the session under the ID that it gave out itself. It has not kept the session, or a proxy drops ${x.conversation.stream ? 'the query string' : 'the header'}, or another replica gets the request.`,
  ...byElimination(NOT_KEPT, cause('A proxy drops the ID from requests.', TRY_DIRECT), OTHER_REPLICA),
  ...refusalOf(x),
});

/** What a server says where no ID has come at all, as against one that it does not know. */
const NO_ID =
  /\b(?:missing|required|must be (?:provided|given)|not initiali[sz]ed|no (?:\w+ )?session ?id provided)\b/i;

function lostOnTheWay(x: Exchange, { place, name }: SessionId): Hit<'stripped'> | undefined {
  if (statusOf(x) !== 400 || !NO_ID.test(complaintOf(x)) || place === 'path') return undefined;
  const what = place === 'query' ? `?${clip(name ?? '', 40)}` : 'Mcp-Session-Id';
  const asIfMissing = `The request carried ${what}, and the server answers as if it had not.`;
  const onTheWay = {
    why: `${asIfMissing} A proxy that passes on only some ${place === 'query' ? 'parameters' : 'headers'} does that.`,
    fix: `Let ${what} through every proxy, CDN and gateway.`,
  };
  const inTheServer = {
    why: `${asIfMissing} A server that does not find the session, and makes a new transport for the request, does that.`,
    fix: `In the server, store each session once its ID is known, and look it up by ${what}.`,
  };
  const removed = cause(`A proxy removes ${what} from requests.`, TRY_DIRECT);
  const hit = {
    ...refusalOf(x),
    variant: 'stripped',
    ifOnTheWay: { ...onTheWay, title: `A proxy removes ${what} from requests` },
    ifInTheServer: inTheServer,
  } as const;
  if (mayBeBalanced(x)) {
    const fix = `${onTheWay.fix} ${inTheServer.fix}`;
    return { ...hit, ...byWording(removed, NOT_KEPT, OTHER_REPLICA), why: onTheWay.why, fix };
  }
  const fix = `${inTheServer.fix} ${onTheWay.fix}`;
  return { ...hit, ...byWording(NOT_KEPT, removed, OTHER_REPLICA), why: inTheServer.why, fix };
}

function acceptedElsewhere(x: Exchange, session: SessionId, cure: Cure): Hit {
  const { trial } = cure;
  const announced = session.place === 'query' ? `?${session.name}` : (session.name ?? 'part of the path');
  const accepted = detailOf(trial);
  const hit = { ...curedBy(cure), evidence: [...announcementIn(x.conversation), ...exchanges(x, trial)] };
  const tested = (how: string): string =>
    `Refused as announced (${ref(x)}), accepted ${how} (${ref(trial)}).${andControl(cure)}`;
  const otherId = x.conversation.privateSession?.id;
  if (otherId !== undefined && otherId !== session.id && trial.carried?.id === otherId) {
    return {
      ...hit,
      title: 'The server announces two session IDs, and takes only the unofficial one',
      tested: tested(`with the other ID in ${accepted}`),
      fix: 'Announce the ID under which the session is stored.',
    };
  }
  const orRename = session.place === 'query' && accepted.startsWith('?') ? `, or announce it as ${accepted}` : '';
  return {
    ...hit,
    title: `The server announces the session as ${announced}, and reads it from ${accepted}`,
    tested: tested(`in ${accepted}`),
    fix: `Read the ID from ${announced}, where clients send it${orRename}.`,
  };
}

export const sessionIdMismatch: Rule<'session/id-mismatch', 'stripped' | 'unknown'> = {
  id: 'session/id-mismatch',
  severity: 'error',
  milestone: 'handshake',
  blames: 'server',
  summary: 'The session ID is refused as it was announced',
  why: 'The server does not find the session under the ID that it gave out itself.',
  fix: 'Store the session under the very ID that is announced, in a place that outlives the request. Read the ID from where it is announced, and let no proxy drop it.',
  errors: [
    'Invalid session ID',
    'Session not found',
    'Could not find session',
    'No transport found for sessionId',
    'sessionid must be provided',
    'Server not initialized',
    'Session terminated',
    'No valid session ID provided',
  ],
  stops: 'every client',
  failure(x) {
    if (x.request.isAssumed) return namesSession(x) && IN_CURL_OUTPUT;
    const { session, transport } = x.conversation;
    const isOtherError = x.error !== undefined && transport === 'http' && !namesSession(x) && !blamesTiming(x);
    if (!session || !isNeverAccepted(x) || isOtherError) return;
    const cure = cureOf(x, OTHER_CARRIER);
    return cure ? acceptedElsewhere(x, session, cure) : (lostOnTheWay(x, session) ?? refusedEverywhere(x));
  },
};
