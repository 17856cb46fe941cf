// Fills in a server's form: from --input, by asking on a terminal, or with the form's defaults.
import { createInterface } from 'node:readline/promises';
import type { Elicited } from '../client/answers.ts';
import { typedBy } from '../probes/call.ts';
import { describeViolations, violationsOf } from '../protocol/schema.ts';
import { typesOf } from '../protocol/tools.ts';
import { visible } from '../render/escape.ts';
import { type JsonObject, objectOr, textOr, textsIn } from '../wire/json.ts';
import { clip } from '../wire/text.ts';
import { stderr, stopSpinning } from './terminal.ts';

const ANSWER_WITHIN_MS = 5 * 60_000;
type Ask = (question: string) => Promise<string>;

async function askField(ask: Ask, name: string, field: JsonObject, isRequired: boolean): Promise<unknown> {
  const choices = textsIn(
    field.enum ?? (Array.isArray(field.oneOf) ? field.oneOf.map((option) => objectOr(option).const) : []),
  );
  const isBoolean = typesOf(field).includes('boolean');
  const kind = choices.length > 0 ? choices.join(', ') : isBoolean ? 'yes or no' : typesOf(field).join(' or ');
  const fallback = field.default === undefined ? '' : ` [${JSON.stringify(field.default)}]`;
  for (;;) {
    const text = (await ask(`  ${visible(clip(`${textOr(field.title) ?? name} (${kind})${fallback}`, 300))}: `)).trim();
    if (!text && (field.default !== undefined || !isRequired)) return field.default;
    const value = isBoolean && /^(?:y|yes|n|no)$/i.test(text) ? /^y/i.test(text) : JSON.parse(typedBy(field, text));
    const [flaw] = text ? describeViolations('The answer', violationsOf(field, value)) : ['An answer is required'];
    if (!flaw) return value;
    stderr.lines([`  ${visible(flaw)}.`]);
  }
}

async function askOnTerminal(message: string, fields: [string, JsonObject][], required: string[]): Promise<Elicited> {
  stopSpinning();
  stderr.lines(['', `The server asks: ${visible(clip(message, 1000))}`]);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new AbortController();
  const timer = setTimeout(() => terminal.close(), ANSWER_WITHIN_MS);
  terminal.on('close', () => closed.abort());
  terminal.on('SIGINT', () => {
    terminal.close();
    process.emit('SIGINT');
  });
  const ask: Ask = (question) => {
    stderr.flush();
    return terminal.question(question, { signal: closed.signal });
  };
  try {
    const content: [string, unknown][] = [];
    for (const [name, field] of fields) content.push([name, await askField(ask, name, field, required.includes(name))]);
    return /^(?:y|yes|)$/i.test((await ask('Send this? [Y/n] ')).trim())
      ? { action: 'accept', content: Object.fromEntries(content) }
      : { action: 'decline' };
  } catch {
    return { action: 'cancel' };
  } finally {
    clearTimeout(timer);
    terminal.close();
  }
}

export async function elicit(params: JsonObject, answers: JsonObject | undefined): Promise<Elicited> {
  if (params.mode === 'url') return { action: 'decline' };
  const schema = objectOr(params.requestedSchema);
  const fields = Object.entries(objectOr(schema.properties)).map(([name, field]): [string, JsonObject] => [
    name,
    objectOr(field),
  ]);
  const required = textsIn(schema.required);
  if (!answers && process.stdin.isTTY && stderr.isTerminal)
    return askOnTerminal(textOr(params.message) ?? '', fields, required);
  const values = fields.map(
    ([name, field]) => [name, answers && Object.hasOwn(answers, name) ? answers[name] : field.default] as const,
  );
  const content = Object.fromEntries(values.filter(([, value]) => value !== undefined));
  // A bare "are you sure?" has no defaults, and nobody has said yes.
  const isAnswered = (answers || Object.keys(content).length > 0) && required.every((name) => name in content);
  const [flaw] = answers ? describeViolations('the answer', violationsOf(schema, content)) : [];
  if (flaw) stderr.lines([visible(`Declined the server's question: ${flaw}.`)]);
  else if (!isAnswered)
    stderr.lines(["Declined the server's question, which has no default answer. Give one with --input."]);
  return isAnswered && !flaw ? { action: 'accept', content } : { action: 'decline' };
}
