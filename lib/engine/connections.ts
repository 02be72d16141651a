import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import type { Clock } from '@/lib/clock';
import type { FileConnector, SqlConnector } from '@/lib/connectors/connector';
import type { FileStore } from '@/lib/connectors/file-store';
import { FolderStore } from '@/lib/connectors/files/folder-store';
import { connectors } from '@/lib/connectors/registry';
import type { SqlStore } from '@/lib/connectors/sql-store';
import { findType } from '@/lib/definitions/catalog';
import type { JsonObject } from '@/lib/definitions/json';
import { whyUnusable } from '@/lib/definitions/usability';
import { UserError } from '@/lib/errors';
import { SandboxDatabases, type SandboxDatabase } from '@/lib/sandbox/databases';
import type { ServiceReference } from './attempt';
import type { SecretScope } from './secrets';

/** A folder name that any file system accepts, and that differs for different names. */
function folderName(name: string): string {
  const key = name.toLowerCase();
  const readable = key.replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '');
  return `${readable.slice(0, 40)}-${createHash('sha256').update(key).digest('hex').slice(0, 8)}`;
}

/** Opens the store behind a linked service: the real one or, only where it is bound, its sandbox stand-in. */
export class Connections {
  private readonly databases: SandboxDatabases;
  private readonly stores = new Map<string, Promise<FileStore | SqlStore>>();

  constructor(
    private readonly dataDir: string,
    clock: Clock,
  ) {
    this.databases = new SandboxDatabases(clock);
  }

  async files(service: ServiceReference, secrets: SecretScope): Promise<FileStore> {
    const connector = connectorOf(service, 'files');
    const store = service.sandboxed
      ? this.cached(`${keyOf(service)} sandbox`, async () => new FolderStore(this.standInDir(service)))
      : this.real(service, connector, secrets);
    return store as Promise<FileStore>;
  }

  async sql(service: ServiceReference, secrets: SecretScope): Promise<SqlStore> {
    if (service.sandboxed) return this.sandboxDatabase(service);
    return this.real(service, connectorOf(service, 'sql'), secrets) as Promise<SqlStore>;
  }

  sandboxDatabase(service: ServiceReference): SandboxDatabase {
    return this.databases.open(this.standInDir(service, 'sql'));
  }

  async removeSandbox(factoryId: string): Promise<void> {
    const dir = path.join(this.dataDir, 'sandbox', factoryId);
    await this.databases.closeUnder(dir);
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  async close(): Promise<void> {
    const closing = [...this.stores.values()].map(async (opening) => {
      const store = await opening;
      if ('close' in store) await store.close();
    });
    await Promise.allSettled([...closing, this.databases.close()]);
  }

  private async real(service: ServiceReference, connector: Connector, secrets: SecretScope) {
    // Revealed on every use, not only the first, so that the scope learns what to mask.
    const properties: JsonObject = await secrets.reveal(service.typeProperties, service.secrets);
    return this.cached(keyOf(service), () => connector.open(properties, { dataDir: this.dataDir }));
  }

  private cached(key: string, open: () => Promise<FileStore | SqlStore>): Promise<FileStore | SqlStore> {
    let store = this.stores.get(key);
    if (!store) {
      this.stores.set(key, (store = open()));
      store.catch(() => this.stores.delete(key));
    }
    return store;
  }

  /** Linked services that name one account or database share it. */
  standInDir(service: ServiceReference, role = service.role): string {
    const connector = connectorOf(service, role);
    const name = folderName(connector.standInName(service.typeProperties));
    return path.join(this.dataDir, 'sandbox', service.factoryId, connector.role, name);
  }
}

type Connector = FileConnector | SqlConnector;

const keyOf = ({ secrets }: ServiceReference): string => `${secrets.entityId} ${secrets.revision}`;

function connectorOf(service: ServiceReference, role: ServiceReference['role']): Connector {
  const unusable = whyUnusable(service, service.sandboxed);
  if (unusable) throw new UserError(unusable);
  const connector = findType(connectors, service.type);
  if (connector && connector.role === role) return connector;
  throw new UserError(`"${service.name}" is not ${role === 'files' ? 'a file store' : 'a SQL database'}.`);
}
