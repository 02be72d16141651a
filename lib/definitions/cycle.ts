/** The edges of one cycle, in order, if the graph has any. It does not recurse, as chains can be long. */
export function findCycle<Edge extends { from: string; to: string }>(
  edges: readonly Edge[],
): Edge[] | undefined {
  const unexplored = new Map<string, Edge[]>();
  for (const edge of edges) {
    const siblings = unexplored.get(edge.from);
    if (siblings) siblings.push(edge);
    else unexplored.set(edge.from, [edge]);
  }
  for (const root of unexplored.keys()) {
    const trail: Edge[] = [];
    const depths = new Map([[root, 0]]);
    for (let node: string | undefined = root; node !== undefined;) {
      const edge: Edge | undefined = unexplored.get(node)?.pop();
      if (!edge) {
        depths.delete(node);
        node = trail.pop()?.from;
        continue;
      }
      trail.push(edge);
      if (depths.has(edge.to)) return trail.slice(depths.get(edge.to));
      depths.set(edge.to, trail.length);
      node = edge.to;
    }
  }
  return undefined;
}
