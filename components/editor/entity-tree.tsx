import { FilePen } from 'lucide-react';
import type { ReactNode } from 'react';
import { useEntities } from '@/components/api/entities';
import { kindIcons, roleIcons } from '@/components/ui/icons';
import { Loaded } from '@/components/ui/loaded';
import { Sidebar, SideGroup, SideLink } from '@/components/ui/sidebar';
import { editId, type Draft } from './draft-store';
import { EntityTag } from './entity-tag';
import { draftHref, entityHref, kinds } from './kinds';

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
          kinds.map(({ kind, heading, hint }) => {
            const ofKind = entities.filter((entity) => entity.kind === kind);
            return (
              <SideGroup key={kind} title={heading} count={ofKind.length} whenEmpty={hint}>
                {ofKind.map((entity) => (
                  <SideLink
                    key={entity.name}
                    href={entityHref(factory, entity)}
                    icon={entity.role ? roleIcons[entity.role] : kindIcons[kind]}
                    name={entity.name}
                    current={editId(entity) === selected}
                  >
                    <EntityTag entity={entity} edited={drafts.some(({ id }) => id === editId(entity))} />
                  </SideLink>
                ))}
              </SideGroup>
            );
          })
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
