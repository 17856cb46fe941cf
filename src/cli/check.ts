import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { Examination } from '../diagnose/examination.ts';
import { type FleetReport, fleetOf, Rounds, type ServerReport, type Skipped } from '../diagnose/fleet.ts';
import { checkGoal } from '../probes/expectations.ts';
import { visible } from '../render/escape.ts';
import { annotationLines, fleetLines } from '../render/fleet.ts';
import { runRecord } from '../wire/records.ts';
import type { Medium } from '../wire/redactor.ts';
import { type CheckEntry, type CheckOptions, entriesToCheck, MAY_EVICT } from './check-targets.ts';
import { examine, trustedCertificates } from './examine.ts';
import { OutputFile } from './files.ts';
import { policyOf } from './options.ts';
import { closeFiles, exitCodeFor, printJson } from './presenter.ts';
import { EXIT, interruption, spin, stderr, stdout, stopSpinning } from './terminal.ts';
import { optimiseWasm } from './v8-flags.ts';

const RETRY_MS = 500;
/** What a server that is still starting, or the gateway in front of it, looks like. */
const STARTING =
  /^net\/(?:refused|reset|timeout|dns|address-family)$|^http\/(?:gateway|server-error|wrong-path|not-mcp)$|^timing\/no-reply$|^sse\/(?:buffered|closed-early)$|^mcp\/request-failed$/;

class Checker {
  #parts = 0;
  readonly #waitUntil: number;

  constructor(
    private readonly options: CheckOptions,
    private readonly media: Medium[],
    private readonly shared: { signal: AbortSignal; ca?: string[]; capture?: OutputFile },
  ) {
    this.#waitUntil = performance.now() + (options.wait ?? 0);
  }

  /** The server's report, in each medium. */
  async check(entry: CheckEntry): Promise<ServerReport[]> {
    const { signal } = this.shared;
    const policy = policyOf({
      ...this.options,
      ignore: [...(this.options.ignore ?? []), ...(entry.extras?.ignore ?? [])],
    });
    const rounds = this.media.map((medium) => ({ medium, rounds: new Rounds() }));
    let first = await this.#examine(entry, true);
    while (this.#isStarting(first) && performance.now() < this.#waitUntil) {
      await sleep(Math.min(RETRY_MS, this.#waitUntil - performance.now()));
      if (signal.aborted) break;
      first = await this.#examine(entry, true);
    }
    for (
      let round = 0;
      round < (entry.target ? (this.options.repeat ?? 1) : 1) && (round === 0 || !signal.aborted);
      round++
    ) {
      const examination = round === 0 ? first : await this.#examine(entry, false);
      for (const each of rounds) each.rounds.add(examination.report(policy, each.medium));
    }
    return rounds.map((each) => ({ name: entry.name, file: entry.file, ...each.rounds.report() }));
  }

  /** Never once a tool has been called, since it must not be called again. */
  #isStarting({ trace, diagnosis }: Examination): boolean {
    return (
      !trace.finish?.reached && !trace.hasCalledTool && diagnosis.cases().some(({ rule }) => STARTING.test(rule.id))
    );
  }

  async #examine({ target, problems, extras, avoidsSse }: CheckEntry, makesCalls: boolean): Promise<Examination> {
    const { signal, ca, capture } = this.shared;
    const part = `{"part":${++this.#parts},`;
    const sinks = {
      detailed: this.options.verbose,
      save: capture && ((line: string) => capture.write(part + line.slice(1))),
    };
    if (!target) {
      const examination = new Examination(runRecord({ command: 'check', source: 'probe', target: '' }), sinks);
      for (const problem of problems) examination.emit({ type: 'observation', ...problem });
      examination.emit({ type: 'finish', reached: false });
      return examination;
    }
    const goal = checkGoal({ tools: extras?.tools ?? [], calls: (makesCalls && extras?.calls) || [] });
    const run = { command: 'check', budgets: extras?.budgets, clients: extras?.clients };
    const elicit = async () => ({ action: 'decline' as const });
    return examine(
      target,
      { ...this.options, server: undefined },
      { ...sinks, run, signal, ca, avoidsSse, elicit },
      (visit) => {
        for (const problem of problems) visit.wire.emit({ type: 'observation', ...problem });
        return goal(visit);
      },
    );
  }
}

async function checkAll(
  entries: CheckEntry[],
  checker: Checker,
  concurrency: number,
  signal: AbortSignal,
): Promise<(ServerReport[] | undefined)[]> {
  const limit = pLimit(concurrency);
  // Entries for one URL take turns: a server that keeps a single transport would drop one for the other.
  const turns = new Map<string | undefined, LimitFunction>();
  let done = 0;
  const checkOne = async (entry: CheckEntry): Promise<ServerReport[] | undefined> => {
    spin(`Checked ${done} of ${entries.length}`);
    const reports = signal.aborted ? undefined : await checker.check(entry);
    spin(`Checked ${++done} of ${entries.length}`);
    return reports;
  };
  return Promise.all(
    entries.map((entry) => {
      const turn = turns.get(entry.target?.url.href) ?? pLimit(1);
      turns.set(entry.target?.url.href, turn);
      return turn(() => limit(() => checkOne(entry)));
    }),
  );
}

export async function check(given: string[], options: CheckOptions): Promise<number> {
  const all = await entriesToCheck(given, options);
  const entries = all.filter(({ skipped }) => !skipped);
  const ca = await trustedCertificates({ ca: options.ca });
  // GitHub's step summary is shared with the step's other commands.
  const markdownMode = options.markdown === process.env.GITHUB_STEP_SUMMARY ? 'a' : 'w';
  const [capture, junit, markdown] = [
    OutputFile.at(options.save),
    OutputFile.at(options.junit),
    OutputFile.at(options.markdown, markdownMode),
  ];
  const media: Medium[] = options.json ? ['file'] : junit || markdown ? ['screen', 'file'] : ['screen'];
  const { signal } = interruption();
  setMaxListeners(0, signal);
  optimiseWasm(false);
  const results = await checkAll(
    entries,
    new Checker(options, media, { signal, ca, capture }),
    options.concurrency,
    signal,
  );
  stopSpinning();

  // Without a GET, an HTTP+SSE server at an unusual path looks like no server at all.
  const mayBeSse = (entry: CheckEntry, i: number): boolean =>
    Boolean(
      entry.avoidsSse &&
        !entry.target?.transport &&
        results[i]?.[0]?.findings.some(
          ({ rule, tested }) => rule === 'http/wrong-path' && !tested?.includes('answered'),
        ),
    );
  const skip = ({ name, file }: CheckEntry, reason: string): Skipped => ({ name, file, reason });
  const skipped = [
    ...all.flatMap((entry) => (entry.skipped ? skip(entry, entry.skipped) : [])),
    ...entries.flatMap((entry, i) =>
      mayBeSse(entry, i) ? skip(entry, MAY_EVICT) : results[i] ? [] : skip(entry, 'interrupted'),
    ),
  ];
  const fleetIn = (medium: number): FleetReport =>
    fleetOf(
      entries.flatMap((entry, i) => (mayBeSse(entry, i) ? [] : (results[i]?.at(medium) ?? []))),
      skipped,
      signal.aborted,
    );
  const fleet = fleetIn(0);
  if (process.env.GITHUB_ACTIONS === 'true') (options.json ? stderr : stdout).lines(annotationLines(fleet));
  if (options.json) printJson(fleet);
  else if (all.length > 0) stdout.lines(fleetLines(fleet, stdout.style(options.verbose), options.quiet));
  junit?.write((await import('../render/junit.ts')).junitOf(fleetIn(-1)));
  markdown?.write((await import('../render/markdown.ts')).markdownOf(fleetIn(-1)));
  const isEmpty = fleet.servers.length === 0 && !signal.aborted;
  if (isEmpty)
    stderr.lines([
      `sse-doctor: Nothing was checked: ${visible(all.length > 0 ? 'every entry was skipped' : `no MCP server is named in ${given.join(', ') || 'the settings'}`)}.`,
    ]);
  return closeFiles([capture, junit, markdown], isEmpty ? EXIT.usage : exitCodeFor(fleet));
}
