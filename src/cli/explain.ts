import { explanationOf } from '../diagnose/explanation.ts';
import {
  causeList,
  commandFor,
  commandToSettle,
  ruleList,
  ruleMeantBy,
  rulePage,
  rulesById,
  wholeFix,
} from '../render/explain.ts';
import type { AnyRule } from '../rules/rule.ts';
import { EXIT } from './exit.ts';
import type { OutputOptions } from './options.ts';
import { printJson } from './presenter.ts';
import { stdout } from './terminal.ts';

const NO_MATCH = [
  'No known cause goes by that text. To find it on the wire, run one of these:',
  '  sse-doctor handshake <url>    examines the server',
  '  sse-doctor proxy <url>        watches the client that printed it',
];

const pageOf = (rule: AnyRule): object => ({
  rule: rule.id,
  severity: rule.severity,
  summary: rule.summary,
  why: rule.why,
  fix: wholeFix(rule),
  command: commandFor(rule),
});

function explainText(text: string, json: boolean | undefined): number {
  const explanation = explanationOf(text);
  const { rules, client } = explanation;
  const ok = rules.length > 0;
  if (json)
    printJson({
      schemaVersion: 1,
      ok,
      rules: rules.map(pageOf),
      client: client?.name,
      command: commandToSettle(explanation),
    });
  else stdout.lines(ok ? causeList(explanation, stdout.style()) : NO_MATCH);
  return ok ? EXIT.passed : EXIT.failed;
}

export async function explain(words: string[], { json }: OutputOptions): Promise<number> {
  const text = words.join(' ').trim();
  const rule = ruleMeantBy(text);
  if (text && !rule) return explainText(text, json);
  const style = stdout.style();
  if (json) printJson({ schemaVersion: 1, ok: true, rules: (rule ? [rule] : rulesById()).map(pageOf) });
  else if (rule) stdout.lines(rulePage(rule, style));
  else
    stdout.lines([
      ...ruleList(rulesById(), style),
      '',
      'sse-doctor explain <rule> gives the page for one. It also takes an error message.',
    ]);
  return EXIT.passed;
}
