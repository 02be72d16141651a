import type { DatasetType, FileConnector } from '../connector';
import { azureBlob, fileShare } from './datasets';
import { onPremisesFileServer } from './file-server';

export const fileConnectors: readonly FileConnector[] = [onPremisesFileServer];
export const fileDatasetTypes: readonly DatasetType[] = [azureBlob, fileShare];
