// Turns the output of `curl -N` or `curl -iN` into records. The request is not in it, and is taken to be a GET.
import { UsageError } from '../config/input.ts';
import { EVENT_STREAM } from '../protocol/sse.ts';
import { headerValue, parseHeaderLine, withHeaders } from '../wire/headers.ts';
import { type Header, runRecord, STEP, type WireRecord } from '../wire/records.ts';

const HEAD = /^\s*HTTP\/[\d.]+ (\d{3})[^\n]*\n((?:[^\r\n]+\r*\n){0,500})\r*(?:\n|$)/;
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

export function* recordsOfCurl(text: string, name: string, given?: URL): Generator<WireRecord> {
  const { status = 200, headers: own, body: saved } = split(text.replace(/\r+\n/g, '\n'));
  const isJsonRpc = status < 300 && /^\s*[[{]/.test(saved) && saved.includes('"jsonrpc"') && !SSE_LINE.test(saved);
  const isStream = status < 300 && (isJsonRpc || SSE_LINE.test(saved));
  if (own.length === 0 && !isStream && !/^\s*<(?:!doctype|html)/i.test(saved)) {
    throw new UsageError(
      `${name} is not a capture, a HAR file, or curl's output for an MCP server.${text.includes('\0') ? ' If it is UTF-16, save it with a byte order mark.' : ''}`,
    );
  }
  // Shells and editors drop the blank line at the end.
  const body = isJsonRpc
    ? `data: ${saved.trim().replaceAll('\n', '\ndata: ')}\n\n`
    : isStream
      ? `${saved.slice(saved.search(SSE_LINE))}\n\n`
      : saved;
  const headers =
    isJsonRpc || (isStream && own.length === 0) ? withHeaders(own, [['Content-Type', EVENT_STREAM]]) : own;
  const endpoint = /^event: ?endpoint\ndata: ?(.*)/m.exec(body)?.[1];
  const firstData = /^data: ?(.+)/m.exec(body)?.[1] ?? '';
  const isStreamable =
    endpoint === undefined &&
    (isJsonRpc ||
      headerValue(own, 'mcp-session-id') !== undefined ||
      /"(?:result|error)"|"notifications\//.test(firstData) ||
      (status < 300 && !body.trim()));
  const announced = URL.parse(endpoint ?? '');
  const url = given?.href ?? `${announced?.protocol.startsWith('http') ? announced.origin : 'http://server.invalid'}/`;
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
    transport: isStreamable ? 'http' : 'sse',
  };
  yield { type: 'response', t, n, status, headers };
  if (body) yield { type: 'data', t, n, text: body };
  if (isStream && !isStreamable && endpoint === undefined) yield { type: 'timeout', t, n, ms: 0 };
  yield { type: 'end', t, n, how: isStream ? 'abandoned' : 'complete' };
  yield { type: 'finish', t, reached: true };
}
