import { unescape as percentDecoded } from 'node:querystring';
import { Echoes, SHORTEST_ECHO } from './echoes.ts';
import { tryParse } from './json.ts';
import type { Header, WireRecord } from './records.ts';
import {
  idsIn,
  isEverydayKey,
  isSecretMember,
  isSecretName,
  SESSION_NAME,
  STAND_IN,
  secretsInHeader,
  secretsInJson,
  secretsInUrl,
  sessionInEndpoint,
} from './sensitive.ts';
import { fingerprint } from './text.ts';

/** On screen a session ID is shortened; in a file it gets a stand-in. */
export type Medium = 'screen' | 'file';
export const MASK = '***';

// A value that starts with < or $ is a placeholder in advice of ours.
const PARAMETER = /((?:^|[?&"]|\\u0026|&amp;)([\w.-]{1,64})=)([^\s&"'\\#<$\u2026][^\s&"'\\#]*)/g;
const USER_INFO = /(:\/\/(?:[^\s/:@"]*:)?)[^\s/@"]+@/g;
const TELLTALE = /session|(?<!progress)token|key|secret|pass|pwd|jwt|cookie|authorization|credential|assertion/i;
const MEMBER_NAME = String.raw`(?<=")(?=[\w.-]{0,40}?(?:${TELLTALE.source}))([\w.-]{3,64})`;
const NUMERIC_MEMBER = /("[\w.-]{0,40}(?:password|passwd|pwd|secret)"\s*:\s*)-?\d[\d.]*/gi;
const MEMBER = new RegExp(String.raw`(${MEMBER_NAME}"\s*:\s*")([^"\\\n]*(?:\\.[^"\\\n]*){0,5000})`, 'gi');
const QUOTED_MEMBER = new RegExp(String.raw`(${MEMBER_NAME}\\+"\s*:\s*\\+")([^"\\\n]+)`, 'gi');
const NESTED_MEMBER = new RegExp(String.raw`(${MEMBER_NAME}"\s*:\s*)(\[[^\][{}]{0,9000}\]|\{[^{}]{0,9000}\})`, 'gi');
const STRING_OR_KEY = /"(?:[^"\\]|\\.)*"(\s*:)?/g;
/** Our own words, which a secret that happens to equal one must not change. */
const OWN_FIELDS = new Set(
  'type how kind change purpose about repair method format source command transport startedAt rule severity blames direction'.split(
    ' ',
  ),
);
const ENDPOINT_LINE = /^data: ?"?((?:https?:\/\/|\.?\/|\?|\w+[/?])[^\s"]{1,2048})/gm;

function disguised(id: string, medium: Medium): string {
  if (STAND_IN.test(id) || id === MASK || id.includes('…')) return id;
  const shown = id.length >= 16 ? 4 : 2;
  if (medium === 'screen') return id.length < SHORTEST_ECHO ? id : `${id.slice(0, shown)}…${id.slice(-shown)}`;
  const plain = percentDecoded(id);
  // A character that no session ID may hold is a finding, so the stand-in keeps one.
  const flaw = id === plain ? (/[^!-~]/.exec(id)?.[0] ?? '') : '';
  return `session-${fingerprint(plain)}${flaw && `${flaw}x`}`;
}

/** Learns secrets and session IDs from the records, and hides them in text on its way out. */
export class Redactor {
  /** Called before old values are forgotten, so that text which is kept can be redacted while they are known. */
  beforeForgetting?: () => void;
  readonly #secrets = new Echoes(true, () => this.beforeForgetting?.());
  readonly #sessions = new Echoes(false, () => this.beforeForgetting?.());
  readonly #secretHeaders = new Set<string>();
  #target?: URL;

  constructor(readonly showSecrets = false) {}

  addSecret(value: string): void {
    this.#secrets.add(value, true);
  }

  addSession(id: string): void {
    this.#sessions.add(id);
  }

  /** For a header whose name does not give it away. */
  addSecretHeader(name: string): void {
    this.#secretHeaders.add(name.toLowerCase());
  }

  /** The user's own secrets are never forgotten, however many others the traffic brings. */
  addOwnHeaders(headers: Header[]): void {
    const secrets = headers
      .filter(([name]) => this.#isSecretHeader(name))
      .flatMap(([, value]) => secretsInHeader(value));
    for (const secret of secrets) this.addSecret(secret);
  }

  learnTarget(url: string): void {
    this.#target = URL.parse(url) ?? undefined;
    for (const secret of this.#target ? secretsInUrl(this.#target) : []) this.addSecret(secret);
  }

  learn(record: WireRecord): void {
    this.#secrets.forgetOldest();
    this.#sessions.forgetOldest();
    if (record.type === 'run') this.learnTarget(record.target);
    else if (record.type === 'request') {
      this.#learnUrl(record.url);
      if (record.body && TELLTALE.test(record.body)) this.#learnBody(record.body);
    }
    if (record.type !== 'request' && record.type !== 'response') return;
    for (const [name, value] of record.headers) {
      if (SESSION_NAME.test(name)) for (const id of idsIn(value)) this.#sessions.add(id);
      else if (/^location$/i.test(name)) this.#learnUrl(value);
      else if (this.#isSecretHeader(name)) {
        const secrets = secretsInHeader(record.type === 'response' ? value.replace(/;.*/, '') : value);
        for (const secret of secrets) this.#secrets.add(secret);
      }
    }
  }

  learnEndpoint(endpoint: string): void {
    const url = this.#target && URL.parse(endpoint, this.#target.href);
    const session = url && this.#target && sessionInEndpoint(url, this.#target);
    if (session && !isSecretName(session.name ?? '')) this.#sessions.add(session.id);
    this.#learnUrl(endpoint);
  }

  text(text: string, medium: Medium): string {
    if (this.showSecrets) return text;
    if (text.includes('data:')) for (const [, url = ''] of text.matchAll(ENDPOINT_LINE)) this.learnEndpoint(url);
    const hiding =
      (isSecret: (name: string) => boolean) =>
      (whole: string, before: string, name: string, value: string): string => {
        const isSession = SESSION_NAME.test(name);
        if (!value || /^<\w+>/.test(value) || !(isSession || isSecret(name))) return whole;
        if (!isSession) this.#secrets.add(isEverydayKey(name, value) ? '' : value);
        else if (!STAND_IN.test(value) && !value.includes('…')) this.#sessions.add(percentDecoded(value));
        return before + (isSession ? disguised(value, medium) : MASK);
      };
    let hidden = this.#secrets.replace(text, () => MASK);
    if (hidden.includes('=')) hidden = hidden.replace(PARAMETER, hiding(isSecretName));
    if (hidden.includes('"') && TELLTALE.test(hidden)) {
      hidden = hidden.replace(MEMBER, hiding(isSecretMember)).replace(QUOTED_MEMBER, hiding(isSecretMember));
      // A schema describes a secret, and does not hold one.
      hidden = hidden.replace(NESTED_MEMBER, (whole, before, name, value) =>
        isSecretMember(name) && !/"(?:type|\$ref)"/.test(value)
          ? before + value.replace(STRING_OR_KEY, (string: string, colon?: string) => (colon ? string : `"${MASK}"`))
          : whole,
      );
      hidden = hidden.replace(NUMERIC_MEMBER, `$1"${MASK}"`);
    }
    if (hidden.includes('@')) hidden = hidden.replace(USER_INFO, `$1${MASK}@`);
    // Once more, for what this very text has just named.
    hidden = this.#secrets.replace(hidden, () => MASK);
    return this.#sessions.replace(hidden, (id) => disguised(id, medium));
  }

  session(id: string, medium: Medium): string {
    return this.showSecrets ? id : disguised(id, medium);
  }

  header([name, value]: Header, medium: Medium): Header {
    if (this.showSecrets) return [name, value];
    if (SESSION_NAME.test(name)) return [name, value.replace(/[^, ][^,]*/g, (id) => disguised(id, medium))];
    if (this.#isSecretHeader(name)) return [name, `${/^(?:bearer|basic|token) /i.exec(value)?.[0] ?? ''}${MASK}`];
    return [name, this.text(value, medium)];
  }

  /** Redacts every string in plain data. Lists under the key `headers` are HTTP headers. */
  deep<T>(value: T, medium: Medium): T {
    if (typeof value === 'string') return this.text(value, medium) as T;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.deep(item, medium)) as T;
    const members = Object.entries(value).map(([key, member]) => {
      if (key === 'headers' && member) return [key, (member as Header[]).map((header) => this.header(header, medium))];
      return [key, OWN_FIELDS.has(key) ? member : this.deep(member, medium)];
    });
    return Object.fromEntries(members);
  }

  #isSecretHeader(name: string): boolean {
    return isSecretName(name) || (this.#secretHeaders.size > 0 && this.#secretHeaders.has(name.toLowerCase()));
  }

  #learnBody(body: string): void {
    const isForm = !/^\s*[[{]/.test(body);
    const values = isForm
      ? [...new URLSearchParams(body)].filter(([name]) => isSecretName(name)).map(([, value]) => value)
      : secretsInJson(tryParse(body));
    for (const secret of values) this.#secrets.add(secret);
  }

  #learnUrl(text: string): void {
    const url = text === this.#target?.href ? undefined : URL.parse(text, this.#target?.href);
    if (!url) return;
    for (const [name, value] of url.searchParams) if (SESSION_NAME.test(name)) this.#sessions.add(value);
    for (const secret of secretsInUrl(url)) {
      if (!this.#sessions.has(secret) && !STAND_IN.test(secret)) this.#secrets.add(secret);
    }
  }
}
