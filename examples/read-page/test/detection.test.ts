// From the detection model's scores to boxes in reading order.
import { expect, test } from 'vitest';
import { findCores, inReadingOrder } from '../src/detection.js';

test('a core is a patch that is sure and thick enough, and does not wrap round the edge', () => {
  const rows = ['999..4444..9999', '999..4444...999', '9999.4444...999', '...............', '.9999999999....'];
  const scores = Float32Array.from(rows.join(''), (digit) => Number(digit) / 10 || 0);
  expect(findCores(scores, rows[0].length)).toEqual([
    { x: 0, y: 0, width: 4, height: 3 },
    { x: 11, y: 0, width: 4, height: 3 },
  ]);
});

test('boxes at about one height are read from left to right', () => {
  const [left, right, below] = [
    [10, 13],
    [200, 10],
    [0, 28],
  ].map(([x, y]) => ({ x, y, width: 100, height: 20 }));
  expect(inReadingOrder([below, right, left])).toEqual([left, right, below]);
});
