// The commands and their flags. Each command's code is loaded only when it runs.

import type { Command } from 'commander';
import { CLIENT_INFO } from '../client/identity.ts';
import { durationOf } from '../config/target.ts';
import { withConnection } from './connection-options.ts';
import { call, connect, handshake, request } from './live.ts';
import { withOutput, withProtocol, withTarget } from './options.ts';
import { collect, socketPath, wholeNumber } from './parsers.ts';

const EXAMPLES: Record<string, string[]> = {
  'sse-doctor': ['demo', 'http://localhost:3001/sse', 'call echo \'{"message":"hi"}\'', 'explain "Invalid session ID"'],
  connect: ['connect http://localhost:3001/sse', 'connect --hold 90s'],
  handshake: [
    'handshake https://example.com/mcp -H "X-Api-Key: $KEY"',
    'handshake --config .cursor/mcp.json --server docs',
  ],
  call: ['call echo args.json', 'call add --arg a=2 --arg b=3 --url localhost:3001/mcp'],
  tools: ['tools --url localhost:3001/mcp', 'tools echo', 'tools --json > tools.json'],
  request: ['request resources/list', 'request resources/read \'{"uri":"file:///notes.txt"}\''],
  check: ['check', 'check https://example.com/mcp --wait 60s --junit report.xml', 'check --installed'],
  proxy: ['proxy http://localhost:3001/sse --save run.ndjson', 'proxy http://localhost:3001/sse --repair'],
  serve: ['serve --port 3001', 'serve --host 0.0.0.0 --port 8080', 'serve id-to-number'],
  survey: ['survey https://example.com/mcp', 'survey https://example.com/mcp --for 10m --stack haproxy'],
  analyze: ['analyze run.ndjson --html report.html', 'analyze browser.har'],
  explain: ['explain rpc/id-type', 'explain "Body Timeout Error"'],
  login: [
    'login https://example.com/mcp',
    'login --client claude-code',
    'login --client-id my-app --port 8976 --no-browser',
  ],
  logout: ['logout https://example.com/mcp'],
  demo: ['demo', 'demo id-to-number', 'demo --list'],
};

const FOOTER = `
Without a URL, a command uses the one typed last in this directory, or
SSE_DOCTOR_URL. SSE_DOCTOR_TOKEN is sent as a bearer token.
Exit codes: 0 passed, 1 a finding, 2 wrong usage, 3 a bug, 130 interrupted.`;

const live = (command: Command): Command => withOutput(withProtocol(withTarget(command)));
const onPath = (command: Command): Command => withOutput(withConnection(withTarget(command)));
const withJson = (command: Command): Command => command.option('--json', 'print one JSON document');
const withDeep = (command: Command): Command =>
  command.option('--deep', 'add the probes that can disturb other clients');
const port = wholeNumber(0, 65_535);
const listening = (command: Command, usualPort: number): Command =>
  command
    .option('--port <port>', 'the port to listen on; 0 picks one', port, usualPort)
    .option('--host <address>', 'the address to listen on', '127.0.0.1');
const asking = (command: Command): Command =>
  command
    .option('--id <id>', 'the id to send: 7 is a number, \'"7"\' and abc are strings')
    .option('--input <file>', "answers to the server's questions, as a JSON object");

interface Definition {
  /** Its name, and its arguments. */
  usage: string;
  summary: string;
  flags(command: Command): Command;
  /** Takes the arguments and then the flags, and returns the exit code. */
  action(...given: never[]): Promise<number>;
}

const COMMANDS: Definition[] = [
  {
    usage: 'connect [url]',
    summary: 'open the stream and show what arrives',
    flags: (command) => live(command.option('--hold <time>', 'keep listening, and reconnect after a drop', durationOf)),
    action: connect,
  },
  {
    usage: 'handshake [url]',
    summary: 'initialize, list the tools, probe, and judge',
    flags: (command) => live(withDeep(command)),
    action: handshake,
  },
  {
    usage: 'tools [name]',
    summary: 'show the tools, or one of them in full',
    flags: live,
    action: async (name, options) => (await import('./tools.ts')).tools(name, options),
  },
  {
    usage: 'call <tool> [args]',
    summary: 'call one tool; args is a file, - or inline JSON',
    flags: (command) =>
      live(
        asking(command)
          .option('--arg <name=value>', "one argument, typed by the tool's schema; repeatable", collect)
          .option('--force', 'send the call even if the listing says that it will fail'),
      ),
    action: call,
  },
  {
    usage: 'request <method> [params]',
    summary: 'send any other request; params as for call',
    flags: (command) => live(asking(command)),
    action: request,
  },
  {
    usage: 'check [targets...]',
    summary: 'check URLs and settings files, as a CI gate',
    flags(command) {
      withDeep(command)
        .option('--installed', "check the settings of this machine's MCP clients")
        .option('--server <name>', 'check only this server; repeatable', collect)
        .option('--wait <time>', 'keep trying a server that is still starting', durationOf)
        .option('--repeat <count>', 'repeat the handshake, and give rates and percentiles', wholeNumber(1, 10_000))
        .option('--concurrency <count>', 'servers at a time', wholeNumber(1, 256), 16)
        .option('--junit <file>', 'write a JUnit XML report')
        .option('--markdown <file>', 'write a Markdown report');
      return withOutput(withProtocol(command), { html: false });
    },
    action: async (targets, options) => (await import('./check.ts')).check(targets, options),
  },
  {
    usage: 'proxy [url]',
    summary: 'watch a real client and the server, and judge both',
    flags: (command) =>
      onPath(
        listening(command, 6280)
          .option('--allow-host <name>', 'another name for the proxy; repeatable', collect)
          .option('--allow-origin <origin>', 'let this web page use the proxy; repeatable', collect)
          .option('--repair', 'repair ids, the endpoint, prefixes and compression')
          .option('--string-ids', "make every reply's id a string"),
      ),
    action: async (url, options) => (await import('./proxy.ts')).proxy(url, options),
  },
  {
    usage: 'serve [fault]',
    summary: 'run a known-good server for survey, or a broken one',
    flags: (command) =>
      listening(command, 6281)
        .option('--unix-socket <path>', 'listen on this socket instead', socketPath)
        .option('-v, --verbose', 'list the requests, as it does on a terminal'),
    action: async (fault, options) => (await import('./serve.ts')).serve(fault, options),
  },
  {
    usage: 'survey [url]',
    summary: 'measure the limits of the path to serve',
    flags: (command) =>
      onPath(command.option('--for <time>', 'how long to wait for timeouts (default: 2m)', durationOf)),
    action: async (url, options) => (await import('./survey.ts')).survey(url, options),
  },
  {
    usage: 'analyze <file>',
    summary: "judge a capture, a HAR file or curl's output",
    flags(command) {
      command.option('--url <url>', 'the URL that curl was given, or the server to pick from a HAR file');
      return withOutput(command, { save: false });
    },
    action: async (file, options) => (await import('./analyze.ts')).analyze(file, options),
  },
  {
    usage: 'explain [text...]',
    summary: "explain a rule, or a client's error message",
    flags: withJson,
    action: async (words, options) => (await import('./explain.ts')).explain(words, options),
  },
  {
    usage: 'login [url]',
    summary: 'sign in with OAuth, for later commands',
    flags: (command) =>
      live(
        command
          .option('--no-browser', 'print the address, and open nothing')
          .option('--client-id <id>', 'a client that is registered already')
          .option('--client-metadata-url <url>', 'a client ID metadata document, used if the server takes one')
          .option('--scope <scopes>', 'scopes to ask for, besides those that the server names')
          .option('--port <port>', 'the port of the callback; 0 picks one', port, 0)
          .option('--redirect-uri <url>', 'the whole redirect URI, on this machine')
          .option('--no-resource', 'leave out the resource parameter'),
      ),
    action: async (url, options) => (await import('./login.ts')).login(url, options),
  },
  {
    usage: 'logout [url]',
    summary: 'forget a sign-in',
    flags: (command) => withTarget(withJson(command)),
    action: async (url, options) => (await import('./login.ts')).logout(url, options),
  },
  {
    usage: 'demo [fault]',
    summary: 'diagnose a built-in broken server',
    flags: (command) => withOutput(command.option('--list', 'list the faults')),
    action: async (fault, options) => (await import('./demo.ts')).demo(fault, options),
  },
];

export const COMMAND_NAMES = COMMANDS.map(({ usage }) => usage.slice(0, usage.indexOf(' ')));

/** Only the command `chosen` is defined, if there is one of that name. `finish` takes the exit code of the one that ran. */
export function buildProgram(program: Command, chosen: string, finish: (code: number) => void): Command {
  program
    .name('sse-doctor')
    .description('Finds out why an MCP connection fails: the cause, the evidence and the fix.')
    .usage('<command> [options]\n       sse-doctor <url>')
    .version(CLIENT_INFO.version)
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .addHelpText('afterAll', ({ command }) => {
      const examples = (EXAMPLES[command.name()] ?? []).map((example) => `\n  sse-doctor ${example}`).join('');
      return `${examples && `\nExamples:${examples}`}${command === program ? `\n${FOOTER}` : ''}`;
    });
  const only = COMMANDS[COMMAND_NAMES.indexOf(chosen)];
  for (const { usage, summary, flags, action } of only ? [only] : COMMANDS) {
    flags(program.command(usage).description(summary)).action(async (...given) =>
      finish(await action(...(given as never[]))),
    );
  }
  return program;
}
