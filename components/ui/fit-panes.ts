export const railWidth = 36;

/** The index of the first pane to show, when those before it become rails. The last always shows. */
export function firstPaneThatFits(widths: number[], available: number): number {
  const needed = (first: number): number =>
    widths.slice(first).reduce((sum, width) => sum + width, first * railWidth);
  return widths.findIndex((_, first) => needed(first) <= available || first === widths.length - 1);
}
