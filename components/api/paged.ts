import { useInfiniteQuery, type QueryKey, type UseInfiniteQueryResult } from '@tanstack/react-query';
import type { Page } from '@/lib/services/views';
import { getJson, withQuery, type Query } from './http';

export type Paged<Item> = UseInfiniteQueryResult<Item[]>;

export function usePaged<Item>(key: QueryKey, url: string, query: Query): Paged<Item> {
  return useInfiniteQuery({
    queryKey: [...key, query],
    queryFn: ({ pageParam }) => getJson<Page<Item>>(withQuery(url, { ...query, cursor: pageParam })),
    initialPageParam: '',
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
}
