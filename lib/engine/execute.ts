import type { ActivityContext, ActivityDataset, ActivityLinkedService } from '@/lib/activities/activity';
import { activityTypes } from '@/lib/activities/registry';
import type { Receipt } from '@/lib/connectors/sql-store';
import { checkData } from '@/lib/copy/check-data';
import type { Endpoint } from '@/lib/copy/endpoint';
import { findType } from '@/lib/definitions/catalog';
import type { JsonObject } from '@/lib/definitions/json';
import { keyOf } from '@/lib/definitions/model';
import { fillSecrets } from '@/lib/definitions/secret-tokens';
import { MASK } from '@/lib/definitions/secrets';
import { UserError } from '@/lib/errors';
import type { Attempt, DatasetReference, ServiceReference } from './attempt';
import type { Connections } from './connections';
import type { SecretScope } from './secrets';

/** A transaction that may have committed. */
export interface Commit {
  service: ServiceReference;
  receipt: Receipt;
  /** The attempt has succeeded if it did. */
  last: boolean;
}

export interface Access {
  connections: Connections;
  secrets: SecretScope;
}

export interface Execution
  extends Access, Pick<ActivityContext<unknown>, 'runId' | 'log' | 'signal' | 'scratchDir'> {
  noteCommit(commit: Commit): Promise<void>;
}

export function endpointOf(dataset: DatasetReference, { connections, secrets }: Access): Endpoint {
  return {
    name: dataset.name,
    structure: dataset.structure,
    locations: dataset.locations,
    files: () => connections.files(dataset.service, secrets),
    sql: () => connections.sql(dataset.service, secrets),
  };
}

async function openService(service: ServiceReference, access: Access): Promise<ActivityLinkedService> {
  const { name, type, sandboxed } = service;
  const typeProperties = sandboxed
    ? fillSecrets(service.typeProperties, () => MASK)
    : await access.secrets.reveal(service.typeProperties, service.secrets);
  return {
    name,
    type,
    sandboxed,
    typeProperties,
    files: () => access.connections.files(service, access.secrets),
  };
}

async function openDataset(dataset: DatasetReference, access: Access): Promise<ActivityDataset> {
  return {
    ...endpointOf(dataset, access),
    properties: await access.secrets.reveal(dataset.properties, dataset.secrets),
    linkedService: await openService(dataset.service, access),
  };
}

/** Runs an attempt's activity, and resolves to what it reports. It knows nothing of slices or of the store. */
export async function execute(attempt: Attempt, execution: Execution): Promise<JsonObject> {
  const type = findType(activityTypes, attempt.activityType);
  if (!type) throw new UserError(`Slicework does not run ${attempt.activityType} activities.`);
  const inputs = await Promise.all(attempt.inputs.map((dataset) => openDataset(dataset, execution)));
  const outputs = await Promise.all(attempt.outputs.map((dataset) => openDataset(dataset, execution)));
  const services = await Promise.all(attempt.otherServices.map((service) => openService(service, execution)));
  const { runId, log, signal, scratchDir } = execution;
  const { pipelineName, activityName, window, stableKey } = attempt;
  return type.run({
    ...{ runId, log, signal, scratchDir, pipelineName, activityName, window, stableKey, inputs, outputs },
    properties: await execution.secrets.reveal(attempt.properties, attempt.secrets),
    compute: attempt.compute && (await openService(attempt.compute, execution)),
    linkedService(name) {
      const service = services.find((candidate) => keyOf(candidate.name) === keyOf(name));
      if (!service) throw new Error(`${attempt.activityType} did not declare the linked service "${name}".`);
      return service;
    },
    async beforeCommit(output, receipt, last) {
      const dataset = attempt.outputs.find(({ name }) => name === output.name);
      if (!dataset) throw new Error(`"${output.name}" is not an output.`);
      await execution.noteCommit({ service: dataset.service, receipt, last });
    },
  });
}

/** What the first output to break its validation policy lacks. */
export async function validateOutputs(
  attempt: Attempt,
  access: Access,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (const output of attempt.outputs) {
    const lack =
      output.validation && (await checkData(endpointOf(output, access), output.validation, signal));
    if (lack) return lack;
  }
  return undefined;
}
