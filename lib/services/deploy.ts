import { v7 as timeOrderedId } from 'uuid';
import { checkSet } from '@/lib/definitions/check-set';
import { keyOf, KIND_NAMES, type Model } from '@/lib/definitions/model';
import type { EntityKind, Problem } from '@/lib/definitions/problem';
import { readDefinition, type Definition } from '@/lib/definitions/read-definition';
import { catalog } from '@/lib/engine/catalog';
import type { DatasetPlan, Entity } from '@/lib/engine/plan';
import { UserError } from '@/lib/errors';
import type { StoredSecret } from '@/lib/store/vault';
import { Grid } from '@/lib/windows/grid';
import { ALL_TIME } from '@/lib/windows/range';
import { assertUnchanged, viewEntity } from './entities';
import type { Scope } from './lookup';
import { restoreSecrets } from './restore-secrets';
import type { CheckResult, Deployment } from './views';

export interface Draft {
  text: string;
  /** The kind to assume where the text does not show it. */
  kind?: EntityKind;
  /** The text must define this entity. */
  name?: string;
  /** Of the revision it replaces, or `*` for any. Without one, it may replace nothing. */
  etag?: string;
  /** For messages. */
  file?: string;
}

export interface DeployOptions {
  /** Also binds each linked service among the drafts that has a stand-in. */
  sandbox?: boolean;
  /** Pausing and resuming change even a OneTime pipeline. */
  operating?: boolean;
}

export class InvalidDefinition extends UserError {
  constructor(readonly problems: (Problem & { file?: string })[]) {
    const errors = problems.filter(({ severity }) => severity === 'error');
    const [{ file, path, line, message }] = errors as [Problem & { file?: string }];
    const more =
      errors.length > 1
        ? ` There ${errors.length === 2 ? 'is 1 more error' : `are ${errors.length - 1} more errors`}.`
        : '';
    super(`${file ? `${file}, line` : 'Line'} ${line}, at ${path}: ${message}${more}`);
  }
}

interface Candidate {
  draft: Draft;
  definition: Definition;
  current?: Entity;
  secrets: StoredSecret[];
  /** Nothing differs from the deployed revision. */
  unchanged: boolean;
}

/** The deployed dataset, where the definition cuts it into other slices. */
function recutDataset({ factory }: Scope, model: Model | undefined): DatasetPlan | undefined {
  if (model?.kind !== 'dataset') return undefined;
  const dataset = factory.plan.datasets.get(keyOf(model.name));
  return dataset?.grid.hasSameSlices(new Grid(model.availability)) ? undefined : dataset;
}

function prepare(scope: Scope, draft: Draft, { sandbox = false, operating }: DeployOptions): Candidate {
  const definition = readDefinition(draft.text, catalog, draft.kind);
  const { kind, name, model } = definition;
  const refuse = (path: string[], message: string): void =>
    void definition.problems.push(definition.locate({ path, message }));
  const current = name === undefined ? undefined : scope.factory.entity(kind, name);
  const { secrets, changed } = restoreSecrets(scope.engine.store.vault, definition, current, sandbox);
  const unchanged = current?.text === definition.text && !changed;

  if (
    draft.name !== undefined &&
    name !== undefined &&
    (keyOf(name) !== keyOf(draft.name) || kind !== draft.kind)
  ) {
    refuse(
      ['name'],
      `This defines the ${KIND_NAMES[kind]} "${name}", which is not the entity in the address.`,
    );
  }
  if (model?.kind === 'pipeline' && current?.model.kind === 'pipeline' && !unchanged && !operating) {
    if (current.model.oneTime)
      refuse(['name'], 'A OneTime pipeline cannot be updated. Clone it, or delete it first.');
    else if (model.oneTime)
      refuse(['properties', 'pipelineMode'], 'A deployed pipeline cannot become OneTime. Clone it.');
    if (current.model.paused && !model.paused) {
      const message = `"${name}" is paused, and deploying this resumes it. To keep it paused, set "isPaused": true.`;
      definition.problems.push(
        definition.locate({ path: ['properties', 'isPaused'], message, severity: 'warning' }),
      );
    }
  }
  const recut = recutDataset(scope, model);
  const hasHistory = [...(recut?.ledger.within() ?? [])].some(({ value }) => value.state !== 'Failed');
  if (hasHistory && !recut?.model.external) {
    const message = `"${name}" already has slices of its present availability, and cutting it anew would run them all again. Deploy this under another name, or delete the dataset first.`;
    refuse(['properties', 'availability'], message);
  }
  return { draft, definition, current, secrets, unchanged };
}

function prepareAll(scope: Scope, drafts: Draft[], options: DeployOptions): Candidate[] {
  const candidates = drafts.map((draft) => prepare(scope, draft, options));
  const deployed = scope.factory.entities.map(({ model }) => model);
  checkSet(
    candidates.map(({ definition }) => definition),
    deployed,
    catalog,
  );
  return candidates;
}

function isSandboxed({ definition: { model }, current }: Candidate, { sandbox }: DeployOptions): boolean {
  return model?.kind === 'linkedService' && !!model.role && (!!sandbox || !!current?.binding);
}

function problemsOf(candidate: Candidate, options: DeployOptions): Problem[] {
  // Placeholders do no harm in a linked service that is bound to the sandbox.
  const harmless = (problem: Problem): boolean => !!problem.placeholder && isSandboxed(candidate, options);
  return candidate.definition.problems.filter((problem) => !harmless(problem));
}

/** What deploying the draft would say. */
export function checkDraft(scope: Scope, draft: Draft): CheckResult {
  const [candidate] = prepareAll(scope, [draft], {}) as [Candidate];
  return {
    kind: candidate.definition.kind,
    name: candidate.definition.name,
    problems: problemsOf(candidate, {}),
  };
}

function nextRevision({ engine, factory }: Scope, candidate: Candidate, options: DeployOptions): Entity {
  const { definition, current, secrets } = candidate;
  const model = definition.model as Model;
  const now = engine.clock.now();
  const id = current?.id ?? timeOrderedId();
  return {
    ...{
      id,
      model,
      factoryId: factory.record.id,
      kind: model.kind,
      name: model.name,
      key: keyOf(model.name),
    },
    revision: (current?.revision ?? 0) + 1,
    binding: isSandboxed(candidate, options) ? { to: 'sandbox' } : undefined,
    createdAt: current?.createdAt ?? now,
    deployedAt: now,
    text: definition.text,
    secrets: secrets.length > 0 ? engine.store.vault.seal(id, secrets) : undefined,
    secretIds: secrets.map((secret) => secret.id),
  };
}

/** Deploys the drafts, in any order, all or none. */
export function deploy(scope: Scope, drafts: Draft[], options: DeployOptions = {}): Deployment[] {
  const candidates = prepareAll(scope, drafts, options);
  const problems = candidates.flatMap((one) =>
    problemsOf(one, options).map((problem) => ({ ...problem, file: one.draft.file })),
  );
  if (problems.some(({ severity }) => severity === 'error')) throw new InvalidDefinition(problems);
  for (const { current, draft } of candidates) assertUnchanged(current, draft.etag);

  const revisions = new Map(
    candidates
      .filter((one) => !one.unchanged || isSandboxed(one, options) !== !!one.current?.binding)
      .map((one) => [one, nextRevision(scope, one, options)]),
  );
  for (const { model } of revisions.values()) recutDataset(scope, model)?.ledger.set(ALL_TIME, undefined);
  if (revisions.size > 0) scope.factory.deploy([...revisions.values()]);
  return candidates.map((one) => ({
    entity: viewEntity(revisions.get(one) ?? (one.current as Entity)),
    warnings: problemsOf(one, options),
  }));
}

export function deployOne(scope: Scope, draft: Draft, options?: DeployOptions): Deployment {
  return deploy(scope, [draft], options)[0] as Deployment;
}
