// The page for a rule, and the list of causes for a client's error text.
import type { Explanation } from '../diagnose/explanation.ts';
import { PRODUCTS } from '../knowledge/products/index.ts';
import { nearest } from '../protocol/nearest.ts';
import { RULE_IDS, ruleNamed } from '../rules/index.ts';
import type { AnyRule } from '../rules/rule.ts';
import { labelled, type Style, severityColor, wrap } from './style.ts';

export const commandFor = (rule: AnyRule): string => `sse-doctor ${rule.command ?? 'handshake <url>'}`;

/** The general fix, and then each product's. */
export function wholeFix({ id, fix }: AnyRule): string {
  const ofProducts = PRODUCTS.flatMap(({ fixes }) => Object.entries(fixes())).filter(
    ([fault]) => fault.split(':')[0] === id,
  );
  return [fix, ...ofProducts.map(([, { text }]) => text)].join('\n');
}

export const rulesById = (): AnyRule[] => RULE_IDS.flatMap((id) => ruleNamed(id) ?? []);

/** The rule that was asked for, however its id was typed. */
export function ruleMeantBy(text: string): AnyRule | undefined {
  const typed = text.trim().toLowerCase();
  const short = RULE_IDS.filter((id) => id.endsWith(`/${typed}`) && typed.includes('-'));
  return ruleNamed((/^[a-z]+\/[a-z-]+$/.test(typed) ? nearest(typed, RULE_IDS) : short[0]) ?? '');
}

export function rulePage(rule: AnyRule, style: Style): string[] {
  return [
    `${style.color.bold(rule.id)}  ${severityColor(style, rule.severity)(rule.severity)}`,
    ...wrap(rule.summary, style.width),
    '',
    ...labelled(style, 'Why', rule.why),
    ...labelled(style, 'Fix', wholeFix(rule)),
    ...labelled(style, 'Shows as', rule.errors?.join('\n')),
    ...labelled(style, 'Found by', commandFor(rule)),
  ];
}

export function ruleList(rules: Pick<AnyRule, 'id' | 'summary'>[], { color, width }: Style): string[] {
  const column = Math.max(...rules.map(({ id }) => id.length)) + 2;
  return rules.flatMap(({ id, summary }) =>
    wrap(summary, width - column - 2).map(
      (line, i) => `  ${i === 0 ? color.bold(id.padEnd(column)) : ' '.repeat(column)}${line}`,
    ),
  );
}

/** The one command that tells the causes apart: the likeliest one's, as the client that printed the error. */
export function commandToSettle({ rules: [likeliest], client }: Explanation): string {
  const command = likeliest ? commandFor(likeliest) : 'sse-doctor handshake <url>';
  if (!/^sse-doctor (?:handshake|connect|call|login)\b/.test(command)) return command;
  // Without the client's name, the plain run finds the transport that the server speaks.
  return command.replace(' --client <name>', '') + (client ? ` --client ${client.name}` : '');
}

const HIDDEN_ERROR =
  'This may be a second error. Some clients try HTTP+SSE after Streamable HTTP has failed, and show only how that ended. The first failure can be anything, and the command below finds it.';

export function causeList(explanation: Explanation, style: Style): string[] {
  const { rules, client, mayHideFirstError } = explanation;
  const heading = rules.length > 1 ? 'Likely causes, the likeliest first:' : 'The likely cause:';
  return [
    client ? `This is how ${client.label} words it. ${heading}` : heading,
    '',
    ...ruleList(rules, style),
    '',
    ...(mayHideFirstError ? [...wrap(HIDDEN_ERROR, style.width), ''] : []),
    `sse-doctor explain <rule> gives the fix. To ${rules.length > 1 ? 'find out which it is' : 'make sure'}, run:`,
    `  ${style.color.cyan(commandToSettle(explanation))}`,
  ];
}
