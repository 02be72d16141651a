import { ALL_TIME, intersect, type Range } from '@/lib/windows/range';
import { Agenda } from './agenda';
import { awaitsRetry } from './ledger';
import type { ActivityPlan, Link } from './plan';

export interface RunnableSlice {
  slice: Range;
  /** From 0. */
  attempt: number;
}

/**
 * Decides which slice of one activity runs next: a function of the plan, the ledgers and the time.
 * Whole stretches of finished or blocked slices are passed over in one step, and looked at again only on an event.
 */
export class SlicePlanner {
  private readonly agenda = new Agenda();
  private readonly newestFirst: boolean;

  constructor(private readonly activity: ActivityPlan) {
    this.newestFirst = activity.model.policy.executionPriorityOrder === 'NewestFirst';
    this.outputChanged(ALL_TIME);
  }

  /** The caller must record the slice as in progress. */
  take(now: number): RunnableSlice | undefined {
    const { grid } = this.activity.outputs[0];
    const dueUntil = grid.dueUntil(now, this.activity.model.policy.delay);
    for (let stretch; (stretch = this.agenda.next(now, dueUntil, this.newestFirst));) {
      const slice = grid.sliceAt(this.newestFirst ? stretch.end - 1 : stretch.start);
      const attempt = this.attemptDue(stretch, now);
      if (attempt === undefined) continue;
      this.agenda.remove(slice);
      if (this.inputsAreReady(slice, stretch)) return { slice, attempt };
    }
    return undefined;
  }

  /** When `take` may next find something without any event. */
  wakeTime(): number {
    const { grid } = this.activity.outputs[0];
    return this.agenda.wakeTime((start) =>
      grid.dueTime(grid.sliceAt(start), this.activity.model.policy.delay),
    );
  }

  outputChanged(range: Range): void {
    const { period, pipeline, obstacle } = this.activity;
    const affected = period && !obstacle && !pipeline.model.paused && intersect(range, period);
    if (affected) this.agenda.add(affected);
  }

  inputBecameReady({ dependency }: Link, range: Range): void {
    const affected = this.activity.period && dependency.mayAwait(range, this.activity.period);
    if (affected) this.outputChanged(affected);
  }

  /** Of the slice at the edge of the stretch. Where none is due, the stretch leaves the agenda as far as that holds. */
  private attemptDue(stretch: Range, now: number): number | undefined {
    const edges = this.activity.outputs.map(({ ledger }) => ledger.edge(stretch, this.newestFirst));
    const uniform = edges.reduce<Range>((range, edge) => intersect(range, edge) ?? range, stretch);
    const records = edges.map(({ value }) => value);
    const retry = records.find(awaitsRetry);
    // An output added later has no records, and that alone must not run the others' history again.
    if (records.every((record) => !record || awaitsRetry(record))) {
      if (!retry || retry.at <= now) return retry?.attempt ?? 0;
      this.agenda.postpone(uniform, retry.at);
    }
    this.agenda.remove(uniform);
    return undefined;
  }

  /** Where they are not, every slice that the same gap blocks leaves the agenda too. */
  private inputsAreReady(slice: Range, stretch: Range): boolean {
    for (const { dataset, dependency } of this.activity.inputs) {
      const gap = dataset.ledger.notReadyAround(dependency.awaitedBy(slice));
      if (!gap) continue;
      const blocked = dependency.mustAwait(gap, stretch);
      if (blocked) this.agenda.remove(blocked);
      return false;
    }
    return true;
  }
}
