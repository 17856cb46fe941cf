// Turns the MCP traffic in a browser's HAR file into records.
import { UsageError } from '../config/input.ts';
import { claimsIn } from '../protocol/oauth.ts';
import { EVENT_STREAM, SseReader } from '../protocol/sse.ts';
import { headerValue, mediaTypeOf } from '../wire/headers.ts';
import { type JsonObject, objectOr, textOr, tryParse } from '../wire/json.ts';
import { type Header, runRecord, STEP, type WireRecord } from '../wire/records.ts';

interface Entry {
  startedAt: number;
  wait: number;
  method: string;
  url: URL;
  requestHeaders: Header[];
  requestBody?: string;
  status: number;
  headers: Header[];
  /** Absent where the browser did not save it. */
  body?: string;
  error?: string;
}

const BROWSER_ERRORS: [RegExp, code: string][] = [
  [/CONNECTION_REFUSED/, 'ECONNREFUSED'],
  [/NAME_NOT_RESOLVED|UNKNOWN_HOST/, 'ENOTFOUND'],
  [/CONNECTION_TIMED_OUT/, 'ETIMEDOUT'],
  [/CONNECTION_RESET|EMPTY_RESPONSE/, 'ECONNRESET'],
  [/CERT_/, 'CERT_REJECTED'],
  [/SSL_/, 'EPROTO'],
  [/ERR_FAILED|BLOCKED|CORS|BAD_URI/, 'ERR_FAILED'],
  [/ERR_(?!ABORTED)/, 'ECONNRESET'],
];

const listOf = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.map(objectOr) : []);
const headersOf = (list: unknown): Header[] =>
  listOf(list).map(({ name, value }) => [textOr(name) ?? '', textOr(value) ?? '']);

function bodyOf(entry: JsonObject): string | undefined {
  const { text, encoding } = objectOr(objectOr(entry.response).content);
  if (textOr(text)) return encoding === 'base64' ? Buffer.from(String(text), 'base64').toString() : String(text);
  // Chrome keeps an EventSource's events apart from the body.
  const events = listOf(entry._eventSourceMessages).map(
    ({ eventName, data }) =>
      `event: ${textOr(eventName) ?? 'message'}\ndata: ${(textOr(data) ?? '').replaceAll('\n', '\ndata: ')}\n\n`,
  );
  return events.join('') || undefined;
}

function entryOf(entry: JsonObject): Entry[] {
  const [request, response] = [objectOr(entry.request), objectOr(entry.response)];
  const url = URL.parse(textOr(request.url) ?? '');
  const { wait } = objectOr(entry.timings);
  if (!url || !/^https?:$/.test(url.protocol)) return [];
  return [
    {
      startedAt: Date.parse(textOr(entry.startedDateTime) ?? '') || 0,
      wait: typeof wait === 'number' ? Math.max(0, wait) : 0,
      method: textOr(request.method) ?? 'GET',
      url,
      requestHeaders: headersOf(request.headers),
      requestBody: textOr(objectOr(request.postData).text),
      status: typeof response.status === 'number' ? response.status : 0,
      headers: headersOf(response.headers),
      body: bodyOf(entry),
      error: textOr(response._error),
    },
  ];
}

const isStream = (entry: Entry): boolean =>
  entry.method === 'GET' &&
  (mediaTypeOf(entry.headers) === EVENT_STREAM || headerValue(entry.requestHeaders, 'accept') === EVENT_STREAM);
const looseId = (json: string | undefined): string =>
  String(JSON.stringify(objectOr(tryParse(json ?? '')).id)).replaceAll('"', '');

/** A stream's events, each with the id that it answers. HAR does not say when they came, so each follows its request. */
function eventsOf(body: string): { raw: string; answers?: string }[] {
  const events: ReturnType<typeof eventsOf> = [];
  const reader = new SseReader({
    filler: (raw) => events.push({ raw }),
    block: ({ raw, event }) =>
      events.push({ raw, answers: event && /"(?:result|error)"/.test(event.data) ? looseId(event.data) : undefined }),
  });
  reader.feed(body);
  return events.reverse();
}

function mcpEntries(text: string, name: string, only: URL | undefined): Entry[] {
  const { entries } = objectOr(objectOr(tryParse(text)).log);
  if (!Array.isArray(entries))
    throw new UsageError(`${name} looks like a HAR file, but it is cut short or has no log.entries.`);
  const all = listOf(entries)
    .flatMap(entryOf)
    .sort((a, b) => a.startedAt - b.startedAt);
  const isRpc = ({ requestBody }: Entry): boolean => requestBody?.includes('"jsonrpc"') === true;
  const first =
    all.find((entry) => isRpc(entry) && (!only || entry.url.origin === only.origin)) ??
    all.find((entry) => isStream(entry) && (!only || entry.url.origin === only.origin));
  if (!first) throw new UsageError(`${name} holds no MCP traffic${only ? ` to ${only.origin}` : ''}.`);
  const own = all.filter(({ url }) => url.origin === first.url.origin);
  const paths = new Set(own.filter(isRpc).map(({ url }) => url.pathname));
  const isMcpStream = (entry: Entry): boolean =>
    isStream(entry) && (paths.size === 0 || /endpoint|jsonrpc|session/i.test(entry.body?.slice(0, 4096) ?? ''));
  return own.filter((entry) => paths.has(entry.url.pathname) || isMcpStream(entry));
}

export function* recordsOfHar(text: string, name: string, only?: URL): Generator<WireRecord> {
  const entries = mcpEntries(text, name, only);
  const began = entries[0]?.startedAt ?? 0;
  yield {
    ...runRecord({
      command: 'analyze',
      source: 'har',
      target: entries[0]?.url.href ?? '',
      startedAt: new Date(began).toISOString(),
    }),
    t: 0,
  };
  const streams = new Map<number, { events: ReturnType<typeof eventsOf>; asked: Set<string> }>();
  let t = 0;
  for (const [index, entry] of entries.entries()) {
    const { method, url, requestHeaders, requestBody, status, headers, body, error = '' } = entry;
    const n = index + 1;
    t = entry.startedAt - began;
    yield {
      type: 'request',
      t,
      n,
      method,
      url: url.href,
      headers: requestHeaders,
      body: requestBody,
      intent: STEP,
      claims: claimsIn(requestHeaders),
    };
    t += entry.wait;
    const code = BROWSER_ERRORS.find(([sign]) => sign.test(error))?.[1];
    if (status > 0) yield { type: 'response', t, n, status, headers };
    if (status > 0 && body && isStream(entry) && mediaTypeOf(headers) === EVENT_STREAM)
      streams.set(n, { events: eventsOf(body), asked: new Set() });
    else {
      if (status > 0 && body) yield { type: 'data', t, n, text: body };
      const isWhole = status > 0 && (body !== undefined || status !== 200);
      yield code
        ? { type: 'end', t, n, how: 'error', error: { code, message: error } }
        : { type: 'end', t, n, how: isWhole ? 'complete' : 'abandoned' };
    }
    for (const [stream, { events, asked }] of streams) {
      // A reply belongs to the stream whose endpoint the request went to.
      const isForIt =
        streams.size === 1 ||
        entries[stream - 1]?.body?.slice(0, 4096).includes(url.search || url.pathname) ||
        !url.search;
      if (requestBody && isForIt) asked.add(looseId(requestBody));
      for (
        let next = events.at(-1);
        next && (next.answers === undefined || asked.has(next.answers));
        next = events.at(-1)
      ) {
        yield { type: 'data', t, n: stream, text: events.pop()?.raw ?? '' };
      }
    }
  }
  for (const [n, { events }] of streams) {
    for (const { raw } of events.reverse()) yield { type: 'data', t, n, text: raw };
    yield { type: 'end', t, n, how: 'abandoned' };
  }
  yield { type: 'finish', t, reached: true };
}
