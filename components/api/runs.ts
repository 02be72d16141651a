import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { RunDetail, RunStatus, RunView } from '@/lib/services/views';
import { factoryUrl } from './factories';
import { getJson, getText, send, withQuery } from './http';
import { factoryKey } from './keys';
import { usePaged, type Paged } from './paged';

export const logTailBytes = 256 * 1024;

// Logs grow without events.
const runningRefetchMs = 1000;

export function useRuns(factory: string, statuses: RunStatus[]): Paged<RunView> {
  const query = { status: statuses.join(), limit: 25 };
  return usePaged(factoryKey(factory, 'slices', 'runs'), factoryUrl(factory, 'runs'), query);
}

export function useRun(factory: string, id: string): UseQueryResult<RunDetail> {
  return useQuery({
    queryKey: factoryKey(factory, 'slices', 'run', id),
    queryFn: () => getJson<RunDetail>(factoryUrl(factory, 'runs', id)),
    refetchInterval: ({ state }) => state.data?.status === 'Running' && runningRefetchMs,
  });
}

export function useLog(factory: string, id: string, name: string, running: boolean): UseQueryResult<string> {
  return useQuery({
    queryKey: factoryKey(factory, 'slices', 'log', id, name),
    queryFn: () => getText(withQuery(factoryUrl(factory, 'runs', id, 'logs', name), { tail: logTailBytes })),
    refetchInterval: running && runningRefetchMs,
  });
}

export function logDownloadUrl(factory: string, id: string, name: string): string {
  return withQuery(factoryUrl(factory, 'runs', id, 'logs', name), { download: 1 });
}

export async function cancelRun(factory: string, id: string): Promise<void> {
  await send(factoryUrl(factory, 'runs', id, 'cancel'), { method: 'POST' });
}
