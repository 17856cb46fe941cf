// Reads the lines of a capture back into records.
import { UsageError } from '../config/input.ts';
import { isObject, type JsonObject, tryParse, typeOf } from '../wire/json.ts';
import { CAPTURE_VERSION, type WireRecord } from '../wire/records.ts';

/** The type of each field: a name, `[shape]` for a list, or an object. A key that ends in `?` is optional. */
type Shape = string | [Shape] | { [field: string]: Shape };

const [text, number, flag] = ['string', 'number', 'boolean'];
const certificate = { issuer: text, names: text, from: text, to: text };
const SHAPES: Record<WireRecord['type'], Record<string, Shape>> = {
  run: {
    command: text,
    source: text,
    target: text,
    startedAt: text,
    limits: { messageSize: number, depth: number },
    'clients?': [text],
    'transportSettings?': { 'sse?': text, 'http?': text },
    'budgets?': { 'handshake?': number, 'call?': number },
  },
  request: {
    n: number,
    method: text,
    url: 'url',
    headers: ['header'],
    'body?': text,
    intent: { kind: text, 'of?': number, 'change?': text, 'detail?': text, 'purpose?': text },
    'conversation?': number,
    'transport?': 'transport',
    'redirectOf?': number,
    'claims?': { 'expiresAt?': number, 'audience?': [text] },
  },
  socket: {
    n: number,
    address: text,
    refusedFirst: [text],
    connect: number,
    'dns?': number,
    'tls?': number,
    'tlsVersion?': text,
    'certificate?': certificate,
  },
  response: { n: number, status: number, headers: ['header'] },
  data: { n: number, text },
  end: {
    n: number,
    how: text,
    'error?': { code: text, message: text, 'addresses?': [text], 'received?': text, 'proxy?': text },
  },
  timeout: { n: number, ms: number },
  dismiss: { n: number },
  dial: { n: number, host: text, port: number, tls: flag, open: flag, 'certificate?': certificate },
  repair: { n: number, repair: text, detail: text },
  observation: { about: text, subject: text, details: [text], 'advice?': text },
  finish: { reached: flag },
};

function fits(value: unknown, shape: Shape): boolean {
  if (shape === 'url') return typeof value === 'string' && /^https?:/.test(value) && URL.canParse(value);
  if (shape === 'header') return Array.isArray(value) && typeof value[0] === 'string' && typeof value[1] === 'string';
  if (shape === 'transport') return value === 'sse' || value === 'http';
  if (typeof shape === 'string') return typeOf(value) === shape;
  if (Array.isArray(shape)) return Array.isArray(value) && value.every((item) => fits(item, shape[0]));
  if (!isObject(value)) return false;
  for (const key in shape) {
    const isOptional = key.endsWith('?');
    const member = value[isOptional ? key.slice(0, -1) : key];
    if (!(isOptional && member === undefined) && !fits(member, shape[key] as Shape)) return false;
  }
  return true;
}

/** Enough for the largest message with every character escaped. */
const LONGEST_LINE = 400 * 2 ** 20;

export const isCapture = (start: string): boolean => /^\s*\{[^\n]*"format": ?"sse-doctor-capture"/.test(start);

export class CaptureReader {
  #line = '';
  #number = 0;

  /** `part` tells the runs apart in a capture that holds several. */
  constructor(
    private readonly name: string,
    private readonly take: (record: WireRecord, part: unknown) => void,
  ) {}

  add(chunk: string): void {
    const lines = chunk.split('\n');
    const rest = lines.pop() ?? '';
    for (const line of lines) {
      this.#read(this.#line + line);
      this.#line = '';
    }
    this.#line += rest;
    if (this.#line.length > LONGEST_LINE) throw this.#damaged('is too long');
  }

  /** A writer that was killed may leave half a line, which is no damage. */
  end(): void {
    if (tryParse(this.#line)) this.#read(this.#line);
  }

  #read(line: string): void {
    this.#number++;
    if (!line.trim()) return;
    const value = tryParse(line);
    if (!isObject(value) || typeof value.type !== 'string' || typeof value.t !== 'number')
      throw this.#damaged('is not a record of a capture');
    if (value.type === 'run' && value.version !== CAPTURE_VERSION)
      throw this.#damaged(`is of another format version than ${CAPTURE_VERSION}: update sse-doctor`);
    const shape = Object.hasOwn(SHAPES, value.type) && SHAPES[value.type as WireRecord['type']];
    if (!shape || !fits(value, shape) || !isConsistent(value)) throw this.#damaged('is a damaged record');
    this.take(value as unknown as WireRecord, value.part);
  }

  #damaged(how: string): UsageError {
    return new UsageError(`${this.name}:${this.#number}: this line ${how}.`);
  }
}

function isConsistent({ type, intent, target, source, limits }: JsonObject): boolean {
  if (type === 'run')
    return (
      (target === '' || fits(target, 'url')) &&
      /^(?:probe|proxy)$/.test(String(source)) &&
      Number((limits as JsonObject).depth) <= 2000
    );
  return (
    type !== 'request' || (intent as JsonObject).kind !== 'probe' || typeof (intent as JsonObject).purpose === 'string'
  );
}
