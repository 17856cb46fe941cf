// The URLs of HTTP+SSE: what the `endpoint` event says, and what it probably meant.

import { isObject, tryParse } from '../records/json.ts';
import { SESSION_NAME } from '../records/sensitive.ts';

export interface Endpoint {
  data: string;
  /** Where a standard client would post. */
  url?: URL;
  /** The URL inside the quotes or the JSON, where the data is not a bare URL. */
  unwrapped?: URL;
}

const URL_LIKE = /^(?:https?:\/\/|\.?\/|\?)\S*$/;
export const looksLikeUrl = (text: string): boolean => text.length < 2048 && URL_LIKE.test(text);

/** The strings of a small JSON value, with the names that they stand under. */
function namedTexts(value: unknown, name = '', depth = 0): [name: string, text: string][] {
  if (typeof value === 'string') return [[name, value]];
  if (!isObject(value) || depth > 3) return [];
  return Object.entries(value).flatMap(([key, member]) => namedTexts(member, key, depth + 1));
}

const urlInside = (value: unknown): string | undefined => namedTexts(value).find(([, text]) => looksLikeUrl(text))?.[1];

/** The URL that a server names in a message of its own making. */
export const urlNamedIn = (greeting: string, stream: URL): URL | null =>
  URL.parse((looksLikeUrl(greeting) ? greeting : urlInside(tryParse(greeting))) ?? '//', stream.href);

/** A session ID that a server announces in a message of its own making. */
export function sessionInside(value: unknown): string | undefined {
  const texts = namedTexts(value).filter(([, text]) => /^[!-~]{1,512}$/.test(text));
  const isRelated = (name: string): boolean => /session|(?:connection|client)[-_]?id/i.test(name);
  return (texts.find(([name]) => SESSION_NAME.test(name)) ?? texts.find(([name]) => isRelated(name)))?.[1];
}

export function readEndpoint(data: string, stream: URL): Endpoint {
  const resolve = (text: string | undefined): URL | undefined => (text && URL.parse(text, stream.href)) || undefined;
  const text = data.trim();
  if (/^["'{[]/.test(text))
    return { data, unwrapped: resolve(urlInside(tryParse(text) ?? text.replace(/^'|'$/g, ''))) };
  const url = resolve(text);
  if (!url || !/^https?:$/.test(url.protocol)) return { data };
  // Some servers percent-encode the whole URL, its colon or question mark included.
  const isEncoded = /^https?%3A/i.test(text) || (!url.search && /%3F/i.test(text));
  return isEncoded ? { data, unwrapped: resolve(text.replace(/%(?:3[ADF]|2F)/gi, decodeURIComponent)) } : { data, url };
}

export const withoutQuery = (url: URL): string => url.origin + url.pathname;

export function withPath(url: URL, pathname: string): URL {
  const changed = new URL(url);
  changed.pathname = pathname;
  return changed;
}

/** `url`'s path and query, on the origin of `home`. */
export function onOriginOf(home: URL, url: URL): URL {
  const moved = withPath(home, url.pathname);
  moved.search = url.search;
  return moved;
}

/** Where the endpoint would be had a mount prefix not been lost, doubled or left in. */
export function prefixCorrections(endpoint: URL, stream: URL): URL[] {
  const folders = stream.pathname.replace(/\/$/, '').split('/').slice(1, -1);
  const prefixes = folders.map((_, i) => `/${folders.slice(0, folders.length - i).join('/')}`);
  const { pathname } = endpoint;
  const paths = [
    pathname.replace(/^((?:\/[^/]+)+?)\1(?=\/)/, '$1'),
    ...prefixes.filter((prefix) => !pathname.startsWith(`${prefix}/`)).map((prefix) => prefix + pathname),
    (prefixes[0] ?? '') + (/\/[^/]+\/?$/.exec(pathname)?.[0] ?? ''),
    stream.pathname.replace(/\/$/, '') + pathname,
  ];
  return [...new Set(paths)].filter((path) => path !== pathname).map((path) => withPath(endpoint, path));
}

export const isStreamPath = (url: URL): boolean => /\/sse\/?$/i.test(url.pathname);

/** The usual homes of an MCP server near a URL where there is none. */
export function siblingsOf(url: URL): URL[] {
  const path = url.pathname.replace(/\/$/, '');
  const base = path.replace(/\/(?:sse|mcp|messages?)$/i, '');
  const otherSlash = url.pathname.endsWith('/') ? path : `${path}/`;
  const paths = [
    url.pathname.replace(/\/{2,}/g, '/'),
    `${base}/mcp`,
    `${base}/sse`,
    otherSlash,
    `${base}/mcp/`,
    `${path}/mcp`,
    `${path}/sse`,
    '/mcp',
    '/sse',
    base,
    '/api/mcp',
    '/gradio_api/mcp/',
  ];
  const fresh = [...new Set(paths.map((each) => each || '/'))].filter((each) => each !== url.pathname);
  return fresh.filter((each) => !/\/sse\/(?:mcp|sse)$/.test(each)).map((each) => withPath(url, each));
}

export const isLoopback = (hostname: string): boolean =>
  /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0)$/i.test(hostname);

export const bareHost = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
export const portOf = (url: URL): number => Number(url.port || (url.protocol === 'https:' ? 443 : 80));
