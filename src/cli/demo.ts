import type { Fault } from '../../fixtures/fault.ts';
import { FAULTS } from '../../fixtures/faults.ts';
import { startServer } from '../../fixtures/server.ts';
import { UsageError } from '../config/input.ts';
import { handshakeGoal } from '../probes/goals.ts';
import { didYouMean } from '../protocol/nearest.ts';
import { quote } from '../records/text.ts';
import { ruleList } from '../render/explain.ts';
import { EXIT } from './exit.ts';
import { runLive } from './live.ts';
import type { Options } from './options.ts';
import { printJson } from './presenter.ts';
import { stdout } from './terminal.ts';

/** On loopback, a silence is plain long before the usual deadline. */
const DEMO_TIMEOUT = 1500;

/** By its own name, or by the rule that it fires. */
export function faultNamed(typed: string): Fault {
  const wanted = typed.toLowerCase();
  const fault = FAULTS.find(({ name }) => name === wanted) ?? FAULTS.find(({ rule }) => rule === wanted);
  if (fault) return fault;
  const names = FAULTS.map(({ name }) => name);
  throw new UsageError(
    `There is no demo named ${quote(typed, 40)}.${didYouMean(wanted, names)} sse-doctor demo --list names them all.`,
  );
}

export async function demo(typed: string | undefined, options: Options & { list?: boolean }): Promise<number> {
  if (options.list) {
    if (options.json)
      printJson({ schemaVersion: 1, ok: true, faults: FAULTS.map(({ name, about, rule }) => ({ name, about, rule })) });
    else
      stdout.lines(
        ruleList(
          FAULTS.map(({ name, about }) => ({ id: name, summary: about })),
          stdout.style(),
        ),
      );
    return EXIT.passed;
  }
  const fault = faultNamed(typed ?? 'private-handshake');
  const server = await startServer(fault.server);
  const target = {
    url: new URL(server.url),
    headers: fault.headers ?? [],
    timeout: DEMO_TIMEOUT,
    source: 'a built-in broken server',
    remarks: [`${fault.about}.`],
  };
  const code = await runLive(
    target,
    { ...options, ...fault.options },
    { command: 'handshake', goal: handshakeGoal },
  ).finally(server.stop);
  if (!options.json && !options.quiet)
    stdout.lines(['', 'That was a demo. Next: sse-doctor <your URL>, or sse-doctor demo --list']);
  return code === EXIT.failed ? EXIT.passed : code;
}
