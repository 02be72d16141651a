import { Box, Pencil, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tag } from '@/components/ui/tag';
import type { EntitySummary } from '@/lib/services/views';

export function EntityTag({ entity, edited }: { entity: EntitySummary; edited?: boolean }): ReactNode {
  if (edited) return <Tag tone="wait" icon={Pencil} label="Edited" />;
  if (entity.sandboxed) return <Tag tone="busy" icon={Box} label="Sandbox" />;
  return entity.unusable && <Tag tone="wait" icon={TriangleAlert} label="Not set up" />;
}
