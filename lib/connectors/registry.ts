import type { DatasetType, FileConnector, SqlConnector } from './connector';
import { fileConnectors, fileDatasetTypes } from './files/registry';
import { sqlConnectors, sqlDatasetTypes } from './sql/registry';

export const connectors: readonly (FileConnector | SqlConnector)[] = [...fileConnectors, ...sqlConnectors];
export const datasetTypes: readonly DatasetType[] = [...fileDatasetTypes, ...sqlDatasetTypes];
