// The importer of RoiAlign, with which two-stage detectors pool each proposed box to a fixed size.
import { checkInteger } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  cast,
  concat,
  floats,
  gather,
  indices,
  knownIntegers,
  map,
  type Node,
  numbersOf,
  reduce,
  removeAxes,
  reshape,
  slice,
  transpose,
} from '@tsdnn/graph/lowering';
import type { Extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { add, div, expectRank, expectShape, mul, ones, positionsAlong, select, sizeAs, sub } from './nodes.js';
import { clampedPixel, type Tap } from './sampling.js';

/** Along each side of a bin. It bounds the work for a box far larger than its image. */
const MAX_SAMPLES = 1024;

interface Alignment {
  /** The result's height and width. */
  readonly bins: readonly number[];
  readonly scale: number;
  readonly isCentered: boolean;
  /** The samples along each side of a bin, or 0 for one in each pixel. */
  readonly ratio: number;
}

/** The boxes along one axis. Each part is [boxes, 1, 1]. */
interface Span {
  readonly start: Node;
  readonly binSize: Node;
  readonly samples: Node;
}

/** Down the image, and then across it. */
function spansOf(boxes: Node, { bins, scale, isCentered, ratio }: Alignment): Span[] {
  const [count] = expectRank('rois', boxes, 2);
  const corners = reshape(expectShape('rois', boxes, [count, 4]), [count, 4, 1]);
  return bins.map((binCount, axis) => {
    const [start, end] = [1, 3].map((y) => sub(mul(slice(corners, 1, y - axis, 1), scale), isCentered ? 0.5 : 0));
    const binSize = div(isCentered ? sub(end, start) : map('max', [sub(end, start), 1]), binCount);
    const pixels = select(map('gt', [binSize, 0]), map('ceil', [binSize]), 0);
    return { start, binSize, samples: ratio > 0 ? sizeAs('f32', ratio) : pixels };
  });
}

/** [boxes, bins, taps], with two taps for each of `most` samples. A box that has fewer repeats its last. */
function tapsOf({ start, binSize, samples }: Span, bins: number, most: number, size: Extent, isMean: boolean): Tap {
  const halves = mul(positionsAlong([2 * most], 0, 'f32'), 0.5);
  const sample = map('floor', [halves]);
  const isUpper = map('ne', [halves, sample]);
  const count = map('max', [samples, 1]);
  const within = div(mul(add(map('min', [sample, sub(count, 1)]), 0.5), binSize), count);
  const position = add(add(start, mul(positionsAlong([bins, 1], 0, 'f32'), binSize)), within);
  const inside = clampedPixel(position, size);
  const below = map('floor', [inside]);
  const share = select(isUpper, sub(inside, below), sub(1, sub(inside, below)));
  const isNear = map('and', [map('ge', [position, -1]), map('le', [position, sizeAs('f32', size)])]);
  const counts = map('and', [isNear, map('lt', [isMean ? sample : 0, samples])]);
  return {
    index: cast(clampedPixel(add(below, cast(isUpper, 'f32')), size), 's32'),
    weight: select(counts, isMean ? div(share, count) : share, 0),
  };
}

/** The most samples that any box has, along each axis. Reading them ends a stage of the run. */
function mostSamples(node: OnnxNode, alignment: Alignment): Value {
  const lower = ([boxes]: readonly Node[]): Node => {
    const maxima = spansOf(boxes, alignment).map(({ samples }) => reduce('max', samples, [0]));
    return cast(map('clip', [reshape(concat(maxima, 0), [2])], 1, MAX_SAMPLES + 1), 's32');
  };
  return node.lower([floats('rois')], lower, { operands: [node.input(1)], types: ['s32'] })[0];
}

/** The mode `max` takes the largest weighted tap, as ONNX's tests and ONNX Runtime do. */
function roiAlign(node: OnnxNode): Value[] {
  const isMean = node.choice('mode', ['avg', 'max']) === 'avg';
  const coordinates = node.choice(
    'coordinate_transformation_mode',
    node.opset < 16 ? ['output_half_pixel', 'half_pixel'] : ['half_pixel', 'output_half_pixel'],
  );
  const alignment: Alignment = {
    bins: [node.size('output_height', 1), node.size('output_width', 1)],
    scale: node.float('spatial_scale') ?? 1,
    isCentered: coordinates === 'half_pixel',
    // PyTorch may write -1 for 0.
    ratio: Math.max(node.size('sampling_ratio', 0, -1), 0),
  };
  const { bins, ratio } = alignment;
  const lower = ([x, boxes, items, limits]: readonly Node[]): Node => {
    const [, channels, ...sizes] = expectRank('X', x, 4);
    const [spans, [count]] = [spansOf(boxes, alignment), boxes.shape];
    const most = numbersOf('samples', limits).map((own) => checkInteger('the samples of a bin', own, 1, MAX_SAMPLES));
    // The channels come last, so that each tap is a run of them.
    const shape = [count, ...bins, 2 * most[0], 2 * most[1], channels];
    const [rows, columns] = spans.map((span, axis): Tap => {
      const { index, weight } = tapsOf(span, bins[axis], most[axis], sizes[axis], isMean);
      const own = shape.map((size, at) => ([0, 1 + axis, 3 + axis].includes(at) ? size : 1));
      return { index: reshape(index, own), weight: reshape(weight, own) };
    });
    const item = reshape(expectShape('batch_indices', items, [count]), [count, ...ones(shape.length - 1)]);
    const taps = gather(
      transpose(x, [0, 2, 3, 1]),
      [item, rows.index, columns.index],
      ['lookup', 'lookup', 'lookup', shape.length - 1],
      shape,
    );
    const pooled = reduce(isMean ? 'sum' : 'max', mul(taps, mul(rows.weight, columns.weight)), [3, 4]);
    return transpose(removeAxes(pooled, [3, 4]), [0, 3, 1, 2]);
  };
  const operands = [
    node.input(0),
    node.input(1),
    node.input(2),
    ratio > 0 ? [ratio, ratio] : mostSamples(node, alignment),
  ];
  return node.lower([floats('X'), floats('rois'), indices('batch_indices'), knownIntegers('samples')], lower, {
    operands,
  });
}

export const REGION_IMPORTERS: Importers = { RoiAlign: roiAlign };
