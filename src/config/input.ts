import { getSystemErrorMap } from 'node:util';
import { size } from '../records/text.ts';

/** Wrong usage or unreadable input: the user's to fix. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export const reasonOf = (error: unknown): string =>
  getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? (error as Error).message;

/** Runs a file operation, and turns its failure into a message that names the file. */
export function onFile<T>(doing: string, path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(`Cannot ${doing} ${path}: ${reasonOf(error)}.`);
  }
}

export const tooLarge = (name: string, limit: number): UsageError =>
  new UsageError(`${name} is larger than the limit of ${size(limit)}.`);
