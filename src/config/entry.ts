// One entry of a settings file, turned into a target or into the reason why it is none.

import { withHeaders } from '../wire/headers.ts';
import { isObject, type JsonObject, objectOr, textOr } from '../wire/json.ts';
import type { Header, ObservationRecord } from '../wire/records.ts';
import { asText, clip } from '../wire/text.ts';
import { anyUrl, type Dialect, type Objection, type Reading } from './dialects.ts';
import { UsageError } from './input.ts';
import { REMOTE_SETTINGS, readRemote } from './mcp-remote.ts';
import type { Extras } from './own-format.ts';
import { headerFlaw, type Target, targetAt } from './target.ts';
import { SPELLINGS, Variables } from './variables.ts';

export type Problem = Omit<ObservationRecord, 'type'>;

export interface ServerEntry {
  name: string;
  file?: string;
  skipped?: string;
  /** Absent where the server cannot, or must not, be contacted. */
  target?: Target;
  problems: Problem[];
  extras?: Extras;
}

export interface Source {
  file: string;
  dialect: Dialect;
  /** Objections to the file as a whole. */
  objections: Objection[];
}

/** A client's own timeout is honoured up to this, so that a run still ends. */
const LONGEST_CLIENT_TIMEOUT = 60_000;

function reasonToSkip(entry: JsonObject, reading: Reading, isRemote: boolean): string | undefined {
  if (entry.disabled === true || entry.enabled === false) return 'disabled';
  const isLocal =
    entry.command !== undefined || entry.type === 'stdio' || objectOr(entry.transport).command !== undefined;
  if (
    isLocal &&
    !isRemote &&
    (anyUrl(entry) === undefined || !reading.objections?.some(Boolean) || entry.type === 'stdio')
  )
    return 'stdio';
  if (entry.type === 'ws' || /^(?:wss?|unix|pipe):/i.test(textOr(reading.url) ?? '')) return 'not HTTP';
  if (reading.url === undefined && (entry.source === 'extension' || 'settings' in entry))
    return 'provided by an extension';
  return reading.skip;
}

function headersOf(
  entry: JsonObject,
  reading: Reading,
  expand: (text: string) => string,
  variables: Variables,
): [headers: Header[], secretNames: string[]] {
  const secretNames: string[] = [];
  const noting = (name: string, value: () => string): Header => {
    const before = variables.secrets.length;
    const header: Header = [name, value().trim()];
    if (variables.secrets.length > before) secretNames.push(name);
    return header;
  };
  const written = Object.entries(objectOr(reading.headers)).map(([name, value]) =>
    noting(name, () => expand(asText(value))),
  );
  // These two are Codex's way to take a header from the environment.
  const named = Object.entries(objectOr(entry.env_http_headers)).map(([name, variable]) =>
    noting(name, () => variables.take(asText(variable), true)),
  );
  const bearer = textOr(entry.bearer_token_env_var);
  return [
    [
      ...written,
      ...named,
      ...(bearer ? [noting('Authorization', () => `Bearer ${variables.take(bearer, true)}`)] : []),
    ],
    secretNames,
  ];
}

function variableProblems(
  { unset, unsupported }: Variables,
  { label, variables: forms }: Dialect,
): Omit<Problem, 'details'>[] {
  const spelling = forms.map((form) => SPELLINGS[form]).find(Boolean);
  const adviceFor = (name: string): string | undefined =>
    name.startsWith('SSE_DOCTOR_INPUT_')
      ? `The editor prompts for this input. For a check, give its value in ${name}.`
      : undefined;
  return [
    ...[...unset].map((name) => ({
      about: 'variable' as const,
      subject: `${clip(name, 100)} is not set`,
      advice: adviceFor(name),
    })),
    ...[...unsupported].map((reference) => ({
      about: 'entry' as const,
      subject: `${label} does not expand ${reference}`,
      advice: spelling ? `Write it as ${spelling}.` : 'Write the value itself.',
    })),
  ];
}

export function serverEntry(
  name: string,
  value: unknown,
  { file, dialect, objections }: Source,
  extras?: Extras,
): ServerEntry {
  const entry = objectOr(value);
  const remote = readRemote(entry);
  const reading = remote ?? dialect.read(entry);
  const base = { name, file, extras };
  const skipped = reasonToSkip(entry, reading, remote !== undefined);
  if (skipped) return { ...base, skipped, problems: [] };

  const details = [`${name} in ${file}`];
  const problems: Problem[] = [...objections, ...(reading.objections ?? [])].flatMap((objection) =>
    objection ? [{ about: 'entry', details, ...objection }] : [],
  );
  const unusable = (subject: string, advice: string): ServerEntry => ({
    ...base,
    problems: [{ about: 'entry', subject, advice, details }],
  });
  if (typeof reading.url !== 'string' || !isObject(value))
    return unusable('The entry has neither a URL nor a command', 'Give it a "url".');

  const variables = new Variables(file);
  // mcp-remote fills in ${NAME} by itself, from the environment that the entry gives it.
  const forms = remote ? [...dialect.variables, 'plain' as const] : dialect.variables;
  const own = Object.entries(remote ? objectOr(entry.env) : {}).map(([key, text]) => [
    key,
    dialect.variables.length > 0 ? variables.expand(asText(text), forms, true) : asText(text),
  ]);
  const environment = { ...process.env, ...Object.fromEntries(own) };
  const url = variables.expand(reading.url, forms, false, environment);
  const [headers, secretHeaders] = headersOf(
    entry,
    reading,
    (text) => variables.expand(text, forms, true, environment),
    variables,
  );
  const lacking = variableProblems(variables, dialect).map((problem) => ({ ...problem, details }));
  if (lacking.length > 0) return { ...base, problems: [...problems, ...lacking] };
  const flaw = headers.map(headerFlaw).find(Boolean);
  if (flaw) return unusable(flaw.replace(/\.$/, ''), 'Correct the header.');
  try {
    const located = targetAt(url);
    if (dialect.client && !/^\s*https?:\/\//i.test(url))
      problems.push({
        about: 'entry',
        subject: 'The URL has no scheme',
        advice: 'Start it with https:// or http://.',
        details,
      });
    const target: Target = {
      url: located.url,
      headers: withHeaders(located.headers, headers),
      transport: reading.transport,
      transportSettings: remote ? REMOTE_SETTINGS : dialect.transportSettings,
      client: remote ? 'mcp-remote' : dialect.client,
      protocol: extras?.protocol,
      timeout: extras?.timeout ?? (reading.timeout && Math.min(reading.timeout, LONGEST_CLIENT_TIMEOUT)),
      callTimeout: extras?.callTimeout,
      secrets: variables.secrets,
      secretHeaders,
    };
    return { ...base, target, problems };
  } catch (error) {
    if (error instanceof UsageError)
      return unusable("The entry's URL is not an http or https URL", 'It should look like http://localhost:3001/sse.');
    throw error;
  }
}
