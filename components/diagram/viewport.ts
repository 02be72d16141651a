import { getViewportForBounds, type Dimensions, type Rect, type Viewport } from '@xyflow/react';

export const minZoom = 0.1;
/** Below this, names cannot be read. */
const readableZoom = 0.6;

function isInView(rect: Rect, { x, y, zoom }: Viewport, { width, height }: Dimensions): boolean {
  const [left, top] = [rect.x * zoom + x, rect.y * zoom + y];
  return left >= 0 && top >= 0 && left + rect.width * zoom <= width && top + rect.height * zoom <= height;
}

/** Keeps the view that the user chose, or else shows everything, so long as the focus is in view and readable. */
export function viewportFor(size: Dimensions, whole: Rect, focus?: Rect, chosen?: Viewport): Viewport {
  const fit = (rect: Rect, maxZoom: number): Viewport =>
    getViewportForBounds(rect, size.width, size.height, minZoom, maxZoom, '36px');
  const view = chosen ?? fit(whole, 1);
  if (!focus) return view;
  if (!chosen && view.zoom < readableZoom) return fit(focus, 0.85);
  return isInView(focus, view, size) ? view : fit(focus, view.zoom);
}
