import type { Exchange } from '../trace/model.ts';
import { Trace } from '../trace/trace.ts';
import { CaptureEncoder } from '../wire/capture.ts';
import type { Emit, RunRecord, WireRecord } from '../wire/records.ts';
import { type Medium, Redactor } from '../wire/redactor.ts';
import { Diagnosis } from './diagnosis.ts';
import { buildReport, type Policy, type Report } from './report.ts';
import { type Entry, Transcript } from './transcript.ts';

export interface ExaminationOptions {
  showSecrets?: boolean;
  /** Keeps headers and bodies in the transcript. */
  detailed?: boolean;
  /** Takes each line of the transcript as it happens, not redacted yet. */
  onEntry?: (entry: Entry, redactor: Redactor) => void;
  /** Takes each line of the capture. */
  save?: (line: string) => void;
}

const WATCHED_EXCHANGES_KEPT = 12;

/** Takes records from any source, and makes the report. */
export class Examination {
  readonly trace: Trace;
  readonly redactor: Redactor;
  readonly diagnosis: Diagnosis;
  readonly #transcript: Transcript;
  readonly #capture?: CaptureEncoder;
  readonly #firstExchanges: Exchange[] = [];
  readonly #began = performance.now();

  constructor(run: RunRecord, { showSecrets, detailed = false, onEntry, save }: ExaminationOptions = {}) {
    const redactor = new Redactor(showSecrets);
    this.redactor = redactor;
    this.trace = new Trace(run);
    this.diagnosis = new Diagnosis(this.trace);
    this.#transcript = new Transcript(this.trace, detailed, onEntry && ((entry) => onEntry(entry, redactor)));
    this.#capture = save && new CaptureEncoder(redactor, save);
    redactor.beforeForgetting = () => {
      const hide = <T>(kept: T): T => redactor.deep(kept, 'file');
      this.#transcript.seal(hide);
      this.diagnosis.seal(hide);
    };
    const learnSessions = {
      event: (_: unknown, via: Exchange) => this.#learnSession(via),
      frame: ({ via, isGreeting }: { via: Exchange; isGreeting?: boolean }) => isGreeting && this.#learnSession(via),
    };
    this.trace.listeners.push(learnSessions, this.#transcript, this.diagnosis);
    this.add({ ...run, t: 0 });
  }

  readonly clock = (): number => performance.now() - this.#began;

  /** Adds a record that happens now. */
  readonly emit: Emit = (record) => this.add(Object.assign(record, { t: Math.round(this.clock() * 100) / 100 }));

  add(record: WireRecord): void {
    this.redactor.learn(record);
    this.trace.add(record);
    this.#capture?.add(record);
    if (record.type === 'request' && this.#firstExchanges.length < WATCHED_EXCHANGES_KEPT) {
      this.#firstExchanges.push(this.trace.exchanges.get(record.n) as Exchange);
    }
  }

  report(policy: Policy, medium: Medium): Report {
    const { trace, redactor } = this;
    const exchanges = trace.isWatching ? this.#firstExchanges : [...trace.exchanges.values()];
    return buildReport(
      { trace, cases: this.diagnosis.cases(), exchanges, transcript: this.#transcript.entries(), redactor },
      policy,
      medium,
    );
  }

  #learnSession({ role, stream, conversation }: Exchange): void {
    if (role !== 'stream' || conversation.posts > 0) return;
    if (stream?.endpoint) this.redactor.learnEndpoint(stream.endpoint.unwrapped?.href ?? stream.endpoint.data);
    if (conversation.privateSession) this.redactor.addSession(conversation.privateSession.id);
  }
}
