import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test as plainTest } from 'vitest';
import { tool } from '../interop/tools.ts';
import { LOOPBACK_ONLY, ROOT, test } from '../support/harness.ts';

const NODE = tool('node-24', 'node');
const SUITE = join(
  ROOT,
  '.cache',
  'conformance',
  'node_modules',
  '@modelcontextprotocol',
  'conformance',
  'dist',
  'index.js',
);
const ADAPTER = join(ROOT, 'test', 'conformance', 'adapter.mjs');

const listed = [...execFileSync(NODE, [SUITE, 'list', '--client'], { encoding: 'utf8' }).matchAll(/- (\S+) \[(.*)\]/g)];
const runs = listed.flatMap(([, scenario, tags]) => {
  if (tags === 'extension')
    return scenario === 'auth/client-credentials-basic' ? [{ scenario, revision: 'extension' }] : [];
  return tags.split(',').map((revision) => ({ scenario, revision }));
});

plainTest('the count in the docs is the count of the suite', () => {
  expect([new Set(runs.map(({ scenario }) => scenario)).size, runs.length]).toEqual([39, 60]);
});

// sse-retry measures a delay, so the scenarios do not share the machine.
describe('the client scenarios', () => {
  test.for(runs)('$scenario at $revision', async ({ scenario, revision }, { lab }) => {
    const version = revision === 'extension' ? [] : ['--spec-version', revision];
    const command = `"${process.execPath}" "${ADAPTER}"`;
    const { code, all } = await lab.spawn(NODE, [
      '--require',
      LOOPBACK_ONLY,
      SUITE,
      'client',
      '--command',
      command,
      '--scenario',
      scenario,
      ...version,
    ]);
    expect(all).toMatch(/Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/);
    expect(code, all).toBe(0);
  });
});
