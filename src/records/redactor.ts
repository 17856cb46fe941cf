import { unescape as percentDecoded } from 'node:querystring';
import { type Echo, MIN_ECHO } from './echoes.ts';
import { fingerprint } from './fingerprint.ts';
import type { Header, LogRecord, RequestRecord } from './records.ts';
import { SecretMemory } from './secret-memory.ts';
import { findSecrets, partsOfCredentials, secretsInHeader, secretsInUrl } from './secrets.ts';
import {
  isEmptyCredential,
  isSecret,
  isSecretName,
  MASK,
  SESSION_NAME,
  STAND_IN,
  sessionInEndpoint,
} from './sensitive.ts';

export { MASK };
/** On screen a session ID is shortened; in a file it gets a stand-in. */
export type Medium = 'screen' | 'file';

/** Our own words, which a secret that happens to equal one must not change. */
const OWN_FIELDS = new Set(
  'type how kind change purpose about repair method format source command transport startedAt rule severity blames direction'.split(
    ' ',
  ),
);
/** Our own sentences, in which the words of others stand in quotes. */
const OWN_SENTENCES = new Set(['title', 'why', 'tested', 'fix', 'verdict', 'symptoms', 'label', 'tag']);
/** The shortest text that can hold a secret: `key=1`. */
const MIN_TEXT = 5;
const ENDPOINT_LINE = /^data: ?"?((?:https?:\/\/|\.?\/|\?|\w+[/?])[^\s"]{1,2048})/gm;
const JSON_PIECE = /\\*"|((?:[^"\\{}[\],:\s]|\\+(?![\\"]))+)/g;
const BEFORE_PROTOCOL_WORD = /(?:"(?:method|type|resultType|protocolVersion)": ?"[\w/]*|^event: ?)$/m;

function disguised(id: string, medium: Medium): string {
  if (STAND_IN.test(id) || id === MASK || id.includes('…')) return id;
  const shown = id.length >= 16 ? 4 : 2;
  if (medium === 'screen') return id.length < MIN_ECHO ? id : `${id.slice(0, shown)}…${id.slice(-shown)}`;
  const plain = percentDecoded(id);
  // A character that no session ID may hold is a finding, so the stand-in keeps one.
  const flaw = id === plain ? (/[^!-~]/.exec(id)?.[0] ?? '') : '';
  return `session-${fingerprint(plain)}${flaw && `${flaw}x`}`;
}

const textBefore = (text: string, at: number): string => text.slice(Math.max(0, at - 40), at);

/** Whether a secret that is an everyday word stands here as that word: in the protocol, or in a sentence of ours. */
function isInnocent(text: string, { start, end }: Echo, isOwnSentence: boolean): boolean {
  if (/^\w*\\*"\s*:/.test(text.slice(end, end + 20)) || BEFORE_PROTOCOL_WORD.test(textBefore(text, start))) return true;
  if (!isOwnSentence || !/^[a-z -]+$/i.test(text.slice(start, end))) return false;
  const isInUrl = /[/=]$/.test(textBefore(text, start));
  const isQuoted = text.slice(0, start).split(/(?<!\\)"/).length % 2 === 0;
  return !isInUrl && !isQuoted;
}

/** Joins the matches that overlap. A session ID keeps its stand-in, unless a secret reaches beyond it. */
function merged(matches: Echo[]): Echo[] {
  const rank = ({ kind }: Echo): number => (kind === 'session' ? 0 : 1);
  const result: Echo[] = [];
  for (const match of matches.sort((a, b) => a.start - b.start || b.end - a.end || rank(a) - rank(b))) {
    const last = result.at(-1);
    if (!last || match.start >= last.end) result.push(match);
    else if (match.end > last.end) Object.assign(last, { end: match.end, kind: 'secret', values: undefined });
  }
  return result;
}

/** Moves back to the start of a JSON escape. A mask that began or ended inside one would break the JSON. */
function outsideEscape(text: string, at: number): number {
  const digits = /\\(u[\da-f]{0,3})$/i.exec(text.slice(Math.max(0, at - 5), at))?.[1] ?? '';
  let start = at - digits.length;
  while (text[start - 1] === '\\') start--;
  return start;
}

/** Masks an echo that may be JSON and not just stand in it. Only a number can take the place of a number. */
function maskedAsJson(found: string): string {
  return found.replace(JSON_PIECE, (piece, value?: string) => {
    if (value === undefined || /^(?:true|false|null)$/.test(value)) return piece;
    return /^[\d.-]+$/.test(value) ? '1' : MASK;
  });
}

function replacementFor(text: string, { start, end, kind, quote, values, isClipped }: Echo, medium: Medium): string {
  const found = text.slice(start, end);
  if (kind === 'secret' && values) return quote ? `${quote}${MASK}${quote}` : MASK;
  const mayBeNumbers = /^[\d.,:{}[\]\s-]+$/.test(found) && /(?:":|[[,])\s*[\d.-]*$/.test(textBefore(text, start + 1));
  if (!values && (mayBeNumbers || found.includes('"'))) return maskedAsJson(found);
  if (kind === 'session') return isClipped ? '' : disguised(found, medium);
  return MASK;
}

function rewritten(text: string, matches: Echo[], medium: Medium): string {
  let result = '';
  let copied = 0;
  for (const match of merged(matches)) {
    const start = Math.max(copied, match.values ? match.start : outsideEscape(text, match.start));
    const end = Math.max(start, match.values ? match.end : outsideEscape(text, match.end));
    result += text.slice(copied, start) + replacementFor(text, { ...match, start, end }, medium);
    copied = end;
  }
  return result + text.slice(copied);
}

/** Learns secrets and session IDs from the records, and hides them in text on its way out. */
export class Redactor {
  /** Called before old values are forgotten, so that text which is kept can be redacted while they are known. */
  beforeForgetting?: () => void;
  readonly #memory = new SecretMemory();

  constructor(readonly showSecrets = false) {}

  addSecret(value: string): void {
    this.#memory.addOwn(value);
  }

  addSession(id: string): void {
    this.#memory.add('session', [id]);
  }

  /** For a header whose name does not give it away. */
  addSecretHeader(name: string): void {
    this.#memory.addSecretHeader(name);
  }

  addOwnHeaders(headers: Header[]): void {
    for (const [name, value] of headers) {
      if (SESSION_NAME.test(name)) continue;
      const isMarked = this.#memory.isSecretHeader(name);
      const secrets = isMarked ? partsOfCredentials(value) : secretsInHeader('setting', name, value);
      for (const secret of secrets) this.addSecret(secret);
    }
  }

  learnTarget(text: string): void {
    const url = URL.parse(text);
    this.#memory.target = url ?? undefined;
    if (!url) return;
    for (const secret of secretsInUrl(url)) this.addSecret(secret);
  }

  learn(record: LogRecord): void {
    if (this.showSecrets) return;
    if (this.#memory.isFull) {
      this.beforeForgetting?.();
      this.#memory.forgetOldest();
    }
    if (record.type === 'run') this.learnTarget(record.target);
    else if (record.type === 'request' || record.type === 'response') this.#memory.learn(record);
  }

  /** Keeps the secrets of an earlier request known for a while longer. */
  recall(request: RequestRecord): void {
    if (!this.showSecrets) this.#memory.recall(request);
  }

  learnEndpoint(endpoint: string): void {
    if (this.showSecrets) return;
    const { target } = this.#memory;
    const url = target && URL.parse(endpoint, target.href);
    const session = url && target && sessionInEndpoint(url, target);
    if (session && !isSecretName(session.name ?? '')) this.addSession(session.id);
    this.#memory.addUrl(endpoint);
  }

  text(text: string, medium: Medium, isOwnSentence = false): string {
    if (this.showSecrets || text.length < MIN_TEXT) return text;
    if (text.includes('data:')) for (const [, url = ''] of text.matchAll(ENDPOINT_LINE)) this.learnEndpoint(url);
    const placed = findSecrets(text);
    // Learned first, since this very text may repeat what it has named.
    for (const { kind, values = [] } of placed) this.#memory.add(kind, values);
    return this.#hide(text, placed, medium, isOwnSentence);
  }

  /** Hides only the values that are known already. For schemas, in which a name such as `password` marks no secret. */
  withoutKnown(text: string, medium: Medium): string {
    return this.showSecrets ? text : this.#hide(text, [], medium, false);
  }

  #hide(text: string, placed: Echo[], medium: Medium, isOwnSentence: boolean): string {
    const echoes = this.#memory.echoesIn(text);
    if (placed.length + echoes.length === 0) return text;
    const telling = echoes.filter((echo) => !(echo.isWords && isInnocent(text, echo, isOwnSentence)));
    return rewritten(text, [...placed, ...telling], medium);
  }

  session(id: string, medium: Medium): string {
    return this.showSecrets ? id : disguised(id, medium);
  }

  header([name, value]: Header, medium: Medium): Header {
    if (this.showSecrets) return [name, value];
    if (SESSION_NAME.test(name)) return [name, value.replace(/[^, ][^,]*/g, (id) => disguised(id, medium))];
    if (isEmptyCredential(value)) return [name, value];
    if (this.#memory.isSecretHeader(name) || isSecret('field', name, value)) {
      return [name, `${/^(?:(?:bearer|basic|token) +)+/i.exec(value)?.[0] ?? ''}${MASK}`];
    }
    // These say how to read the rest, and hold the protocol's words alone.
    const isFraming = /^(?:content-(?:type|length|encoding)|accept(?:-encoding)?|mcp-method)$/i.test(name);
    return [name, isFraming ? value : this.text(value, medium)];
  }

  /** Redacts every string in plain data. Lists under the key `headers` are HTTP headers. */
  deep<T>(value: T, medium: Medium, isOwnSentence = false): T {
    if (typeof value === 'string') return this.text(value, medium, isOwnSentence) as T;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.deep(item, medium, isOwnSentence)) as T;
    const copy = { ...value } as Record<string, unknown>;
    for (const key in copy) {
      const member = copy[key];
      if (key === 'headers' && member) copy[key] = (member as Header[]).map((header) => this.header(header, medium));
      else if (!OWN_FIELDS.has(key)) copy[key] = this.deep(member, medium, OWN_SENTENCES.has(key));
    }
    return copy as T;
  }
}
