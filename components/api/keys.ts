import type { QueryClient, QueryKey } from '@tanstack/react-query';
import type { ChangeEvent } from '@/lib/services/views';

export const factoriesKey = ['factories'];

/** A key that is refreshed by changes of this topic. A change of definitions refreshes both topics. */
export function factoryKey(factory: string, topic: ChangeEvent['topic'], ...rest: unknown[]): QueryKey {
  return ['factory', factory.toLowerCase(), topic, ...rest];
}

export async function refresh(client: QueryClient, queryKey?: QueryKey): Promise<void> {
  // A fetch under way may predate the change, yet cancelling it would starve a query that is slower than
  // the events. So let it finish, then fetch again.
  await client.refetchQueries({ queryKey, fetchStatus: 'fetching' }, { cancelRefetch: false });
  await client.invalidateQueries({ queryKey }, { cancelRefetch: false });
}

export async function refreshAfter(client: QueryClient, { factory, topic }: ChangeEvent): Promise<void> {
  const key = factoryKey(factory, topic);
  await Promise.all([
    refresh(client, topic === 'slices' ? key : key.slice(0, -1)),
    refresh(client, factoriesKey),
  ]);
}
