import {
  getViewportForBounds,
  type Dimensions,
  type Rect,
  type Viewport,
  type XYPosition,
} from '@xyflow/react';

export const minZoom = 0.05;
/** Below this, names cannot be read. */
const readableZoom = 0.6;
/** Below this, not even the graph's shape can be made out. */
const overviewZoom = 0.3;
const closeZoom = 0.85;
const margin = { x: 36, y: 72 };

function isInView(rect: Rect, { x, y, zoom }: Viewport, { width, height }: Dimensions): boolean {
  const [left, top] = [rect.x * zoom + x, rect.y * zoom + y];
  return left >= 0 && top >= 0 && left + rect.width * zoom <= width && top + rect.height * zoom <= height;
}

/**
 * Keeps the view that the user chose, or else shows everything, so long as the focus is in view and readable.
 * A graph far too large to show whole opens at its first node.
 */
export function viewportFor(
  size: Dimensions,
  { whole, first }: { whole: Rect; first: XYPosition },
  focus?: Rect,
  chosen?: Viewport,
): Viewport {
  const fit = (rect: Rect, maxZoom: number): Viewport =>
    getViewportForBounds(rect, size.width, size.height, minZoom, maxZoom, '36px');
  const view = chosen ?? fit(whole, 1);
  if (!focus) {
    if (chosen || view.zoom >= overviewZoom) return view;
    return { x: margin.x - first.x * readableZoom, y: margin.y - first.y * readableZoom, zoom: readableZoom };
  }
  if (!chosen && view.zoom < readableZoom) return fit(focus, closeZoom);
  return isInView(focus, view, size) ? view : fit(focus, view.zoom);
}
