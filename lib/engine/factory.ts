import { entityKey, keyOf } from '@/lib/definitions/model';
import type { EntityKind } from '@/lib/definitions/problem';
import type { FactoryRecord, RunRecord, SpanRecord } from '@/lib/store/records';
import type { Store } from '@/lib/store/store';
import type { Span } from '@/lib/windows/timeline';
import { ActivityLane, laneId, settleSlice } from './activity-lane';
import type { Dispatcher, Lane } from './dispatcher';
import { ExpiryLane } from './expiry-lane';
import { ExternalLane, type CheckServices } from './external-lane';
import { awaitsRetry, isMissingData, Ledger, type LedgerChange, type SliceRecord } from './ledger';
import { activityId, Plan, type ActivityPlan, type DatasetPlan, type Entity } from './plan';
import type { Supervisor } from './supervisor';

export type Topic = 'definitions' | 'slices';

export interface FactoryServices extends CheckServices {
  store: Store;
  dispatcher: Dispatcher;
  supervisor: Supervisor;
  announce(factory: Factory, topic: Topic): void;
}

const NO_RETRY = { retry: 0, longRetry: 0, longRetryInterval: 0, timeout: 0 };

/**
 * A factory at work: its deployed entities, their slices, and a lane for each thing to do.
 * Every change here is synchronous and noted in the journal, so no two interleave.
 */
export class Factory {
  plan!: Plan;
  private readonly deployed = new Map<string, Entity>();
  private readonly ledgers = new Map<string, Ledger>();
  /** By dataset id. */
  private datasets = new Map<string, DatasetPlan>();
  private activityLanes = new Map<ActivityPlan, ActivityLane>();
  private externalLanes = new Map<DatasetPlan, ExternalLane>();
  private expiryLanes = new Map<Entity, ExpiryLane>();

  constructor(
    public record: FactoryRecord,
    private readonly services: FactoryServices,
    entities: Entity[] = [],
    spans: SpanRecord[] = [],
  ) {
    for (const entity of entities) this.deployed.set(entityKey(entity.kind, entity.name), entity);
    const stored = new Map<string, Span<SliceRecord>[]>(spans.map(({ datasetId }) => [datasetId, []]));
    for (const { datasetId, start, end, record } of spans) {
      stored.get(datasetId)?.push({ start, end, value: JSON.parse(record) as SliceRecord });
    }
    for (const [datasetId, list] of stored) this.ledgerOf(datasetId, list);
    this.replan();
  }

  get entities(): Entity[] {
    return [...this.deployed.values()];
  }

  entity(kind: EntityKind, name: string): Entity | undefined {
    return this.deployed.get(entityKey(kind, name));
  }

  /** New revisions, which the caller has checked. Running attempts finish as they began. */
  deploy(entities: Entity[]): void {
    this.services.store.definitions.addRevisions(entities);
    for (const entity of entities) this.deployed.set(entityKey(entity.kind, entity.name), entity);
    this.replan();
  }

  bind(service: Entity, binding: Entity['binding']): void {
    this.services.store.definitions.saveBinding(service.id, binding);
    this.deployed.set(entityKey(service.kind, service.name), { ...service, binding });
    this.replan();
  }

  /** The caller has checked that nothing refers to it. A pipeline's running attempts are cancelled. */
  async remove(entity: Entity): Promise<void> {
    this.services.store.definitions.deleteEntity(entity.id);
    this.deployed.delete(entityKey(entity.kind, entity.name));
    for (const id of this.ledgers.keys()) if (id.startsWith(entity.id)) this.ledgers.delete(id);
    this.replan();
    if (entity.kind === 'pipeline') await this.cancelRunsOf(entity, 'The pipeline was deleted.');
  }

  cancelRunsOf(pipeline: Entity, reason: string): Promise<void> {
    const isOwn = (run: RunRecord): boolean =>
      run.factoryId === this.record.id && keyOf(run.pipelineName) === pipeline.key;
    return this.services.supervisor.cancel(isOwn, reason);
  }

  /** Looks for missing external data now, as something may just have arrived. */
  checkExternalData(): void {
    for (const lane of this.externalLanes.values()) {
      lane.checkAgain();
      this.services.dispatcher.wake(lane);
    }
  }

  isAtConcurrencyLimit(activity: ActivityPlan): boolean {
    return this.services.dispatcher.isFull(laneId(this.record.id, activity.id));
  }

  /** Whether slices of the dataset are being made or looked for, or are about to be. */
  isWorkingOn(dataset: DatasetPlan): boolean {
    const lanes = [
      this.externalLanes.get(dataset),
      ...dataset.producers.map((one) => this.activityLanes.get(one)),
    ];
    return lanes.some((lane) => lane && this.services.dispatcher.isActive(lane));
  }

  /** Takes up a run that the last server left unfinished. It keeps its place in the activity's concurrency. */
  recover(run: RunRecord): void {
    const { dispatcher, supervisor } = this.services;
    const id = activityId(run.pipelineName, run.datasetId);
    const activity = this.plan.activities.get(id);
    const lane = activity && this.activityLanes.get(activity);
    const terms = lane?.terms({ start: run.sliceStart, end: run.sliceEnd });
    dispatcher.start({ id: laneId(this.record.id, id) }, () =>
      supervisor.recover({
        ...(terms ?? { policy: NO_RETRY, attempt: () => undefined }),
        run,
        settle: (outcome) => settleSlice(this.ledgers.values(), run, outcome),
      }),
    );
  }

  /** Starts nothing more. */
  stop(): void {
    for (const lane of this.externalLanes.values()) lane.retire();
    for (const lane of this.lanes()) this.services.dispatcher.remove(lane);
    for (const lanes of [this.activityLanes, this.externalLanes, this.expiryLanes]) lanes.clear();
  }

  private lanes(): Lane[] {
    return [...this.externalLanes.values(), ...this.activityLanes.values(), ...this.expiryLanes.values()];
  }

  private replan(): void {
    const { dispatcher, supervisor } = this.services;
    this.stop();
    const plan = (this.plan = new Plan(this.entities, (id) => this.ledgerOf(id)));
    this.datasets = new Map([...plan.datasets.values()].map((dataset) => [dataset.id, dataset]));
    for (const dataset of plan.datasets.values()) {
      // What a check did not find says nothing about the new definitions.
      const missing = [...dataset.ledger.within()].filter(({ value }) => isMissingData(value));
      for (const span of missing) dataset.ledger.set(span, undefined);
      if (dataset.model.external) this.externalLanes.set(dataset, new ExternalLane(dataset, this.services));
    }
    for (const activity of plan.activities.values()) {
      this.activityLanes.set(activity, new ActivityLane(this.record, plan, activity, supervisor));
    }
    for (const pipeline of plan.pipelines.filter(({ model }) => model.oneTime)) {
      this.expiryLanes.set(
        pipeline,
        new ExpiryLane(pipeline, plan.activitiesOf(pipeline), () => this.remove(pipeline)),
      );
    }
    for (const lane of this.lanes()) dispatcher.add(lane);
    this.services.announce(this, 'definitions');
  }

  private ledgerOf(datasetId: string, stored: Span<SliceRecord>[] = []): Ledger {
    const existing = this.ledgers.get(datasetId);
    if (existing) return existing;
    const ledger: Ledger = new Ledger(stored, (change) => {
      if (this.ledgers.get(datasetId) !== ledger) return;
      this.persist(datasetId, change);
      const dataset = this.datasets.get(datasetId);
      if (dataset) this.wakeLanes(dataset, change);
      this.services.announce(this, 'slices');
    });
    this.ledgers.set(datasetId, ledger);
    return ledger;
  }

  /** Missing data is not stored: a restart looks again. */
  private persist(datasetId: string, { removed, added }: LedgerChange): void {
    const { journal } = this.services.store;
    for (const { start, value } of removed)
      if (!isMissingData(value)) journal.batch.setSpan({ datasetId, start });
    for (const { start, end, value } of added) {
      if (isMissingData(value)) continue;
      journal.batch.setSpan({
        factoryId: this.record.id,
        datasetId,
        start,
        end,
        record: JSON.stringify(value),
      });
    }
  }

  private wakeLanes(dataset: DatasetPlan, { range, record }: LedgerChange): void {
    const wake = <L extends Lane>(lane: L | undefined, tell?: (lane: L) => void): void => {
      if (!lane) return;
      tell?.(lane);
      this.services.dispatcher.wake(lane);
    };
    if (!record) wake(this.externalLanes.get(dataset), (lane) => lane.checkAgain(range));
    for (const producer of !record || awaitsRetry(record) ? dataset.producers : []) {
      wake(this.activityLanes.get(producer), ({ planner }) => planner.outputChanged(range));
    }
    if (record?.state !== 'Ready') return;
    for (const link of dataset.consumers) {
      wake(this.activityLanes.get(link.activity), ({ planner }) => planner.inputBecameReady(link, range));
    }
    wake(dataset.owner && this.expiryLanes.get(dataset.owner));
  }
}
