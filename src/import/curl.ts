// Turns the output of `curl -N` or `curl -iN` into records. The request is not in it, and is taken to be a GET.
import { UsageError } from '../config/input.ts';
import { messageOf } from '../protocol/jsonrpc.ts';
import { EVENT_STREAM } from '../protocol/sse.ts';
import { headerValue, mediaTypeOf, parseHeaderLine, withHeaders } from '../wire/headers.ts';
import { tryParse } from '../wire/json.ts';
import { type Header, runRecord, STEP, type WireRecord } from '../wire/records.ts';

const HEAD = /^\s*HTTP\/[\d.]+ (\d{3})[^\n]*\n((?:[^\r\n]+\r*\n){0,500})\r*(?:\n|$)/;
/** curl's own chatter, which `2>&1` mixes in. */
const PROGRESS_METER =
  /^ +(?:% Total|Dload).*\n|\r *\d+ +[\d.kMG]+ +\d+ [^\r\n]*?[-\d:]{7,8} +[\d.kMG]+(?![\d.:-]| +[-\d]+:)/gm;
const SSE_LINE = /^(?:event|data|id|retry)?:/m;

/** With -L or a forward proxy there are several heads; the last is the server's. */
function split(text: string): { status?: number; headers: Header[]; body: string } {
  let response: ReturnType<typeof split> = { headers: [], body: text };
  for (let head = HEAD.exec(text); head; head = HEAD.exec(response.body)) {
    const headers = (head[2] ?? '')
      .split('\n')
      .map(parseHeaderLine)
      .filter((header) => header !== undefined);
    response = { status: Number(head[1]), headers, body: response.body.slice(head[0].length) };
  }
  return response;
}

/** Shells and editors drop the blank line at the end, and Ctrl-C can cut the last event short. */
function wholeEvents(saved: string): string {
  const stream = saved.slice(saved.search(SSE_LINE));
  const lastLine = stream.slice(stream.lastIndexOf('\n') + 1);
  const isCut = /^data: ?[[{]/.test(lastLine) && tryParse(lastLine.slice(5)) === undefined;
  return `${isCut ? stream.slice(0, -lastLine.length) : stream}\n\n`;
}

function responseIn(
  text: string,
  name: string,
): { status: number; headers: Header[]; body: string; isStream: boolean } {
  const { status: stated, headers, body } = split(text.replace(/\r{1,3}\n/g, '\n').replace(PROGRESS_METER, ''));
  const message = messageOf(tryParse(body), body);
  // Without -i, only the body shows that the request was refused.
  const isRefusal = message
    ? (message.error && !/^["\d]/.test(message.id ?? '')) || message.id === '"server-error"'
    : /^.{0,100}session.{0,100}\s*$/i.test(body);
  const isStream = SSE_LINE.test(body);
  const status = stated ?? (isRefusal && !isStream ? 400 : 200);
  const labelled = withHeaders(headers, [['Content-Type', EVENT_STREAM]]);
  if (status >= 300) return { status, headers, body, isStream: false };
  if (isStream) return { status, headers: stated ? headers : labelled, body: wholeEvents(body), isStream };
  if (message) {
    const isLabelledRight = !stated || mediaTypeOf(headers) === 'application/json';
    return {
      status,
      headers: isLabelledRight ? labelled : headers,
      body: `data: ${body.trim().replaceAll('\n', '\ndata: ')}\n\n`,
      isStream: true,
    };
  }
  if (/^\s*<(?:!doctype|html)/i.test(body) || (stated === 200 && body.trim()))
    return { status, headers, body, isStream };
  const hint = text.includes('\0') ? ' If it is UTF-16, save it with a byte order mark.' : '';
  throw new UsageError(
    stated
      ? `${name} holds a ${stated} with no message in it, so there is nothing to judge.`
      : `${name} is not a capture, a HAR file, or curl's output for an MCP server.${hint}`,
  );
}

export function* recordsOfCurl(text: string, name: string, given?: URL): Generator<WireRecord> {
  const { status, headers, body, isStream } = responseIn(text, name);
  const endpoint = /^event: ?endpoint\ndata: ?(.*)/m.exec(body)?.[1];
  const hasReply = /^data:.*"(?:result|error)"/m.test(body);
  const startsAsMcp =
    /"(?:notifications\/|result"|error")/.test(/^data: ?(\S.*)/m.exec(body)?.[1] ?? '') ||
    (hasReply && !/session/i.test(body));
  const isStreamable =
    isStream && endpoint === undefined && (startsAsMcp || headerValue(headers, 'mcp-session-id') !== undefined);
  const announced = URL.parse(endpoint ?? '');
  const url =
    given?.href ?? `${announced && /^https?:$/.test(announced.protocol) ? announced.origin : 'http://server.invalid'}/`;
  const [t, n] = [0, 1];
  yield { ...runRecord({ command: 'analyze', source: 'curl', target: url }), t };
  yield {
    type: 'request',
    t,
    n,
    method: 'GET',
    url,
    headers: [['Accept', EVENT_STREAM]],
    intent: STEP,
    isAssumed: true,
    transport: isStreamable ? 'http' : 'sse',
  };
  yield { type: 'response', t, n, status, headers };
  if (body) yield { type: 'data', t, n, text: body };
  if (isStream && !isStreamable && endpoint === undefined) yield { type: 'timeout', t, n, ms: 0 };
  yield { type: 'end', t, n, how: isStream ? 'abandoned' : 'complete' };
  yield { type: 'finish', t, reached: true };
}
