// Pooling on the reduce family.
import { locate } from '../problem/access.js';
import { apply, constant, type Expression, load, RESULT, reduce } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, type Bound, identityIndices } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, storeAt } from './elementwise.js';
import { countOf } from './statistics.js';
import { type Window, windowIndices } from './window.js';

export const poolingAlgorithms = ['max', 'avg_include_padding', 'avg_exclude_padding'] as const;

export type PoolingAlgorithm = (typeof poolingAlgorithms)[number];

/**
 * `src` and `dst` are [N, C, ...], without blocks. The last window may hang over the end of the padding, and that part
 * never counts. `value` is an expression over the axes of `dst`, in which `RESULT` is the pooled value.
 */
export function lowerPooling(
  program: ProgramBuilder,
  algorithm: PoolingAlgorithm,
  src: View,
  window: Window,
  dst: View,
  value: Expression = RESULT,
): void {
  const space = [...dst.shape, ...window.kernel];
  const rank = space.length;
  const taps = [...space.keys()].slice(dst.shape.length);
  const own = identityIndices(rank);
  const positions = windowIndices(window, rank, 2, dst.shape.length);
  const source = locate(src, space, [own[0], own[1], ...positions]);

  let pooled = reduce(algorithm === 'max' ? 'max' : 'sum', load(source), source.bounds);
  if (algorithm !== 'max') {
    const padded = positions.map((position, axis): Bound => {
      const end = extent.add(src.shape[2 + axis], window.paddingEnd[axis]);
      return { position: { ...position, offset: 0 }, limit: extent.add(end, window.padding[axis]) };
    });
    const counted =
      algorithm === 'avg_exclude_padding' ? source.bounds : padded.filter((bound) => !alwaysHolds(bound, space));
    pooled = apply('div', [pooled, counted.length > 0 ? reduce('sum', constant(1), counted) : countOf(space, taps)]);
  }
  const stores = [storeAt(dst, value, space, own.slice(0, dst.shape.length), pooled)];
  program.add({ family: 'reduce', axes: axesOf(space, taps), stores });
}
