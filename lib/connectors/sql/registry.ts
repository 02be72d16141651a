import type { DatasetType, SqlConnector } from '../connector';

export const sqlConnectors: readonly SqlConnector[] = [];
export const sqlDatasetTypes: readonly DatasetType[] = [];
