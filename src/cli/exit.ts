// How the process ends: its exit codes, and the signals that stop it.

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
