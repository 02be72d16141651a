import type { LinkedServiceDefinition } from '@/lib/definitions/catalog';

export const computeTypes: readonly LinkedServiceDefinition[] = [];
