import { Chalk, supportsColor, supportsColorStderr } from 'chalk';
import type { Ora } from 'ora';
import { reasonOf } from '../config/input.ts';
import { safeJsonPieces } from '../render/escape.ts';
import type { Style } from '../render/style.ts';

const FLUSH_AFTER_MS = 20;
const FLUSH_AT_LENGTH = 65_536;
const SPIN_AFTER_MS = 400;

/** Standard output or standard error. Writes are gathered, since a proxy prints thousands of lines a second. */
export class Output {
  /** Aborts once nobody reads any more. */
  readonly closed = new AbortController();
  /** Why the output could not be written, where that is not just a reader that has had enough. */
  failure?: string;
  #buffer = '';
  readonly #unsent: Iterator<string | Buffer>[] = [];
  #timer?: NodeJS.Timeout;
  #stream?: NodeJS.WriteStream;

  constructor(private readonly name: 'stdout' | 'stderr') {}

  get stream(): NodeJS.WriteStream {
    this.#stream ??= process[this.name].on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE' && error.code !== 'ECONNRESET') this.failure ??= reasonOf(error);
      this.closed.abort();
    });
    return this.#stream;
  }

  /** Whether the reader has yet to take something that was written. */
  get isBehind(): boolean {
    return this.stream.writableLength > 0;
  }

  /** ora loops for ever on a terminal that reports no columns. */
  get isTerminal(): boolean {
    return this.stream.isTTY === true && this.stream.columns > 0;
  }

  style(verbose?: boolean): Style {
    const { NO_COLOR, FORCE_COLOR } = process.env;
    const hasColor = (this.name === 'stdout' ? supportsColor : supportsColorStderr) && (FORCE_COLOR || !NO_COLOR);
    return {
      color: new Chalk({ level: hasColor ? 1 : 0 }),
      width: this.isTerminal ? Math.min(120, Math.max(40, this.stream.columns)) : 80,
      verbose,
    };
  }

  lines(lines: string[]): void {
    if (lines.length > 0) this.write(`${lines.join('\n')}\n`);
  }

  /** JSON text, and a line end. It goes out in pieces, so that the reader need not wait until all is encoded. */
  json(...parts: string[]): void {
    for (const output of [stdout, stderr]) output.flush();
    spinner?.clear();
    this.#unsent.push(...parts.map((part) => safeJsonPieces(part)));
    this.write('\n');
    this.flush();
  }

  write(text: string): void {
    (this === stdout ? stderr : stdout).flush();
    this.#buffer += text;
    if (this.#buffer.length >= FLUSH_AT_LENGTH) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), FLUSH_AFTER_MS);
  }

  flush(): void {
    if (!this.#buffer) return;
    clearTimeout(this.#timer);
    spinner?.clear();
    this.#unsent.push([this.#buffer].values());
    this.#buffer = '';
    this.#timer = undefined;
    this.#send();
  }

  /** Resolves once all is handed to the system, so that exiting cuts nothing short. */
  async drain(): Promise<void> {
    this.flush();
    const stream = this.#stream;
    while (stream?.writableLength && !this.closed.signal.aborted)
      await new Promise((resolve) => stream.write('', resolve));
    if (stream?.errored) await new Promise(setImmediate);
  }

  /** Writes until the reader falls behind, and goes on when that write is done. */
  readonly #send = (error?: Error | null): void => {
    if (error || this.closed.signal.aborted) this.#unsent.length = 0;
    while (this.#unsent[0] && !this.isBehind) {
      const { done, value } = this.#unsent[0].next();
      if (done) this.#unsent.shift();
      else this.stream.write(value, this.#send);
    }
  };
}

export const stdout = new Output('stdout');
export const stderr = new Output('stderr');

let spinner: Ora | undefined;
let spinTimer: NodeJS.Timeout | undefined;
let spinText = '';

/** Shows a spinner on a terminal, once the wait is long enough to need one. */
export function spin(text: string): void {
  spinText = text;
  if (spinner) spinner.text = text;
  if (spinTimer || !stderr.isTerminal) return;
  const timer = setTimeout(async () => {
    const { default: ora } = await import('ora');
    if (spinTimer === timer)
      spinner = ora({
        text: spinText,
        discardStdin: false,
        hideCursor: false,
        color: stderr.style().color.level > 0 && 'cyan',
      }).start();
  }, SPIN_AFTER_MS);
  spinTimer = timer;
}

export function stopSpinning(): void {
  clearTimeout(spinTimer);
  spinner?.stop();
  spinner = undefined;
  spinTimer = undefined;
}

export const EXIT = { passed: 0, failed: 1, usage: 2, bug: 3, interrupted: 130 } as const;

/** npx and shells pass a signal on to a process that has had it already, so one that follows at once is the same one. */
const SAME_SIGNAL_MS = 1000;

/** Aborts on Ctrl-C, SIGTERM or SIGHUP, so that the run can close its sessions. A second Ctrl-C ends the process. */
export function interruption(): AbortController {
  const controller = new AbortController();
  let firstAt: number | undefined;
  function interrupt(signal?: NodeJS.Signals): void {
    firstAt ??= performance.now();
    if (signal === 'SIGINT' && performance.now() - firstAt > SAME_SIGNAL_MS) process.exit(EXIT.interrupted);
    controller.abort();
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt);
  return controller;
}
