// The URL that was typed last in a directory.

import { existsSync, mkdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fingerprint } from '../records/fingerprint.ts';
import { readState, statePath } from './state.ts';

const FORGOTTEN_AFTER_MS = 12 * 3600_000;
const path = (): string => statePath('targets', process.cwd());
const variableNow = (): string => fingerprint(process.env.SSE_DOCTOR_URL ?? '');

/** Undefined where there is none, or where SSE_DOCTOR_URL has been given another value since. */
export function recallTarget(): string | undefined {
  const { url, directory, at, variable } = readState(path());
  const isCurrent = directory === process.cwd() && Date.now() - Number(at) < FORGOTTEN_AFTER_MS;
  const isOvertaken = process.env.SSE_DOCTOR_URL && variable !== variableNow();
  return isCurrent && !isOvertaken && typeof url === 'string' ? url : undefined;
}

/** Without a URL, clears the memory. Returns whether that could be done. */
export function rememberTarget(url: URL | undefined): boolean {
  try {
    // Removed first, so that a write that fails cannot leave an older target in force.
    if (existsSync(path())) unlinkSync(path());
    if (!url) return true;
    mkdirSync(dirname(path()), { recursive: true, mode: 0o700 });
    writeFileSync(path(), JSON.stringify({ url, directory: process.cwd(), at: Date.now(), variable: variableNow() }), {
      mode: 0o600,
    });
    return true;
  } catch {
    return false;
  }
}
