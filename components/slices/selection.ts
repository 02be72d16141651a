import { useSearchParams } from 'next/navigation';
import { withQuery } from '@/components/api/http';

/** The blades that are open over the diagram or the monitor, and the slice list's filter. All are in the URL. */
export interface Selection {
  pipeline?: string;
  dataset?: string;
  state?: string;
  order?: string;
  slice?: string;
  run?: string;
  log?: string;
}

export function useSelection(): Selection {
  return Object.fromEntries(useSearchParams());
}

/** This page with these blades open. */
export function selectionHref(selection: Selection): string {
  return withQuery('', { ...selection }) || '?';
}

/** The selection with the blades after `last` closed. */
export function upTo(
  last: 'dataset' | 'slice' | 'run',
  { dataset, state, order, slice, run }: Selection,
): Selection {
  if (last === 'dataset') return { dataset, state, order };
  return { dataset, state, order, slice, run: last === 'run' ? run : undefined };
}
