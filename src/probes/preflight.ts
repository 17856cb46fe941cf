// The requests that a browser sends before a page may post to another origin, or end its session there.

import type { Agent, Call } from '../client/agent.ts';
import type { Session } from '../client/session.ts';
import { isSuccess, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { probe, type Run } from './run.ts';

/** A browser asks no leave for these: it sets them itself, or the Fetch standard counts them as safe. */
const NEVER_ASKED_FOR =
  /^(?:accept(?:-charset|-encoding|-language)?|content-language|connection|cookie|date|dnt|host|origin|referer|te|user-agent|via|(?:sec|proxy)-.*)$/;

function headersToAskFor({ agent, route }: Session, method: string): string {
  const sent = [...agent.options.headers, ...Object.entries(route.headers).filter(([, value]) => value)];
  const names = sent.map(([name]) => name.toLowerCase()).filter((name) => !NEVER_ASKED_FOR.test(name));
  if (method === 'POST') names.push('content-type');
  if (agent.credentials?.token) names.push('authorization');
  if (route.revision.stateless) names.push('mcp-protocol-version', 'mcp-method', 'mcp-name');
  return [...new Set(names)].sort().join(',');
}

/** Follows no redirect, as a browser would not. A new connection keeps a stale one from looking like a drop. */
async function send(agent: Agent, call: Call): Promise<Exchange> {
  const x = agent.start({ ...call, fresh: true });
  await agent.expect(x, () => x.response ?? x.end, agent.fullTimeout);
  if (x.response) await agent.drain(x);
  else agent.hangUp(x);
  return x;
}

const mayBePassing = (x: Exchange): boolean => (x.response ? statusOf(x) >= 502 : x.end?.how === 'error');

/** A rate limit, or a connection that was never made, says nothing of how the server answers a preflight. */
const saysNothing = (x: Exchange): boolean => statusOf(x) === 429 || (!x.response && !x.socket);

async function preflight({ agent, plan }: Run, session: Session, method: string, url: URL): Promise<Exchange> {
  const headers: Call['headers'] = [
    ['Origin', plan.origin],
    ['Access-Control-Request-Method', method],
    ['Access-Control-Request-Headers', headersToAskFor(session, method)],
  ];
  const call = { method: 'OPTIONS', url, headers, intent: probe('preflight'), anonymous: true };
  let x = await send(agent, call);
  if (mayBePassing(x)) {
    agent.emit({ type: 'dismiss', n: x.n });
    x = await send(agent, call);
  }
  if (saysNothing(x)) {
    const subject = `the CORS preflight for ${method}, which ${x.response ? 'met a rate limit' : 'got no connection'}`;
    agent.emit({ type: 'dismiss', n: x.n });
    agent.leaveUnchecked(subject);
  }
  return x;
}

export async function probePreflight(run: Run, session: Session): Promise<void> {
  // Our session has moved to where a redirect led. A page goes on posting to the URL that it was given.
  const url = session.opening?.redirectedFrom?.url ?? session.route.url;
  const posting = await preflight(run, session, 'POST', url);
  const endsWithDelete = session.transport === 'http' && session.opening?.conversation.session !== undefined;
  // A server may list only the method that it is asked about, so DELETE needs a preflight of its own.
  if (endsWithDelete && isSuccess(posting)) await preflight(run, session, 'DELETE', url);
}
