// The path from the client to the server, as one line.
import type { Report } from '../diagnose/report.ts';
import { productNamed } from '../knowledge/products/index.ts';
import { isInFront } from '../knowledge/products/product.ts';
import { unbroken } from './style.ts';

export interface Stop {
  label: string;
  isAtFault: boolean;
}

/** From the client inwards. Empty where nothing is known of the path. */
export function stopsOf({ hops, findings }: Pick<Report, 'hops' | 'findings'>): Stop[] {
  const products = hops.flatMap((name) => productNamed(name) ?? []);
  if (products.length === 0) return [];
  const errors = findings.filter(({ severity }) => severity === 'error');
  const isAtFault = (name: string): boolean => errors.some(({ hop }) => hop === name);
  const isServerAtFault = errors.some(({ blames, confirmed }) => blames === 'server' && confirmed);
  const stops = products.map(({ name, label }) => ({ label, isAtFault: isAtFault(name) }));
  const isOnTheWay = errors.some(({ blames, confirmed, hop }) => blames === 'network' && confirmed && !hop);
  if (isOnTheWay && !products.some(isInFront)) stops.unshift({ label: 'an unknown hop', isAtFault: true });
  // A runtime or a framework stands for the server, but is not to blame for the server's code.
  if (isServerAtFault || products.every(isInFront)) stops.push({ label: 'server', isAtFault: isServerAtFault });
  return [{ label: 'client', isAtFault: false }, ...stops];
}

export const pathText = (report: Pick<Report, 'hops' | 'findings'>): string =>
  stopsOf(report)
    .map(({ label, isAtFault }) => unbroken(isAtFault ? `✗ ${label}` : label))
    .join(' → ');
