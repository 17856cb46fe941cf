// Long runs: a fleet, the proxy, and large captures.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Pool } from 'undici';
import { BIN, doctor, ENV, median, ms, printTable, profile, ratio, SCRATCH, withServers } from './measure.ts';

export const fleet = (): Promise<void> =>
  withServers(['fleet', '500'], ({ silent = '', ...urls }) => {
    const check = (list: string[], exitCode = 0): ReturnType<typeof profile> => {
      writeFileSync(
        join(SCRATCH, 'sse-doctor.json'),
        JSON.stringify({ mcpServers: { ...list.map((url) => ({ url })) } }),
      );
      return profile(doctor('check', '--timeout', '5s', '--junit', 'out.xml'), exitCode);
    };
    const all = Object.values(urls);
    check(all);
    const runs = {
      '50': check(all.slice(0, 50)),
      '500': check(all),
      '500, and last a silent one (timeout 5 s)': check([...all, silent], 1),
    };
    const rows = Object.entries(runs).map(([name, { time, memory }]) => [
      name,
      ms(time),
      ratio(time, runs[50].time),
      `${Math.round(memory)} MiB`,
    ]);
    printTable('check', [['Servers', 'Time', 'Growth', 'Memory'], ...rows]);
  });

/** A client that has shaken hands, and returns a function that makes one tool call and times it. */
async function caller(url: string): Promise<() => Promise<number>> {
  const { origin, pathname: path } = new URL(url);
  const pool = new Pool(origin);
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  let id = 0;
  async function post(message: object): Promise<number> {
    const began = performance.now();
    const response = await pool.request({
      path,
      method: 'POST',
      headers,
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
    await response.body.text();
    if (response.statusCode >= 300) throw new Error(`${url} answered ${response.statusCode}`);
    headers['mcp-session-id'] ??= String(response.headers['mcp-session-id']);
    return performance.now() - began;
  }
  await post({ id, method: 'initialize', params: { protocolVersion: '2025-11-25' } });
  await post({ method: 'notifications/initialized' });
  return () => post({ id: ++id, method: 'tools/call', params: { name: 'echo', arguments: { message: `call ${id}` } } });
}

async function withProxy<T>(
  target: string,
  flags: string[],
  work: (url: string, memory: () => number) => Promise<T>,
): Promise<T> {
  const child = spawn(process.execPath, [BIN, 'proxy', target, '--port', '0', ...flags], {
    cwd: SCRATCH,
    env: ENV,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  child.stdout.resume();
  const [, url = ''] = /Listening on (\S+)/.exec(String(await once(child.stderr, 'data'))) ?? [];
  try {
    return await work(url, () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024);
  } finally {
    child.kill('SIGINT');
    await once(child, 'close');
  }
}

async function repeat(call: () => Promise<number>, count: number, atOnce = 1): Promise<number[]> {
  const times: number[] = [];
  const worker = async (): Promise<void> => {
    while (times.length < count) times.push(await call());
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return times;
}

async function roundTrips(urls: string[]): Promise<number[]> {
  const calls = await Promise.all(urls.map(caller));
  const times: number[][] = urls.map(() => []);
  for (const call of calls) await repeat(call, 5000);
  for (let round = 0; round < 20; round++)
    for (const [i, call] of calls.entries()) times[i]?.push(...(await repeat(call, 250)));
  return times.map(median);
}

export const proxy = (): Promise<void> =>
  withServers(['calls'], ({ http = '' }) =>
    withServers(['pipe', http], async ({ url: pipe = '' }) => {
      const rows: string[][] = [];
      for (const flags of [[], ['--repair'], ['--save', 'out.ndjson']]) {
        const [ours = 0, bare = 0] = await withProxy(http, flags, (url) => roundTrips([url, pipe]));
        rows.push([
          `proxy ${flags[0] ?? ''}`.trim(),
          `${Math.round(ours * 1000)} µs`,
          `${Math.round(bare * 1000)} µs`,
          ratio(ours, bare),
        ]);
      }
      printTable('The median round trip', [['Through', 'sse-doctor', 'A bare node:http pipe', 'Ratio'], ...rows]);
      const memory = await withProxy(http, [], async (url, now) => {
        const call = await caller(url);
        // A call is two messages.
        const early = await repeat(call, 50_000, 8).then(now);
        return [early, await repeat(call, 450_000, 8).then(now)];
      });
      printTable("The proxy's memory", [
        ['After 100,000 messages', 'After 1,000,000'],
        memory.map((mebibytes) => `${Math.round(mebibytes)} MiB`),
      ]);
    }),
  );

/** Grows a real capture of the proxy, by repeating its calls under new numbers. */
function growCapture(seed: string[], path: string, megabytes: number): void {
  const records = seed.map((line) => JSON.parse(line));
  const calls = records.filter(({ n }) => n > 2);
  const highest = Math.max(...calls.map(({ n }) => n));
  const text = (list: object[]): string => list.map((record) => `${JSON.stringify(record)}\n`).join('');
  writeFileSync(path, text(records.filter(({ n, type }) => n <= 2 || type === 'run')));
  for (let copy = 0; statSync(path).size < megabytes * 1e6; copy++) {
    appendFileSync(
      path,
      text(calls.map((record) => ({ ...record, n: record.n + copy * highest, t: record.t + copy * 2000 }))),
    );
  }
}

export const analyze = (): Promise<void> =>
  withServers(['calls'], async ({ http = '' }) => {
    await withProxy(http, ['--save', 'seed.ndjson'], async (url) => repeat(await caller(url), 1000));
    const seed = readFileSync(join(SCRATCH, 'seed.ndjson'), 'utf8').trim().split('\n');
    const runs = [5, 50, 500].map((megabytes) => {
      growCapture(seed, join(SCRATCH, 'large.ndjson'), megabytes);
      return { megabytes, ...profile(doctor('analyze', 'large.ndjson')) };
    });
    const rows = runs.map(({ megabytes, time, memory }, i) => [
      `${megabytes} MB`,
      ms(time),
      i > 0 ? ratio(time, runs[i - 1]?.time ?? 0) : '',
      `${Math.round(memory)} MiB`,
    ]);
    printTable('analyze', [['Capture', 'Time', 'Growth', 'Memory'], ...rows]);
  });
