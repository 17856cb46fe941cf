// What a report says of clients.

import type { Finding } from '../diagnose/finding.ts';
import type { Report } from '../diagnose/report.ts';
import { type ClientVerdict, MAX_DROPS, reasonText } from '../diagnose/verdicts.ts';
import { CLIENTS } from '../knowledge/clients/index.ts';
import { plural, quote } from '../records/text.ts';
import { visible } from './escape.ts';
import { type Style, unbroken } from './style.ts';

/** A release number means something to every reader; the commit that was read, only to one who asks. */
function clientList(clients: Pick<ClientVerdict, 'label' | 'version' | 'basis'>[], verbose = false): string {
  if (verbose) return clients.map(({ label, version, basis }) => unbroken(`${label} ${version} (${basis})`)).join(', ');
  const versionsOf = (label: string): string =>
    clients
      .filter((each) => each.label === label && each.version.includes('.'))
      .map(({ version }) => version)
      .join(' and ');
  return [...new Set(clients.map(({ label }) => label))]
    .map((label) => unbroken(`${label} ${versionsOf(label)}`.trim()))
    .join(', ');
}

const listNamed = (names: string[]): string => clientList(CLIENTS.filter(({ name }) => names.includes(name)));

function stoppedClients(breaks: string[]): string {
  const areAllBroken = (clients: typeof CLIENTS): boolean => clients.every(({ name }) => breaks.includes(name));
  if (areAllBroken(CLIENTS)) return 'every client';
  if (areAllBroken(CLIENTS.filter(({ transports }) => transports.includes('sse')))) return 'every HTTP+SSE client';
  return listNamed(breaks);
}

export const brokenClients = ({ breaks, dropsIn = [] }: Finding): string =>
  [stoppedClients(breaks), dropsIn.length > 0 && `only the flawed tools in ${listNamed(dropsIn)}`]
    .filter(Boolean)
    .join('\n');

/** So many clients are named. A longer list is counted. */
const MAX_NAMED = 6;

export function lossText(drops: string[]): string {
  if (drops.length === 1) return visible(quote(drops[0], 40));
  return `${plural(drops.length, 'tool')}${drops.length === MAX_DROPS ? ' or more' : ''}`;
}

function headingFor({ outcome, because, hangs, drops }: ClientVerdict): string {
  if (drops) return `loses ${lossText(drops)} (${reasonText(because)})`;
  if (outcome !== 'breaks') return outcome;
  // That is how every server on a developer's machine starts out, so it should not read like a fault.
  return because === 'not-public'
    ? 'needs a public https URL'
    : `${hangs ? 'hangs' : 'breaks'} (${reasonText(because)})`;
}

/** What is worst comes first, and what is no news last. */
function placeOf({ outcome, because, hangs, drops }: ClientVerdict): number {
  if (outcome === 'works') return drops ? 2 : 3;
  if (outcome === 'unknown') return 5;
  if (because === 'not-public') return 4;
  return hangs ? 1 : 0;
}

export function clientText({ clients, ok }: Report, { verbose }: Style): string {
  if (!clients.some(({ outcome }) => outcome === 'works')) return '';
  const headings = [...new Set(clients.toSorted((a, b) => placeOf(a) - placeOf(b)).map(headingFor))];
  const isAllWell = headings[0] === 'works';
  if (isAllWell && !ok && !verbose) return '';
  const lines = headings.map((heading) => {
    const group = clients.filter((verdict) => headingFor(verdict) === heading);
    const isCounted = heading === 'works' && group.length > MAX_NAMED && !verbose;
    if (isCounted) return `${group.length} ${isAllWell ? `of ${clients.length} known clients` : 'others'} should work`;
    return `${heading}: ${clientList(group, verbose)}`;
  });
  return lines.join('\n');
}
