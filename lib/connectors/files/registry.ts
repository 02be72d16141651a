import type { DatasetType, FileConnector } from '../connector';

export const fileConnectors: readonly FileConnector[] = [];
export const fileDatasetTypes: readonly DatasetType[] = [];
