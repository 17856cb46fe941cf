// The check command: runs over many servers, and writes their reports.

import { setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { readPem } from '../config/pem.ts';
import { type FleetReport, fleetOf, type ServerReport, type Skipped } from '../diagnose/fleet.ts';
import type { Medium } from '../records/redactor.ts';
import { visible } from '../render/escape.ts';
import { annotationLines, fleetLines } from '../render/fleet.ts';
import { type CheckEntry, type CheckOptions, entriesToCheck, MAY_EVICT } from './check-targets.ts';
import { Checker } from './checker.ts';
import { EXIT, interruption } from './exit.ts';
import { type OutputFile, openOutputs } from './files.ts';
import { closeFiles, exitCodeFor, printJson } from './presenter.ts';
import { spin, stderr, stdout, stopSpinning } from './terminal.ts';
import { tuneForShortRun } from './v8-flags.ts';

/** For each entry, its report in each medium. Undefined where the run was interrupted before its turn. */
type Results = (ServerReport[] | undefined)[];

async function checkAll(
  entries: CheckEntry[],
  checker: Checker,
  concurrency: number,
  signal: AbortSignal,
): Promise<Results> {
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

const skip = ({ name, file }: CheckEntry, reason: string): Skipped => ({ name, file, reason });

/** Parts the entries that have a verdict from those that have none. */
function sortResults(entries: CheckEntry[], results: Results): { checked: ServerReport[][]; unchecked: Skipped[] } {
  // Without a GET, an HTTP+SSE server at an unusual path looks like no server at all.
  const mayBeSse = (entry: CheckEntry, [report]: ServerReport[]): boolean =>
    entry.avoidsSse === true &&
    !entry.target?.transport &&
    report?.findings.some(({ rule, confirmed }) => rule === 'http/wrong-path' && !confirmed) === true;
  const checked: ServerReport[][] = [];
  const unchecked: Skipped[] = [];
  for (const [i, entry] of entries.entries()) {
    const reports = results[i];
    if (!reports) unchecked.push(skip(entry, 'interrupted'));
    else if (mayBeSse(entry, reports)) unchecked.push(skip(entry, MAY_EVICT));
    else checked.push(reports);
  }
  return { checked, unchecked };
}

function printFleet(fleet: FleetReport, { json, verbose, quiet }: CheckOptions): void {
  if (process.env.GITHUB_ACTIONS === 'true') (json ? stderr : stdout).lines(annotationLines(fleet));
  const hasEntries = fleet.servers.length + fleet.skipped.length > 0;
  if (json) printJson(fleet);
  else if (hasEntries) stdout.lines(fleetLines(fleet, stdout.style(verbose), quiet));
}

async function writeReports(fleet: FleetReport, junit?: OutputFile, markdown?: OutputFile): Promise<void> {
  if (junit) junit.write((await import('../render/junit.ts')).junitOf(fleet));
  if (markdown) markdown.write((await import('../render/markdown.ts')).markdownOf(fleet));
}

function sayNothingWasChecked({ skipped }: FleetReport, given: string[]): void {
  const files = given.join(', ') || "your clients' settings, or in this folder's. Name a file or a URL to check";
  const reason = skipped.length > 0 ? 'every entry was skipped' : `no MCP server is named in ${files}`;
  stderr.lines([`sse-doctor: Nothing was checked: ${visible(reason)}.`]);
}

export async function check(given: string[], options: CheckOptions): Promise<number> {
  const all = await entriesToCheck(given, options);
  const entries = all.filter(({ skipped }) => !skipped);
  // Before any server is asked, and before any output file could overwrite a key.
  for (const { target } of entries) await readPem(target?.certificates ?? {});
  const files = openOutputs({ save: options.save, junit: options.junit, markdown: options.markdown });
  const printedMedium: Medium = options.json ? 'file' : 'screen';
  const needsSecondMedium = printedMedium === 'screen' && (files.junit || files.markdown);
  const media: Medium[] = needsSecondMedium ? [printedMedium, 'file'] : [printedMedium];
  const { signal } = interruption();
  setMaxListeners(0, signal);
  tuneForShortRun(entries.flatMap(({ target }) => target?.url ?? []));
  const checker = new Checker(options, media, { signal, capture: files.save });
  const results = await checkAll(entries, checker, options.concurrency, signal);
  stopSpinning();

  const { checked, unchecked } = sortResults(entries, results);
  const skipped = [...all.flatMap((entry) => (entry.skipped ? skip(entry, entry.skipped) : [])), ...unchecked];
  const fleetIn = (medium: Medium): FleetReport => {
    const servers = checked.flatMap((reports) => reports[media.indexOf(medium)] ?? []);
    return fleetOf(servers, skipped, signal.aborted);
  };
  const fleet = fleetIn(printedMedium);
  printFleet(fleet, options);
  await writeReports(needsSecondMedium ? fleetIn('file') : fleet, files.junit, files.markdown);
  const isEmpty = checked.length === 0 && !signal.aborted;
  if (isEmpty) sayNothingWasChecked(fleet, given);
  return closeFiles(Object.values(files), isEmpty ? EXIT.usage : exitCodeFor(fleet));
}
