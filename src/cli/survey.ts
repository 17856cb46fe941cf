import { examine } from '../api/examine.ts';
import { UsageError } from '../config/input.ts';
import { MAX_PADDED_BYTES, MAX_WAIT_MS, SERVE_NAME } from '../protocol/survey.ts';
import { duration, quote, size } from '../records/text.ts';
import { surveyRules } from '../rules/survey/index.ts';
import { MAX_CONCURRENT } from '../survey/concurrency.ts';
import { type Phase, surveyGoal } from '../survey/goal.ts';
import { interruption } from './exit.ts';
import type { Options } from './options.ts';
import { Presenter } from './presenter.ts';
import { resolveTarget } from './target.ts';
import { spin, stderr, stdout } from './terminal.ts';

const DEFAULT_WAIT_MS = 120_000;
const MIN_WAIT_MS = 1000;
/** Without a terminal, a line now and then shows that the run is alive. */
const SIGN_OF_LIFE_S = 30;

const HOW_TO_SURVEY = `A survey needs sse-doctor at both ends. Stop your server, run this in its place:
  sse-doctor serve --port <your server's port>
and then, from where your clients are:
  sse-doctor survey <public URL>`;

class Progress {
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly waitMs: number,
    private readonly isQuiet = false,
  ) {}

  readonly onPhase = (phase: Phase): void => {
    const text = {
      headers: 'Comparing the URL and the headers at both ends',
      concurrency: `Opening ${MAX_CONCURRENT} streams at a time`,
      streams: 'Looking for buffering, compression and caching',
      sizes: `Sending up to ${size(MAX_PADDED_BYTES)} each way`,
      timeouts: `Waiting up to ${duration(this.waitMs)} for timeouts; Ctrl-C reports what is known so far`,
    }[phase];
    this.#say(text);
    spin('Measuring');
    if (phase === 'timeouts') this.#count();
  };

  stop(): void {
    clearInterval(this.#timer);
  }

  #count(): void {
    const began = performance.now();
    const show = (): void => {
      const text = `Waited ${Math.round((performance.now() - began) / 1000)} s of ${duration(this.waitMs)}`;
      if (stderr.isTerminal) spin(text);
      else this.#say(text);
    };
    this.#timer = setInterval(show, stderr.isTerminal ? 1000 : SIGN_OF_LIFE_S * 1000);
  }

  #say(text: string): void {
    if (!this.isQuiet) stderr.lines([`  ${text}`]);
  }
}

export async function survey(url: string | undefined, options: Options & { for?: number }): Promise<number> {
  const { for: ms = DEFAULT_WAIT_MS } = options;
  if (ms < MIN_WAIT_MS || ms > MAX_WAIT_MS) throw new UsageError('--for must be from 1s to 6h.');
  const target = await resolveTarget(url, options);
  const presenter = new Presenter(options, stdout);
  const progress = new Progress(ms, options.quiet);
  presenter.announce(target.url.href, target.source, target.remarks, target.secrets);
  spin('Waiting for the server');
  const examination = await examine(target, options, {
    ...presenter.sinks,
    run: { command: 'survey' },
    signal: interruption().signal,
    rules: surveyRules(),
    goal: surveyGoal({ ms, onPhase: progress.onPhase }),
  }).finally(() => progress.stop());
  const { overview, finish } = examination.trace;
  const isServe = overview.server?.name === SERVE_NAME;
  if (!isServe && overview.revisions.size > 0) {
    const name = examination.redactor.text(quote(overview.server?.name ?? 'unnamed', 60), 'screen');
    throw new UsageError(`The server there is ${name}, so nothing was measured.\n${HOW_TO_SURVEY}`);
  }
  const code = await presenter.conclude(examination);
  if (!isServe && !finish?.interrupted) stderr.lines(['', ...HOW_TO_SURVEY.split('\n')]);
  return code;
}
