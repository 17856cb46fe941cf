// Runs experiments on a failed request. An experiment says only what to vary: its repeats, controls and deadlines are decided here.

import type { Timeout } from '../client/agent.ts';
import type { Outbound, Session } from '../client/session.ts';
import { type Experiment, type TrialKind, trialOf, type Variation } from '../experiments/experiment.ts';
import { EXPERIMENTS } from '../experiments/index.ts';
import { detailOf, overcomes, recovers, trialsOf } from '../experiments/outcome.ts';
import { RACE_MS, REPEAT, repeatTimesOf, roundsFor } from '../experiments/repeats.ts';
import { OTHER_TRANSPORT } from '../experiments/transport.ts';
import { changeRoute } from '../protocol/route.ts';
import { isNoRoute } from '../protocol/status.ts';
import type { DialPlan } from '../records/network.ts';
import { wasCutOff } from '../trace/cuts.ts';
import { failureOf, isFirstContact, isSuccess, statusOf, worked } from '../trace/facts.ts';
import type { Exchange } from '../trace/model.ts';
import { mayConcernSession, namesSession, wasAccepted } from '../trace/refusals.ts';
import { type Attempt, attempt } from './attempt.ts';
import { probe, type Run } from './run.ts';
import { askAfterSession } from './survival.ts';

export interface Failure extends Attempt {
  /** What was sent. Absent for a stream, and for a request that must not be sent twice. */
  message?: Outbound;
}

/** How many new connections it takes to meet every replica of a usual deployment. */
export const NEW_CONNECTIONS = 8;
/** All trials on a silence share this many short timeouts, so that a silent server costs little more than one. */
const SILENCE_BUDGET = 2.4;
/** A request on another connection could overtake the close of a stream, or the clean-up after it. */
const CLOSE_NOTICED_MS = 150;

class Runner {
  readonly #x: Exchange;
  readonly #experiments: Experiment[];
  readonly #repeatTimes: number[];
  readonly #timeout: Timeout;
  /** The unchanged request, once it has worked. */
  #recovery?: Attempt;
  #isExplained = false;

  constructor(
    private readonly run: Run,
    private readonly failed: Failure,
    experiments: Experiment[],
  ) {
    this.#x = failed.x;
    const mayRepeat = failed.message !== undefined || isFirstContact(failed.x);
    this.#experiments = experiments.filter(({ worksWithPing }) => mayRepeat || worksWithPing);
    this.#repeatTimes = mayRepeat && failed.x.intent.kind === 'step' ? repeatTimesOf(failed.x) : [];
    this.#timeout = this.#timeoutForTrials();
  }

  async investigate(): Promise<Attempt | undefined> {
    const [first, ...later] = this.#repeatTimes;
    // A new connection may reach another replica. Where nothing points to replicas, it is not worth its round trip yet.
    const mayBeOtherReplica = namesSession(this.#x) || !isNoRoute(statusOf(this.#x));
    if (first !== undefined) await this.#repeatAt(first, mayBeOtherReplica);
    let cure = await this.#tryExperiments(this.#experiments.filter(({ endsSession }) => !endsSession));
    if (cure) return cure;
    for (const time of later) await this.#repeatAt(time);
    await this.#seekReplica();
    if (this.#raceMayHideCure()) {
      await this.#pauseUntil(RACE_MS);
      cure = await this.#tryExperiments(this.#experiments.filter(({ keep }) => keep === 'adopt'));
    }
    if (!cure) await this.#tryExperiments(this.#experiments.filter(({ endsSession }) => endsSession));
    return cure ?? this.#recovery;
  }

  get #isOver(): boolean {
    const { stream } = this.#x.conversation;
    const isSessionGone = stream?.end !== undefined && (stream !== this.#x || this.#hasScope('stream'));
    return this.#recovery !== undefined || this.#isExplained || isSessionGone;
  }

  #hasScope(scope: Experiment['scope']): boolean {
    return this.#experiments.some((experiment) => experiment.scope === scope);
  }

  #timeoutForTrials(): Timeout {
    const { agent, choices } = this.run;
    if (failureOf(this.#x) !== 'silence') return agent.shortTimeout;
    const variations = this.#experiments.flatMap((experiment) => [...experiment.propose(this.#x, choices)]);
    // One more for a control.
    const trials = variations.length + this.#repeatTimes.length + 1;
    return { ms: agent.shortTimeout.ms * Math.min(1, SILENCE_BUDGET / trials), shortened: true };
  }

  #pauseUntil(msAfterFailure: number): Promise<void> {
    const { agent } = this.run;
    const { reply, activeAt, followUps } = this.#x;
    const failedAt = this.#hasScope('stream') ? (followUps.at(-1)?.activeAt ?? activeAt) : (reply?.t ?? activeAt);
    return agent.pause(failedAt + msAfterFailure - agent.clock());
  }

  async #repeatAt(msAfterFailure: number, fresh = true): Promise<void> {
    if (this.#isOver) return;
    await this.#pauseUntil(msAfterFailure);
    await this.#repeat(fresh);
  }

  /** With many replicas, few connections reach the right one; the one that opened the session may be alone in that. */
  async #seekReplica(): Promise<void> {
    const mayBeReplicas = this.#repeatTimes.length > 0 && mayConcernSession(this.#x) && this.#x.conversation.session;
    if (this.#isOver || !mayBeReplicas) return;
    await this.#repeat(false);
    if (!this.#isOver) await Promise.all(Array.from({ length: NEW_CONNECTIONS }, () => this.#repeat(true)));
  }

  /** A variation may be right, and have come before the server had stored the session. */
  #raceMayHideCure(): boolean {
    const trials = this.#x.followUps.filter(({ conversation }) => conversation === this.#x.conversation);
    return !this.#isOver && (mayConcernSession(this.#x) || trials.some(namesSession));
  }

  async #tryExperiments(experiments: Experiment[]): Promise<Attempt | undefined> {
    for (const experiment of experiments) {
      const cure = this.#isOver ? undefined : await this.#tryVariations(experiment);
      if (cure) return cure;
    }
    return undefined;
  }

  async #tryVariations(experiment: Experiment): Promise<Attempt | undefined> {
    for (const variation of experiment.propose(this.#x, this.run.choices)) {
      if (variation.dial) {
        await this.#dial(variation.dial);
        continue;
      }
      const trial = await this.#sendTrials(experiment, variation);
      if (overcomes(trial.x, this.#x, experiment) && this.#mayCure(experiment)) {
        return this.#conclude(experiment, variation, trial);
      }
      this.#discard(trial);
      // A server that has stopped answering would make every further variation cost a timeout.
      if (this.#isOver || (!trial.x.response && this.#mayCure(experiment))) break;
    }
    return undefined;
  }

  #mayCure({ keep, skipsControl }: Experiment): boolean {
    return keep === 'adopt' || !skipsControl;
  }

  /** Returns the last trial: the first that failed, or else the one that makes luck unlikely. */
  async #sendTrials(experiment: Experiment, variation: Variation): Promise<Attempt> {
    if (variation.withoutStream) {
      this.failed.session.close();
      await this.run.agent.pause(CLOSE_NOTICED_MS);
    }
    let trial = await this.#send(experiment, variation, false);
    const rounds = experiment.skipsControl ? 1 : roundsFor(this.#x);
    for (let round = 1; round < rounds && overcomes(trial.x, this.#x, experiment); round++) {
      this.#discard(trial);
      trial = await this.#send(experiment, variation, false);
    }
    return trial;
  }

  async #conclude(experiment: Experiment, variation: Variation, trial: Attempt): Promise<Attempt | undefined> {
    if (!experiment.skipsControl) await this.#sendControls(variation, trial);
    this.#isExplained = true;
    if (this.#recovery || experiment.keep === 'explain-only') {
      this.#discard(trial);
      return undefined;
    }
    this.#adopt(experiment, variation, trial);
    return trial;
  }

  /** They use the trials' own connection, so that a balancer which picks a replica for each connection treats both alike. */
  async #sendControls({ withoutStream }: Variation, trial: Attempt): Promise<void> {
    // One stream at a time: a second would evict the first on a server that keeps a single transport.
    const opensStream = this.#x.role === 'stream' && (isSuccess(this.#x) || !this.#x.response);
    if (opensStream) this.#discard(trial);
    const holder = withoutStream ? await this.#reopenStream() : undefined;
    for (let round = 0; round < roundsFor(this.#x) && !this.#recovery; round++) await this.#repeat(false);
    holder?.close();
  }

  /** Returns the session that has the stream. On HTTP+SSE that is a new one. */
  async #reopenStream(): Promise<Session> {
    const { session } = this.failed;
    const url = this.#x.conversation.stream?.url;
    const holder = url ? this.run.newSession({ ...session.route, url }) : session;
    await holder.openStream(probe('answer'), this.#timeout.ms);
    return holder;
  }

  #adopt(experiment: Experiment, variation: Variation, { session, x }: Attempt): void {
    session.adopt(variation.route);
    session.isGuessed = this.failed.session.isGuessed || x.url.pathname !== this.#x.url.pathname;
    if (variation.withNumberId) session.ids.avoid(this.#x.sent?.id ?? '');
    const isSame = (trial: Exchange): boolean => detailOf(trial) === detailOf(x) && trial.url.href === x.url.href;
    const failedAtFirst = trialsOf(this.#x, experiment).some((trial) => isSame(trial) && !worked(trial));
    // A guess at the endpoint is sent only after a wait, which a race would not outlast.
    const cameLate = experiment.scope === 'stream' && !this.#x.sse?.endpoint;
    if (!isFirstContact(x) && (failedAtFirst || cameLate)) session.hiddenRace ??= x;
  }

  async #dial(plan: DialPlan): Promise<void> {
    const { dialFor } = await import('./dial.ts');
    if (!(await dialFor(this.run.agent, this.#x, plan, this.#timeout.ms))) return;
    await this.#repeat(true);
    this.#isExplained = true;
  }

  async #repeat(fresh: boolean): Promise<void> {
    const repeat = await this.#send(REPEAT, {}, fresh);
    if (!recovers(repeat.x, this.#x)) this.#discard(repeat);
    else if (!this.#recovery) this.#noteRecovery(repeat);
  }

  #noteRecovery(repeat: Attempt): void {
    this.#recovery = repeat;
    repeat.session.isGuessed = this.failed.session.isGuessed;
    const { session, message } = this.failed;
    if (message && !isFirstContact(this.#x) && wasAccepted(repeat.x)) session.recovered.push(this.#x);
  }

  /** Ends a stream that a trial has opened. */
  #discard({ session }: Attempt): void {
    if (session !== this.failed.session) session.close();
  }

  async #send(kind: TrialKind | Experiment, variation: Variation, fresh: boolean): Promise<Attempt> {
    const { session } = this.failed;
    const { ids } = session;
    const options = { intent: trialOf(this.#x, kind, variation.detail), timeout: this.#timeout, fresh };
    if (variation.body !== undefined) return { session, x: await session.post(variation.body, options) };
    const isGuess = 'scope' in kind && kind.scope === 'stream';
    const failedId = this.#x.sent?.id;
    const id = variation.withNumberId ? ids.of('number') : failedId && ids.like(failedId);
    if (isFirstContact(this.#x) && !isGuess) {
      const route = changeRoute({ ...session.route, url: this.#x.url }, variation.route);
      return attempt(this.run, route, { ...options, id });
    }
    const message = this.#messageFor(isGuess ? 'opening' : variation.message, id);
    if (variation.padding) message.meta = { padding: 'x'.repeat(variation.padding) };
    return { session, x: await session.send(message, { ...options, route: variation.route }) };
  }

  #messageFor(kind: Variation['message'], id: string | undefined): Outbound {
    const { session, message } = this.failed;
    if (kind === 'opening') return session.hello(session.ids.of('number'));
    return kind === 'ping' || !message ? session.ping() : { ...message, id };
  }
}

/**
 * Repeats a failed request and varies it. Returns the attempt that got past the failure, with its change adopted.
 * That attempt may have failed further on.
 */
export async function investigate(
  run: Run,
  failed: Failure,
  experiments: Experiment[] = EXPERIMENTS,
): Promise<Attempt | undefined> {
  const { x } = failed;
  const isSilentToAll = x.timeout !== undefined && !run.agent.hasAnswer;
  // Where HTTP+SSE was insisted on, no POST has shown yet whether only the stream is held back.
  if (isSilentToAll && x.role === 'stream' && x.socket && run.choices.transport) {
    return new Runner(run, failed, [OTHER_TRANSPORT]).investigate();
  }
  if (failureOf(x) === 'limit' || x.garbled || isSilentToAll) return undefined;
  // A request that may be repeated shows by its repeats what has become of the server.
  if (!failed.message && wasCutOff(x)) await askAfterSession(failed.session, x);
  return new Runner(run, failed, experiments).investigate();
}
