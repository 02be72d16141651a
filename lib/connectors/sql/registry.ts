import type { DatasetType, SqlConnector } from '../connector';
import { tableDatasets } from './datasets';
import { postgresConnectors } from './postgres/connectors';
import { sqlServerConnectors } from './sql-server/connectors';

export const sqlConnectors: readonly SqlConnector[] = [...sqlServerConnectors, ...postgresConnectors];
export const sqlDatasetTypes: readonly DatasetType[] = tableDatasets;
