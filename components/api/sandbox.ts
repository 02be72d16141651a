import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { EntitySummary, SandboxListing, SqlResult } from '@/lib/services/views';
import { factoryUrl } from './factories';
import { getJson, getText, postJson, send, withQuery } from './http';
import { factoryKey } from './keys';

/** The stand-in of one bound linked service. */
export interface Store {
  factory: string;
  service: string;
}

export type SandboxEntry = SandboxListing['entries'][number];

function storeUrl({ factory, service }: Store, ...segments: string[]): string {
  return factoryUrl(factory, 'sandbox', service, ...segments);
}

export function fileUrl(store: Store, path: string): string {
  return withQuery(storeUrl(store, 'file'), { path });
}

export function addStore(factory: string, role: 'files' | 'sql'): Promise<EntitySummary> {
  return postJson(factoryUrl(factory, 'sandbox'), { role });
}

export function useListing(store: Store, path: string): UseQueryResult<SandboxListing> {
  return useQuery({
    queryKey: factoryKey(store.factory, 'slices', 'files', store.service, path),
    queryFn: () => getJson<SandboxListing>(withQuery(storeUrl(store, 'files'), { path })),
  });
}

export function useFileText(store: Store, file: SandboxEntry): UseQueryResult<string> {
  return useQuery({
    queryKey: factoryKey(store.factory, 'definitions', 'file', store.service, file),
    queryFn: () => getText(fileUrl(store, file.path)),
    gcTime: 0,
  });
}

export async function uploadFile(store: Store, path: string, file: File): Promise<void> {
  const headers = { 'Content-Type': 'application/octet-stream' };
  await send(fileUrl(store, path), { method: 'PUT', headers, body: file });
}

export async function deleteFile(store: Store, path: string): Promise<void> {
  await send(fileUrl(store, path), { method: 'DELETE' });
}

export async function addSampleFiles(store: Store, sample: string): Promise<void> {
  await send(storeUrl(store, 'samples', sample), { method: 'POST' });
}

export function useTables(store: Store): UseQueryResult<string[]> {
  return useQuery({
    // Not with slices: every event would keep the database awake and queue behind the running load.
    queryKey: factoryKey(store.factory, 'definitions', 'tables', store.service),
    queryFn: () => getJson<string[]>(storeUrl(store, 'tables')),
  });
}

export function runSql(store: Store, text: string): Promise<SqlResult[]> {
  return postJson(storeUrl(store, 'sql'), { text });
}
