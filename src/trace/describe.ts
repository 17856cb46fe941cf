// One line for each thing on the wire, as the transcript and the evidence show it.

import type { Message } from '../protocol/jsonrpc.ts';
import { mediaTypeOf } from '../records/headers.ts';
import { objectOr } from '../records/json.ts';
import { asText, clip, duration, plural, quote } from '../records/text.ts';
import { channelOf, isDirect, isSuccess, responseHeader, statusOf, wasDropped } from './facts.ts';
import type { Exchange } from './model.ts';
import { complaintOf, proxyThatAnswered } from './refusals.ts';

export const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('  ');

const idOf = ({ id }: Message): string | undefined => (id === undefined ? undefined : `id=${clip(id, 60)}`);

/** `initialize`, `tools/call` or `GET /sse` */
export function subjectOf({ sent, request, url }: Exchange): string {
  if (request.isAssumed) return "curl's request";
  return sent?.method ? clip(sent.method, 60) : `${request.method} ${clip(url.pathname, 100)}`;
}

export function describeMessage(message: Message): string {
  const { kind, method, params, error } = message;
  if (error)
    return words(`error ${error.code ?? ''}`.trim(), idOf(message), quote(error.message.replace(/\s+/g, ' '), 120));
  if (kind === 'reply') return words('result', idOf(message));
  const name = method === 'tools/call' || method === 'prompts/get' ? params.name : undefined;
  return words(clip(method ?? '', 60), typeof name === 'string' && clip(name, 60), idOf(message));
}

export function describeRequest(x: Exchange, home?: string): string {
  if (x.request.isAssumed) return "(curl's request, which the file does not hold in full)";
  const { origin, pathname, search } = x.url;
  const target = clip((isDirect(x) || (home && origin !== home) ? origin : '') + pathname + search, 300);
  const header = x.carried?.place === 'header' && x.carried.name;
  const batch = x.batch && `(in a batch of ${x.batch.length})`;
  return words(`${x.request.method} ${target}`, x.sent && describeMessage(x.sent), batch, header);
}

export function describeResponse(x: Exchange): string {
  const location = responseHeader(x, 'location');
  if (location && statusOf(x) >= 300) return `${statusOf(x)} to ${clip(location, 300)}`;
  if (!isSuccess(x)) return words(`${statusOf(x)}`, complaintOf(x) && quote(complaintOf(x), 120));
  const type = statusOf(x) !== 202 && clip(mediaTypeOf(x.response?.headers), 60);
  return [statusOf(x), type, responseHeader(x, 'content-encoding')].filter(Boolean).join(' ');
}

export function describeResult(x: Exchange, result: unknown): string | undefined {
  const { serverInfo, protocolVersion, supportedVersions, tools, nextCursor, isError, resultType } = objectOr(result);
  if (resultType === 'input_required') return 'input required';
  if (x.sent?.method === 'initialize') {
    const { name = '', version = '' } = objectOr(serverInfo);
    const text = (value: unknown): string => clip(asText(value ?? null), 60);
    return words(`${text(name)} ${text(version)}`.trim(), text(protocolVersion));
  }
  if (Array.isArray(supportedVersions)) return clip(JSON.stringify(supportedVersions), 100);
  if (Array.isArray(tools))
    return plural(tools.length, 'tool') + (typeof nextCursor === 'string' ? ', more to come' : '');
  if (objectOr(result).task) return 'a task';
  return isError ? 'isError' : undefined;
}

export function describeEnd({ end }: Exchange): string {
  if (!end?.error) return 'the server closed the stream';
  const { code, message } = end.error;
  return clip(message.includes(code) || code.startsWith('UND_') ? message : `${code} ${message}`, 200);
}

export const describeSilence = (x: Exchange, ms: number): string =>
  `nothing${x.response ? ' more' : ''} in ${duration(ms)}`;

/** What came of an exchange, in the end. */
export function describeOutcome(x: Exchange): string {
  if (x.reply?.message) {
    const wait = x.timeout ? `nothing in ${duration(x.timeout.ms)}, then ` : '';
    return wait + describeMessage(x.reply.message);
  }
  if (x.sse?.endpoint) return `endpoint  ${clip(x.sse.endpoint.data, 300)}`;
  const silence = x.timeout && describeSilence(x, x.timeout.ms);
  if (!x.response) return x.end?.error ? describeEnd(x) : (silence ?? 'no response');
  const channel = channelOf(x);
  const isCut = isSuccess(x) && wasDropped(channel) && (channel.format === 'stream' || channel.end?.error);
  const body = isSuccess(x) && x.format === 'document' && !x.conversation.stream?.sse && quote(complaintOf(x), 80);
  const proxy = proxyThatAnswered(x);
  const author = proxy && `(${proxy}'s own answer)`;
  return [words(describeResponse(x), body, author), isCut ? describeEnd(channel) : silence]
    .filter(Boolean)
    .join(', then ');
}
