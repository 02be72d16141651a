import { activityTypes } from '@/lib/activities/registry';
import { computeTypes } from '@/lib/computes/registry';
import { connectors, datasetTypes } from '@/lib/connectors/registry';
import type { Catalog } from '@/lib/definitions/catalog';

/** Every implemented type. */
export const catalog = {
  linkedServices: [...connectors, ...computeTypes],
  datasets: datasetTypes,
  activities: activityTypes,
} satisfies Catalog;
