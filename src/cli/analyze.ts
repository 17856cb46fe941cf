import { UsageError } from '../config/input.ts';
import { targetAt } from '../config/target.ts';
import { Examination } from '../diagnose/examination.ts';
import { fleetOf } from '../diagnose/fleet.ts';
import { readRecordFile } from '../import/read.ts';
import { fleetLines } from '../render/fleet.ts';
import { entryLines } from '../render/transcript.ts';
import { type Options, policyOf } from './options.ts';
import { exitCodeFor, Presenter, printJson } from './presenter.ts';
import { stdout } from './terminal.ts';

const SOURCES = { probe: 'a capture', proxy: "a proxy's capture", har: 'a HAR file', curl: "curl's output" };

export async function analyze(file: string, options: Options): Promise<number> {
  const { json, verbose, quiet, html, showSecrets } = options;
  const runs = new Map<unknown, Examination>();
  await readRecordFile(file, options.url === undefined ? undefined : targetAt(options.url).url, (record, part) => {
    const run = runs.get(part);
    if (record.type !== 'run') {
      if (!run?.trace.finish) run?.add(record);
      return;
    }
    // Captures that were joined end to end use the same part twice.
    if (run) runs.set(Symbol(), run);
    runs.set(part, new Examination(record, { showSecrets, detailed: verbose || html !== undefined }));
  });
  const all = [...runs.values()];
  // A proxy has no goal to miss, so its capture is whole wherever it stops.
  for (const run of all)
    if (!run.trace.finish) run.add({ type: 'finish', t: run.trace.now, reached: run.trace.isWatching });
  for (const { trace } of all) Object.assign(trace.finish ?? {}, { interrupted: false });
  const [only] = all;
  if (!only) throw new UsageError(`${file} holds no run.`);
  const medium = json ? 'file' : 'screen';
  if (all.length > 1) {
    if (html !== undefined) throw new UsageError(`--html shows one run, and ${file} holds ${all.length}.`);
    const fleet = fleetOf(
      all.map((run) => run.report(policyOf(options), medium)).map((report) => ({ name: report.target, ...report })),
      [],
    );
    if (json) printJson(fleet);
    else stdout.lines(fleetLines(fleet, stdout.style(verbose), quiet));
    return exitCodeFor(fleet);
  }
  const presenter = new Presenter(options, stdout);
  const { source, target } = only.trace.run;
  presenter.announce(source === 'curl' && !options.url ? file : target, SOURCES[source]);
  // The kept lines, and not all of them as they are read: a capture may hold millions.
  const shown =
    json || quiet ? [] : only.report(policyOf(options), medium).transcript.filter(({ minor }) => verbose || !minor);
  stdout.lines(
    shown.flatMap((entry, i) =>
      entryLines(verbose ? entry : { ...entry, headers: undefined }, shown[i - 1]?.exchange, stdout.style(verbose)),
    ),
  );
  return presenter.conclude(only);
}
