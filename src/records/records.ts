// The raw log that every mode writes and everything else is derived from. docs/formats.md describes it for readers.

import type { TokenClaims } from './claims.ts';
import type { DialRecord, Link, NetworkError, SocketRecord } from './network.ts';
import type { ObservationRecord } from './observation.ts';

export type Header = [name: string, value: string];
export type Transport = 'sse' | 'http';

export type Purpose =
  | 'id'
  | 'new-connection'
  | 'other-session'
  | 'listen'
  | 'era'
  | 'list'
  | 'transport'
  | 'preflight'
  | 'unknown-session'
  | 'second-client'
  | 'survival'
  | 'replay'
  | 'survey'
  | 'resource-metadata'
  | 'server-metadata'
  | 'sign-in'
  | 'answer'
  | 'cancel'
  | 'close';

/** Why a request was sent. An experiment's `change` is its id, as in src/experiments. */
export type Intent =
  | { kind: 'step'; of?: number }
  | { kind: 'resume'; of: number }
  | { kind: 'experiment'; of: number; change: string; detail?: string }
  | { kind: 'probe'; of?: number; purpose: Purpose };

export interface Limits {
  messageSize: number;
  depth: number;
}
export const DEFAULT_LIMITS: Limits = { messageSize: 64 * 2 ** 20, depth: 512 };
export const CAPTURE_VERSION = 1;

export interface RunRecord {
  type: 'run';
  format: 'sse-doctor-capture';
  version: number;
  command: string;
  /** `probe` is our own client; with the others, somebody else's client made the traffic. */
  source: 'probe' | 'proxy' | 'har' | 'curl';
  target: string;
  startedAt: string;
  limits: Limits;
  /** The transport that the user, or the client's settings, insisted on. */
  transport?: Transport;
  /** How to select each transport in the client whose settings named the target. */
  transportSettings?: Partial<Record<Transport, string>>;
  /** Clients that must work. */
  clients?: string[];
  /** Time allowed, in milliseconds: for the handshake as a whole, and for each tool call. */
  budgets?: { handshake?: number; call?: number };
}

export interface RequestRecord {
  type: 'request';
  n: number;
  method: string;
  url: string;
  headers: Header[];
  body?: string;
  intent: Intent;
  /** Absent where the client is not ours, and the trace has to infer it. */
  conversation?: number;
  transport?: Transport;
  redirectOf?: number;
  claims?: TokenClaims;
  link?: Link;
  /** The source holds only the response. */
  isAssumed?: boolean;
  /** The source may have removed Authorization and cookies, so their absence says nothing. */
  isSanitized?: boolean;
}

export interface ResponseRecord {
  type: 'response';
  n: number;
  status: number;
  headers: Header[];
}

/** Part of a response's body, decompressed and decoded. */
export interface DataRecord {
  type: 'data';
  n: number;
  text: string;
}

export interface EndRecord {
  type: 'end';
  n: number;
  /** `abandoned`: the client hung up. */
  how: 'complete' | 'abandoned' | 'error';
  error?: NetworkError;
}

export interface TimeoutRecord {
  type: 'timeout';
  n: number;
  ms: number;
  /** Silence under a shortened deadline proves nothing. */
  shortened?: boolean;
}

/** An exchange that is not to be judged, such as a wrong guess at the transport, or one that met a stale connection. */
export interface DismissRecord {
  type: 'dismiss';
  n: number;
}

export interface RepairRecord {
  type: 'repair';
  n: number;
  repair: 'id' | 'endpoint' | 'session' | 'prefix' | 'encoding' | 'status';
  detail: string;
}

export interface FinishRecord {
  type: 'finish';
  /** Whether the command did what it was asked to. */
  reached: boolean;
  interrupted?: boolean;
}

export type Untimed =
  | RunRecord
  | RequestRecord
  | SocketRecord
  | ResponseRecord
  | DataRecord
  | EndRecord
  | TimeoutRecord
  | DismissRecord
  | DialRecord
  | RepairRecord
  | ObservationRecord
  | FinishRecord;

/** `t` is milliseconds since the run began. */
export type Timed<T> = T & { t: number };
export type LogRecord = Timed<Untimed>;
export type Emit = (record: Untimed) => void;

export const STEP: Intent = { kind: 'step' };

export function runRecord(run: Pick<RunRecord, 'command' | 'source' | 'target'> & Partial<RunRecord>): RunRecord {
  const startedAt = new Date().toISOString();
  return {
    type: 'run',
    format: 'sse-doctor-capture',
    version: CAPTURE_VERSION,
    startedAt,
    limits: DEFAULT_LIMITS,
    ...run,
  };
}
