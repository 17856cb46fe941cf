/** V8 recompiles undici's HTTP parser in the background, and a short run would wait for that as it exits. */
export function optimiseWasm(isOn: boolean): void {
  // These flags are V8's own, and a later version may not know them.
  if (Number.parseInt(process.versions.v8, 10) > 14) return;
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  for (const flag of ['wasm-dynamic-tiering', 'wasm-tier-up']) setFlagsFromString(isOn ? `--${flag}` : `--no-${flag}`);
}
