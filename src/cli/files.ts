import { closeSync, openSync, writeFileSync } from 'node:fs';
import { onFile, UsageError } from '../config/input.ts';
import { wasRead } from '../config/text-file.ts';

/**
 * A file that the user asked for. It is opened before any request is sent, so that a bad path costs nothing;
 * a write that fails later is reported at the end, so that it does not cut the run short.
 */
export class OutputFile {
  readonly #descriptor: number;
  #failure?: UsageError;

  constructor(
    private readonly path: string,
    flags = 'w',
  ) {
    if (wasRead(path)) throw new UsageError(`${path} is an input of this run, and would be overwritten.`);
    this.#descriptor = onFile('write', path, () => openSync(path, flags));
  }

  static at(path: string | undefined, flags?: string): OutputFile | undefined {
    return path === undefined ? undefined : new OutputFile(path, flags);
  }

  readonly write = (text: string): void => {
    try {
      if (!this.#failure) onFile('write', this.path, () => writeFileSync(this.#descriptor, text));
    } catch (error) {
      this.#failure = error as UsageError;
    }
  };

  /** Returns what went wrong, if anything did. */
  close(): string | undefined {
    closeSync(this.#descriptor);
    return this.#failure?.message;
  }
}
