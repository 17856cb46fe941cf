// The tools command.

import type { Report } from '../diagnose/report.ts';
import { listingGoal } from '../probes/listing.ts';
import { indented } from '../render/json.ts';
import { detailLines, listingLines } from '../render/tools.ts';
import { examineLive } from './live.ts';
import { type Options, policyOf } from './options.ts';
import { resolveTarget } from './target.ts';
import { stdout, stopSpinning } from './terminal.ts';

/** It holds nothing that differs from run to run, so that a saved one changes only with the server. */
function documentLines({ schemaVersion, ok, findings }: Report, tools: string[] | undefined): string[] {
  const faults = findings.filter(({ severity }) => severity === 'error');
  const head = JSON.stringify({ schemaVersion, ok, findings: faults }, null, 2);
  if (!tools) return [head];
  const items = tools.map((json, i) =>
    `${indented(json)}${i < tools.length - 1 ? ',' : ''}`.replace(/^|(?<=\n)/g, '    '),
  );
  return [`${head.slice(0, -2)},`, '  "tools": [', ...items, '  ]', '}'];
}

/** Those that make `call` reach the same server. A header may be a secret, so it is left to the user. */
function targetFlags({ config, server }: Options, url: string): string[] {
  if (config === undefined) return ['--url', url];
  return ['--config', config, ...(server === undefined ? [] : ['--server', server])];
}

export async function tools(name: string | undefined, options: Options): Promise<number> {
  // The other commands take a URL here.
  const isUrl = name !== undefined && /^(?:https?:\/\/|localhost:\d|[\d.]+:\d)/i.test(name);
  const target = await resolveTarget(isUrl ? name : undefined, options, true);
  const wanted = isUrl ? undefined : name;
  let listed: string[] | undefined;
  const goal = listingGoal(wanted, (texts) => {
    listed = texts;
  });
  const shown = { ...options, json: false, quiet: options.quiet || (options.json && !options.verbose) };
  const { examination, presenter } = await examineLive(target, shown, {
    command: 'tools',
    goal,
    hasResult: true,
    isBrief: !options.verbose,
  });
  stopSpinning();
  const { redactor } = examination;
  const isJson = options.json || !stdout.isTerminal;
  const texts = listed?.map((json) => redactor.withoutKnown(json, isJson ? 'file' : 'screen'));
  const style = stdout.style(options.verbose);
  if (isJson) stdout.json(documentLines(examination.report(policyOf(options)), texts).join('\n'));
  else if (wanted === undefined) stdout.lines(listingLines(texts ?? [], style));
  else {
    const flags = targetFlags(options, redactor.text(target.url.href, 'screen'));
    stdout.lines((texts ?? []).flatMap((json) => detailLines(json, flags, style)));
  }
  return presenter.conclude(examination);
}
