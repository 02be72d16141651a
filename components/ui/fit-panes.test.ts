import { expect, test } from 'vitest';
import { firstPaneThatFits, railWidth } from './fit-panes';

test.each([
  [1200, 0],
  [1199, 1],
  [800 + railWidth, 1],
  [800 + railWidth - 1, 2],
  [100, 2],
])('in %i px, three panes of 400 px show from pane %i', (available, first) => {
  expect(firstPaneThatFits([400, 400, 400], available)).toBe(first);
});
