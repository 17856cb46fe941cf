// A case, as a report shows it.

import type { Medium, Redactor } from '../records/redactor.ts';
import { type Basis, type Cause, isConfirmed } from '../rules/basis.ts';
import { exchanges } from '../rules/evidence.ts';
import type { Evidence, Party, Severity } from '../rules/rule.ts';
import type { Trace } from '../trace/trace.ts';
import type { Case } from './cases.ts';
import { curlFor } from './curl.ts';
import { severityOf } from './severity.ts';
import type { Stack } from './stack.ts';
import { clientsBrokenBy, clientsLosingToolsTo } from './verdicts.ts';

export interface Finding {
  rule: string;
  severity: Severity;
  title: string;
  why: string;
  tested?: string;
  fix: string;
  blames: Party;
  /** The one of the report's `hops` that the fault lies in, where that is known. */
  hop?: string;
  basis: Basis;
  confirmed: boolean;
  /** Where it is not confirmed: the causes that fit, likeliest first. */
  causes?: Cause[];
  /** How often it was seen. */
  count: number;
  evidence: Evidence[];
  symptoms: string[];
  /** The clients that are known to be broken by it. */
  breaks: string[];
  /** The clients that lose only the tools that have the flaw. */
  dropsIn?: string[];
  curl: string[];
}

/** What a finding is written from, besides its case. */
export interface Setting {
  trace: Trace;
  stack: Stack;
  redactor: Redactor;
}

export function findingOf(found: Case, { trace, stack, redactor }: Setting, medium: Medium): Finding {
  const { rule, hit, at, count, symptoms } = found;
  const finding = {
    rule: rule.id,
    severity: severityOf(found, trace),
    title: hit.title,
    why: hit.why ?? rule.why,
    tested: hit.tested,
    fix: [hit.fix ?? rule.fix, ...stack.adviceOn(found)].join('\n'),
    blames: hit.blames ?? rule.blames,
    hop: stack.hopAtFault(found)?.name,
    basis: hit.basis,
    confirmed: isConfirmed(hit.basis),
    causes: hit.causes,
    count,
    evidence: hit.evidence ?? exchanges(at),
    symptoms: [...symptoms],
    breaks: clientsBrokenBy(found, trace),
    dropsIn: hit.traits && clientsLosingToolsTo(found, trace),
  };
  return { ...redactor.deep(finding, medium), curl: at ? curlFor(at, redactor) : [] };
}
