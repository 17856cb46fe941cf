// The finished report. It is all that the renderers see, and it is what --json prints.

import { signatureOf } from '../protocol/tools.ts';
import { textOr } from '../records/json.ts';
import type { Measurement } from '../records/measurement.ts';
import type { Transport } from '../records/records.ts';
import type { Medium } from '../records/redactor.ts';
import { clip } from '../records/text.ts';
import type { Severity } from '../rules/rule.ts';
import type { Exchange } from '../trace/model.ts';
import type { Trace } from '../trace/trace.ts';
import type { Case } from './cases.ts';
import { checkedNothing, type Milestones, milestonesOf, verdictOnFaults, verdictWithoutFault } from './conclusion.ts';
import { coverageOf } from './coverage.ts';
import type { Bug } from './diagnosis.ts';
import { type Finding, findingOf, type Setting } from './finding.ts';
import { clientCases, rankOf, severityOf } from './severity.ts';
import { type SessionPath, sessionPathOf, type Timings, timingsOf } from './summary.ts';
import { type Survey, surveyOf } from './survey.ts';
import type { Entry } from './transcript.ts';
import { type ClientVerdict, verdictsFor } from './verdicts.ts';

/** Only a survey has `limits`, `bounds` and `measurements`. */
export interface Report extends Partial<Survey> {
  schemaVersion: 1;
  ok: boolean;
  command: string;
  target: string;
  transport: Transport | null;
  protocolVersion: string | null;
  server?: { name?: string; version?: string };
  /** The products that were seen or named, from the client inwards. */
  hops: string[];
  verdict: string;
  interrupted?: boolean;
  /** The traffic showed neither a fault nor an answer, so it is no pass and no failure. */
  nothingChecked?: boolean;
  findings: Finding[];
  /** Rules that crashed. What they look for was not checked. */
  bugs?: Bug[];
  /** Nothing but those keeps the run from passing. */
  onlyBugs?: boolean;
  /** The rules that fired, and were ignored. */
  ignored: string[];
  milestones: Milestones;
  checked: string[];
  notChecked: string[];
  clients: ClientVerdict[];
  session?: SessionPath;
  tools?: { name: string; arguments: string; description?: string }[];
  timings: Timings;
  transcript: Entry[];
}

export interface Policy {
  ignore: string[];
  failOn: Exclude<Severity, 'note'>;
  /** The products that stand in the path, where its answers do not show them. */
  stack?: string[];
}

export interface Material extends Setting {
  cases: Case[];
  bugs: Bug[];
  /** The exchanges to take timings and the session's path from. */
  exchanges: Exchange[];
  measurements: Measurement[];
  transcript: Entry[];
}

const byGravityIn =
  (trace: Trace) =>
  (a: Case, b: Case): number =>
    rankOf(severityOf(a, trace)) - rankOf(severityOf(b, trace)) ||
    (a.at?.n ?? Number.MAX_VALUE) - (b.at?.n ?? Number.MAX_VALUE);

function toolsOf({ overview, run }: Trace): Report['tools'] {
  if (['call', 'request', 'tools'].includes(run.command)) return undefined;
  return overview.tools?.map((tool) => ({
    name: clip(tool.name, 200),
    arguments: clip(signatureOf(tool), 500),
    description: textOr(tool.description) && clip(String(tool.description), 200),
  }));
}

function identityOf({
  overview,
  run,
}: Trace): Pick<Report, 'command' | 'target' | 'transport' | 'protocolVersion' | 'server'> {
  const { server, transport = null, revisions } = overview;
  return {
    command: run.command,
    target: run.target,
    transport,
    protocolVersion: [...revisions][0] ?? null,
    server: server && { name: clip(server.name ?? '', 100), version: clip(server.version ?? '', 40) },
  };
}

function verdictOf({ trace, bugs }: Material, cases: Case[], failing: Case[], clients: ClientVerdict[]): string {
  if (failing.length > 0) return verdictOnFaults(trace, failing, clients);
  if (bugs.length > 0) return 'No fault was found, but a bug in sse-doctor left something unchecked. Please report it.';
  return verdictWithoutFault(trace, cases.filter((each) => severityOf(each, trace) === 'warning').length);
}

export function buildReport(material: Material, policy: Policy, medium: Medium): Report {
  const { trace, stack, bugs, exchanges, transcript, redactor } = material;
  const all = material.cases.map((each) => stack.placed(each));
  const { finish } = trace;
  const clients = verdictsFor(all, trace);
  const isIgnored = ({ rule }: Case): boolean => policy.ignore.includes(rule.id);
  const kept = all.filter((each) => !isIgnored(each));
  const cases = [...kept, ...clientCases(trace, clients, kept).filter((each) => !isIgnored(each))].sort(
    byGravityIn(trace),
  );
  const failing = cases.filter((each) => rankOf(severityOf(each, trace)) <= rankOf(policy.failOn));
  const isFaultless = failing.length === 0;
  const session = sessionPathOf(exchanges);
  const rest = {
    verdict: verdictOf(material, cases, failing, clients),
    interrupted: (finish?.interrupted && !finish.reached) || undefined,
    nothingChecked: (isFaultless && checkedNothing(trace)) || undefined,
    bugs: bugs.length > 0 ? bugs : undefined,
    onlyBugs: (isFaultless && bugs.length > 0) || undefined,
    ignored: [...new Set(all.filter(isIgnored).map(({ rule }) => rule.id))],
    milestones: milestonesOf(trace, all),
    ...coverageOf(trace, exchanges, isFaultless),
    ...(trace.run.command === 'survey' && surveyOf(material.measurements)),
    tools: toolsOf(trace),
    timings: timingsOf(exchanges, trace.now),
    transcript,
  };
  return {
    schemaVersion: 1,
    ok: finish?.reached === true && isFaultless && bugs.length === 0 && !checkedNothing(trace),
    ...redactor.deep(identityOf(trace), medium),
    hops: stack.hops.map(({ name }) => name),
    findings: cases.map((each) => findingOf(each, material, medium)),
    clients: clients.map((verdict) => (verdict.drops ? redactor.deep(verdict, medium) : verdict)),
    session: session && { ...session, id: redactor.session(clip(session.id, 200), medium) },
    ...redactor.deep(rest, medium),
  };
}
