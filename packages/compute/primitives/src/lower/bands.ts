// Linear maps along axes in which each output has a few sources, listed by the host: resampling and shuffling.
import { clampingLookups, locate } from '../problem/access.js';
import { apply, type Expression, load, loadFloat, RESULT, reduce } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { identityIndices, type Linear, linear } from '../problem/linear.js';
import { orderOf, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, readAt, storeAt } from './elementwise.js';

/** The host makes a table with an entry for each position along a band's axis. */
export const MAX_BAND_SIZE = 2 ** 24;

/** A kernel writes out up to this many terms of an output. */
const MOST_UNROLLED_TERMS = 16;

/** Output `o` along `axis` is the sum of `weights[t * size + o] * source[sources[t * size + o]]` over the taps `t`. */
export interface Band {
  readonly axis: number;
  readonly size: number;
  readonly sources: Int32Array;
  /** Absent where there is one tap, which copies. A tap with a weight of 0 does not count, whatever its source holds. */
  readonly weights?: Float32Array;
}

function tapsOf({ size, sources }: Band): number {
  return sources.length / size;
}

export const resamplingAlgorithms = ['nearest', 'linear'] as const;
export type ResamplingAlgorithm = (typeof resamplingAlgorithms)[number];

/**
 * Each element stands for the middle of its cell. Beyond the first and the last middle, the edge repeats. With
 * `alignsCorners` those middles coincide on both sides.
 */
export function resamplingBand(
  algorithm: ResamplingAlgorithm,
  axis: number,
  from: number,
  size: number,
  alignsCorners = false,
): Band {
  const centerOf = (at: number): number =>
    alignsCorners ? (at * (from - 1)) / (size - 1 || 1) + 0.5 : ((at + 0.5) * from) / size;
  if (algorithm === 'nearest') return { axis, size, sources: new Int32Array(size).map((_, at) => centerOf(at)) };
  const [sources, weights] = [new Int32Array(2 * size), new Float32Array(2 * size)];
  for (let at = 0; at < size; at++) {
    const position = centerOf(at) - 0.5;
    const fraction = position - Math.floor(position);
    [sources[at], sources[size + at]] = [Math.max(Math.floor(position), 0), Math.min(Math.ceil(position), from - 1)];
    [weights[at], weights[size + at]] = [1 - fraction, fraction];
  }
  return { axis, size, sources, weights };
}

/** The transposed map, onto `size` outputs. It turns a scatter into a gather. */
export function transposeBand(band: Band, size: number): Band {
  const counts = new Int32Array(size);
  const ranks = band.sources.map((source) => counts[source]++);
  const taps = counts.reduce((most, count) => Math.max(most, count), 1);
  const [sources, weights] = [new Int32Array(taps * size), new Float32Array(taps * size)];
  band.sources.forEach((source, at) => {
    sources[ranks[at] * size + source] = at % band.size;
    weights[ranks[at] * size + source] = band.weights?.[at] ?? 1;
  });
  return { axis: band.axis, size, sources, weights };
}

/** Both tensors are without blocks. `value` is an expression over the axes of `dst`, in which `RESULT` is the sum. */
export function lowerBands(
  program: ProgramBuilder,
  src: View,
  bands: readonly Band[],
  dst: View,
  value: Expression = RESULT,
): void {
  const order = orderOf(src);
  const gathering = bands.find((band) => band.axis === order.at(-1));
  const terms = bands.reduce((count, band) => count * tapsOf(band), 1);
  if (bands.length <= 1 || (!gathering && terms <= MOST_UNROLLED_TERMS)) {
    addPass(program, src, bands, dst, value);
    return;
  }
  // Along the contiguous axis each element is fetched by itself, so that pass gets the smaller tensor.
  const own = gathering ?? bands[0];
  const others = bands.filter((band) => band !== own);
  const grows = others.reduce((ratio, { axis, size }) => (ratio * size) / extent.typical(src.shape[axis]), 1) > 1;
  const [first, second] = grows ? [[own], others] : [others, [own]];
  const shape = first.reduce((sizes, { axis, size }) => sizes.with(axis, size), src.shape);
  const between = program.temporary(first.some((band) => band.weights) ? 'f32' : src.dtype, shape, order);
  lowerBands(program, src, first, between);
  lowerBands(program, between, second, dst, value);
}

function addPass(program: ProgramBuilder, src: View, bands: readonly Band[], dst: View, value: Expression): void {
  const rank = dst.shape.length;
  const loops = bands.some((band) => tapsOf(band) > MOST_UNROLLED_TERMS);
  const space = loops ? [...dst.shape, tapsOf(bands[0])] : dst.shape;
  const own = identityIndices(space.length).slice(0, rank);

  const tapsByBand = bands.map((band) => {
    const { axis, size } = band;
    const [sources, weights] = [band.sources, band.weights].map((data) => data && program.table(data));
    const hasGaps = band.weights?.includes(0);
    const entries = loops
      ? [linear(space.length, { [axis]: 1, [rank]: size })]
      : Array.from({ length: tapsOf(band) }, (_, tap) => linear(rank, { [axis]: 1 }, tap * size));
    return entries.map((entry) => {
      const weight = weights && readAt(weights, space, [entry]);
      const weigh = (x: Expression): Expression =>
        weight ? apply('mul', [hasGaps ? apply('select', [apply('eq', [weight, 0]), 0, x]) : x, weight]) : x;
      return { source: load(locate(sources as View, space, [entry])), weigh };
    });
  });
  const sumFrom = (at: number, indices: readonly (Linear | Expression)[]): Expression => {
    if (at === bands.length) return loadFloat(clampingLookups(locate(src, space, indices)));
    return tapsByBand[at]
      .map(({ source, weigh }) => weigh(sumFrom(at + 1, indices.with(bands[at].axis, source))))
      .reduce((sum, term) => apply('add', [sum, term]));
  };
  const sum = sumFrom(0, own);
  const stores = [storeAt(dst, value, space, own, loops ? reduce('sum', sum) : sum)];
  program.add({ family: loops ? 'reduce' : 'map', axes: axesOf(space, [rank]), stores });
}
