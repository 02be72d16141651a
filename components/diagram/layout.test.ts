import { expect, test } from 'vitest';
import { lineageOf } from '@/components/slices/lineage';
import type { GraphView } from '@/lib/services/views';
import { place, structureOf } from './layout';

function chain(ready: number): GraphView {
  const slices = { Waiting: 5 - ready, InProgress: 0, Ready: ready, Failed: 0, Skipped: 0 };
  return {
    datasets: ['Raw', 'Clean', 'Report'].map((name) => ({
      name,
      type: 'AzureBlob',
      linkedService: 'Store',
      external: name === 'Raw',
      schedule: 'Every hour',
      slices,
    })),
    pipelines: [
      {
        name: 'Chain',
        start: '2020-01-01T00:00:00.000Z',
        end: '2020-01-01T05:00:00.000Z',
        paused: false,
        slices,
        activities: [
          { name: 'Sum', type: 'Copy', inputs: ['CLEAN', 'clean'], outputs: ['Report'] },
          { name: 'Wash', type: 'Copy', inputs: ['raw'], outputs: ['Clean'] },
        ],
      },
    ],
  };
}

test('lays a chain out from top to bottom, matching names without regard to case', () => {
  const { nodes, edges } = place(structureOf(chain(0)));
  const names = nodes
    .toSorted((a, b) => a.y - b.y)
    .map(({ subject }) => (subject.kind === 'pipeline' ? subject.activity : subject.name));
  expect(names).toEqual(['Raw', 'Wash', 'Clean', 'Sum', 'Report']);
  expect(edges).toHaveLength(4);
});

test('has the same structure whatever the state and the order of the datasets', () => {
  const later = chain(3);
  later.datasets.reverse();
  expect(structureOf(later)).toEqual(structureOf(chain(0)));
});

test("tells a dataset's place in the chain", () => {
  const period = { start: '2020-01-01T00:00:00.000Z', end: '2020-01-01T05:00:00.000Z' };
  expect(lineageOf(chain(0), 'raw')).toMatchObject({
    external: true,
    hasUpstream: false,
    hasDownstream: true,
    period,
  });
  expect(lineageOf(chain(0), 'Clean')).toMatchObject({
    external: false,
    hasUpstream: false,
    hasDownstream: true,
  });
  expect(lineageOf(chain(0), 'Report')).toMatchObject({ hasUpstream: true, hasDownstream: false, period });
});
