import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { inspect } from 'node:util';
import { activityTypes } from '@/lib/activities/registry';
import type { Clock } from '@/lib/clock';
import { findType } from '@/lib/definitions/catalog';
import { mapStrings } from '@/lib/definitions/json';
import { messageOf, UserError } from '@/lib/errors';
import type { Journal } from '@/lib/store/journal';
import type { RunRecord, RunStatus } from '@/lib/store/records';
import { describeDuration } from '@/lib/windows/timespan';
import type { Attempt } from './attempt';
import { settleCommits } from './commits';
import type { Connections } from './connections';
import { execute, validateOutputs, type Commit } from './execute';
import { retryTime, type RetryPolicy } from './retry';
import { RunLog } from './run-log';
import { SecretScope, type SecretSource } from './secrets';

const MAX_ERROR_LENGTH = 4000;

type Ending = Exclude<RunStatus, 'Running'>;

export interface Outcome {
  status: Ending;
  /** The attempt to make next, if any, and when. */
  again?: { attempt: number; at: number };
  mayHaveWritten?: boolean;
}

/** What a planner hands over. The same shape takes up a run that a dead server left. */
export interface Job {
  run: RunRecord;
  policy: RetryPolicy & { timeout: number };
  /** May throw, which fails the run. Undefined when a left run's activity no longer exists. */
  attempt(): Attempt | undefined;
  /** Called in the same turn as the run's end is noted, so both commit together. */
  settle(outcome: Outcome): void;
}

/** The reason an attempt's signal aborts with. */
class Interruption extends UserError {
  constructor(
    readonly status: Ending,
    message: string,
  ) {
    super(message);
  }
}

const SERVER_STOPPED = new Interruption('Abandoned', 'The server stopped during this run.');

interface LiveRun {
  run: RunRecord;
  log: RunLog;
  secrets: SecretScope;
  controller: AbortController;
  validating: boolean;
  ended: Promise<void>;
}

interface Result {
  status: Ending;
  error?: string;
  /** If so, trying again could do harm. */
  mayHaveWritten?: boolean;
}

export interface SupervisorOptions {
  dataDir: string;
  clock: Clock;
  journal: Journal;
  connections: Connections;
  secrets: SecretSource;
  execute?: typeof execute;
}

/** Sees each attempt through: its record, logs, timeout, cancellation, retry, and recovery after a crash. */
export class Supervisor {
  private readonly live = new Map<string, LiveRun>();
  private readonly shutdown = new AbortController();

  constructor(private readonly options: SupervisorOptions) {}

  run(job: Job): Promise<void> {
    this.options.journal.batch.saveRun(job.run);
    return this.supervise(job, false, (live) => this.perform(job, live));
  }

  recover(job: Job): Promise<void> {
    return this.supervise(job, true, () => Promise.reject(SERVER_STOPPED));
  }

  isValidating(runId: string): boolean {
    return this.live.get(runId)?.validating ?? false;
  }

  logDir({ factoryId, id }: Pick<RunRecord, 'factoryId' | 'id'>): string {
    return path.join(this.options.dataDir, 'logs', factoryId, id);
  }

  flushLog(runId: string): void {
    this.live.get(runId)?.log.flush();
  }

  /** Resolves when the chosen runs have ended. One that had already committed its work still succeeds. */
  async cancel(chosen: (run: RunRecord) => boolean, reason: string): Promise<void> {
    const runs = [...this.live.values()].filter(({ run }) => chosen(run));
    for (const { controller } of runs) controller.abort(new Interruption('Canceled', reason));
    await Promise.all(runs.map(({ ended }) => ended));
  }

  /** Interrupts every run. What is safe to repeat runs again after the next start. */
  abandonAll(): void {
    for (const { controller } of this.live.values()) controller.abort(SERVER_STOPPED);
    this.shutdown.abort();
  }

  private supervise(job: Job, recovering: boolean, work: (live: LiveRun) => Promise<void>): Promise<void> {
    const { run } = job;
    const secrets = new SecretScope(this.options.secrets);
    const log = new RunLog(this.logDir(run), this.options.clock, secrets.mask, recovering);
    const controller = new AbortController();
    const live: LiveRun = { run, log, secrets, controller, validating: false, ended: Promise.resolve() };
    this.live.set(run.id, live);
    live.ended = work(live)
      .then((): Result => ({ status: 'Succeeded' }))
      .catch((error: unknown) => this.explainFailure(live, error))
      .then((result) => (result.status === 'Succeeded' ? this.validate(job, live) : result))
      .then((result) => this.finish(job, live, result))
      .catch((error: unknown) => {
        // The run stays Running on disk, and the next start settles it.
        if (!this.shutdown.signal.aborted) throw error;
      })
      .finally(() => this.live.delete(run.id));
    return live.ended;
  }

  private async perform({ run, policy, attempt }: Job, { log, secrets, controller }: LiveRun): Promise<void> {
    const { journal, clock, connections, dataDir } = this.options;
    await journal.durable();
    const { signal } = controller;
    signal.throwIfAborted();
    log.system(
      `Attempt ${run.retryAttempt + 1} of ${run.activityName}, in revision ${run.revision} of ${run.pipelineName}.`,
    );

    const timeOut = (): void => {
      const message = `The run passed its time limit of ${describeDuration(policy.timeout)}. Raise policy.timeout if it needs longer.`;
      controller.abort(new Interruption('TimedOut', message));
    };
    const cancelTimeout = policy.timeout > 0 ? clock.at(clock.now() + policy.timeout, timeOut) : undefined;
    const scratch = path.join(dataDir, 'scratch', run.id);
    let scratchMade: Promise<unknown> | undefined;
    try {
      const work = (this.options.execute ?? execute)(attempt() as Attempt, {
        ...{ runId: run.id, log, signal, connections, secrets },
        scratchDir: () => (scratchMade ??= mkdir(scratch, { recursive: true })).then(() => scratch),
        async noteCommit(commit) {
          signal.throwIfAborted();
          run.commits = [...(run.commits ?? []), commit];
          journal.batch.saveRun({ ...run });
          await journal.durable();
        },
      });
      run.output = mapStrings(await journal.expectChangesAfter(work), secrets.mask);
    } finally {
      cancelTimeout?.();
      // The next start empties the scratch folder anyway.
      if (scratchMade) void rm(scratch, { recursive: true, force: true }).catch(() => undefined);
    }
  }

  private async explainFailure({ run, log, secrets, controller }: LiveRun, thrown: unknown): Promise<Result> {
    const error: unknown = controller.signal.aborted ? controller.signal.reason : thrown;
    const status = error instanceof Interruption ? error.status : 'FailedExecution';
    if (!(error instanceof UserError))
      log.system(error instanceof Error ? String(error.stack) : inspect(error));
    const { clock, connections } = this.options;
    const inquiry = { clock, connections, secrets, signal: this.shutdown.signal };
    const settlement = await settleCommits((run.commits ?? []) as Commit[], inquiry);
    if (settlement.written === 'unknown') {
      const message = `${messageOf(error)} ${settlement.explanation}`;
      return {
        status: status === 'Abandoned' ? 'FailedExecution' : status,
        error: message,
        mayHaveWritten: true,
      };
    }
    if (settlement.written === 'nothing') return { status, error: messageOf(error) };
    log.system(`${messageOf(error)} The database confirms that the work had committed.`);
    return { status: 'Succeeded' };
  }

  private async validate(job: Job, live: LiveRun): Promise<Result> {
    live.validating = true;
    const access = { connections: this.options.connections, secrets: live.secrets };
    // A run that was cancelled too late to stop it is still validated.
    const signal = live.controller.signal.aborted ? this.shutdown.signal : live.controller.signal;
    let lack: string | undefined;
    try {
      const attempt = job.attempt();
      lack = attempt && (await validateOutputs(attempt, access, signal));
    } catch (error) {
      this.shutdown.signal.throwIfAborted();
      lack = `The output could not be validated: ${messageOf(signal.reason ?? error)}`;
    }
    // The output is written, so another attempt could add it twice.
    return lack ? { status: 'FailedValidation', error: lack, mayHaveWritten: true } : { status: 'Succeeded' };
  }

  private finish(
    { run, policy, settle }: Job,
    { log, secrets }: LiveRun,
    { status, error, mayHaveWritten }: Result,
  ): void {
    const now = this.options.clock.now();
    let again: Outcome['again'];
    if (status === 'Abandoned' && !findType(activityTypes, run.activityType)?.runsUserCode) {
      again = { attempt: run.retryAttempt, at: now };
    } else if (status !== 'Succeeded' && status !== 'Canceled' && !mayHaveWritten) {
      const at = retryTime(policy, run.retryAttempt, now);
      again = at === undefined ? undefined : { attempt: run.retryAttempt + 1, at };
    }
    log.system(error ? `${status}: ${error}` : 'Succeeded.');
    const masked = error && secrets.mask(error).slice(0, MAX_ERROR_LENGTH);
    const ended = { status, endedAt: now, error: masked, logs: log.close(), commits: undefined };
    this.options.journal.batch.saveRun({ ...run, ...ended });
    settle({ status, again, mayHaveWritten });
  }
}
