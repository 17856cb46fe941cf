// connect, handshake, call and request.

import { existsSync } from 'node:fs';
import { examine } from '../api/examine.ts';
import type { Elicit } from '../client/answers.ts';
import { UsageError } from '../config/input.ts';
import { type JsonFile, parseJsonObject } from '../config/jsonc.ts';
import { looksLikeAddress } from '../config/target.ts';
import { readText } from '../config/text-file.ts';
import type { Examination } from '../diagnose/examination.ts';
import { callGoal, connectGoal, type Deliver, handshakeGoal, requestGoal } from '../probes/goals.ts';
import type { Goal } from '../probes/run.ts';
import { tryParse } from '../records/json.ts';
import { interruption } from './exit.ts';
import { Forecaster } from './forecaster.ts';
import type { Options } from './options.ts';
import { Presenter } from './presenter.ts';
import { type NamedTarget, resolveTarget } from './target.ts';
import { spin, stderr, stdout } from './terminal.ts';
import { tuneForShortRun } from './v8-flags.ts';

interface Job {
  command: string;
  goal: Goal;
  /** Standard output is kept for the result. */
  hasResult?: boolean;
  /** It runs until it is told to stop, so it stops when nobody reads. */
  isLongRunning?: boolean;
  /** Of the run, only the target and the findings are shown. */
  isBrief?: boolean;
  elicit?: Elicit;
}

/** Runs the job, and shows its transcript as it goes. The report is left to the caller. */
export async function examineLive(
  target: NamedTarget,
  options: Options,
  { command, goal, hasResult, isLongRunning, isBrief, elicit }: Job,
): Promise<{ examination: Examination; presenter: Presenter }> {
  const output = hasResult ? stderr : stdout;
  const presenter = new Presenter(options, output, { isBrief });
  const stop = interruption();
  if (isLongRunning) output.outlet.closed.signal.addEventListener('abort', () => stop.abort());
  else tuneForShortRun([target.url]);
  presenter.announce(target.url.href, target.source, target.remarks, target.secrets);
  spin(isLongRunning ? 'Listening; Ctrl-C ends it' : 'Waiting for the server');
  const onRecord = presenter.sinks.onEntry && new Forecaster((text) => presenter.remark(text)).onRecord;
  const job = { ...presenter.sinks, onRecord, run: { command }, signal: stop.signal, elicit, goal };
  return { examination: await examine(target, options, job), presenter };
}

export async function runLive(target: NamedTarget, options: Options, job: Job): Promise<number> {
  const { examination, presenter } = await examineLive(target, options, job);
  return presenter.conclude(examination);
}

/** Exact JSON for a program, and a readable form for a person. */
async function printResult(json: string, command: string): Promise<void> {
  if (stdout.isTerminal) {
    const { jsonLines, toolResultLines } = await import('../render/result.ts');
    stdout.lines(['', ...(command === 'call' ? toolResultLines(json, stdout.style()) : jsonLines(json)), '']);
    stdout.flush();
  } else stdout.json(json);
}

/** The result is printed as soon as it comes, before the session is closed. With --json it is part of the report. */
async function runForResult(
  target: NamedTarget,
  options: Options,
  command: string,
  goalFor: (deliver: Deliver) => Goal,
): Promise<number> {
  let result: string | undefined;
  let printing: Promise<void> | undefined;
  const goal = goalFor((json) => {
    if (options.json) result = json;
    else printing = printResult(json, command);
  });
  const job = { command, goal, hasResult: true, elicit: await elicitor(options) };
  const { examination, presenter } = await examineLive(target, options, job);
  await printing;
  return presenter.conclude(examination, result);
}

/** A file, `-` or inline JSON. */
async function readObject(given: string, what: string): Promise<JsonFile> {
  if (/^\s*[{[]/.test(given)) return parseJsonObject(given, what);
  if (/^https?:\/\//i.test(given))
    throw new UsageError(`The ${what} are a file, - or inline JSON. Give the URL with --url.`);
  if (/^'\s*\{/.test(given))
    throw new UsageError(`The shell left single quotes around the ${what}. Put them in a file, or use --arg.`);
  return parseJsonObject(await readText(given), given === '-' ? 'standard input' : given);
}

/** What is JSON already is sent as it is; any other text is a string. */
function idFrom(text: string | undefined): string | undefined {
  const isJson = /^-?(?:0|[1-9]\d*)$/.test(text ?? '') || typeof tryParse(text ?? '') === 'string';
  return text === undefined ? undefined : isJson ? text.trim() : JSON.stringify(text);
}

function pairOf(text: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new UsageError('--arg takes name=value.');
  return [text.slice(0, at), text.slice(at + 1)];
}

async function elicitor({ input }: Options): Promise<Elicit> {
  const answers = input === undefined ? undefined : (await readObject(input, 'answers')).text;
  return async (params) => (await import('./elicit.ts')).elicit(params, answers);
}

export async function connect(url: string | undefined, options: Options & { hold?: number }): Promise<number> {
  const job = { command: 'connect', goal: connectGoal(options.hold), isLongRunning: options.hold !== undefined };
  return runLive(await resolveTarget(url, options, true), options, job);
}

export async function handshake(url: string | undefined, options: Options): Promise<number> {
  return runLive(await resolveTarget(url, options, true), options, { command: 'handshake', goal: handshakeGoal });
}

export async function call(
  name: string,
  given: string | undefined,
  options: Options & { arg?: string[]; id?: string; force?: boolean },
): Promise<number> {
  if (name.includes('://') && looksLikeAddress(name))
    throw new UsageError("call takes the tool's name first. Give the URL with --url.");
  const target = await resolveTarget(undefined, options, true);
  if (given && /^\w+=/.test(given) && !existsSync(given))
    throw new UsageError('Give each argument with --arg name=value, or all of them as one JSON object.');
  const args = given === undefined ? '{}' : (await readObject(given, 'arguments')).text;
  const toolCall = { name, args, pairs: options.arg?.map(pairOf), id: idFrom(options.id), force: options.force };
  return runForResult(target, options, 'call', (deliver) => callGoal(toolCall, deliver));
}

export async function request(
  method: string,
  given: string | undefined,
  options: Options & { id?: string },
): Promise<number> {
  if (method === 'initialize')
    throw new UsageError('initialize is sent before every request. sse-doctor handshake --verbose shows its result.');
  const target = await resolveTarget(undefined, options, true);
  const message = {
    method,
    params: given === undefined ? undefined : (await readObject(given, 'params')).text,
    id: idFrom(options.id),
  };
  return runForResult(target, options, 'request', (deliver) => requestGoal(message, deliver));
}
