// Keeps what the user typed out of error messages, where it may be a secret.
import { existsSync } from 'node:fs';
import type { CommanderError } from 'commander';
import { parseHeaderLine } from '../records/headers.ts';
import { MASK, Redactor } from '../records/redactor.ts';
import { isSecret } from '../records/sensitive.ts';

/** A redactor that knows the secrets on a command line, even one that could not be parsed. */
export function redactorFor(words: string[]): Redactor {
  const redactor = new Redactor();
  for (const [i, word] of words.entries()) {
    const [, flag = words[i - 1]?.match(/^--.*/)?.[0] ?? '', value = word] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    const header = parseHeaderLine(value);
    if (/^[a-z]+:\/\//i.test(value)) redactor.learnTarget(value);
    else if (header) redactor.addOwnHeaders([header]);
    else if (flag === '--key' && existsSync(value)) continue;
    // A file's path may have a generated part, and an error about the file must name it.
    else if (isSecret(/[\\/]/.test(value) ? 'field' : 'setting', flag, value)) redactor.addSecret(value);
  }
  return redactor;
}

const HINTS = {
  call: 'Give the URL with --url, and each argument with --arg name=value.',
  request: 'Give the URL with --url, and the params as one JSON object.',
};

/** Commander's message, without the words that we cannot judge: an unknown flag's value, and arguments left over. */
export function usageMessageOf({ code, message }: CommanderError): string {
  const text = message.replace(/^error: /, '');
  if (code === 'commander.excessArguments') {
    const hint = /^too many arguments for '(call|request)'/.exec(text)?.[1] as keyof typeof HINTS | undefined;
    return text.replace(/(but got \d+):.*/s, '$1.') + (hint ? `\n${HINTS[hint]}` : '');
  }
  if (code !== 'commander.unknownOption') return text;
  return text.replace(/^(unknown option '(?:--[^=\s']*[=\s]|-[^-])).+'(?=\n\(Did you mean|$)/s, `$1${MASK}'`);
}
