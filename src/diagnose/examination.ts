import { CaptureEncoder, type StreamState } from '../records/capture.ts';
import type { Measurement } from '../records/measurement.ts';
import type { Emit, LogRecord, RunRecord } from '../records/records.ts';
import { type Medium, Redactor } from '../records/redactor.ts';
import type { AnyRule } from '../rules/rule.ts';
import { channelOf, isComparison } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { Trace } from '../trace/trace.ts';
import { Diagnosis } from './diagnosis.ts';
import { OtherClients } from './other-clients.ts';
import { SeenProducts } from './products.ts';
import { buildReport, type Policy, type Report } from './report.ts';
import { type Entry, Transcript } from './transcript.ts';

export interface ExaminationOptions {
  showSecrets?: boolean;
  /** Keeps headers and bodies in the transcript. */
  detailed?: boolean;
  /** Takes each line of the transcript as it happens, not redacted yet. */
  onEntry?: (entry: Entry, redactor: Redactor) => void;
  /** Takes each record, once it is judged. */
  onRecord?: (record: LogRecord, examination: Examination) => void;
  /** Takes each line of the capture. */
  save?: (line: string) => void;
  /** In place of the built-in rules. */
  rules?: readonly AnyRule[];
}

const WATCHED_EXCHANGES_KEPT = 12;

function streamStateOf({ sse, role, exceeded, conversation }: Exchange): StreamState | undefined {
  if (!sse || exceeded) return undefined;
  return {
    unfinished: sse.reader.unfinished.length,
    isAwaited: role === 'message' || conversation.pending.size > 0,
  };
}

/** Takes records from any source, and makes the report. */
export class Examination {
  readonly trace: Trace;
  readonly redactor: Redactor;
  readonly diagnosis: Diagnosis;
  readonly products = new SeenProducts();
  readonly #transcript: Transcript;
  readonly #capture?: CaptureEncoder;
  readonly #onRecord: ExaminationOptions['onRecord'];
  readonly #firstExchanges: Exchange[] = [];
  readonly #measurements: Measurement[] = [];
  /** The words of the findings that are sealed, as JSON. */
  #sealedFindings = new Set<string>();
  readonly #began = performance.now();

  constructor(
    run: RunRecord,
    { showSecrets, detailed = false, onEntry, onRecord, save, rules }: ExaminationOptions = {},
  ) {
    const redactor = new Redactor(showSecrets);
    this.redactor = redactor;
    this.trace = new Trace(run);
    this.diagnosis = new Diagnosis(this.trace, rules);
    const capture = save && new CaptureEncoder(redactor, save);
    const otherClients = new OtherClients(capture && ((event) => capture.noteEvent(event)));
    const show = onEntry && ((entry: Entry) => onEntry(entry, redactor));
    this.#transcript = new Transcript(this.trace, detailed, otherClients, show);
    this.#capture = capture;
    this.#onRecord = onRecord;
    redactor.beforeForgetting = () => this.#seal();
    const learnSessions = {
      event: (_: unknown, via: Exchange) => this.#learnSession(via),
      frame: ({ via, isGreeting }: { via: Exchange; isGreeting?: boolean }) => isGreeting && this.#learnSession(via),
    };
    this.trace.listeners.push(learnSessions, otherClients, this.products, this.#transcript, this.diagnosis);
    this.add({ ...run, t: 0 });
  }

  readonly clock = (): number => performance.now() - this.#began;

  /** Adds a record that happens now. */
  readonly emit: Emit = (record) => this.add(Object.assign(record, { t: Math.round(this.clock() * 100) / 100 }));

  add(record: LogRecord): void {
    this.redactor.learn(record);
    // Looked up first, since the trace lets go of an exchange that ends.
    const x = this.#capture && 'n' in record ? this.trace.exchanges.get(record.n ?? 0) : undefined;
    this.trace.add(record);
    if (x && record.type === 'timeout') this.#capture?.releaseLines(channelOf(x).n);
    this.#capture?.add(record, x && streamStateOf(x));
    if (record.type === 'request' && this.#firstExchanges.length < WATCHED_EXCHANGES_KEPT) {
      this.#firstExchanges.push(this.trace.exchanges.get(record.n) as Exchange);
    }
    if (record.type === 'observation' && record.measurement) this.#measurements.push(record.measurement);
    this.#onRecord?.(record, this);
  }

  report(policy: Policy = { ignore: [], failOn: 'error' }, medium: Medium = 'file'): Report {
    const { trace, redactor, products } = this;
    const exchanges = trace.isWatching
      ? this.#firstExchanges
      : [...trace.exchanges.values()].filter((x) => !isComparison(x));
    return buildReport(
      {
        trace,
        stack: products.stackWith(policy.stack),
        cases: this.diagnosis.cases(),
        bugs: [...this.diagnosis.bugs.values()],
        exchanges,
        measurements: this.#measurements,
        transcript: this.#transcript.entries(),
        redactor,
      },
      policy,
      medium,
    );
  }

  /** Hides what is kept for long, while its secrets are still known, and renews the secrets still in use. */
  #seal(): void {
    const { redactor } = this;
    const sealed = new Set<string>();
    this.#transcript.seal((entry) => redactor.deep(entry, 'file'));
    this.diagnosis.seal((kept) => {
      const hidden = this.#sealedFindings.has(JSON.stringify(kept)) ? kept : redactor.deep(kept, 'file');
      sealed.add(JSON.stringify(hidden));
      return hidden;
    });
    this.#sealedFindings = sealed;
    for (const { request, conversation } of this.trace.exchanges.values()) {
      if (conversation.session) redactor.addSession(conversation.session.id);
      redactor.recall(request);
    }
  }

  #learnSession({ role, sse, conversation }: Exchange): void {
    if (role !== 'stream' || conversation.posts > 0) return;
    if (sse?.endpoint) this.redactor.learnEndpoint(sse.endpoint.unwrapped?.href ?? sse.endpoint.data);
    if (conversation.privateSession) this.redactor.addSession(conversation.privateSession.id);
  }
}
