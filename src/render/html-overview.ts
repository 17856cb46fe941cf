// The page's pictures of the path and of the clients.

import { escape as escapeHtml } from 'html-escaper';
import type { Report } from '../diagnose/report.ts';
import { type ClientVerdict, reasonText } from '../diagnose/verdicts.ts';
import { lossText } from './clients.ts';
import { visible } from './escape.ts';
import { stopsOf } from './path.ts';

export const inline = (text: string): string => escapeHtml(visible(text));

export function pathHtml(report: Report): string {
  const stops = stopsOf(report).map(({ label, isAtFault }) =>
    isAtFault ? `<li class="fail">✗ ${inline(label)}</li>` : `<li>${inline(label)}</li>`,
  );
  return stops.length > 0 ? `<ol class="path" aria-label="The path">${stops.join('')}</ol>` : '';
}

const OUTCOMES = { breaks: ['fail', '✗'], unknown: ['', '?'], works: ['pass', '✓'] } as const;
const ORDER = Object.keys(OUTCOMES);

function clientRow({ label, version, outcome, because, hangs, drops, basis }: ClientVerdict): string {
  const [tone, mark] = OUTCOMES[outcome];
  const cells = [label, version, reasonText(because), basis].map((text) => `<td>${inline(text)}</td>`);
  const loss = drops ? `, but loses ${escapeHtml(lossText(drops))}` : '';
  cells.splice(2, 0, `<td class="${tone}">${mark} ${hangs ? 'hangs' : outcome}${loss}</td>`);
  return `<tr>${cells.join('')}</tr>`;
}

/** Empty where the run did not get far enough to say anything of any client. */
export function clientsHtml({ clients }: Report): string {
  if (clients.every(({ outcome }) => outcome === 'unknown')) return '';
  const headings = ['Client', 'Version', 'Outcome', 'Because', 'Known from'].map((text) => `<th>${text}</th>`);
  const rows = clients.toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome)).map(clientRow);
  return `<h2>Clients</h2><table id="clients"><tr>${headings.join('')}</tr>${rows.join('\n')}</table>`;
}
