import { Chalk, supportsColor, supportsColorStderr } from 'chalk';
import type { Ora } from 'ora';
import { safeJsonPieces } from '../render/escape.ts';
import type { Style } from '../render/style.ts';
import { OUTLETS, type Outlet } from './outlet.ts';

const FLUSH_AFTER_MS = 20;
const FLUSH_AT_LENGTH = 65_536;
const SPIN_AFTER_MS = 400;

/** Standard output or standard error. Writes are gathered, since a proxy prints thousands of lines a second. */
export class Output {
  readonly outlet: Outlet;
  #buffer = '';
  #timer?: NodeJS.Timeout;

  constructor(private readonly name: 'stdout' | 'stderr') {
    this.outlet = OUTLETS[name];
  }

  /** ora loops for ever on a terminal that reports no columns. */
  get isTerminal(): boolean {
    return this.outlet.stream.isTTY === true && this.outlet.stream.columns > 0;
  }

  style(verbose?: boolean): Style {
    const { NO_COLOR, FORCE_COLOR } = process.env;
    const hasColor = (this.name === 'stdout' ? supportsColor : supportsColorStderr) && (FORCE_COLOR || !NO_COLOR);
    return {
      color: new Chalk({ level: hasColor ? 1 : 0 }),
      width: this.isTerminal ? Math.min(120, Math.max(40, this.outlet.stream.columns)) : 80,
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
    this.outlet.send(...[...parts, '\n'].map((part) => safeJsonPieces(part)));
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
    this.outlet.send([this.#buffer].values());
    this.#buffer = '';
    this.#timer = undefined;
  }

  drain(): Promise<void> {
    this.flush();
    return this.outlet.drain();
  }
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
