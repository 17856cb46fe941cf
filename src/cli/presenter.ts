// Where one run's transcript, findings and report go.

import type { Examination, ExaminationOptions } from '../diagnose/examination.ts';
import type { Finding } from '../diagnose/finding.ts';
import type { Report } from '../diagnose/report.ts';
import { Redactor } from '../records/redactor.ts';
import { visible } from '../render/escape.ts';
import { type Style, wrap } from '../render/style.ts';
import { findingLines, reportLines } from '../render/text.ts';
import { entryLines } from '../render/transcript.ts';
import { EXIT } from './exit.ts';
import { type OutputFile, openOutputs } from './files.ts';
import { type Options, policyOf } from './options.ts';
import { type Output, stderr, stdout, stopSpinning } from './terminal.ts';

export const printJson = (document: unknown): void => stdout.json(JSON.stringify(document, null, 2));

/** Closes the files. Returns `code`, unless one of them could not be written. */
export function closeFiles(files: (OutputFile | undefined)[], code: number): number {
  const failures = files.flatMap((file) => file?.close() ?? []);
  stderr.lines(failures.map((failure) => `sse-doctor: ${visible(failure)}`));
  return failures.length > 0 ? EXIT.usage : code;
}

type Outcome = Pick<Report, 'ok' | 'interrupted' | 'nothingChecked' | 'onlyBugs'>;

export function exitCodeFor({ ok, interrupted, nothingChecked, onlyBugs }: Outcome): number {
  if (interrupted) return EXIT.interrupted;
  if (onlyBugs) return EXIT.bug;
  if (nothingChecked) return EXIT.usage;
  return ok ? EXIT.passed : EXIT.failed;
}

export class Presenter {
  readonly sinks: ExaminationOptions;
  readonly #style: Style;
  readonly #capture?: OutputFile;
  readonly #page?: OutputFile;
  readonly #isLive: boolean;
  readonly #isBrief: boolean;
  #previousExchange?: number;

  /** Text goes to `output`. With --json there is none, unless the run is long enough to need watching. */
  constructor(
    private readonly options: Options,
    private readonly output: Output,
    { isLongRunning = false, isBrief = false } = {},
  ) {
    const { json, quiet, verbose, save, html, showSecrets } = options;
    this.#isBrief = quiet === true || isBrief;
    this.#style = output.style(verbose);
    const files = openOutputs({ save, html });
    this.#capture = files.save;
    this.#page = files.html;
    this.#isLive = !json || isLongRunning;
    const onEntry: ExaminationOptions['onEntry'] = (entry, redactor) => {
      if (entry.minor && !verbose) return;
      const shown =
        entry.headers || entry.body
          ? redactor.deep(entry, 'screen')
          : { ...entry, text: redactor.text(entry.text, 'screen') };
      // A page keeps every header; a terminal shows them on request, or for the response that connect is about.
      if (!verbose && (html || entry.direction !== 'received')) shown.headers = undefined;
      output.lines(entryLines(shown, this.#previousExchange, this.#style));
      this.#previousExchange = entry.exchange;
    };
    this.sinks = {
      showSecrets,
      detailed: verbose || html !== undefined,
      save: this.#capture?.write,
      onEntry: this.#isLive && !this.#isBrief ? onEntry : undefined,
    };
  }

  /** A remark of ours, between the lines of the transcript. */
  remark(text: string): void {
    const { color, width } = this.#style;
    this.output.lines(['', ...wrap(text, width).map((line) => color.yellow(line)), '']);
    this.#previousExchange = undefined;
  }

  /** The first lines: what is examined, and how it was chosen. */
  announce(subject: string, source: string, remarks: string[] = [], secrets: string[] = []): void {
    if (this.options.json || this.options.quiet) return;
    const { color, width } = this.#style;
    const redactor = new Redactor(this.options.showSecrets);
    for (const secret of secrets) redactor.addSecret(secret);
    redactor.learnTarget(subject);
    const heading = `${color.bold(visible(redactor.text(subject, 'screen')))}  ${color.dim(`(${visible(source)})`)}`;
    this.output.lines([heading, ...remarks.flatMap((remark) => wrap(redactor.text(remark, 'screen'), width)), '']);
  }

  showFinding(finding: Finding): void {
    this.output.lines(['', ...findingLines(finding, this.#style)]);
    this.#previousExchange = undefined;
  }

  /** Prints the report, and returns the exit code. `result` is JSON text, for a JSON report to hold untouched. */
  async conclude(examination: Examination, result?: string): Promise<number> {
    const { json } = this.options;
    const policy = policyOf(this.options);
    stopSpinning();
    const report = examination.report(policy, json ? 'file' : 'screen');
    if (json) printJsonReport(report, result);
    else this.output.lines(reportLines(report, this.#style, this.#isBrief));
    if (this.#page) {
      const { htmlOf } = await import('../render/html.ts');
      this.#page.write(htmlOf(json ? report : examination.report(policy, 'file')));
    }
    return closeFiles([this.#capture, this.#page], exitCodeFor(report));
  }
}

/** The result goes in as text, since parsing it would round large integers. */
function printJsonReport(report: Report, result?: string): void {
  if (!result) {
    printJson(report);
    return;
  }
  const withoutLastBrace = JSON.stringify(report, null, 2).slice(0, -2);
  stdout.json(`${withoutLastBrace},\n  "result": `, result, '\n}');
}
