import { Cpu, Database, HardDrive, Plug, Table2, Workflow, type LucideIcon } from 'lucide-react';
import type { ServiceRole } from '@/lib/definitions/catalog';
import type { EntityKind } from '@/lib/definitions/problem';

export const kindIcons: Record<EntityKind, LucideIcon> = {
  linkedService: Plug,
  dataset: Table2,
  pipeline: Workflow,
};

export const roleIcons: Record<ServiceRole, LucideIcon> = { files: HardDrive, sql: Database, compute: Cpu };
