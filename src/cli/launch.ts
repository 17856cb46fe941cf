// Runs the bundle from V8 bytecode, since compiling it anew would take longer than a whole handshake.
import { accessSync, constants, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { optimiseWasm } from './v8-flags.ts';

/** Set by the build. */
declare const BUNDLE_HASH: string;

const filename = join(__dirname, 'main.cjs');
const source = `(function (require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
const name = `${BUNDLE_HASH}-${process.versions.v8}-${process.arch}.bytecode`;

/** The cache saves time and nothing else, so no trouble with it may stop a run. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Beside the bundle, or in the user's cache where the installation is read-only. */
function cachePath(): string {
  const isWritable = attempt(() => accessSync(__dirname, constants.W_OK) ?? true);
  return join(isWritable ? __dirname : require('env-paths').default('sse-doctor', { suffix: '' }).cache, name);
}

function keep(script: Script): void {
  const path = cachePath();
  // V8 refuses bytecode that was saved under other flags than it starts with.
  optimiseWasm(true);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.${process.pid}`, script.createCachedData());
  renameSync(`${path}.${process.pid}`, path);
}

const cachedData = attempt(() => readFileSync(join(__dirname, name))) ?? attempt(() => readFileSync(cachePath()));
const script = new Script(source, { filename, cachedData });
// Only functions that have run are compiled, so the bytecode is taken from a run that went all the way.
if (!cachedData && /^(?:call|handshake|check)$/.test(process.argv[2] ?? '') && !process.argv.includes('--help')) {
  process.on('exit', (code) => code === 0 && attempt(() => keep(script)));
}
script.runInThisContext()(require, filename);
