import type { DatasetDefinition, LinkedServiceDefinition } from '@/lib/definitions/catalog';
import type { FileFormat } from '@/lib/definitions/file-format';
import type { FileStore } from './file-store';
import type { SqlStore } from './sql-store';

export interface ConnectorEnvironment {
  /** The server's database and keys. No user's path may resolve into it. */
  dataDir: string;
}

interface Connector<Properties, Store> extends LinkedServiceDefinition<Properties> {
  /** The account or database named. Linked services that name the same one share a sandbox stand-in. */
  standInName(properties: Properties): string;
  /** Loads the driver on first use. */
  open(properties: Properties, environment: ConnectorEnvironment): Promise<Store>;
}

export interface FileConnector<Properties = unknown> extends Connector<Properties, FileStore> {
  role: 'files';
}

export interface SqlConnector<Properties = unknown> extends Connector<Properties, SqlStore> {
  role: 'sql';
}

export interface FileLocation {
  kind: 'files';
  /** A FileStore path. */
  folder: string;
  /** Absent for the whole folder. */
  fileName?: string;
  /** `*` and `?` wildcards on file names. */
  fileFilter?: string;
  /** Absent when the bytes are not interpreted. */
  format?: FileFormat;
}

export interface TableLocation {
  kind: 'table';
  table: string;
}

/** Where one slice of a dataset is. */
export type DataLocation = FileLocation | TableLocation;

export interface DatasetType<Properties = unknown> extends DatasetDefinition<Properties> {
  /** `properties` arrive with their expressions and partitions filled in for the slice. */
  locate(properties: Properties): DataLocation;
}
