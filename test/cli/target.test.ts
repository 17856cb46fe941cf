import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { http, sse } from '../../fixtures/fault.ts';
import { test } from '../support/harness.ts';

const firstLine = async (lab, env) => (await lab.run(['handshake'], { env })).stdout.split('\n')[0];

describe.concurrent('the target', () => {
  test('is the one named last, by typing or by changing SSE_DOCTOR_URL', async ({ lab }) => {
    const [a, b, c] = await Promise.all([sse(), http(), http()].map(async (each) => (await lab.serve(each)).url));
    expect(await firstLine(lab, { SSE_DOCTOR_URL: a })).toBe(`${a}  (from SSE_DOCTOR_URL)`);
    await lab.run([b.replace('http://', '')], { env: { SSE_DOCTOR_URL: a } });
    expect(await firstLine(lab, { SSE_DOCTOR_URL: a })).toBe(`${b}  (typed last in this directory)`);
    expect(await firstLine(lab, { SSE_DOCTOR_URL: c })).toBe(`${c}  (from SSE_DOCTOR_URL)`);
  });

  test('is forgotten after 12 hours, and in another directory', async ({ lab }) => {
    await lab.run(['connect', (await lab.serve(sse())).url]);
    const [memory] = lab.files();
    lab.write('other/file', '');
    expect((await lab.run(['handshake'], { cwd: `${lab.home}/other` })).code).toBe(2);
    writeFileSync(
      memory,
      JSON.stringify({ ...JSON.parse(readFileSync(memory, 'utf8')), at: Date.now() - 12.1 * 3600_000 }),
    );
    const { code, stderr } = await lab.run(['handshake']);
    expect(code).toBe(2);
    expect(stderr).toMatch(/--url[\s\S]*in this directory[\s\S]*SSE_DOCTOR_URL/);
  });

  test('is cleared by a URL that holds a secret', async ({ lab }) => {
    const { url } = await lab.serve(http());
    await lab.run(['connect', url]);
    expect((await lab.run(['connect', `${url}?token=abc`])).stdout).toContain(
      'holds a secret, so it is not remembered',
    );
    expect([(await lab.run(['handshake'])).code, lab.files()]).toEqual([2, []]);
  });

  test('works where nothing can be written to the home', async ({ lab }) => {
    const file = `${lab.home}/${lab.write('not-a-folder', '')}`;
    const { code, stdout } = await lab.run(['handshake', (await lab.serve(http())).url], {
      env: { HOME: file, LOCALAPPDATA: file },
    });
    expect([code, stdout.includes('cannot be remembered')]).toEqual([0, true]);
  });
});

describe.concurrent('wrong usage', () => {
  test.for([
    [['hanshake'], /Did you mean handshake/],
    [['handshake', 'ftp://localhost/mcp'], /not an http or https URL/],
    [['handshake', 'localhost:1', '--timeout', '10'], /with a unit/],
    [['handshake', 'localhost:1', '--ignore', 'rpc/idtype'], /Did you mean "rpc\/id-type"/],
    [['handshake', 'localhost:1', '-H', 'X-Key: a\r\nb'], /line break/],
    [['handshake', 'localhost:1', '--save', 'no/such/folder'], /Cannot write no\/such\/folder/],
    [['call', 'http://localhost:1/mcp', 'echo'], /--url/],
    [['demo', 'two-replica'], /Did you mean "two-replicas"/],
    [['check'], /no sse-doctor.json/],
  ])('%j exits 2 with a message, and with a document under --json', async ([args, message], { lab }) => {
    const report = await lab.report(args);
    expect(report).toMatchObject({ code: 2, ok: false, error: expect.stringMatching(message) });
  });
});
