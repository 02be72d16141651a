import { v7 as timeOrderedId } from 'uuid';
import { keyOf } from '@/lib/definitions/model';
import type { Engine } from '@/lib/engine/engine';
import { UserError } from '@/lib/errors';
import { toIso } from '@/lib/expressions/calendar';
import type { FactoryRecord } from '@/lib/store/records';
import { countSlices } from './counts';
import type { Scope } from './lookup';
import type { FactoryView } from './views';

export type FactorySettings = Partial<
  Pick<FactoryRecord, 'subscriptionId' | 'resourceGroup' | 'location' | 'tags'>
>;

const DEFAULTS = { subscriptionId: 'local', resourceGroup: 'local', location: 'local', tags: {} };

export function viewFactory({ engine, factory }: Scope): FactoryView {
  const { id, createdAt, ...record } = factory.record;
  const entities = { linkedService: 0, dataset: 0, pipeline: 0 };
  for (const { kind } of factory.entities) entities[kind]++;
  const produced = [...factory.plan.datasets.values()].filter(({ producers }) => producers.length > 0);
  const slices = countSlices(
    produced.map((dataset) => ({ dataset })),
    engine.clock.now(),
  );
  return { ...record, createdAt: toIso(createdAt), entities, slices };
}

export function listFactories(engine: Engine): FactoryView[] {
  return engine.factories
    .map((factory) => viewFactory({ engine, factory }))
    .sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

export function createFactory(engine: Engine, name: string, settings: FactorySettings = {}): Scope {
  if (!/^(?=.{3,63}$)[a-z\d]+(-[a-z\d]+)*$/i.test(name)) {
    throw new UserError(
      'A factory’s name has 3 to 63 letters, digits and single hyphens, with no hyphen at either end.',
    );
  }
  const existing = engine.factory(name)?.record;
  if (existing) {
    const message = `The name "${name}" is taken by a factory in the resource group ${existing.resourceGroup}. Choose another.`;
    throw new UserError(message, { code: 'Conflict' });
  }
  const record = {
    ...DEFAULTS,
    ...given(settings),
    id: timeOrderedId(),
    name,
    createdAt: engine.clock.now(),
  };
  return { engine, factory: engine.saveFactory(record) };
}

export function isIn(record: FactorySettings, { subscriptionId, resourceGroup }: FactorySettings): boolean {
  const matches = (own = '', wanted = own): boolean => keyOf(own) === keyOf(wanted);
  return matches(record.subscriptionId, subscriptionId) && matches(record.resourceGroup, resourceGroup);
}

/** Updates the factory where it is in that subscription and resource group. */
export function createOrUpdateFactory(engine: Engine, name: string, settings: FactorySettings): Scope {
  const existing = engine.factory(name)?.record;
  if (!existing || !isIn(existing, settings)) return createFactory(engine, name, settings);
  return { engine, factory: engine.saveFactory({ ...existing, ...given(settings) }) };
}

function given(settings: FactorySettings): FactorySettings {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}
