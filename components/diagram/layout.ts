import { Graph, layout } from '@dagrejs/dagre';
import type { GraphView } from '@/lib/services/views';

export const nodeSize = { width: 248, height: 110 };

/** A pipeline has a node for each activity, so that a chain within one pipeline is not drawn as a loop. */
export type Subject =
  { kind: 'dataset'; name: string } | { kind: 'pipeline'; name: string; activity?: string };

/** What decides the layout. It holds no state, so nodes stay where they are while slices run. */
export interface Structure {
  nodes: { id: string; subject: Subject }[];
  edges: { source: string; target: string }[];
}

export interface Placed extends Structure {
  nodes: (Structure['nodes'][number] & { x: number; y: number })[];
}

// Names ignore case and may hold any character; ids end up in attributes and selectors.
const nodeId = (...names: string[]): string =>
  names.map((name) => encodeURIComponent(name.toLowerCase())).join('/');

export function structureOf({ datasets, pipelines }: GraphView): Structure {
  const byName = (a: { name: string }, b: { name: string }): number => a.name.localeCompare(b.name);
  const nodes: Structure['nodes'] = datasets
    .toSorted(byName)
    .map(({ name }) => ({ id: nodeId('dataset', name), subject: { kind: 'dataset', name } }));
  const edges: Structure['edges'] = [];
  const datasetIds = (names: string[]): Set<string> => new Set(names.map((name) => nodeId('dataset', name)));

  for (const { name, activities } of pipelines.toSorted(byName)) {
    if (activities.length === 0)
      nodes.push({ id: nodeId('pipeline', name), subject: { kind: 'pipeline', name } });
    for (const activity of activities) {
      const id = nodeId('pipeline', name, activity.name);
      nodes.push({ id, subject: { kind: 'pipeline', name, activity: activity.name } });
      for (const source of datasetIds(activity.inputs)) edges.push({ source, target: id });
      for (const target of datasetIds(activity.outputs)) edges.push({ source: id, target });
    }
  }
  return { nodes, edges };
}

/** Gives each node's top left corner, with the nodes in reading order, which is also their tab order. */
export function place({ nodes, edges }: Structure): Placed {
  // Downwards, because blades take the diagram's width and leave its height.
  const graph = new Graph().setGraph({ rankdir: 'TB', nodesep: 40, ranksep: 48 });
  for (const { id } of nodes) graph.setNode(id, { ...nodeSize });
  for (const { source, target } of edges) graph.setEdge(source, target, {});
  layout(graph);
  const placed = nodes.map((node) => {
    const { x, y } = graph.node(node.id);
    return { ...node, x: x - nodeSize.width / 2, y: y - nodeSize.height / 2 };
  });
  return { nodes: placed.sort((a, b) => a.y - b.y || a.x - b.x), edges };
}
