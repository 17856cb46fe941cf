// A client that sends exactly what it is told to, mistakes included.
import { once } from 'node:events';
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { until } from './harness.ts';

export const initialize = (id = 1) => ({
  id,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
});
export const initialized = { method: 'notifications/initialized' };
export const list = (id = 2) => ({ id, method: 'tools/list' });

export async function send(url, options, body) {
  const [response] = await once(request(url, options).end(body), 'response');
  const bytes = await buffer(response);
  return { status: response.statusCode, headers: response.headers, bytes, body: bytes.toString() };
}

export function post(url, message, headers) {
  const all = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers };
  return send(
    url,
    { method: 'POST', headers: all },
    typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message }),
  );
}

export async function openStream(url, headers) {
  const [response] = await once(
    request(url, { headers: { accept: 'text/event-stream', ...headers } }).end(),
    'response',
  );
  const chunks = [];
  response.on('data', (chunk) => chunks.push(chunk)).on('error', () => {});
  return { response, bytes: () => Buffer.concat(chunks), text: () => Buffer.concat(chunks).toString() };
}

export async function rawSseClient(url, headers) {
  const stream = await openStream(url, headers);
  const [, data] = await until(() => /event: ?endpoint\r?\ndata: ?(.*)\r?\n/.exec(stream.text()));
  const endpoint = new URL(data, url);
  /** Posts a request, and gives what the stream then carries. */
  async function exchange(message) {
    const before = stream.text().length;
    await post(endpoint, message);
    return until(
      () => /(?:result|error)[\s\S]*\n\r?\n$/.test(stream.text().slice(before)) && stream.text().slice(before),
    );
  }
  return { ...stream, endpoint, exchange };
}
