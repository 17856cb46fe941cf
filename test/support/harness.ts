// Runs the built command as a user would, in a home and a directory of its own, against servers on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test as base, expect, vi } from 'vitest';
import { startServer } from '../../fixtures/server.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin', 'sse-doctor.cjs');
/** For NODE_OPTIONS: only localhost and the names in STUB_HOSTS resolve. */
export const STUBBED_LOOKUP = `--require "${join(ROOT, 'test', 'support', 'stub-lookup.cjs').replaceAll('\\', '/')}"`;

/** For --require: holds another program's servers to loopback. */
export const LOOPBACK_ONLY = join(ROOT, 'test', 'support', 'loopback.cjs');

export const until = (condition, timeout = 15_000) => vi.waitUntil(condition, { timeout, interval: 15 });

/** The promise also carries the process and its output so far. */
function launch(command, args, { input, ...options } = {}) {
  const child = spawn(command, args, { timeout: 50_000, killSignal: 'SIGKILL', ...options });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name]?.setEncoding('utf8').on('data', (text) => Object.assign(output, { [name]: output[name] + text }));
  child.stdin?.on('error', () => {}).end(input);
  const done = once(child, 'close').then(([code]) => ({ code, ...output, all: output.stdout + output.stderr }));
  return Object.assign(done, { child, output });
}

/** A run's JSON report, with the exit code as `code`. */
async function reportOf(run) {
  const { stdout, stderr, code } = await run;
  expect(stdout, stderr).toMatch(/^\{/);
  return { ...JSON.parse(stdout), code };
}

export const rulesOf = (report, ...severities) =>
  report.findings
    .filter(({ severity }) => severities.length === 0 || severities.includes(severity))
    .map(({ rule }) => rule);
export const faultsOf = (report) => rulesOf(report, 'error', 'warning');
export const outcomeFor = (report, name) => report.clients.find(({ client }) => client === name).outcome;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

class Lab {
  home = mkdtempSync(join(tmpdir(), 'sse-doctor-'));
  env = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    HOME: this.home,
    USERPROFILE: this.home,
    LOCALAPPDATA: this.home,
    APPDATA: this.home,
  };
  cleanups = [() => rmSync(this.home, { recursive: true, force: true })];

  write(name, content) {
    const path = join(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content, null, 2),
    );
    return name;
  }

  read = (name) => readFileSync(join(this.home, name), 'utf8');

  files = () =>
    readdirSync(this.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));

  spawn(command, args, { env, ...options } = {}) {
    const run = launch(command, args, { cwd: this.home, env: { ...this.env, ...env }, ...options });
    this.cleanups.push(() => run.child.kill('SIGKILL'));
    return run;
  }

  run = (args, options) => this.spawn(process.execPath, [BIN, ...args], options);

  report = (args, options) => reportOf(this.run([...args, '--json'], options));

  /** Starts the fault server. `turns` are the requests that it has had. */
  async serve(behaviour, place) {
    const turns = [];
    const server = await startServer(behaviour, { watch: (turn) => turns.push(turn), ...place });
    this.cleanups.push(server.stop);
    const calls = () => turns.filter(({ message }) => message?.method === 'tools/call');
    return { ...server, turns, calls, origin: new URL(server.url).origin };
  }

  /** Serves a Node request handler, and returns its origin. */
  async listen(handler, onConnect = () => {}) {
    const server = createServer(handler).on('connect', onConnect).listen(0, '127.0.0.1');
    this.cleanups.push(() => server.close().closeAllConnections());
    await once(server, 'listening');
    return `http://127.0.0.1:${server.address().port}`;
  }

  /** Starts `sse-doctor proxy`. `stop` presses Ctrl-C and gives the report. */
  async proxy(url, flags = [], options) {
    const run = this.run(['proxy', url, '--port', '0', '--json', ...flags], options);
    const [, address] = await until(() => /Listening on (\S+)/.exec(run.output.stderr));
    function stop() {
      run.child.kill('SIGINT');
      return reportOf(run);
    }
    return { url: address, run, stop };
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  lab: async ({}, use) => {
    const lab = new Lab();
    await use(lab);
    for (const cleanup of lab.cleanups.reverse()) await cleanup();
  },
});
