// Runs the bundle from V8 bytecode, since compiling it anew would take longer than a whole handshake.
import { subscribe } from 'node:diagnostics_channel';
import { accessSync, constants, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { restoreFlags, withChecksums } from './v8-flags.ts';

/** Set by the build. It keeps two versions apart in the user's cache. */
declare const BUNDLE_HASH: string;

/** These send requests, but do not run the code that a handshake or a call needs. */
const UNTYPICAL_COMMANDS = ['connect', 'demo', 'login', 'proxy', 'survey'];

const [, , command = ''] = process.argv;
const isCall = command === 'call';
const filename = join(__dirname, 'main.cjs');
const cacheName = `${BUNDLE_HASH}-${process.versions.v8}-${process.arch}.bytecode`;
const besideBundle = join(__dirname, cacheName);

/** The cache saves time and nothing else, so no trouble with it may stop a run. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Beside the bundle, or in the user's cache where the installation is read-only. */
function writablePath(): string {
  try {
    accessSync(__dirname, constants.W_OK);
    return besideBundle;
  } catch {
    return join(require('env-paths').default('sse-doctor', { suffix: '' }).cache, cacheName);
  }
}

/** V8 compares only the length of the source, so the time when the bundle was last changed is compared too. */
const stamp = (): Buffer => Buffer.from(new Float64Array([statSync(filename).mtimeMs]).buffer);

interface Cache {
  bytecode: Buffer;
  /** A call runs code that no other command does. */
  hasSeenCall: boolean;
}

/** A cache file is the bytecode, one byte for `hasSeenCall`, and the stamp. */
function readCache(path: string): Cache | undefined {
  const [file, expected] = [readFileSync(path), stamp()];
  const end = -expected.length - 1;
  const isCurrent = file.subarray(end + 1).equals(expected);
  return isCurrent ? { bytecode: file.subarray(0, end), hasSeenCall: file.at(end) === 1 } : undefined;
}

/** Needs no temporary file: one that is half written fails its checksum. */
function saveBytecode(script: Script): void {
  const path = writablePath();
  // V8 refuses bytecode that was saved under other flags than it is loaded with.
  restoreFlags();
  const bytecode = withChecksums(() => script.createCachedData());
  if (!bytecode) return;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  rmSync(path, { force: true });
  writeFileSync(path, Buffer.concat([bytecode, Buffer.of(Number(isCall)), stamp()]), { flag: 'wx', mode: 0o644 });
}

/** Only functions that have run are compiled, so the bytecode is taken from a run that asked a server and passed. */
function saveAfterTypicalRun(script: Script): void {
  if (UNTYPICAL_COMMANDS.includes(command)) return;
  let hasSentRequest = false;
  subscribe('undici:request:create', () => {
    hasSentRequest = true;
  });
  process.on('exit', (code) => {
    if (code === 0 && hasSentRequest) attempt(() => saveBytecode(script));
  });
}

// The file that we can replace comes first, so that a bad one in a read-only installation does not hide it.
const cache = attempt(() => readCache(writablePath())) ?? attempt(() => readCache(besideBundle));
const cachedData = cache?.bytecode;
// The bundle is ASCII, which needs no decoding.
const source = readFileSync(filename, 'latin1');
const script = withChecksums(() => new Script(source, { filename, cachedData })) ?? new Script(source, { filename });
if (!cache || script.cachedDataRejected || (isCall && !cache.hasSeenCall)) saveAfterTypicalRun(script);
const loaded = { exports: {} as typeof import('../bundle.ts') };
script.runInThisContext()(require, loaded, filename);
loaded.exports.runCommand();
