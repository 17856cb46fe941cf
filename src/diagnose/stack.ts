// What stands between the client and the tools: which hop is at fault, and what the products add to a finding's fix.

import { PRODUCTS } from '../knowledge/products/index.ts';
import { type Fix, isInFront, LAYERS, type Product } from '../knowledge/products/product.ts';
import type { FaultId } from '../rules/index.ts';
import type { Meaning } from '../trace/model.ts';
import { proxyThatAnswered } from '../trace/refusals.ts';
import type { Case } from './cases.ts';

/** Where a product has no fix for a fault, these are the faults whose fix serves as well. A variant otherwise takes its rule's. */
const SAME_SETTING: Partial<Record<FaultId, FaultId[]>> = {
  'timing/held-back': ['sse/buffered'],
  'timing/first-byte': ['sse/idle-cut'],
  'http/gateway:timeout': ['timing/first-byte', 'sse/idle-cut'],
  'http/wrong-path:not-routed': [],
  'http/wrong-path:prefix-kept': [],
  'http/wrong-path:rewritten': [],
  'http/gateway:limited': ['http/rate-limited', 'limit/concurrency'],
  'http/intermittent:gateway': ['http/gateway'],
  'session/id-mismatch:unknown': ['session/id-mismatch', 'http/header-dropped'],
  'timing/no-reply:one-slot': ['limit/concurrency'],
  'http/get-stream:held': ['sse/buffered'],
  'http/gateway:busy': ['limit/concurrency'],
  'sse/endpoint-prefix:not-routed': ['http/wrong-path:not-routed'],
  'session/id-mismatch:stripped': ['http/header-dropped'],
  'limit/concurrency:shared-server': [],
  'http/body-consumed:withheld': [],
  'sse/compressed:mislabelled': [],
};

const faultsLike = (rule: FaultId, variant: FaultId): FaultId[] => [
  variant,
  ...(SAME_SETTING[variant] ?? [rule, ...(SAME_SETTING[rule] ?? [])]),
];

const depthOf = ({ layer }: Product): number => (layer ? LAYERS.indexOf(layer) : LAYERS.length);

/** These look the same from a proxy as from the server. */
const ON_EITHER_SIDE: FaultId[] = [
  'sse/buffered',
  'sse/compressed',
  'session/id-missing',
  'session/id-mismatch:stripped',
  'session/not-sticky',
  'limit/concurrency',
  'limit/request-size',
];

/** A proxy that gives these answers has turned the request away by a rule of its own. */
const REFUSALS: Meaning[] = ['too-large', 'busy', 'denied', 'host', 'moved'];

const formsOf = ({ rule, hit }: Case): [rule: FaultId, variant: FaultId] => [
  rule.id as FaultId,
  `${rule.id}:${hit.variant}` as FaultId,
];

function fixFor(product: Product, found: Case): Fix | undefined {
  const fixes = product.fixes();
  return faultsLike(...formsOf(found))
    .map((fault) => fixes[fault])
    .find(Boolean);
}

export class Stack {
  /** From the client inwards. */
  readonly hops: Product[];

  constructor(
    private readonly named: Product[],
    private readonly seen: Set<Product>,
    onPath: Set<Product>,
  ) {
    this.hops = named.filter(({ layer }) => layer);
    // The user knows the order, and our layers only guess at it.
    for (const product of PRODUCTS.filter((each) => each.layer && onPath.has(each) && !named.includes(each))) {
      const deeper = this.hops.findIndex((hop) => depthOf(hop) > depthOf(product));
      this.hops.splice(deeper < 0 ? this.hops.length : deeper, 0, product);
    }
  }

  /** The case, blamed on the way to the server where a proxy refused by itself, or is all that is known to cause it. */
  placed(found: Case): Case {
    const { rule, hit, at } = found;
    if ((hit.blames ?? rule.blames) !== 'server' || hit.isOnTheWay === false) return found;
    const onTheWay = { ...found, hit: { ...hit, blames: 'network' as const } };
    if (at?.author && proxyThatAnswered(at) && REFUSALS.includes(at.author.means)) return onTheWay;
    const isOpen = !hit.blames && formsOf(found).some((form) => ON_EITHER_SIDE.includes(form));
    const suspects = isOpen ? this.hops.filter((hop) => fixFor(hop, found)) : [];
    return suspects.length > 0 && suspects.every(isInFront) ? onTheWay : found;
  }

  /** The hop that a fault on the way lies in, where that is known. Some proxies leave no trace, so one that was merely seen is not it. */
  hopAtFault(found: Case): Product | undefined {
    const { at, hit, rule } = found;
    if ((hit.blames ?? rule.blames) !== 'network') return undefined;
    const author = this.hops.find(({ name }) => name === at?.author?.name);
    if (author) return author;
    const [only, ...others] = this.hops.filter((hop) => isInFront(hop) || (!hit.isOnTheWay && fixFor(hop, found)));
    const isSingledOut = only && others.length === 0 && (this.named.includes(only) || hit.isOnTheWay);
    return isSingledOut && (at?.response || at?.socket || !rule.id.startsWith('net/')) ? only : undefined;
  }

  /** The lines of the products that may be at fault, or else of those that are known for this very fault. */
  adviceOn(found: Case): string[] {
    const { hit, at } = found;
    if (hit.severity === 'note') return [];
    const known = [...this.seen, ...this.named].flatMap(({ name, runsOn = [] }) => [name, ...runsOn]);
    // An answer that only looks like a proxy's gives way to the proxies that the user has named.
    if (at?.author && !this.named.some(isInFront)) known.push(at.author.name);
    const fillIn = (text: string): string => text.replace(/<(\w+)>/g, (blank, name) => hit.blanks?.[name] || blank);
    const candidates = PRODUCTS.flatMap((product) => {
      const fix = isCleared(product, found) ? undefined : fixFor(product, found);
      return fix ? { product, fix } : [];
    });
    const present = candidates.map(({ product }) => product).filter(({ name }) => known.includes(name));
    const isAloneOnItsSide = (product: Product): boolean =>
      !present.some((other) => isInFront(other) === isInFront(product));
    return candidates
      .filter(({ product, fix }) => present.includes(product) || (fix.isTypical && isAloneOnItsSide(product)))
      .map(({ fix }) => fillIn(fix.text));
  }
}

/** A product's own answer clears the proxies that have passed it on. A comparison with the server's own URL clears one side. */
function isCleared(product: Product, { at, hit }: Case): boolean {
  if (at?.author && !at.author.lookalike && isInFront(product)) return product.name !== at.author.name;
  return hit.isOnTheWay === false && isInFront(product);
}
