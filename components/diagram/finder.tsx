import { Select } from '@mantine/core';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { selectionHref } from '@/components/slices/selection';
import { select } from '@/components/ui/links';
import type { GraphView } from '@/lib/services/views';

/** Opens a dataset or a pipeline by name, which brings it into view. */
export function Finder({ graph }: { graph: GraphView }): ReactNode {
  const options = (kind: 'dataset' | 'pipeline', nodes: { name: string }[]) =>
    nodes.map(({ name }) => ({ label: name, value: selectionHref({ [kind]: name }) }));
  return (
    <Select
      searchable
      selectFirstOptionOnChange
      w={260}
      limit={50}
      aria-label="Find a dataset or pipeline"
      placeholder="Find a dataset or pipeline"
      nothingFoundMessage="Nothing has that name"
      leftSection={<Search size={14} />}
      value={null}
      data={[
        { group: 'Pipelines', items: options('pipeline', graph.pipelines) },
        { group: 'Datasets', items: options('dataset', graph.datasets) },
      ]}
      onChange={(href) => href && select(href)}
    />
  );
}
