// Pooling on the reduce family.
import { bitsOf, elementCount } from '@tsdnn/core';
import { LIMIT_32 } from '@tsdnn/kernel/lean';
import { INTEGER_RANGES } from '../math/formats.js';
import { locate } from '../problem/access.js';
import {
  apply,
  constant,
  convert,
  type Expression,
  load,
  loadFloat,
  position,
  RESULT,
  reduce,
  sumOf,
} from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, type Bound, compose, extremes, identityIndices, type Linear, linear } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, storeAt } from './elementwise.js';
import { countOf } from './statistics.js';
import { tapNumber, type Window, windowIndices } from './window.js';

/** The sum of so many fits an s32. */
const MOST_SUMMED_BYTES = 2 ** 23;

export const poolingAlgorithms = ['max', 'avg_include_padding', 'avg_exclude_padding'] as const;

export type PoolingAlgorithm = (typeof poolingAlgorithms)[number];

/**
 * `src` and `dst` are [N, C, ...], without blocks. The last window may hang over the end of the padding, and that part
 * never counts. `value` is an expression over the axes of `dst`, in which `RESULT` is the pooled value. For `max`,
 * `workspace` gets the `tapNumber` of each window's first maximum, or of its first element if it holds a NaN.
 */
export function lowerPooling(
  program: ProgramBuilder,
  algorithm: PoolingAlgorithm,
  src: View,
  window: Window,
  dst: View,
  value: Expression = RESULT,
  workspace?: View,
): void {
  const space = [...dst.shape, ...window.kernel];
  const rank = space.length;
  const taps = [...space.keys()].slice(dst.shape.length);
  const own = identityIndices(rank);
  const source = locate(src, space, [own[0], own[1], ...windowIndices(window, rank, 2, dst.shape.length)]);
  const x = loadFloat(source);

  const outputs = own.slice(0, dst.shape.length);
  const [least] = (bitsOf(src.dtype) === 8 && INTEGER_RANGES[src.dtype]) || [];
  const divisor = algorithm === 'max' ? undefined : divisorOf(algorithm, src, window, space, source.bounds);
  const ofBytes =
    least !== undefined && elementCount(window.kernel) <= MOST_SUMMED_BYTES && sumOf(load(source), source.bounds);
  if (ofBytes && value === RESULT && dst.dtype === src.dtype && !workspace) {
    // The result lies among the bytes, so it needs no saturation. Only a window without elements takes some care.
    const result = divisor
      ? convert(apply('round', [apply('div', [convert(ofBytes, 'f32'), apply('max', [divisor, 1])])]), 's32')
      : apply('max', [{ ...ofBytes, combiner: 'max' }, least]);
    program.add({
      family: 'reduce',
      axes: axesOf(space, taps),
      stores: [{ value: result, target: locate(dst, space, outputs) }],
    });
    return;
  }

  const total = ofBytes && divisor ? convert(ofBytes, 'f32') : reduce(divisor ? 'sum' : 'max', x, source.bounds);
  const pooled = divisor ? apply('div', [total, divisor]) : total;
  const stores = [storeAt(dst, value, space, outputs, pooled)];
  if (workspace) {
    const number = convert(position(compose(tapNumber(window), own.slice(dst.shape.length), rank)), 's32');
    const none = extent.concrete(extent.product(window.kernel));
    const first = {
      ...sumOf(apply('select', [apply('lt', [x, total]), none, number]), source.bounds),
      combiner: 'min' as const,
    };
    // A window that lies wholly in the padding has no winner.
    const winner = apply('select', [apply('lt', [first, none]), first, 0]);
    stores.push(storeAt(workspace, RESULT, space, outputs, winner));
  }
  program.add({ family: 'reduce', axes: axesOf(space, taps), stores });
}

/**
 * What an average divides by, in a space that ends with the axes of the windows and then those of the taps.
 * `inSource` are the bounds of the source there, if the caller has them: schedules see to shared ones once.
 */
export function divisorOf(
  algorithm: PoolingAlgorithm,
  src: View,
  window: Window,
  space: readonly Extent[],
  inSource?: readonly Bound[],
): Expression {
  const firstTap = space.length - window.kernel.length;
  const fitsWords = ({ position, limit }: Bound): boolean =>
    [limit, ...extremes(position, space)].flatMap(extent.range).every((end) => Math.abs(end) < LIMIT_32 / 2);
  const positions = windowIndices(window, space.length, firstTap - window.kernel.length, firstTap);
  const own = positions
    .map((position, axis): Bound => {
      if (algorithm === 'avg_exclude_padding') return { position, limit: src.shape[2 + axis] };
      const end = extent.add(src.shape[2 + axis], window.paddingEnd[axis]);
      return { position: { ...position, offset: 0 }, limit: extent.add(end, window.padding[axis]) };
    })
    .filter((bound) => !alwaysHolds(bound, space));
  if (own.length > 0 && window.dilations.every((dilation) => dilation === 1) && own.every(fitsWords)) {
    const counts = window.kernel.map((size, axis) => {
      const bound = own.find(({ position }) => position.coefficients[firstTap + axis] !== 0);
      return bound ? tapsWithin(bound, firstTap + axis, size) : constant(size);
    });
    return counts.reduce((product, count) => apply('mul', [product, count]));
  }
  const counted = algorithm === 'avg_exclude_padding' ? (inSource ?? own) : own;
  return counted.length > 0 ? reduce('sum', constant(1), counted) : countOf(space, [...space.keys()].slice(firstTap));
}

/** How many of `size` neighbouring taps along the axis `tap` are within the bound. */
function tapsWithin({ position: along, limit }: Bound, tap: number, size: number): Expression {
  const asWord = (of: Linear): Expression => ({ ...position(of), type: 's32' });
  const first = asWord({ ...along, coefficients: along.coefficients.with(tap, 0) });
  const last = asWord(linear(along.coefficients.length, {}, limit));
  const count = apply('sub', [apply('min', [apply('add', [first, size]), last]), apply('max', [first, 0])]);
  return convert(apply('max', [count, 0]), 'f32');
}
