import type { ObservationRecord } from '../records/observation.ts';
import type { Exchange, Frame } from '../trace/model.ts';
import type { Milestone } from '../trace/overview.ts';
import type { Trace } from '../trace/trace.ts';
import type { Certainty } from './basis.ts';

export type Severity = 'error' | 'warning' | 'note';
export type Party = 'server' | 'client' | 'network' | 'configuration' | 'call';

export interface Evidence {
  exchange?: number;
  text: string;
  /** The part of the text to point at, and what to call it. */
  mark?: string;
  label?: string;
}

/** What a fault looks like from afar. A symptom is listed under its cause, if the conversation has one. */
export type Symptom = 'silence' | 'refusal';

/** Whom a fault stops, where that does not depend on the client. */
export type Reach = 'every client' | 'no client';

/** One flaw in a result, such as `tools/list tools[].description:null`. Clients are measured against each. */
export interface Trait {
  name: `${string} ${string}`;
  /** The tools that have it. */
  tools?: string[];
  /** It came after the first page, where some clients stop. */
  isOnLaterPage?: boolean;
}

interface Sighting<Variant> {
  title: string;
  /** What it is about, such as a method or a tool. Two subjects are two findings. */
  subject?: string;
  /** Tells apart forms of a fault that clients take differently. */
  variant?: Variant;
  /** Where they are given, the clients decide how grave it is, and `severity` is the least that it can be. */
  traits?: Trait[];
  /** The request and its outcome, if not given. */
  evidence?: Evidence[];
  why?: string;
  fix?: string;
  /** Values for the `<blanks>` in a product's fix. */
  blanks?: Record<string, string | false | undefined>;
  /** What the experiments showed. */
  tested?: string;
  severity?: Severity;
  blames?: Party;
  /** The words to use once `--direct` has shown that the fault lies in front of the server. */
  ifOnTheWay?: { title?: string; why?: string; fix?: string };
  /** The same, for a fault that it has shown to lie in the server. */
  ifInTheServer?: { why?: string; fix?: string };
  /** What `--direct` has shown. */
  isOnTheWay?: boolean;
  stops?: Reach;
  /** How often it was seen, where one hit stands for several. */
  count?: number;
  symptom?: Symptom;
  explains?: Symptom;
  /** Takes the hit back, if later traffic clears it. */
  unless?: () => boolean;
}

/** One sighting of a fault, and how sure it is. */
export type Hit<Variant = never> = Sighting<Variant> & Certainty;

type Check<Subject, Variant> = (subject: Subject, trace: Trace) => Hit<Variant> | false | undefined;

export interface Rule<Id extends string = string, Variant extends string = never> {
  id: Id;
  severity: Severity;
  milestone?: Milestone;
  blames: Party;
  summary: string;
  why: string;
  /** It names no product. A line that starts with two spaces is code. */
  fix: string;
  /** What users' clients print when they meet this fault. */
  errors?: string[];
  /** The command that looks for it, where `handshake <url>` does not. */
  command?: string;
  stops?: Reach;
  /** A server that is still starting, or the gateway in front of it, looks like this. */
  showsAtStartUp?: boolean;
  /** Applies only to a failure that nothing else explains. */
  lastResort?: boolean;

  /** Offers an explanation for a step that failed for good. Each failure gets one. */
  failure?: Check<Exchange, Variant>;
  /** Offers an explanation for a step or a probe that failed, and works at other times. */
  sporadic?: Check<Exchange, Variant>;
  /** Takes the sporadic failures that no rule has explained. */
  unexplained?: Check<Exchange[], Variant>;
  /** Looks at every exchange, failed or not, probes and experiments too. */
  exchange?: Check<Exchange, Variant>;
  /** One message may have several faults. */
  frame?: (frame: Frame, trace: Trace) => Hit<Variant> | Hit<Variant>[] | false | undefined;
  observation?: Check<ObservationRecord, Variant>;
  /** Looks at the run as a whole. */
  run?: (trace: Trace) => Hit<Variant> | false | undefined;
}

export type AnyRule = Rule<string, string>;
export type AnyHit = Hit<string>;
