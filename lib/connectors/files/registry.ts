import type { DatasetType, FileConnector } from '../connector';
import { azureStorage, azureStorageSas } from './azure-storage';
import { azureBlob, fileShare } from './datasets';
import { onPremisesFileServer } from './file-server';

export const fileConnectors: readonly FileConnector[] = [azureStorage, azureStorageSas, onPremisesFileServer];
export const fileDatasetTypes: readonly DatasetType[] = [azureBlob, fileShare];
