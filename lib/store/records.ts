import type { JsonObject } from '@/lib/definitions/json';
import type { EntityKind } from '@/lib/definitions/problem';
import type { Range } from '@/lib/windows/range';

export interface FactoryRecord {
  id: string;
  name: string;
  subscriptionId: string;
  resourceGroup: string;
  location: string;
  tags: Record<string, string>;
  createdAt: number;
}

export interface Binding {
  to: 'sandbox';
}

/** An entity at its current revision. */
export interface EntityRecord {
  id: string;
  factoryId: string;
  kind: EntityKind;
  key: string;
  revision: number;
  binding?: Binding;
  createdAt: number;
  deployedAt: number;
  /** With secrets masked. */
  text: string;
  /** Sealed by the vault. */
  secrets?: string;
}

export interface SpanRecord extends Range {
  factoryId: string;
  datasetId: string;
  record: string;
}

export const SLICE_STATES = ['Waiting', 'InProgress', 'Ready', 'Failed', 'Skipped'] as const;

export const RUN_STATUSES = [
  'Running',
  'Succeeded',
  'FailedExecution',
  'FailedValidation',
  'TimedOut',
  'Canceled',
  'Abandoned',
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export interface RunRecord {
  /** Ids sort by the time the run started. */
  id: string;
  factoryId: string;
  datasetId: string;
  datasetName: string;
  sliceStart: number;
  sliceEnd: number;
  pipelineName: string;
  revision: number;
  activityName: string;
  activityType: string;
  retryAttempt: number;
  status: RunStatus;
  startedAt: number;
  endedAt?: number;
  error?: string;
  output?: JsonObject;
  /** Small log files, by name. */
  logs?: Record<string, string>;
  /** The engine's notes of transactions that may have committed. */
  commits?: unknown[];
}
