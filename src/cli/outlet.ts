// Writes to standard output or standard error no faster than the reader reads.
import { fstatSync } from 'node:fs';
import { reasonOf } from '../config/input.ts';

type Pieces = Iterator<string | Buffer>;

/** As after 2>&1. A wrong yes costs only a wait. */
function shareOnePipe(): boolean {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.dev === err.dev && out.ino === err.ino;
}

export class Outlet {
  /** Aborts once nobody reads any more. */
  readonly closed = new AbortController();
  /** Why the output could not be written, where that is not just a reader that has had enough. */
  failure?: string;
  readonly #unsent: Pieces[] = [];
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
    return !this.closed.signal.aborted && this.stream.writableLength > 0;
  }

  /** Each piece is asked for only when the one before it has been taken. */
  send(...all: Pieces[]): void {
    this.#unsent.push(...all);
    this.#sendSome();
  }

  /** Resolves once all is handed to the system, so that exiting cuts nothing short. */
  async drain(): Promise<void> {
    for (let awaited = this.#sendSome(); awaited; awaited = this.#sendSome()) {
      const { stream } = awaited;
      await new Promise((resolve) => stream.write('', resolve));
    }
    if (this.stream.errored) await new Promise(setImmediate);
  }

  get #other(): Outlet {
    return OUTLETS[this.name === 'stdout' ? 'stderr' : 'stdout'];
  }

  /** In a pipe that both share, a write of ours would land in the middle of the other's. */
  get #awaited(): Outlet | undefined {
    if (this.isBehind) return this;
    return this.#unsent.length > 0 && this.#other.isBehind && shareOnePipe() ? this.#other : undefined;
  }

  /** Writes until a reader falls behind, and returns the outlet to wait for. */
  #sendSome(): Outlet | undefined {
    if (this.closed.signal.aborted) this.#unsent.length = 0;
    while (this.#unsent[0] && !this.#awaited) {
      const { done, value } = this.#unsent[0].next();
      if (done) this.#unsent.shift();
      else this.stream.write(value, this.#goOn);
    }
    return this.#awaited;
  }

  readonly #goOn = (error?: Error | null): void => {
    if (error) this.#unsent.length = 0;
    this.#sendSome();
    this.#other.#sendSome();
  };
}

export const OUTLETS = { stdout: new Outlet('stdout'), stderr: new Outlet('stderr') };
