import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, test } from '../support/harness.ts';

/** Preloaded, it tells whether V8 took the bytecode. */
const SPY = `
  const vm = require('node:vm');
  vm.Script = class extends vm.Script {
    constructor(...args) {
      super(...args);
      console.error(this.cachedDataRejected === false ? 'from bytecode' : 'from source');
    }
  };`;

/** A copy of the build with no cache yet. */
async function install(lab) {
  for (const part of ['bin', 'dist'])
    cpSync(join(ROOT, part), join(lab.home, part), { recursive: true, filter: (path) => !path.endsWith('.bytecode') });
  lab.write('spy.cjs', SPY);
  const { url } = await lab.serve({});
  const dist = join(lab.home, 'dist');
  const built = readdirSync(dist);
  const added = () => readdirSync(dist).flatMap((name) => (built.includes(name) ? [] : join(dist, name)));
  const run = (args, flags = []) =>
    lab.spawn(process.execPath, [...flags, '--require', './spy.cjs', 'bin/sse-doctor.cjs', ...args]);
  async function handshake(flags) {
    const { code, stderr } = await run(['handshake', url], flags);
    expect(code, stderr).toBe(0);
    return /^from (\w+)/.exec(stderr)[1];
  }
  return { url, dist, added, run, handshake };
}

const flipped = (share) => (bytes) => {
  bytes[Math.floor((bytes.length - 1) * share)] ^= 1;
  return bytes;
};
const DAMAGE = {
  'its first byte changed': flipped(0),
  'a byte in the middle changed': flipped(0.5),
  'its last byte changed': flipped(1),
  'a byte near its end changed': flipped(0.9999),
  'its middle zeroed': (bytes) => bytes.fill(0, 100_000, 104_096),
  'its middle cut out': (bytes) => Buffer.concat([bytes.subarray(0, 1000), bytes.subarray(-1000)]),
  'only its stamp': (bytes) => bytes.subarray(-8),
  'its end cut off': (bytes) => bytes.subarray(0, -1000),
  'nothing in it': () => '',
};

test.for(Object.keys(DAMAGE))('a cache with %s is replaced', async (damage, { lab }) => {
  const { added, handshake } = await install(lab);
  await handshake();
  const [cache] = added();
  writeFileSync(cache, DAMAGE[damage](readFileSync(cache)));
  expect([await handshake(), await handshake(), added()]).toEqual(['source', 'bytecode', [cache]]);
});

test('a cache that V8 rejects is replaced', async ({ lab }) => {
  const { handshake } = await install(lab);
  await handshake();
  expect([await handshake(['--no-opt']), await handshake(['--no-opt'])]).toEqual(['source', 'bytecode']);
});

test('an edit that keeps the length of the bundle takes effect', async ({ lab }) => {
  const { dist, handshake, run } = await install(lab);
  await handshake();
  const bundle = join(dist, 'main.cjs');
  writeFileSync(bundle, readFileSync(bundle, 'utf8').replaceAll('forget a sign-in', 'FORGET A SIGN-IN'));
  expect((await run(['--help'])).stdout).toContain('FORGET A SIGN-IN');
});

test('a bare URL writes the cache, and runs that do less do not', async ({ lab }) => {
  const { url, added, run, handshake } = await install(lab);
  for (const args of [['--version'], ['call', '-h'], ['connect', url]]) await run(args);
  expect(added()).toEqual([]);
  await run([url]);
  expect(await handshake()).toBe('bytecode');
});

test('the first call adds its code to the cache, and no later run writes it again', async ({ lab }) => {
  const { url, added, run, handshake } = await install(lab);
  const sizes = [];
  const call = () => run(['call', 'echo', '{"message":"hi"}', '--url', url]);
  for (const next of [handshake, call, () => run(['call', 'add', '--arg', 'a=1', '--arg', 'b=2']), handshake]) {
    await next();
    sizes.push(readFileSync(added()[0]).length);
  }
  expect(sizes[1]).toBeGreaterThan(sizes[0]);
  expect([new Set(sizes.slice(1)).size, await handshake()]).toEqual([1, 'bytecode']);
});

test('first runs at the same time leave one file, which works', async ({ lab }) => {
  const { added, handshake } = await install(lab);
  await Promise.all([handshake(), handshake(), handshake()]);
  expect([added().length, await handshake()]).toEqual([1, 'bytecode']);
});
