// Resizing, as lookups and weighted sums along one axis after the other.
import { checkArrayLength, checkInteger, InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { cast, constantNode, map, nearest, scalar } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import { isNarrowNumber } from '../nodes/types.js';
import { removeAxes } from '../nodes/views.js';
import {
  checkAxes,
  defineOp,
  entriesOf,
  knownIntegers,
  numbersOf,
  type OperandDefinition,
  optional,
  tensor,
} from './definition.js';
import { gather, take } from './indexing.js';
import {
  nearestSources,
  positionsOf,
  RESIZE_ATTRIBUTES,
  type ResizeAttributes,
  type Resizing,
  type Tap,
  tapsOf,
} from './resize-taps.js';
import { reduce } from './statistics.js';

/** The host works out each output position of an axis. */
const MAX_RESIZED_LENGTH = 2 ** 24;

/** A scale in f32 may miss a whole size by this much. */
const SIZE_TOLERANCE = 1e-3;

/** Those of a cubic filter. More are summed in a loop. */
const MAX_UNROLLED_TAPS = 4;

/** The axes that change, in order. Only their sizes need to be numbers. */
function resizingsOf(
  [src, scales, sizes, givenAxes, region]: readonly Node[],
  { fit, coordinates }: ResizeAttributes,
): Resizing[] {
  const axes = givenAxes ? checkAxes(numbersOf('axes', givenAxes), src.shape.length) : [...src.shape.keys()];
  const listOf = (name: string, node: Node, count = axes.length): readonly Extent[] =>
    checkArrayLength(name, entriesOf(name, node), count, count);
  const [hasScales, hasSizes] = [scales, sizes].map((node) => node !== undefined && extent.product(node.shape) !== 0);
  if (hasScales === hasSizes) throw new InvalidArgumentError('scales', 'expected either scales or sizes');
  const isCrop = coordinates === 'tf_crop_and_resize';
  if (isCrop && (hasScales || !region)) throw new UnimplementedError('a crop needs sizes and a region');
  const ends = isCrop ? listOf('region', region, 2 * axes.length).map(extent.concrete) : [];
  const ratioOf = (size: Extent, at: number): number =>
    extent.same(size, src.shape[axes[at]]) ? 1 : extent.concrete(size) / extent.concrete(src.shape[axes[at]]);
  const ratios = hasScales ? listOf('scales', scales).map(extent.concrete) : listOf('sizes', sizes).map(ratioOf);
  const common = fit === 'not_larger' ? Math.min(...ratios) : Math.max(...ratios);
  const resizings = axes.flatMap((axis, at): Resizing[] => {
    const [start = 0, end = 1] = [ends[at], ends[axes.length + at]];
    const scale = hasScales || fit === 'stretch' ? ratios[at] : common;
    if (scale === 1 && start === 0 && end === 1) return [];
    const from = extent.concrete(src.shape[axis]);
    const length = hasScales ? Math.floor(Math.fround(from * scale)) : Math.round(from * scale);
    const to = checkInteger(`the size of axis ${axis}`, length, 1, MAX_RESIZED_LENGTH);
    // ONNX's reference aligns with the corner of the fractional size, and ONNX Runtime with that of the real one.
    if (coordinates === 'align_corners' && Math.abs(from * scale - to) > SIZE_TOLERANCE) {
      throw new UnimplementedError('align_corners is ambiguous with a scale that gives no whole size; give sizes');
    }
    return [{ axis, from, to, scale, region: [start, end] }];
  });
  return resizings.sort((a, b) => a.axis - b.axis);
}

/** The shape of a table whose last axis takes the place of `axis` of `src`. */
function shapeAlong(src: Node, axis: number, ...sizes: readonly number[]): number[] {
  return [...sizes, ...src.shape.slice(axis + 1).map(() => 1)];
}

function clamped(sources: Int32Array, { from }: Resizing): Int32Array {
  return sources.map((source) => Math.min(Math.max(source, 0), from - 1));
}

/** `src` at the given positions, which stop at its edges. The axes are in order. */
function pick(src: Node, picks: readonly (readonly [Resizing, Int32Array])[]): Node {
  const resized = (axis: number): Resizing | undefined => picks.find(([resizing]) => resizing.axis === axis)?.[0];
  const lookups = picks.map(([resizing, sources]) =>
    constantNode('s32', shapeAlong(src, resizing.axis, resizing.to), clamped(sources, resizing)),
  );
  const axes = src.shape.map((_, axis) => (resized(axis) ? 'lookup' : axis));
  const shape = src.shape.map((size, axis) => resized(axis)?.to ?? size);
  return gather(src, lookups, axes, shape);
}

function interpolate(src: Node, resizing: Resizing, taps: readonly Tap[]): Node {
  const { axis, to } = resizing;
  if (taps.length <= MAX_UNROLLED_TAPS) {
    return taps
      .map(({ sources, weights }) =>
        map('mul', [pick(src, [[resizing, sources]]), constantNode('f32', shapeAlong(src, axis, to), weights)]),
      )
      .reduce((sum, term) => map('add', [term, sum]));
  }
  const [sources, weights] = [new Int32Array(taps.length * to), new Float32Array(taps.length * to)];
  for (const [at, tap] of taps.entries()) {
    sources.set(tap.sources, at * to);
    weights.set(tap.weights, at * to);
  }
  const picked = take(src, constantNode('s32', [taps.length, to], clamped(sources, resizing)), axis);
  const terms = map('mul', [picked, constantNode('f32', shapeAlong(src, axis, taps.length, to), weights)]);
  return removeAxes(reduce('sum', terms, [axis]), [axis]);
}

function resample(src: Node, resizings: readonly Resizing[], attributes: ResizeAttributes): Node {
  const { algorithm } = attributes;
  if (algorithm === 'nearest') {
    return pick(
      src,
      resizings.map((resizing) => [resizing, nearestSources(resizing, attributes)]),
    );
  }
  if (src.dtype !== 'f32' && !isNarrowNumber(src.dtype)) {
    throw new InvalidArgumentError('src', `expected floats or bytes for ${algorithm}, got ${src.dtype}`);
  }
  // Along the last axis elements may have to be fetched one by one, so that pass gets the smaller tensor.
  const grows = resizings.slice(0, -1).reduce((ratio, { scale }) => ratio * scale, 1) > 1;
  const sums = (grows ? resizings.toReversed() : resizings).reduce(
    (node, resizing) => interpolate(node, resizing, tapsOf(resizing, algorithm, attributes)),
    cast(src, 'f32'),
  );
  return nearest(sums, src.dtype);
}

function fillOutside(crop: Node, resizing: Resizing, attributes: ResizeAttributes): Node {
  const flags = Uint8Array.from(positionsOf(resizing, attributes), (at) => Number(at >= 0 && at <= resizing.from - 1));
  if (!flags.includes(0)) return crop;
  const isInside = constantNode('boolean', shapeAlong(crop, resizing.axis, resizing.to), flags);
  return map('select', [isInside, crop, cast(scalar(attributes.outside), crop.dtype)]);
}

function knownFloats(name: string): OperandDefinition {
  return { name, types: ['f32'], ownType: true, known: true };
}

export const RESIZE_OPS = {
  resize: defineOp({
    operands: [
      tensor('src'),
      ...[knownFloats('scales'), knownIntegers('sizes'), knownIntegers('axes'), knownFloats('region')].map(optional),
    ],
    attributes: RESIZE_ATTRIBUTES,
    lower: (operands, attributes) => {
      const [[src], resizings] = [operands, resizingsOf(operands, attributes)];
      if (resizings.length === 0) return src;
      const result = resample(src, resizings, attributes);
      if (attributes.coordinates !== 'tf_crop_and_resize') return result;
      return resizings.reduce((crop, resizing) => fillOutside(crop, resizing, attributes), result);
    },
  }),
};
