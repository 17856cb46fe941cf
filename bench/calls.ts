// Single runs: against an empty process, against the peers, and against ten times the input.
import { execFileSync } from 'node:child_process';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import {
  BIN,
  type Command,
  doctor,
  ENV,
  ms,
  printTable,
  profile,
  ROOT,
  race,
  ratio,
  SCRATCH,
  withServers,
} from './measure.ts';

const NODE_24 = join(ROOT, '.cache', 'node-24', 'bin', 'node');
const PEERS = ['mcporter@0.12.3', '@modelcontextprotocol/inspector@2.19.0'];
const call = (url = ''): string[] => ['call', 'echo', '{"message":"hi"}', '--url', url];

function install(name: string, what: string[]): string {
  const env = { ...process.env, PATH: dirname(NODE_24) + delimiter + process.env.PATH };
  execFileSync('npm', ['install', '--silent', '--prefix', join(SCRATCH, name), ...what], { env, stdio: 'inherit' });
  return join(SCRATCH, name, 'node_modules');
}

const megabytesIn = (folder: string): number =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).reduce(
    (sum, entry) => sum + (entry.isFile() ? statSync(join(entry.parentPath, entry.name)).size : 0),
    0,
  ) / 1e6;

export const cold = (): Promise<void> =>
  withServers(['calls'], (urls) => {
    // Variables such as NODE_EXTRA_CA_CERTS slow every start of Node, and so shrink the ratio.
    const rows = Object.entries({ "This shell's": process.env, Empty: {} }).flatMap(([environment, env]) =>
      ['sse', 'http', 'stateless'].map((name) => {
        const commands: Command[] = [doctor(...call(urls[name])), [process.execPath, '-e', '0']];
        const [ours = 0, empty = 0] = race(commands, 31, { ...env, ...ENV });
        return [environment, name, ms(ours), ms(empty), ratio(ours, empty)];
      }),
    );
    const headings = ['Environment', 'Transport', 'sse-doctor', 'node -e 0', 'Ratio'];
    printTable(`A cold call on Node ${process.versions.node}`, [headings, ...rows]);
  });

export const peers = (): Promise<void> =>
  withServers(['calls'], (urls) => {
    const [mcporter = '', inspector = ''] = PEERS.map((peer, i) => install(`peer-${i}`, [peer]));
    const cases = {
      sse: 'Echo, HTTP+SSE',
      http: 'Echo, Streamable HTTP',
      stateless: 'Echo, stateless (peers: Streamable HTTP)',
      result10: '10 MB result, text',
      image10: '10 MB result, an image',
      rows10: '10 MB result, 100,000 objects',
      tools20k: '20,000 tools',
      events100k: '100,000 events',
      delayedHttp: '50 ms link, Streamable HTTP',
      delayedSse: '50 ms link, HTTP+SSE',
    };
    const rows = Object.entries(cases).map(([name, label]) => {
      // Neither peer can talk to a stateless-only server.
      const url = urls[name === 'stateless' ? 'http' : name] ?? '';
      const commands: [Command, Command, Command] = [
        [NODE_24, BIN, ...call(urls[name])],
        [NODE_24, join(mcporter, '.bin', 'mcporter'), 'call', `${url}.echo`, '--allow-http', 'message=hi'],
        [
          NODE_24,
          join(inspector, '.bin', 'mcp-inspector'),
          '--cli',
          url,
          '--method',
          'tools/call',
          '--tool-name',
          'echo',
          '--tool-arg',
          'message=hi',
        ],
      ];
      const [ours = 0, first = 0, second = 0] = race(commands, label.startsWith('Echo') ? 31 : 11);
      const [ourMemory, theirs] = [profile(commands[0]).memory, profile(commands[1]).memory];
      return [
        label,
        ms(ours),
        ratio(first, ours),
        ratio(second, ours),
        `${Math.round(ourMemory)} MiB, ${Math.round((100 * ourMemory) / theirs)}%`,
      ];
    });
    printTable('One tool call on Node 24: how many times as long the peers take', [
      ['Case', 'sse-doctor', 'mcporter', 'Inspector', "Memory, and share of mcporter's"],
      ...rows,
    ]);

    const tarball = execFileSync('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', SCRATCH], {
      cwd: ROOT,
      encoding: 'utf8',
    }).trim();
    const own = install('own', [join(SCRATCH, tarball)]);
    race([[process.execPath, join(own, '.bin', 'sse-doctor'), ...call(urls.http)]], 1);
    const sizes = [own, mcporter, inspector].map((folder) => `${megabytesIn(folder).toFixed(1)} MB`);
    printTable('Installed size, after a first run', [['sse-doctor', 'mcporter', 'Inspector'], sizes]);
  });

/** In the contract every tool's schema differs from the server's, so that each is compared in full. */
function contractAndLibrary(urls: Record<string, string>): void {
  const sizes = ['http', 'tools2k', 'tools20k'];
  const checks = sizes.map((name) => {
    const [program, ...args] = doctor('tools', '--url', urls[name] ?? '');
    const saved = execFileSync(program, args, { env: ENV, cwd: SCRATCH, maxBuffer: 2 ** 30, stdio: 'pipe' });
    writeFileSync(
      join(SCRATCH, `${name}.tools`),
      String(saved).replaceAll('"type": "object"', '$&, "description": "Old."'),
    );
    const mcpServers = { app: { url: urls[name], contract: `${name}.tools` } };
    writeFileSync(join(SCRATCH, `${name}.json`), JSON.stringify({ mcpServers }));
    return doctor('check', `${name}.json`);
  });
  const script = `require(${JSON.stringify(join(ROOT, 'dist', 'index.cjs'))}).diagnose(process.argv[1])`;
  const calls = sizes.map((name): Command => [process.execPath, '-e', script, urls[name] ?? '']);
  const rows = Object.entries({ 'check, with a contract': checks, 'diagnose()': calls }).map(([label, runs]) => {
    const [empty = 0, ...times] = race([[process.execPath, '-e', '0'], ...runs], 3);
    return [label, ...times.map((time) => ratio(time, empty)), ratio(times[2] ?? 0, times[1] ?? 0)];
  });
  printTable('Contracts and the library, in empty processes', [
    ['', 'Tiny', 'Small', 'Ten times that', 'Growth'],
    ...rows,
  ]);
}

export const commands = (): Promise<void> =>
  withServers(['calls'], (urls) => {
    const handshake = (url = ''): string[] => ['handshake', url];
    const check = (url = ''): string[] => ['check', url];
    const request = (url = ''): string[] => ['request', 'tools/list', '--url', url];
    const tools = (url = ''): string[] => ['tools', '--url', url];
    const inputs = {
      result: ['result1', 'result10'],
      tools: ['tools2k', 'tools20k'],
      events: ['events10k', 'events100k'],
    };
    const formats = [[], ['--json'], ['--verbose'], ['--html', 'out.html'], ['--save', 'out.ndjson']];
    const cases = [
      ...formats.flatMap((flags) => [
        [call, 'result', flags] as const,
        [call, 'events', flags] as const,
        [handshake, 'tools', flags] as const,
      ]),
      ...[[], ['--json'], ['--junit', 'out.xml', '--markdown', 'out.md']].map(
        (flags) => [check, 'tools', flags] as const,
      ),
      [request, 'tools', []] as const,
      [tools, 'tools', []] as const,
    ];
    const rows = cases.map(([command, input, flags]) => {
      const runs = ['http', ...inputs[input]].map((name) => doctor(...command(urls[name]), ...flags));
      const [empty = 0, tiny = 0, small = 0, large = 0] = race([[process.execPath, '-e', '0'], ...runs], 3);
      return [
        [command()[0], ...flags.filter((flag) => flag.startsWith('--'))].join(' '),
        input,
        ratio(tiny, empty),
        ratio(small, empty),
        ratio(large, empty),
        ratio(large, small),
      ];
    });
    printTable('Each command and format, in empty processes', [
      ['Command', 'Input', 'Tiny', 'Small', 'Ten times that', 'Growth'],
      ...rows,
    ]);
    contractAndLibrary(urls);
    const others = [
      ['connect', urls.sse ?? ''],
      ['explain', 'Invalid session ID'],
      ['demo', 'id-to-number'],
      ['logout', urls.http ?? ''],
      ['--help'],
    ];
    const [empty = 0, ...times] = race([[process.execPath, '-e', '0'], ...others.map((args) => doctor(...args))], 5);
    printTable('The other commands, in empty processes', [
      others.map(([name = '']) => name),
      times.map((time) => ratio(time, empty)),
    ]);
  });
