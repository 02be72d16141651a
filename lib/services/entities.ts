import { checkFactory } from '@/lib/definitions/check-factory';
import { KIND_NAMES } from '@/lib/definitions/model';
import type { EntityKind } from '@/lib/definitions/problem';
import { whyUnusable } from '@/lib/definitions/usability';
import { catalog } from '@/lib/engine/catalog';
import type { Entity } from '@/lib/engine/plan';
import { UserError } from '@/lib/errors';
import { toIso } from '@/lib/expressions/calendar';
import { entityOf, type Scope } from './lookup';
import type { EntitySummary, EntityView } from './views';

/** The id's tail tells an entity from an earlier one of the same name and revision. */
export const etagOf = ({ id, revision }: Entity): string => `${id.slice(-8)}-${revision}`;

export function assertUnchanged(entity: Entity | undefined, etag: string | undefined): void {
  if (!entity || etag?.replace(/^(W\/)?"|"$/g, '') === etagOf(entity) || etag === '*') return;
  const message = etag
    ? `"${entity.name}" was changed at ${toIso(entity.deployedAt)}, after you opened it. Look at that revision first.`
    : `A ${KIND_NAMES[entity.kind]} named "${entity.name}" is already deployed. Open it to change it, or use another name.`;
  throw new UserError(message, { code: 'Changed' });
}

export function summarize(entity: Entity): EntitySummary {
  const { kind, name, model, revision } = entity;
  const summary = { kind, name, revision, etag: etagOf(entity), deployedAt: toIso(entity.deployedAt) };
  if (model.kind === 'pipeline') return summary;
  if (model.kind === 'dataset') return { ...summary, type: model.type };
  const [{ type, role }, sandboxed] = [model, entity.binding !== undefined];
  return {
    ...summary,
    type,
    role,
    sandboxed,
    canSandbox: role !== undefined,
    unusable: whyUnusable(model, sandboxed),
  };
}

export function viewEntity(entity: Entity): EntityView {
  return { ...summarize(entity), text: entity.text };
}

export function listEntities({ factory }: Scope, kind?: EntityKind): Entity[] {
  return factory.entities
    .filter((entity) => !kind || entity.kind === kind)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
}

export async function deleteEntity(scope: Scope, kind: EntityKind, name: string, etag = '*'): Promise<void> {
  const entity = entityOf(scope, kind, name);
  assertUnchanged(entity, etag);
  const others = scope.factory.entities.filter((other) => other !== entity).map(({ model }) => model);
  const users = checkFactory(others, catalog, new Set())
    .filter(({ missing }) => missing)
    .map(({ owner }) => `the ${KIND_NAMES[owner.kind]} "${owner.name}"`);
  if (users.length > 0) {
    const list = new Intl.ListFormat('en').format([...new Set(users)].slice(0, 10));
    throw new UserError(`"${entity.name}" is used by ${list}. Delete or change what uses it first.`, {
      code: 'Conflict',
    });
  }
  await scope.factory.remove(entity);
}

/** Points a linked service at its sandbox stand-in, or back at its own address. Its JSON is not touched. */
export function setSandboxed(scope: Scope, name: string, sandboxed: boolean): EntitySummary {
  const service = entityOf(scope, 'linkedService', name);
  if (sandboxed && !service.model.role)
    throw new UserError(`The sandbox has no stand-in for ${service.model.type}.`);
  scope.factory.bind(service, sandboxed ? { to: 'sandbox' } : undefined);
  return summarize(entityOf(scope, 'linkedService', name));
}
