import '@xyflow/react/dist/style.css';
import { Text, useComputedColorScheme } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import {
  Background,
  Controls,
  MarkerType,
  Panel,
  ReactFlow,
  type Edge,
  type ReactFlowInstance,
} from '@xyflow/react';
import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { useSelection } from '@/components/slices/selection';
import type { GraphView } from '@/lib/services/views';
import classes from './diagram.module.css';
import { Finder } from './finder';
import { nodeSize, place, structureOf } from './layout';
import { GraphContext, isSelected, nodeTypes, type DiagramNode } from './nodes';
import { minZoom, viewportFor } from './viewport';

/** Past this many nodes, those out of view are not drawn, and are reached by name. */
const largeGraphNodes = 24;

const edgeColor = '#8790a5';
const edgeOptions = {
  markerEnd: { type: MarkerType.ArrowClosed, color: edgeColor, width: 16, height: 16 },
  style: { stroke: edgeColor, strokeWidth: 1.5 },
};

function useElements(graph: GraphView): { nodes: DiagramNode[]; edges: Edge[] } {
  // As text, so that a new graph with the same structure is not laid out again.
  const structure = JSON.stringify(structureOf(graph));
  return useMemo(() => {
    const { nodes, edges } = place(JSON.parse(structure));
    return {
      nodes: nodes.map(({ id, subject, x, y }) => ({
        id,
        type: 'subject',
        data: subject,
        position: { x, y },
        ...nodeSize,
      })),
      edges: edges.map((edge) => ({ id: `${edge.source}>${edge.target}`, ...edge })),
    };
  }, [structure]);
}

export function Canvas({ graph }: { graph: GraphView }): ReactNode {
  const { nodes, edges } = useElements(graph);
  const selection = useSelection();
  const selected = nodes.find(({ data }) => isSelected(data, selection));
  const { ref, width, height } = useElementSize();
  const [flow, setFlow] = useState<ReactFlowInstance<DiagramNode>>();

  const isLarge = nodes.length > largeGraphNodes;
  const movedByUser = useRef(false);

  useEffect(() => {
    const [first] = nodes;
    if (!flow || !first || width === 0) return;
    const chosen = movedByUser.current ? flow.getViewport() : undefined;
    const focus = selected && { ...selected.position, ...nodeSize };
    const extent = { whole: flow.getNodesBounds(nodes), first: first.position };
    void flow.setViewport(viewportFor({ width, height }, extent, focus, chosen));
  }, [flow, nodes, selected, width, height]);

  return (
    <section ref={ref} aria-label="Diagram" className={classes.canvas}>
      <GraphContext value={graph}>
        <ReactFlow
          nodes={nodes}
          edges={edges}
          nodeTypes={nodeTypes}
          defaultEdgeOptions={edgeOptions}
          onInit={setFlow}
          onMove={(event) => (movedByUser.current ||= Boolean(event))}
          forceColorMode={useComputedColorScheme()}
          fitView={!isLarge}
          fitViewOptions={{ maxZoom: 1 }}
          onlyRenderVisibleElements={isLarge}
          minZoom={minZoom}
          maxZoom={1.5}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          panActivationKeyCode={null}
        >
          <Background gap={20} />
          <Controls
            onZoomIn={() => (movedByUser.current = true)}
            onZoomOut={() => (movedByUser.current = true)}
            onFitView={() => (movedByUser.current = false)}
            showInteractive={false}
            position="top-right"
            fitViewOptions={{ maxZoom: 1 }}
          />
          {isLarge && (
            <Panel position="top-left">
              <Finder graph={graph} />
            </Panel>
          )}
          {!selected && !isLarge && (
            <Panel position="bottom-left">
              <Text c="dimmed" fz={13}>
                Choose a dataset to see its slices, or a pipeline to pause or resume it.
              </Text>
            </Panel>
          )}
        </ReactFlow>
      </GraphContext>
    </section>
  );
}
