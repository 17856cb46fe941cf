import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';

/** Each flag as a short run wants it, and as V8 has it. */
const FLAGS = [
  // V8 recompiles undici's HTTP parser in the background, and a short run would wait for that as it exits.
  ['--no-wasm-dynamic-tiering', '--wasm-dynamic-tiering'],
  ['--no-wasm-tier-up', '--wasm-tier-up'],
  // It compiles a regular expression to machine code at its second use, and most of ours have too few to repay any tuning.
  ['--regexp-tier-up-ticks=200', '--regexp-tier-up-ticks=1'],
  ['--no-regexp-peephole-optimization', '--regexp-peephole-optimization'],
] as const;
/** Growing the young generation touches new memory, which only the garbage of many servers repays. */
const FOR_ONE_SERVER = ['--semi-space-growth-factor=1', '--semi-space-growth-factor=2'] as const;

function setFlags(flags: string[]): void {
  // These flags are V8's own, and a later version may not know them.
  if (Number.parseInt(process.versions.v8, 10) > 14) return;
  setFlagsFromString(flags.join(' '));
}

/** Node's own bytecode is refused under other flags too, so what these URLs need of Node is loaded first. */
export function tuneForShortRun(urls: URL[]): void {
  if (urls.some(({ protocol }) => protocol === 'https:'))
    for (const name of ['node:tls', 'node:zlib']) process.getBuiltinModule(name);
  if (urls.some(({ hostname }) => /[a-z]$/.test(hostname))) process.getBuiltinModule('node:dns');
  setFlags([...FLAGS, ...(urls.length === 1 ? [FOR_ONE_SERVER] : [])].map(([short]) => short));
}

export const restoreFlags = (): void => setFlags([...FLAGS, FOR_ONE_SERVER].map(([, usual]) => usual));

/**
 * Has V8 write and verify its checksum of bytecode, without which it crashes on damage. One of our own would need node:zlib,
 * which slows every start. Undefined, and nothing is done, where the flag has no effect.
 */
export function withChecksums<T>(work: () => T): T | undefined {
  const usual = cachedDataVersionTag();
  setFlagsFromString('--verify-snapshot-checksum');
  try {
    return cachedDataVersionTag() === usual ? undefined : work();
  } finally {
    setFlagsFromString('--no-verify-snapshot-checksum');
  }
}
