import type { EntityName } from '@/components/api/entities';
import { factoryHref } from '@/components/ui/routes';
import type { EntityKind } from '@/lib/definitions/problem';

/** In the order in which they are deployed. */
export const kinds: { kind: EntityKind; heading: string; hint: string }[] = [
  {
    kind: 'linkedService',
    heading: 'Linked services',
    hint: 'None yet. They connect to data stores and computes.',
  },
  {
    kind: 'dataset',
    heading: 'Datasets',
    hint: 'None yet. They name files or tables, cut into time slices.',
  },
  { kind: 'pipeline', heading: 'Pipelines', hint: 'None yet. Their activities produce the slices.' },
];

export const kindLabels: Record<EntityKind, string> = {
  linkedService: 'Linked service',
  dataset: 'Dataset',
  pipeline: 'Pipeline',
};

export function entityHref(factory: string, { kind, name }: EntityName): string {
  return factoryHref(factory, 'author', { [kind]: name });
}

export function draftHref(factory: string, id: string): string {
  return factoryHref(factory, 'author', { draft: id });
}
