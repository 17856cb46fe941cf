import { once } from 'node:events';
import { createServer } from 'node:http';
import { DEFAULT_CALL_TIMEOUT } from '../api/examine.ts';
import { prepare } from '../api/prepare.ts';
import { UsageError } from '../config/input.ts';
import type { Case } from '../diagnose/cases.ts';
import type { Examination } from '../diagnose/examination.ts';
import { findingOf } from '../diagnose/finding.ts';
import type { Policy } from '../diagnose/report.ts';
import { addressOf } from '../net/address.ts';
import { isLoopback } from '../protocol/endpoint.ts';
import { McpProxy } from '../proxy/proxy.ts';
import { noteOverdue } from '../proxy/watchdog.ts';
import { interruption } from './exit.ts';
import { listen } from './listen.ts';
import { type Options, policyOf } from './options.ts';
import { Presenter } from './presenter.ts';
import { resolveTarget } from './target.ts';
import { stderr, stdout } from './terminal.ts';

interface Flags extends Options {
  port: number;
  host: string;
  allowHost?: string[];
  allowOrigin?: string[];
  repair?: boolean;
  stringIds?: boolean;
}

const TICK_MS = 100;
/** A finding that later traffic could clear waits this long, such as a refusal before the client tries another transport. */
const WAIT_FOR_CLEARING_MS = 1500;

function findingPrinter(examination: Examination, presenter: Presenter, { ignore, stack: named }: Policy): () => void {
  const { diagnosis, clock, trace, products, redactor } = examination;
  const shown = new WeakSet<Case>();
  return () => {
    for (const found of diagnosis.cases()) {
      const isDue = found.isFirm || clock() - found.t > WAIT_FOR_CLEARING_MS;
      // A 401 is how every sign-in begins, and a person takes a while.
      const isSigningIn = found.rule.id === 'auth/required' && trace.signIns.discovery?.server !== undefined;
      if (shown.has(found) || ignore.includes(found.rule.id) || !isDue || isSigningIn) continue;
      shown.add(found);
      const stack = products.stackWith(named);
      presenter.showFinding(findingOf(stack.placed(found), { trace, stack, redactor }, 'screen'));
    }
  };
}

export async function proxy(url: string | undefined, options: Flags): Promise<number> {
  const { port, host, allowHost = [], allowOrigin = [], repair = false, stringIds = false } = options;
  const target = await resolveTarget(url, options);
  const output = options.json ? stderr : stdout;
  const server = createServer({ noDelay: true, keepAliveTimeout: 60_000 });
  const listening = await listen(server, { host, port });
  if (isLoopback(target.url.hostname) && target.url.port === String(listening))
    throw new UsageError("That URL is the proxy's own. Give the server's.");
  const presenter = new Presenter(options, output, { isLongRunning: true });
  const stop = interruption();
  output.outlet.closed.signal.addEventListener('abort', () => stop.abort());
  const { examination, agent } = await prepare(target, options, {
    ...presenter.sinks,
    run: { command: 'proxy', source: 'proxy' },
    signal: stop.signal,
  });

  const refusals = new Set<string>();
  const onRefusal = (reason: string): void => {
    if (!refusals.has(reason)) stderr.lines([`Turned a request away. ${reason}`]);
    refusals.add(reason);
  };
  const allowed = {
    hosts: [host, ...allowHost].map((name) => name.toLowerCase()),
    origins: allowOrigin.map((origin) => origin.replace(/\/$/, '')),
  };
  const forwarder = new McpProxy(agent, { allowed, repair, stringIds, onRefusal });
  server.on('request', forwarder.handle);
  presenter.announce(target.url.href, target.source, target.remarks, target.secrets);
  stderr.lines([
    `Listening on http://${addressOf(host, listening)}${forwarder.path}`,
    'Point your client at that address. Ctrl-C ends with the report.',
    '',
  ]);
  stderr.flush();

  const printFindings = findingPrinter(examination, presenter, policyOf(options));
  const ticker = setInterval(() => {
    noteOverdue(agent, options.callTimeout ?? DEFAULT_CALL_TIMEOUT);
    printFindings();
  }, TICK_MS);
  if (!stop.signal.aborted) await once(stop.signal, 'abort');
  clearInterval(ticker);
  await agent.whenUnshielded();
  // A relayed token is written to its client in this turn.
  await new Promise(setImmediate);
  server.close().closeAllConnections();
  agent.http.close();
  examination.emit({ type: 'finish', reached: true });
  return presenter.conclude(examination);
}
