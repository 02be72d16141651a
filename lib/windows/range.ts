/** Half-open, in milliseconds since 1970. */
export interface Range {
  start: number;
  end: number;
}

export const ALL_TIME: Range = { start: -Infinity, end: Infinity };

export function intersect(a: Range, b: Range): Range | undefined {
  const range = { start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) };
  return range.start < range.end ? range : undefined;
}
