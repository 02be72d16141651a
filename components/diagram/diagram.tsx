'use client';

import { Network } from 'lucide-react';
import type { ReactNode } from 'react';
import { useGraph } from '@/components/api/entities';
import { UnusableServices } from '@/components/factory/unusable-services';
import { WithBlades } from '@/components/slices/with-blades';
import { Empty } from '@/components/ui/empty';
import { LinkButton } from '@/components/ui/links';
import { Loaded } from '@/components/ui/loaded';
import { factoryHref, useFactoryName } from '@/components/ui/routes';
import { Workspace } from '@/components/ui/sidebar';
import { Canvas } from './canvas';

export function Diagram(): ReactNode {
  const factory = useFactoryName();
  return (
    <WithBlades title="Diagram">
      <Loaded query={useGraph(factory)}>
        {(graph) =>
          graph.datasets.length + graph.pipelines.length > 0 ? (
            <Workspace>
              <UnusableServices banner />
              <Canvas graph={graph} />
            </Workspace>
          ) : (
            <Empty
              icon={Network}
              title="Nothing to draw yet"
              description="Datasets and pipelines appear here as soon as they are deployed."
            >
              <LinkButton href={factoryHref(factory, 'author')}>Author and deploy</LinkButton>
            </Empty>
          )
        }
      </Loaded>
    </WithBlades>
  );
}
