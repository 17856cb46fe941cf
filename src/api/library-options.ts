// What a program may pass to `diagnose()`, and the check of it for callers that have no types.

import { UsageError } from '../config/input.ts';
import { onlyKeys, SERVER_KEYS, validateAgainst } from '../config/own-format.ts';
import { headerFlaw } from '../config/target.ts';
import { PRODUCTS } from '../knowledge/products/index.ts';
import { parseResolve } from '../net/link.ts';
import { isObject, type JsonObject } from '../records/json.ts';
import type { Header } from '../records/records.ts';

/** Milliseconds, or text such as `'500ms'` or `'2s'`. */
export type Duration = number | string;

export interface ExpectedCall {
  /** The tool to call, once. */
  tool: string;
  arguments?: Record<string, unknown>;
  /** Text that the result must hold. */
  contains?: string | string[];
  /** The call must fail; if this is text, with that text in its message. */
  error?: boolean | string;
}

export interface Options {
  headers?: Record<string, string> | Iterable<[string, string]>;
  /** The transport. It is found by trying, if left out. */
  type?: 'auto' | 'sse' | 'http';
  /** The revision to offer. */
  protocol?: string;
  /** Connects as this client, and fails if it would break. */
  client?: string;
  /** Adds the probes that can disturb other clients. */
  deep?: boolean;
  /** Ends the run early. Its sessions are closed, and the report says `interrupted`. */
  signal?: AbortSignal;
  /** For each step of the handshake. */
  timeout?: Duration;
  callTimeout?: Duration;

  /** Acts as a browser page on this origin. */
  origin?: string;
  /** The same server without its proxies. A failing step is repeated there. */
  direct?: string;
  /** The products in the path. They pick the fixes. */
  stack?: string[];
  /** A PEM file of certificates to trust as well. */
  ca?: string;
  /** A PEM file with a client certificate, and one with its key. */
  cert?: string;
  key?: string;
  /** Connects to this socket, and not to the URL's host. */
  unixSocket?: string;
  /** Fixed addresses, each as `host:port:address`. */
  resolve?: string[];
  /** Accepts any certificate. */
  insecure?: boolean;

  /** Names of tools that must exist. */
  tools?: string[];
  /** Tool calls to make, in order. */
  calls?: ExpectedCall[];
  /** A file saved from `sse-doctor tools --json`. */
  contract?: string;
  budgets?: { handshake?: Duration; call?: Duration };
  /** Clients that must work. */
  clients?: string[];
  /** Rules to leave out. */
  ignore?: string[];
  /** The least that makes `ok` false. */
  failOn?: 'error' | 'warning';
}

const { type, protocol, timeout, callTimeout, tools, calls, contract, budgets, clients, ignore } = SERVER_KEYS;
const [TEXT, FLAG] = [{ type: 'string' }, { type: 'boolean' }];
const KEYS: Record<keyof Options, object> = {
  ...{ protocol, timeout, callTimeout, tools, calls, contract, budgets, clients, ignore },
  headers: {},
  signal: {},
  type: { enum: type.enum.slice(0, 3) },
  client: clients.items,
  deep: FLAG,
  origin: TEXT,
  direct: TEXT,
  stack: { type: 'array', items: { enum: PRODUCTS.map(({ name }) => name) } },
  ca: TEXT,
  cert: TEXT,
  key: TEXT,
  unixSocket: { ...TEXT, minLength: 1 },
  resolve: { type: 'array', items: TEXT },
  insecure: FLAG,
  failOn: { enum: ['error', 'warning'] },
};

const withUnit = (time: unknown): unknown => (typeof time === 'number' ? `${time}ms` : time);

/** The options that are plain data, as an entry of `sse-doctor.json` has them. */
export function entryOf(options: Options): JsonObject {
  if (!isObject(options as unknown)) throw new UsageError('diagnose() takes its options as an object.');
  const { headers, signal, timeout, callTimeout, budgets, ...rest } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw new UsageError('signal must be an AbortSignal.');
  const limits = isObject(budgets)
    ? { ...budgets, handshake: withUnit(budgets.handshake), call: withUnit(budgets.call) }
    : budgets;
  const entry = JSON.parse(
    JSON.stringify({ ...rest, timeout: withUnit(timeout), callTimeout: withUnit(callTimeout), budgets: limits }),
  );
  validateAgainst(onlyKeys({ options: onlyKeys(KEYS) }), { options: entry }, 'diagnose()');
  if (options.resolve?.some((each) => !parseResolve(each)))
    throw new UsageError('Each entry of resolve should look like example.com:443:192.0.2.1.');
  return entry;
}

export function headersOf({ headers = {} }: Options): Header[] {
  if (!isObject(headers) && !Array.isArray(headers)) throw new UsageError('headers must be an object.');
  const pairs = Symbol.iterator in headers ? [...(headers as Iterable<Header>)] : Object.entries(headers);
  const flawOf = ([name, value]: Header): string | undefined =>
    typeof value === 'string' ? headerFlaw([name, value]) : `The value of the header ${name} must be text.`;
  const flaw = (pairs as Header[]).map(flawOf).find(Boolean);
  if (flaw) throw new UsageError(flaw);
  return pairs as Header[];
}
