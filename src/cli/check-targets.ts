// Which servers a `check` covers.
import { existsSync } from 'node:fs';
import type { ServerEntry } from '../config/entry.ts';
import { UsageError } from '../config/input.ts';
import { installedSettings } from '../config/installed.ts';
import { isNamed, noSuchServer, readSettings } from '../config/settings.ts';
import { looksLikeAddress, targetAt } from '../config/target.ts';
import { isLoopback, isStreamPath } from '../protocol/endpoint.ts';
import { Redactor } from '../wire/redactor.ts';
import type { Options } from './options.ts';
import { typedHeaders, UNSENT_HEADERS, withTypedHeaders } from './target.ts';
import { stderr } from './terminal.ts';

export interface CheckOptions extends Omit<Options, 'server'> {
  installed?: boolean;
  server?: string[];
  wait?: number;
  repeat?: number;
  concurrency: number;
  junit?: string;
  markdown?: string;
}

export interface CheckEntry extends ServerEntry {
  avoidsSse?: boolean;
}

const DEFAULT_FILE = 'sse-doctor.json';
export const MAY_EVICT = 'local HTTP+SSE; name it with --server';

const isUrl = (word: string): boolean =>
  /^https?:\/\//i.test(word) || (looksLikeAddress(word) && !/\.(?:jsonc?|toml)$/i.test(word) && !existsSync(word));

async function urlEntries(urls: string[], { header, showSecrets }: CheckOptions): Promise<CheckEntry[]> {
  const headers = await typedHeaders({ header });
  const targets = urls.map(targetAt);
  const hasOneOrigin = new Set(targets.map(({ url }) => url.origin)).size <= 1;
  if (headers.length > 0 && !hasOneOrigin) {
    throw new UsageError(
      `-H and SSE_DOCTOR_TOKEN go to one origin, and these URLs have several. Give each server its own headers in ${DEFAULT_FILE}.`,
    );
  }
  if (header && urls.length === 0) stderr.lines([UNSENT_HEADERS]);
  return targets.map((target) => {
    const redactor = new Redactor(showSecrets);
    redactor.learnTarget(target.url.href);
    return {
      name: redactor.text(target.url.href, 'file'),
      target: hasOneOrigin ? withTypedHeaders(target, headers) : target,
      problems: [],
    };
  });
}

/** A file that was found, and not named, fails by itself and does not stop the others from being checked. */
async function foundEntries(file: string, { server }: CheckOptions): Promise<CheckEntry[]> {
  const entries: CheckEntry[] = await readSettings(file).catch((error) => {
    if (!(error instanceof UsageError)) throw error;
    return [
      {
        name: file,
        file,
        problems: [
          {
            about: 'entry',
            subject: 'The settings file cannot be read',
            details: [error.message],
            advice: 'Mend the file.',
          },
        ],
      },
    ];
  });
  return entries.map((entry) => {
    const { target } = entry;
    if (!target || server || !isLoopback(target.url.hostname)) return entry;
    const isSse = target.transport ? target.transport === 'sse' : isStreamPath(target.url);
    // What is wrong with the entry itself takes no contact to tell.
    if (isSse && entry.problems.some(({ isMild }) => !isMild)) return { ...entry, target: undefined };
    return isSse ? { ...entry, skipped: MAY_EVICT } : { ...entry, avoidsSse: true };
  });
}

export async function entriesToCheck(given: string[], options: CheckOptions): Promise<CheckEntry[]> {
  const isDefault = given.length === 0 && !options.installed;
  if (isDefault && !existsSync(DEFAULT_FILE))
    throw new UsageError(`There is no ${DEFAULT_FILE} here. Name a URL or a settings file, or use --installed.`);
  const files = isDefault ? [DEFAULT_FILE] : given.filter((word) => !isUrl(word));
  const all = [
    ...(await urlEntries(given.filter(isUrl), options)),
    ...(await Promise.all(files.map((file) => readSettings(file, options.client)))).flat(),
    ...(
      await Promise.all((options.installed ? installedSettings() : []).map((file) => foundEntries(file, options)))
    ).flat(),
  ];
  const unknown = options.server?.find((wanted) => !all.some((entry) => isNamed(entry, wanted)));
  if (unknown !== undefined) throw noSuchServer(unknown, all, files.join(', ') || 'the settings');
  return all.filter((entry) => options.server?.some((wanted) => isNamed(entry, wanted)) ?? true);
}
