import { Button, Group, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useGraph } from '@/components/api/entities';
import { DataTable } from '@/components/ui/data-table';
import { Empty } from '@/components/ui/empty';
import { formatCount } from '@/components/ui/format';
import { kindIcons } from '@/components/ui/icons';
import { Card, Section } from '@/components/ui/layout';
import { LinkButton, TextLink } from '@/components/ui/links';
import { Loaded } from '@/components/ui/loaded';
import { factoryHref, sameName, useFactoryName } from '@/components/ui/routes';
import type { DatasetNode } from '@/lib/services/views';
import { CountBar, CountTags } from './counts';
import { selectionHref, useSelection } from './selection';

/** So that a large factory's datasets do not bury what follows them. */
const shownAtFirst = 12;

function failuresFirst(a: DatasetNode, b: DatasetNode): number {
  return Math.sign(b.slices.Failed) - Math.sign(a.slices.Failed) || a.name.localeCompare(b.name);
}

export function DatasetTable(): ReactNode {
  const factory = useFactoryName();
  const selection = useSelection();
  const query = useGraph(factory);
  const count = query.data?.datasets.length ?? 0;
  const [showsAll, { toggle }] = useDisclosure();
  return (
    <Section
      title="Datasets"
      actions={
        count > shownAtFirst && (
          <Button variant="default" onClick={toggle}>
            {showsAll ? 'Show fewer' : `Show all ${formatCount(count)}`}
          </Button>
        )
      }
    >
      <Card>
        <Loaded query={query}>
          {({ datasets }) =>
            datasets.length === 0 ? (
              <Empty icon={kindIcons.dataset} title="No datasets yet">
                <LinkButton href={factoryHref(factory, 'author')}>Author and deploy</LinkButton>
              </Empty>
            ) : (
              <DataTable
                label="Datasets"
                rows={datasets.toSorted(failuresFirst).slice(0, showsAll ? count : shownAtFirst)}
                rowKey={({ name }) => name}
                isSelected={({ name }) => sameName(name, selection.dataset)}
                columns={[
                  {
                    title: 'Name',
                    cell: ({ name, external }) => (
                      <>
                        <TextLink href={selectionHref({ dataset: name })}>{name}</TextLink>
                        {external && (
                          <Text span inherit c="dimmed">
                            {' '}
                            · external
                          </Text>
                        )}
                      </>
                    ),
                  },
                  { title: 'Schedule', width: 150, optional: true, cell: ({ schedule }) => schedule },
                  {
                    title: 'Progress',
                    width: 160,
                    optional: true,
                    cell: ({ slices }) => <CountBar counts={slices} />,
                  },
                  {
                    title: 'Slices',
                    width: '42%',
                    cell: ({ name, slices }) => (
                      <Group gap="4px 12px">
                        <CountTags counts={slices} />
                        {slices.Failed > 0 && (
                          <TextLink href={selectionHref({ dataset: name, state: 'Failed' })}>
                            Show failed
                          </TextLink>
                        )}
                      </Group>
                    ),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
    </Section>
  );
}
