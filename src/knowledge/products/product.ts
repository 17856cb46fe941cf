import { headerValues, namesIn } from '../../records/headers.ts';
import type { FaultId } from '../../rules/index.ts';
import { statusOf } from '../../trace/facts.ts';
import type { Exchange, Meaning } from '../../trace/model.ts';
import type { FactBasis, Provenance } from '../provenance.ts';

/** From the client inwards. `edge` is a CDN or a cloud's front door, and `runtime` is what listens for the server's code. */
export const LAYERS = ['edge', 'proxy', 'runtime', 'framework'] as const;
export type Layer = (typeof LAYERS)[number];

/** What to change in one product. A line that starts with two spaces is code, and a finding fills in its `<blanks>`. */
export interface Fix extends Provenance {
  text: string;
  /** The fault is so typical of this product that the fix is shown where no other on its side of the path has one. */
  isTypical?: boolean;
}

/** A response that the product makes itself, and does not pass on. */
export interface OwnAnswer extends Provenance {
  means: Meaning;
  /** What else gives the very same answer. It then does not show that the product is there. */
  lookalike?: string;
  matches(x: Exchange): boolean;
}

/** Software that may stand between a client and a tool: a proxy, a host, a framework, an SDK or a sign-in provider. */
export interface Product {
  name: string;
  label: string;
  /** Other names that `--stack` takes for it. */
  aliases?: string[];
  /** Absent where it is no hop of the path, as an SDK or a sign-in provider is not. */
  layer?: Layer;
  /** The products that are there too, wherever this one is. */
  runsOn?: string[];
  /** Whether this response shows that the product is there. It is asked at the head, and again at the end. */
  detect?(x: Exchange): boolean;
  /** Each of them shows that the product is there, too. The first that matches counts. */
  ownAnswers?(): OwnAnswer[];
  /** Functions, since a run with no failure needs neither, and should not pay for building them. */
  fixes(): Partial<Record<FaultId, Fix>>;
}

export const isInFront = ({ layer }: Product): boolean => layer === 'edge' || layer === 'proxy';

const ANY_VALUE = /./;

export function hasHeader({ response }: Exchange, name: string, value = ANY_VALUE): boolean {
  // Every product asks this of every response, and most often about a header that is not there.
  if (!response || !namesIn(response.headers).has(name)) return false;
  return headerValues(response.headers, name).some((each) => value.test(each));
}

/** Whether the response has one of these statuses, and a body that matches. */
export const isPage = (x: Exchange, statuses: number | number[], body: RegExp): boolean =>
  [statuses].flat().includes(statusOf(x)) && body.test(x.excerpt);

export const isEmpty = (x: Exchange): boolean => x.end?.how === 'complete' && x.excerpt === '';

/** Makes the facts that are known from one source. */
export const knownFrom = (basis: FactBasis, source: string) => ({
  fix: (...lines: string[]): Fix => ({ text: lines.join('\n'), basis, source }),
  answer: (means: Meaning, matches: OwnAnswer['matches'], lookalike?: string): OwnAnswer => ({
    means,
    matches,
    lookalike,
    basis,
    source,
  }),
});
