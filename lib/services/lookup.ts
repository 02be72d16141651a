// Finds what a request names, or says plainly that it is not there.
import { keyOf, KIND_NAMES, type Model } from '@/lib/definitions/model';
import type { Engine } from '@/lib/engine/engine';
import type { Factory } from '@/lib/engine/factory';
import type { DatasetPlan, Entity } from '@/lib/engine/plan';
import { UserError } from '@/lib/errors';
import { parseDateTime } from '@/lib/expressions/calendar';
import type { Range } from '@/lib/windows/range';

/** What most services work on. */
export interface Scope {
  engine: Engine;
  factory: Factory;
}

export const notFound = (message: string): UserError => new UserError(message, { code: 'NotFound' });

export function scopeOf(engine: Engine, name: string): Scope {
  const factory = engine.factory(name);
  if (!factory) throw notFound(`There is no factory named "${name}".`);
  return { engine, factory };
}

export function entityOf<Kind extends Model['kind']>(
  { factory }: Scope,
  kind: Kind,
  name: string,
): Entity<Extract<Model, { kind: Kind }>> {
  const entity = factory.entity(kind, name);
  if (!entity) throw notFound(`There is no ${KIND_NAMES[kind]} named "${name}" in ${factory.record.name}.`);
  return entity as Entity<Extract<Model, { kind: Kind }>>;
}

export function datasetOf({ factory }: Scope, name: string): DatasetPlan {
  const dataset = factory.plan.datasets.get(keyOf(name));
  if (!dataset) throw notFound(`There is no dataset named "${name}" in ${factory.record.name}.`);
  return dataset;
}

export function timeOf(text: string, name: string): number {
  // A "+" that was not escaped in a URL arrives as a space.
  const value = parseDateTime(text.replace(/(?<=T[\d:.]+) (?=\d\d:?\d\d$)/, '+'));
  if (!value) throw new UserError(`${name} must be a time such as 2016-11-16T00:00:00Z, not "${text}".`);
  return value.time;
}

export function rangeOf(start: string, end: string): Range {
  const range = { start: timeOf(start, 'start'), end: timeOf(end, 'end') };
  if (range.end < range.start) throw new UserError(`The end, ${end}, is before the start, ${start}.`);
  return range;
}

/** `base`, or else `base-2`, `base-3` and so on. */
export function freeName(base: string, isTaken: (name: string) => unknown): string {
  let name = base;
  for (let number = 2; isTaken(name); number++) name = `${base}-${number}`;
  return name;
}
