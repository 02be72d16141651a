// The data that a factory's folder may hold for the sandbox: files under blobs/, and prepare.sql.
import { createReadStream, existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { zipSync } from 'fflate';
import { decodeDefinition } from '@/lib/definitions/decode';
import { referToService } from '@/lib/engine/attempt';
import type { Scope } from './lookup';
import { runSandboxSql, writeSandboxFile } from './sandbox';

export interface SandboxBlob {
  /** The first part is the container. */
  path: string;
  read(): Uint8Array | AsyncIterable<Uint8Array>;
}

interface LocalFile {
  path: string;
  file: string;
  isArchive: boolean;
}

/** Leaves out the hidden files that desktops leave behind. */
function filesUnder(folder: string, packArchives: boolean, prefix = ''): LocalFile[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const found = {
        path: prefix + entry.name,
        file: path.join(folder, entry.name),
        isArchive: entry.isDirectory(),
      };
      const isLeaf = !entry.isDirectory() || (packArchives && entry.name.endsWith('.zip'));
      return isLeaf ? [found] : filesUnder(found.file, packArchives, `${found.path}/`);
    });
}

function zipFolder(folder: string): Uint8Array {
  return zipSync(
    Object.fromEntries(filesUnder(folder, false).map((one) => [one.path, readFileSync(one.file)])),
  );
}

/** A folder whose name ends in .zip becomes that archive, so a custom activity can be kept as source. */
export function blobsIn(folder: string): SandboxBlob[] {
  const root = path.join(folder, 'blobs');
  return (existsSync(root) ? filesUnder(root, true) : []).map(({ file, isArchive, ...blob }) => ({
    ...blob,
    read: () => (isArchive ? zipFolder(file) : createReadStream(file)),
  }));
}

export function scriptIn(folder: string, name: string): string | undefined {
  const file = path.join(folder, name);
  return existsSync(file) ? decodeDefinition(readFileSync(file)) : undefined;
}

export async function uploadBlobs(scope: Scope, service: string, folder: string): Promise<void> {
  for (const blob of blobsIn(folder)) await writeSandboxFile(scope, service, blob.path, blob.read());
}

/** Gives the folder's data to each of the factory's stand-ins. */
export async function fillSandbox(scope: Scope, folder: string): Promise<void> {
  const script = scriptIn(folder, 'prepare.sql');
  const filled = new Set<string>();
  for (const entity of scope.factory.plan.services.values()) {
    const service = referToService(entity);
    const { name, role, sandboxed } = service;
    if (!sandboxed || role === 'compute') continue;
    const standIn = scope.engine.connections.standInDir(service);
    if (filled.has(standIn)) continue;
    filled.add(standIn);
    if (role === 'files') await uploadBlobs(scope, name, folder);
    else if (script) await runSandboxSql(scope, name, script, new AbortController().signal);
  }
}
