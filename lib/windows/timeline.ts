import { ALL_TIME, type Range } from './range';

export interface Span<Value> extends Range {
  value: Value;
}

/** A value for each of any number of slices, in as many spans as there are changes between neighbours. */
export class Timeline<Value> {
  /** Sorted and disjoint. Spans are replaced, never altered. */
  private readonly spans: Span<Value>[] = [];

  constructor(private readonly same: (a: Value, b: Value) => boolean = Object.is) {}

  at(time: number): Value | undefined {
    const span = this.spans[this.indexAfter(time)];
    return span && span.start <= time ? span.value : undefined;
  }

  /** Undefined clears the range. Returns the spans that went and those that took their place. */
  set(range: Range, value: Value | undefined): { removed: Span<Value>[]; added: Span<Value>[] } {
    const from = this.indexAfter(range.start - 1);
    let to = from;
    while (to < this.spans.length && (this.spans[to]?.start ?? Infinity) <= range.end) to++;
    const touched = this.spans.slice(from, to);
    const [first, last] = [touched[0], touched.at(-1)];

    const pieces: Span<Value>[] = [];
    const append = (span: Span<Value>): void => {
      const previous = pieces.at(-1);
      if (previous?.end !== span.start || !this.same(previous.value, span.value)) pieces.push(span);
      else pieces[pieces.length - 1] = { ...previous, end: span.end };
    };
    if (first && first.start < range.start)
      append(first.end <= range.start ? first : { ...first, end: range.start });
    if (value !== undefined) append({ start: range.start, end: range.end, value });
    if (last && last.end > range.end) append(last.start >= range.end ? last : { ...last, start: range.end });

    this.spans.splice(from, to - from, ...pieces);
    return {
      removed: touched.filter((span) => !pieces.includes(span)),
      added: pieces.filter((span) => span !== first && span !== last),
    };
  }

  /** The spans inside the range, clipped to it. Do not change the timeline while reading. */
  *within(range: Range = ALL_TIME, newestFirst = false): Generator<Span<Value>> {
    if (range.start >= range.end) return;
    let index = newestFirst ? this.indexAfter(range.end) : this.indexAfter(range.start);
    if (newestFirst && (this.spans[index]?.start ?? Infinity) >= range.end) index--;
    for (let span; (span = this.spans[index]); index += newestFirst ? -1 : 1) {
      if (span.start >= range.end || span.end <= range.start) return;
      yield {
        start: Math.max(span.start, range.start),
        end: Math.min(span.end, range.end),
        value: span.value,
      };
    }
  }

  first(range: Range = ALL_TIME, newestFirst = false): Span<Value> | undefined {
    for (const span of this.within(range, newestFirst)) return span;
    return undefined;
  }

  /** Spans and the gaps between them, which together fill the range. */
  *segments(range: Range, newestFirst = false): Generator<Span<Value | undefined>> {
    const rest = { start: range.start, end: range.end };
    for (const span of this.within(range, newestFirst)) {
      const gap = newestFirst ? { start: span.end, end: rest.end } : { start: rest.start, end: span.start };
      if (gap.start < gap.end) yield { ...gap, value: undefined };
      yield span;
      if (newestFirst) rest.end = span.start;
      else rest.start = span.end;
    }
    if (rest.start < rest.end) yield { ...rest, value: undefined };
  }

  /** The whole of the first gap that the range overlaps, unclipped. */
  gapOverlapping(range: Range): Range | undefined {
    let index = this.indexAfter(range.start);
    let position = range.start;
    for (let span; (span = this.spans[index]) && span.start <= position; index++) position = span.end;
    if (position >= range.end) return undefined;
    return { start: this.spans[index - 1]?.end ?? -Infinity, end: this.spans[index]?.start ?? Infinity };
  }

  /** The index of the first span that ends after `time`. */
  private indexAfter(time: number): number {
    return firstIndex(0, this.spans.length, (index) => (this.spans[index]?.end ?? Infinity) > time);
  }
}

/** Binary search: the first index from `low` up to `high` that passes, or `high`. */
export function firstIndex(low: number, high: number, passes: (index: number) => boolean): number {
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
