// Runs the bundle from V8 bytecode, since compiling it anew would take longer than a whole handshake.
import { subscribe } from 'node:diagnostics_channel';
import { accessSync, constants, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { restoreFlags } from './v8-flags.ts';

/** Set by the build. It keeps two versions apart in the user's cache. */
declare const BUNDLE_HASH: string;

/** A cache file is the bytecode, and then a checksum of it and of the time when the bundle was last changed. */
const CHECKSUM_BYTES = 4;
/** These send requests, but do not run the code that a handshake or a call needs. */
const UNTYPICAL_COMMANDS = ['connect', 'demo', 'login', 'proxy', 'survey'];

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

/** V8 itself compares only the length of the source, and crashes on damaged bytecode. */
function checksumOf(bytecode: Buffer): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(bytecode, crc32(String(statSync(filename).mtimeMs))));
  return checksum;
}

function readBytecode(path: string): Buffer | undefined {
  const file = readFileSync(path);
  const bytecode = file.subarray(0, -CHECKSUM_BYTES);
  const isIntact = bytecode.length > 0 && checksumOf(bytecode).equals(file.subarray(-CHECKSUM_BYTES));
  return isIntact ? bytecode : undefined;
}

/** Needs no temporary file: one that is half written fails its checksum. */
function saveBytecode(script: Script): void {
  const path = writablePath();
  // V8 refuses bytecode that was saved under other flags than it starts with.
  restoreFlags();
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const bytecode = script.createCachedData();
  rmSync(path, { force: true });
  writeFileSync(path, Buffer.concat([bytecode, checksumOf(bytecode)]), { flag: 'wx', mode: 0o644 });
}

/** Only functions that have run are compiled, so the bytecode is taken from a run that asked a server and passed. */
function saveAfterTypicalRun(script: Script): void {
  if (UNTYPICAL_COMMANDS.includes(process.argv[2] ?? '')) return;
  let hasSentRequest = false;
  subscribe('undici:request:create', () => {
    hasSentRequest = true;
  });
  process.on('exit', (code) => {
    if (code === 0 && hasSentRequest) attempt(() => saveBytecode(script));
  });
}

// The file that we can replace comes first, so that a bad one in a read-only installation does not hide it.
const cachedData = attempt(() => readBytecode(writablePath())) ?? attempt(() => readBytecode(besideBundle));
// The bundle is ASCII, which needs no decoding.
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) saveAfterTypicalRun(script);
const loaded = { exports: {} as typeof import('../bundle.ts') };
script.runInThisContext()(require, loaded, filename);
loaded.exports.runCommand();
