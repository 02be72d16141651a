import type { FileStore } from '@/lib/connectors/file-store';
import type { Receipt } from '@/lib/connectors/sql-store';
import type { Endpoint } from '@/lib/copy/endpoint';
import type { ActivityDefinition } from '@/lib/definitions/catalog';
import type { JsonObject } from '@/lib/definitions/json';

export interface ActivityLinkedService {
  name: string;
  type: string;
  /** Secrets are in clear, unless it is bound to the sandbox. */
  typeProperties: JsonObject;
  sandboxed: boolean;
  files(): Promise<FileStore>;
}

export interface ActivityDataset extends Endpoint {
  /** The dataset's `properties` as authored, with canonical key spelling and unresolved paths. */
  properties: JsonObject;
  linkedService: ActivityLinkedService;
}

/** Each call adds one timestamped entry, with secrets masked. */
export interface ActivityLog {
  /** `user-0.log`: what the user's own code and procedures say. */
  user(text: string): void;
  /** `system-0.log`: what Slicework did, and stack traces. */
  system(text: string): void;
}

export interface ActivityContext<Properties> {
  runId: string;
  pipelineName: string;
  activityName: string;
  /** The activity's `typeProperties`, with expressions evaluated. */
  properties: Properties;
  window: { start: number; end: number };
  /** The same for every attempt at this work, and different for any other. Generated names derive from it. */
  stableKey: string;
  inputs: ActivityDataset[];
  outputs: ActivityDataset[];
  /** The activity's own `linkedServiceName`. */
  compute?: ActivityLinkedService;
  /** One of those that the type's `linkedServices` listed. */
  linkedService(name: string): ActivityLinkedService;
  log: ActivityLog;
  /** Aborts on timeout, cancel and shutdown. The activity must then stop its work, and only then reject. */
  signal: AbortSignal;
  /** A private folder, made on first call and removed when the attempt ends. */
  scratchDir(): Promise<string>;
  /**
   * Durably notes that a transaction on an output's store is about to commit, so that a crash cannot repeat it.
   * `last` says that the attempt has succeeded if this one commits.
   */
  beforeCommit(output: ActivityDataset, receipt: Receipt, last: boolean): Promise<void>;
}

export interface ActivityType<Properties = unknown> extends ActivityDefinition<Properties> {
  /** Its effects are not known, so an interrupted attempt counts as failed instead of being repeated. */
  runsUserCode?: boolean;
  /** Resolves to what the run reports, such as row counts. A UserError's message becomes the run's error. */
  run(context: ActivityContext<Properties>): Promise<JsonObject>;
}
