import {
  causeList,
  causesOf,
  commandFor,
  ruleList,
  ruleMeantBy,
  rulePage,
  rulesById,
  wholeFix,
} from '../render/explain.ts';
import type { OutputOptions } from './options.ts';
import { printJson } from './presenter.ts';
import { EXIT, stdout } from './terminal.ts';

const NO_MATCH = [
  'No known cause goes by that text. To find it on the wire, run one of these:',
  '  sse-doctor handshake <url>    examines the server',
  '  sse-doctor proxy <url>        watches the client that printed it',
];

export async function explain(words: string[], { json }: OutputOptions): Promise<number> {
  const text = words.join(' ').trim();
  const style = stdout.style();
  const rule = ruleMeantBy(text);
  const rules = rule ? [rule] : text ? causesOf(text) : rulesById();
  if (json) {
    const pages = rules.map((each) => ({
      rule: each.id,
      severity: each.severity,
      summary: each.summary,
      why: each.why,
      fix: wholeFix(each),
      command: commandFor(each),
    }));
    printJson({ schemaVersion: 1, ok: rules.length > 0, rules: pages });
  } else if (rule) stdout.lines(rulePage(rule, style));
  else if (!text)
    stdout.lines([
      ...ruleList(rules, style),
      '',
      'sse-doctor explain <rule> gives the page for one. It also takes an error message.',
    ]);
  else stdout.lines(rules.length > 0 ? causeList(rules, style) : NO_MATCH);
  return rules.length > 0 ? EXIT.passed : EXIT.failed;
}
