// An entry that runs mcp-remote is a remote server in disguise. Its arguments are read; nothing is run.

import { parseHeaderLine } from '../wire/headers.ts';
import { type JsonObject, objectOr, textOr, textsIn } from '../wire/json.ts';
import type { Header, RunRecord } from '../wire/records.ts';
import type { Objection, Reading } from './dialects.ts';

const WRAPPER = /(?:^|[\\/])mcp-remote(?:@[^\\/]*|\.cmd)?$/i;

export const REMOTE_SETTINGS: RunRecord['transportSettings'] = {
  sse: 'In the arguments of mcp-remote, set:\n  "--transport", "sse-only"',
  http: 'In the arguments of mcp-remote, set:\n  "--transport", "http-only"',
};

/** `cmd /c` and `sh -c` take the whole command line as one argument. */
function wordsOf(argument: string): string[] {
  if (!/mcp-remote\S*\s/.test(argument)) return [argument];
  return argument.match(/"[^"]*"|'[^']*'|\S+/g)?.map((word) => word.replace(/^(["'])(.*)\1$/s, '$2')) ?? [];
}

export function readRemote(entry: JsonObject): Reading | undefined {
  // Zed once kept the command's path and arguments in an object of their own.
  const { path, args = entry.args } = objectOr(entry.command);
  const all = [...(textOr(path ?? entry.command)?.split(/\s+/) ?? []), ...textsIn(args).flatMap(wordsOf)];
  const start = all.findLastIndex((word) => WRAPPER.test(word));
  if (start < 0) return undefined;
  const words = all.slice(start + 1);
  const valuesOf = (flag: string): string[] => words.filter((_, i) => words[i - 1] === flag);
  const url = words.find(
    (word, i) => /^(?:https?:|\$)/i.test(word) && !/^--(?:header|resource|static-)/.test(words[i - 1] ?? ''),
  );
  const headers = valuesOf('--header').map(parseHeaderLine);
  const isKept = (header: Header | undefined): header is Header => /^[\w-]+$/.test(header?.[0] ?? '');
  const isRefused =
    /^http:\/\/(?!(?:localhost|127\.0\.0\.1)(?:[:/]|$)|\$)/i.test(url ?? '') && !words.includes('--allow-http');
  const objections: (Objection | false)[] = [
    isRefused && {
      subject: 'mcp-remote refuses plain HTTP to another host',
      advice: 'Use https, or add "--allow-http" to its arguments.',
    },
    !headers.every(isKept) && {
      subject: 'mcp-remote drops a --header that is not Name:value',
      advice: 'Write it as "Name:value", with only letters, digits, _ and - in the name.',
      isMild: true,
    },
  ];
  const transport = ({ 'sse-only': 'sse', 'http-only': 'http' } as const)[valuesOf('--transport')[0] ?? ''];
  return { url, headers: Object.fromEntries(headers.filter(isKept)), transport, objections };
}
