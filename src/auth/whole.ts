// A request of the sign-in, whose answer is short and is read whole. It follows no redirect and adds no credentials.
import type { Agent } from '../client/agent.ts';
import { USER_AGENT } from '../client/identity.ts';
import type { Outgoing, Tap } from '../net/http.ts';
import { withHeaders } from '../records/headers.ts';
import { responseHeader, statusOf } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import type { Answer } from './steps.ts';

export interface Whole extends Answer {
  x: Exchange;
}

const MAX_BODY = 2 ** 20;

export async function sendWhole(
  agent: Agent,
  request: Omit<Outgoing, 'intent'>,
  ms = agent.fullTimeout.ms,
): Promise<Whole> {
  const chunks: Buffer[] = [];
  let length = 0;
  const tap: Tap = {
    response() {},
    chunk(bytes) {
      length += bytes.length;
      if (length <= MAX_BODY) chunks.push(bytes);
      return true;
    },
    end() {},
  };
  const usual = withHeaders([USER_AGENT], request.headers);
  const headers = withHeaders(usual, [['Accept-Encoding', 'identity']]);
  const { n } = agent.http.send({ ...request, headers, intent: { kind: 'probe', purpose: 'sign-in' } }, tap);
  const x = agent.trace.exchanges.get(n) as Exchange;
  try {
    await agent.expect(x, () => x.end ?? length > MAX_BODY, { ms });
  } finally {
    agent.hangUp(x);
  }
  // Some servers compress whatever they are asked for, and the trace has undone that.
  const isCompressed = /gzip|br|deflate|zstd/.test(responseHeader(x, 'content-encoding') ?? '');
  const decoded = isCompressed ? (JSON.stringify(x.document) ?? x.excerpt) : Buffer.concat(chunks).toString();
  return { x, status: statusOf(x), text: decoded };
}
