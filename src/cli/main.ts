import { Command, CommanderError } from 'commander';
import { UsageError } from '../config/input.ts';
import { looksLikeAddress } from '../config/target.ts';
import { visible } from '../render/escape.ts';
import { EXIT } from './exit.ts';
import { buildProgram, COMMAND_NAMES } from './program.ts';
import { stderr, stdout, stopSpinning } from './terminal.ts';
import { redactorFor, usageMessageOf } from './typed-secrets.ts';

const typed = process.argv.slice(2);

function complain(code: number, text: string): number {
  const message = redactorFor(typed).text(text, 'screen');
  stopSpinning();
  stderr.lines(`sse-doctor: ${message}`.split('\n').map(visible));
  if (typed.includes('--json'))
    stdout.json(JSON.stringify({ schemaVersion: 1, ok: false, error: message, findings: [] }));
  return code;
}

async function exitCodeOf(error: unknown): Promise<number> {
  if (error instanceof UsageError) return complain(EXIT.usage, error.message);
  if (!(error instanceof CommanderError)) {
    // The flag may share its dash with others, as in -qv.
    const isVerbose = typed.some((word) => word === '--verbose' || /^-q*v/.test(word));
    const stack = isVerbose && error instanceof Error && error.stack;
    const detail = stack
      ? (await import('../api/stack.ts')).readableStack(stack)
      : `${error}\nRun again with --verbose to see where.`;
    return complain(EXIT.bug, `This is a bug in sse-doctor, not a fault of the server: ${detail}`);
  }
  if (error.exitCode === 0) return EXIT.passed;
  return error.code === 'commander.help' ? EXIT.usage : complain(EXIT.usage, usageMessageOf(error));
}

async function run(): Promise<number> {
  let code: number = EXIT.passed;
  const root = new Command().exitOverride().configureOutput({
    writeOut: (text) => stdout.write(text),
    writeErr: (text) => stderr.write(text),
    outputError() {},
  });
  const [first = ''] = typed;
  const isBareUrl =
    looksLikeAddress(first) ||
    (first.startsWith('-') && typed.some(looksLikeAddress) && !typed.some((word) => COMMAND_NAMES.includes(word)));
  const chosen = isBareUrl ? 'handshake' : first;
  const program = buildProgram(root, chosen, (result) => {
    code = result;
  });
  if (!COMMAND_NAMES.includes(chosen))
    (await import('@bomb.sh/tab/commander')).default(program, { completionCommandName: 'completion' });
  await program.parseAsync(isBareUrl ? [chosen, ...typed] : typed, { from: 'user' });
  return code;
}

async function exit(code: number): Promise<never> {
  stopSpinning();
  await stdout.drain();
  if (stdout.outlet.failure) stderr.lines([`sse-doctor: Cannot write the output: ${stdout.outlet.failure}.`]);
  await stderr.drain();
  // A name lookup that hangs cannot be cancelled, and must not keep the process alive.
  process.exit(stdout.outlet.failure ? EXIT.usage : code);
}

process.on('uncaughtException', (error) => exitCodeOf(error).then(exit));
run().catch(exitCodeOf).then(exit);
