import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { CatalogView, FactoryView, SampleView } from '@/lib/services/views';
import { getJson, joinUrl, postJson, send } from './http';
import { factoriesKey, factoryKey } from './keys';

export function factoryUrl(factory: string, ...segments: string[]): string {
  return joinUrl('/api/factories', factory, ...segments);
}

export function useFactories(): UseQueryResult<FactoryView[]> {
  return useQuery({ queryKey: factoriesKey, queryFn: () => getJson<FactoryView[]>('/api/factories') });
}

export function useFactory(factory: string): UseQueryResult<FactoryView> {
  return useQuery({
    queryKey: factoryKey(factory, 'slices', 'factory'),
    queryFn: () => getJson<FactoryView>(factoryUrl(factory)),
  });
}

export function useSamples(): UseQueryResult<SampleView[]> {
  return useQuery({
    queryKey: ['samples'],
    queryFn: () => getJson<SampleView[]>('/api/samples'),
    staleTime: Infinity,
  });
}

export function useCatalog(): UseQueryResult<CatalogView> {
  return useQuery({
    queryKey: ['catalog'],
    queryFn: () => getJson<CatalogView>('/api/catalog'),
    staleTime: Infinity,
  });
}

export function createFactory(name: string): Promise<FactoryView> {
  return postJson('/api/factories', { name });
}

export function createSample(id: string): Promise<FactoryView> {
  return postJson(joinUrl('/api/samples', id));
}

export async function deleteFactory(factory: string): Promise<void> {
  await send(factoryUrl(factory), { method: 'DELETE' });
}
