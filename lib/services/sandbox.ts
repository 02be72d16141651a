import type { Readable } from 'node:stream';
import type { FileStore } from '@/lib/connectors/file-store';
import { toStorePath } from '@/lib/connectors/files/store-path';
import { findType } from '@/lib/definitions/catalog';
import { referToService, type ServiceReference } from '@/lib/engine/attempt';
import { catalog } from '@/lib/engine/catalog';
import { SecretScope } from '@/lib/engine/secrets';
import { UserError } from '@/lib/errors';
import { toIso } from '@/lib/expressions/calendar';
import { deployOne } from './deploy';
import { entityOf, freeName, type Scope } from './lookup';
import { serviceTemplate } from './templates';
import type { EntitySummary, SandboxListing, SqlResult } from './views';

const MAX_LISTED = 5000;

/** Only a stand-in can be browsed or queried here, never the real store. */
function boundService(scope: Scope, name: string): ServiceReference {
  const service = referToService(entityOf(scope, 'linkedService', name));
  if (!service.sandboxed)
    throw new UserError(`"${service.name}" is not bound to the sandbox. Bind it first.`);
  return service;
}

function filesOf(scope: Scope, service: string): Promise<FileStore> {
  return scope.engine.connections.files(boundService(scope, service), new SecretScope(scope.engine.secrets));
}

/** A linked service with its template's placeholders, so it shares its stand-in with a tutorial's. */
export function addSandboxStore(scope: Scope, role: 'files' | 'sql'): EntitySummary {
  const [type, base] =
    role === 'files' ? ['AzureStorage', 'SandboxStorage'] : ['AzureSqlDatabase', 'SandboxDatabase'];
  const definition = findType(catalog.linkedServices, type) as (typeof catalog.linkedServices)[number];
  const name = freeName(base, (candidate) => scope.factory.entity('linkedService', candidate));
  const { text, ...summary } = deployOne(scope, serviceTemplate(definition, name), { sandbox: true }).entity;
  return summary;
}

export async function listSandboxFiles(
  scope: Scope,
  service: string,
  folder: string,
): Promise<SandboxListing> {
  const entries: SandboxListing['entries'] = [];
  for await (const entry of (await filesOf(scope, service)).list(toStorePath(folder), { recursive: false })) {
    if (entries.length === MAX_LISTED) return { entries, truncated: true };
    const name = entry.path.slice(entry.path.lastIndexOf('/') + 1);
    entries.push({ ...entry, name, modified: entry.modified ? toIso(entry.modified) : undefined });
  }
  return { entries, truncated: false };
}

export async function readSandboxFile(scope: Scope, service: string, path: string): Promise<Readable> {
  return (await filesOf(scope, service)).read(toStorePath(path));
}

export async function writeSandboxFile(
  scope: Scope,
  service: string,
  path: string,
  content: Uint8Array | AsyncIterable<Uint8Array>,
): Promise<void> {
  await (await filesOf(scope, service)).write(toStorePath(path), content);
  scope.factory.checkExternalData();
}

export async function deleteSandboxFile(scope: Scope, service: string, path: string): Promise<void> {
  await (await filesOf(scope, service)).remove(toStorePath(path));
}

export async function runSandboxSql(
  scope: Scope,
  service: string,
  text: string,
  signal: AbortSignal,
): Promise<SqlResult[]> {
  const results = await scope.engine.connections
    .sandboxDatabase(boundService(scope, service))
    .runScript(text, signal);
  scope.factory.checkExternalData();
  return results;
}

export function listSandboxTables(scope: Scope, service: string): Promise<string[]> {
  return scope.engine.connections.sandboxDatabase(boundService(scope, service)).listTables();
}
