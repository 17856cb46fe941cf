// The benchmark's servers, in a process of their own. Prints their URLs as one line of JSON.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer, request } from 'node:http';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { changingResult, http, sse, stateless } from '../fixtures/fault.ts';
import { FAULTS } from '../fixtures/faults.ts';
import { type Behaviour, EVENT_STREAM, sseEvent, startServer, TOOLS } from '../fixtures/server.ts';

const urlOf = async (behaviour: Behaviour): Promise<string> => (await startServer(behaviour)).url;

async function listening(server: Server, path: string): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
}

const log = (megabytes: number): object => ({
  type: 'text',
  text: 'A line of a log, with "quotes" and ünïcödé in it.\n'.repeat((megabytes * 1e6) / 57),
});
const image = (megabytes: number): object => ({
  type: 'image',
  mimeType: 'image/png',
  data: randomBytes(megabytes * 0.75e6).toString('base64'),
});

const rows = (megabytes: number): object[] =>
  Array.from({ length: megabytes * 10_000 }, (_, id) => ({
    id,
    name: `user ${id}`,
    email: `user${id}@example.com`,
    tags: ['a', 'b'],
    score: id / 8,
  }));

function largeResult(value: object): Behaviour {
  // Encoded once, so that the time measured is the client's.
  const result = Buffer.from(JSON.stringify(value));
  return http({
    deliver(_, { message, response }) {
      if (message.method !== 'tools/call') return false;
      response
        .writeHead(200, EVENT_STREAM)
        .write(`data: {"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":`);
      response.write(result);
      return response.end('}\n\n');
    },
  });
}

function manyTools(count: number): Behaviour {
  const tools = [...TOOLS, ...Array.from({ length: count }, (_, i) => ({ ...TOOLS[1], name: `tool_${i}` }))];
  return http(changingResult('tools/list', () => ({ tools })));
}

function manyEvents(count: number): Behaviour {
  const event = (_: unknown, i: number): string =>
    sseEvent(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"debug","data":"step ${i}"}}`);
  const events = Array.from({ length: count }, event).join('');
  return http({ frame: (json, { message }) => (message.method === 'tools/call' ? events : '') + sseEvent(json) });
}

/** A link on which a round trip takes `ms`, and so does opening a connection. */
function delayed(target: string, ms: number): Promise<string> {
  const { port, pathname } = new URL(target);
  const link = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(port), host: '127.0.0.1', noDelay: true });
    const openAt = performance.now() + ms;
    const carry = (from: Socket, to: Socket): void => {
      let queue: Promise<unknown> = Promise.resolve();
      const later = (action: () => unknown): void => {
        const wait = new Promise((resolve) => setTimeout(resolve, Math.max(0, openAt - performance.now()) + ms / 2));
        queue = Promise.all([queue, wait]).then(action);
      };
      from
        .on('data', (bytes) => later(() => to.write(bytes)))
        .on('close', () => later(() => to.end()))
        .on('error', () => {});
    };
    carry(near, far);
    carry(far, near);
  });
  return listening(link, pathname);
}

/** The least that a proxy can do. */
function barePipe(target: string): Promise<string> {
  const { port, pathname } = new URL(target);
  const pipe = createHttpServer((incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    incoming.pipe(
      request({ host: '127.0.0.1', port, path, method, headers }, (response) =>
        response.pipe(outgoing.writeHead(response.statusCode ?? 502, response.headers)),
      ),
    );
  });
  return listening(pipe, pathname);
}

const SETS: Record<string, (argument: string) => Promise<object>> = {
  async calls() {
    const plain = { sse: sse(), http: http(), stateless: stateless() };
    const loaded = {
      result1: largeResult({ content: [log(1)] }),
      result10: largeResult({ content: [log(10)] }),
      image10: largeResult({ content: [image(10)] }),
      rows10: largeResult({ content: [], structuredContent: { rows: rows(10) } }),
      tools2k: manyTools(2000),
      tools20k: manyTools(20_000),
      events10k: manyEvents(10_000),
      events100k: manyEvents(100_000),
    };
    const urls = Object.fromEntries(
      await Promise.all(
        Object.entries({ ...plain, ...loaded }).map(async ([name, behaviour]) => [name, await urlOf(behaviour)]),
      ),
    );
    return { ...urls, delayedHttp: await delayed(urls.http, 50), delayedSse: await delayed(urls.sse, 50) };
  },
  async links(ms) {
    const faulty = FAULTS.filter(({ name }) => ['private-handshake', 'lost-prefix', 'two-replicas'].includes(name));
    const all = [
      ...Object.entries({ sse: sse(), http: http(), stateless: stateless() }),
      ...faulty.map(({ name, server }) => [name, server] as const),
    ];
    return Object.fromEntries(
      await Promise.all(all.map(async ([name, server]) => [name, await delayed(await urlOf(server), Number(ms))])),
    );
  },
  async fleet(count) {
    const urls = await Promise.all(Array.from({ length: Number(count) }, (_, i) => urlOf(i % 2 ? sse() : http())));
    return { ...urls, silent: await urlOf(http({ intercept: () => true })) };
  },
  pipe: async (target) => ({ url: await barePipe(target) }),
};

const [, , set = '', argument = ''] = process.argv;
console.log(JSON.stringify(await SETS[set]?.(argument)));
process.stdin.on('end', () => process.exit()).resume();
