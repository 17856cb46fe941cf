// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the clients' own placeholders
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { isSecretName } from '../wire/sensitive.ts';
import type { VariableForm } from './dialects.ts';

type Environment = Record<string, string | undefined>;
const REFERENCE = /\$\{([^{}]{1,200})\}|\$([A-Za-z_]\w*)/g;

export const SPELLINGS: Partial<Record<VariableForm, string>> = { plain: '${NAME}', env: '${env:NAME}' };
const inputVariable = (id: string): string => `SSE_DOCTOR_INPUT_${id.toUpperCase().replace(/\W/g, '_')}`;

function fileText(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return undefined;
  }
}

/** Fills in one entry's variables, and notes what it took and what it lacked. */
export class Variables {
  readonly unset = new Set<string>();
  /** References in a form that the client does not expand. */
  readonly unsupported = new Set<string>();
  readonly secrets: string[] = [];
  readonly #editor: Environment;

  constructor(private readonly file: string) {
    const folder = dirname(resolve(file));
    const workspaceFolder = basename(folder).startsWith('.') ? dirname(folder) : folder;
    this.#editor = {
      userHome: homedir(),
      workspaceFolder,
      workspaceFolderBasename: basename(workspaceFolder),
      pathSeparator: sep,
      '/': sep,
    };
  }

  /** An empty variable counts as unset: that is how CI passes a secret that is missing. */
  take(name: string, isSecret: boolean, environment: Environment = process.env, fallback?: string): string {
    const value = (Object.hasOwn(environment, name) && environment[name]) || undefined;
    if (value === undefined && fallback === undefined) this.unset.add(name);
    if (value !== undefined && (isSecret || isSecretName(name)))
      this.secrets.push(value.trim().replace(/^(?:bearer|basic) +/i, ''));
    return value ?? fallback ?? '';
  }

  expand(text: string, forms: VariableForm[], isSecret: boolean, environment?: Environment): string {
    return text.replace(REFERENCE, (whole, braced: string | undefined, bare: string | undefined) => {
      if (bare) return forms.includes('bare') ? this.take(bare, isSecret, environment) : whole;
      const [, prefix, name = '', fallback] = /^(?:(env|input|file):(?!-))?(.*?)(?::-(.*))?$/s.exec(braced ?? '') ?? [];
      if (!prefix && forms.includes('editor') && Object.hasOwn(this.#editor, name)) return this.#editor[name] ?? '';
      if (!forms.includes((prefix ?? 'plain') as VariableForm)) {
        this.unsupported.add(whole);
        return whole;
      }
      if (prefix === 'file')
        return this.take(`the file ${name}`, true, {
          [`the file ${name}`]: fileText(resolve(dirname(this.file), name.replace(/^~(?=[\\/])/, homedir()))),
        });
      return this.take(prefix === 'input' ? inputVariable(name) : name, isSecret, environment, fallback);
    });
  }
}
