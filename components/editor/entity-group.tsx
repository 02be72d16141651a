import type { ReactNode } from 'react';
import { kindIcons, roleIcons } from '@/components/ui/icons';
import { SideGroup, SideLink } from '@/components/ui/sidebar';
import type { EntitySummary } from '@/lib/services/views';
import { editId, type Draft } from './draft-store';
import { EntityTag } from './entity-tag';
import { entityHref, type kinds } from './kinds';

interface Props {
  factory: string;
  group: (typeof kinds)[number];
  /** Of every kind. */
  entities: EntitySummary[];
  drafts?: Draft[];
  /** An entity's `editId`. */
  selected?: string;
}

/** The entities of one kind, each a link to its definition. */
export function EntityGroup({ factory, group, entities, drafts, selected }: Props): ReactNode {
  const ofKind = entities.filter(({ kind }) => kind === group.kind);
  return (
    <SideGroup title={group.heading} count={ofKind.length} whenEmpty={group.hint}>
      {ofKind.map((entity) => (
        <SideLink
          key={entity.name}
          href={entityHref(factory, entity)}
          icon={entity.role ? roleIcons[entity.role] : kindIcons[entity.kind]}
          name={entity.name}
          current={editId(entity) === selected}
        >
          <EntityTag entity={entity} edited={drafts?.some(({ id }) => id === editId(entity))} />
        </SideLink>
      ))}
    </SideGroup>
  );
}
