import { FilePen } from 'lucide-react';
import type { ReactNode } from 'react';
import { useEntities } from '@/components/api/entities';
import { Loaded } from '@/components/ui/loaded';
import { Sidebar, SideGroup, SideLink } from '@/components/ui/sidebar';
import { editId, type Draft } from './draft-store';
import { EntityGroup } from './entity-group';
import { draftHref, kinds } from './kinds';

interface Props {
  factory: string;
  drafts: Draft[];
  /** A draft's id, or an entity's `editId`. */
  selected?: string;
}

export function EntityTree({ factory, drafts, selected }: Props): ReactNode {
  const query = useEntities(factory);
  const deployed = new Set(query.data?.map(editId));
  const loose = drafts.filter(({ id }) => !deployed.has(id));
  return (
    <Sidebar label="Definitions">
      <Loaded query={query}>
        {(entities) =>
          kinds.map((group) => (
            <EntityGroup key={group.kind} {...{ factory, group, entities, drafts, selected }} />
          ))
        }
      </Loaded>
      {loose.length > 0 && (
        <SideGroup title="Drafts" count={loose.length}>
          {loose.map(({ id, name }) => (
            <SideLink
              key={id}
              href={draftHref(factory, id)}
              icon={FilePen}
              name={name}
              current={id === selected}
            />
          ))}
        </SideGroup>
      )}
    </Sidebar>
  );
}
