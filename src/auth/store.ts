// Sign-ins on disk: a file for each server, holding the tokens with the resource and the issuer that they belong to.

import { accessSync, constants, existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { onFile, reasonOf, UsageError } from '../config/input.ts';
import { readState, statePath } from '../config/state.ts';
import { fingerprint } from '../records/fingerprint.ts';

export interface OAuthClient {
  id: string;
  secret?: string;
  /** How it authenticates at the token endpoint. */
  method?: string;
}

export interface SignIn {
  version: 1;
  /** The origin of the MCP server, and a fingerprint of its path, which may hold a secret. */
  server: string;
  resource: string;
  issuer: string;
  tokenEndpoint: string;
  client: OAuthClient;
  accessToken: string;
  refreshToken?: string;
  /** Milliseconds since 1970. */
  expiresAt?: number;
  scope?: string;
}

export const serverKey = (url: URL): string => `${url.origin} ${fingerprint(url.pathname.replace(/\/$/, ''))}`;
const pathFor = (url: URL): string => statePath('sign-ins', serverKey(url));

export const isSignedIn = (url: URL): boolean => existsSync(pathFor(url));

export function loadSignIn(url: URL): SignIn | undefined {
  const stored = readState(pathFor(url));
  const isWhole =
    ['resource', 'issuer', 'tokenEndpoint', 'accessToken'].every((key) => typeof stored[key] === 'string') &&
    stored.client;
  return stored.version === 1 && stored.server === serverKey(url) && isWhole
    ? (stored as unknown as SignIn)
    : undefined;
}

/** Makes sure that a sign-in can be saved, before a code or a refresh token is spent on it. The writer does not yield. */
export async function signInWriter(url: URL): Promise<(signIn: SignIn) => void> {
  const { default: writeAtomically } = await import('write-file-atomic');
  const path = pathFor(url);
  ensureWritable(path);
  return (signIn) =>
    onFile('write', path, () => writeAtomically.sync(path, JSON.stringify(signIn, null, 2), { mode: 0o600 }));
}

function ensureWritable(path: string): void {
  onFile('write', path, () => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    accessSync(dirname(path), constants.W_OK);
  });
}

/** A refresh token may be good for one use only, so runs take turns. */
export async function lockSignIn(url: URL): Promise<() => Promise<void>> {
  const { lock } = await import('proper-lockfile');
  const path = pathFor(url);
  const retries = { retries: 150, factor: 1, minTimeout: 100 };
  ensureWritable(path);
  const unlock = await lock(path, { retries, realpath: false, onCompromised() {} }).catch((error) => {
    throw new UsageError(`Cannot lock ${path} to refresh the sign-in: ${reasonOf(error)}.`);
  });
  // A lock that went stale meanwhile, as when the machine slept, is gone already.
  return () => unlock().catch(() => {});
}

export const forgetSignIn = (url: URL): void =>
  onFile('remove', pathFor(url), () => rmSync(pathFor(url), { force: true }));

/** The client that the environment names for unattended runs. */
export function machineClient(): OAuthClient | undefined {
  const { SSE_DOCTOR_CLIENT_ID: id, SSE_DOCTOR_CLIENT_SECRET: secret } = process.env;
  return id && secret ? { id: id.trim(), secret: secret.trim() } : undefined;
}
