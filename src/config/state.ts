import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { fingerprint } from '../records/fingerprint.ts';
import { type JsonObject, objectOr, tryParse } from '../records/json.ts';

type Kind = 'targets' | 'sign-ins';

/** Only Linux has a state folder; env-paths calls it `log`. */
function folderFor(kind: Kind): string {
  const { log, data } = envPaths('sse-doctor', { suffix: '' });
  return join(process.platform === 'linux' ? log : data, kind);
}

/** The file that holds what is kept about `key`. */
export const statePath = (kind: Kind, key: string): string =>
  join(folderFor(kind), `${fingerprint(key)}${fingerprint(`${key}.`)}.json`);

export function signInFiles(): string[] {
  const folder = folderFor('sign-ins');
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Empty where nothing readable is kept. */
export function readState(path: string): JsonObject {
  try {
    return objectOr(tryParse(readFileSync(path, 'utf8')));
  } catch {
    return {};
  }
}
