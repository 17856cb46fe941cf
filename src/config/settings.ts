// A settings file, ours or a client's, read into its servers.
import { resolve } from 'node:path';
import { isObject, type JsonObject, objectOr, rawAt, rawMembers } from '../protocol/json.ts';
import { didYouMean } from '../protocol/nearest.ts';
import { quote, someOf } from '../wire/text.ts';
import { anyUrl, DIALECTS, type Dialect, GENERIC, type Objection } from './dialects.ts';
import { type ServerEntry, serverEntry } from './entry.ts';
import { UsageError } from './input.ts';
import { type JsonFile, parseJsonObject } from './jsonc.ts';
import { extrasOf, hasExpectations, validate } from './own-format.ts';
import type { Target } from './target.ts';
import { readText } from './text-file.ts';

const ROOT_KEY = /^(?:mcp_?servers|servers|context_servers)$/i;

async function parseToml(text: string, file: string): Promise<JsonFile> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    return { value: parse(text, { integersAsBigInt: 'asNeeded' }), text: '{}', hasComments: false };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold secrets.
    throw new UsageError(`${file}:${error.line}:${error.column}: ${error.message.split('\n', 1)[0]}.`);
  }
}

/** The servers of a file, and an objection if its client would not look for them there. */
function serversIn(
  root: JsonObject,
  { label, rootKey, client }: Dialect,
): [servers: [string, unknown][], objections: Objection[]] {
  const holder = isObject(objectOr(root.mcp).servers) ? objectOr(root.mcp) : root;
  const key = rootKey in holder ? rootKey : Object.keys(holder).find((name) => ROOT_KEY.test(name));
  const perProject = Object.entries(client === 'claude-code' ? objectOr(root.projects) : {}).flatMap(
    ([project, settings]) =>
      Object.entries(objectOr(objectOr(settings).mcpServers)).map(([name, entry]): [string, unknown] => [
        `${name} (${project})`,
        entry,
      ]),
  );
  const isEntry = ([, entry]: [string, unknown]): boolean =>
    isObject(entry) && (anyUrl(entry) ?? entry.command) !== undefined;
  const mayLackWrapper = client === undefined || client === 'claude-code';
  const servers = key
    ? Object.entries(objectOr(holder[key]))
    : Object.entries(mayLackWrapper ? root : {}).filter(isEntry);
  const isMisplaced = key !== undefined && key !== rootKey && label !== GENERIC.label;
  return [
    [...servers, ...perProject],
    isMisplaced
      ? [
          {
            subject: `${label} does not read servers under ${quote(key, 40)}`,
            advice: `Rename that key to "${rootKey}".`,
          },
        ]
      : [],
  ];
}

/** `client` says whose file it is, where neither its name nor its content does. */
export async function readSettings(file: string, client?: string): Promise<ServerEntry[]> {
  const path = resolve(file).replaceAll('\\', '/').toLowerCase();
  const source = await readText(file);
  const {
    value: root,
    text,
    hasComments,
    repeatedKey,
  } = path.endsWith('.toml') ? await parseToml(source, file) : parseJsonObject(source, file);
  const isNamedOurs = /sse-doctor[^/]*\.jsonc?$/.test(path);
  const dialect =
    (isNamedOurs
      ? GENERIC
      : (DIALECTS.find(({ claims }) => claims(path, root)) ??
        DIALECTS.find((each) => client && each.client === client))) ?? GENERIC;
  if (isNamedOurs || (dialect === GENERIC && hasExpectations(root))) {
    if (repeatedKey)
      throw new UsageError(
        `${repeatedKey.place}: the key ${quote(repeatedKey.key, 60)} stands twice, so the first would be skipped.`,
      );
    validate(root, file);
    const texts = rawMembers(rawAt(text, ['mcpServers']) ?? '{}');
    return Object.entries(objectOr(root.mcpServers)).map(([name, entry]) =>
      serverEntry(name, entry, { file, dialect, objections: [] }, extrasOf(objectOr(entry), texts.get(name) ?? '{}')),
    );
  }
  const [servers, objections] = serversIn(root, dialect);
  if (hasComments && dialect.client === 'cline')
    objections.push({
      subject: 'Cline reads strict JSON, and this file has comments',
      advice: 'Remove the comments.',
      isMild: true,
    });
  return servers.map(([name, entry]) => serverEntry(name, entry, { file, dialect, objections }));
}

export function noSuchServer(name: string, entries: ServerEntry[], where: string): UsageError {
  const names = entries.map((entry) => entry.name);
  return new UsageError(
    `There is no server ${quote(name, 60)} in ${where}.${didYouMean(name, names) || (names.length > 0 ? ` There is ${someOf(names, 12)}.` : '')}`,
  );
}

/** The target for --config and --server. */
export async function namedServer(
  file: string,
  wanted: string | undefined,
  client?: string,
): Promise<{ name: string; target: Target; remarks: string[] }> {
  const entries = await readSettings(file, client);
  const candidates = entries.filter(({ name, skipped }) => (wanted === undefined ? !skipped : name === wanted));
  const [entry] = candidates;
  if (wanted !== undefined && !entry) throw noSuchServer(wanted, entries, file);
  if (!entry) throw new UsageError(`${file} names no HTTP server.`);
  if (candidates.length > 1)
    throw new UsageError(
      `Choose one of the servers in ${file} with --server: ${someOf(
        candidates.map(({ name }) => name),
        12,
      )}.`,
    );
  const remarks = entry.problems.map(({ subject }) => `${subject}.`);
  if (!entry.target)
    throw new UsageError(
      `${entry.name} in ${file} cannot be examined: ${entry.skipped ? `it is skipped (${entry.skipped}).` : remarks.join(' ')}`,
    );
  return { name: entry.name, target: entry.target, remarks };
}
