// Importers of the ops that read an image at positions that come from data.
import type { Value } from '@tsdnn/graph';
import {
  cast,
  checkRank,
  checkSizes,
  entriesOf,
  floats,
  gather,
  knownIntegers,
  map,
  type Node,
  reshape,
  slice,
} from '@tsdnn/graph/lowering';
import type { Extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { add, div, expectRank, expectShape, misfit, mul, ones, positionsAlong, select, sizeAs, sub } from './nodes.js';

/** The slope that bicubic sampling has at a distance of one pixel. */
const CUBIC_COEFFICIENT = -0.75;

/** The taps of all axes are multiplied out. */
const MAX_SAMPLED_AXES = 3;

interface Sampling {
  readonly filter: 'nearest' | 'linear' | 'cubic';
  readonly padding: 'zeros' | 'border' | 'reflection';
  readonly alignsCorners: boolean;
}

/** A pixel along one axis, as s32, and its share. */
interface Tap {
  readonly index: Node;
  readonly weight: Node;
}

/** Each whole position that the filter reads, with its weight. */
function filterAt(position: Node, filter: 'linear' | 'cubic'): [Node, Node][] {
  const below = map('floor', [position]);
  const fraction = sub(position, below);
  const rest = sub(1, fraction);
  const a = CUBIC_COEFFICIENT;
  const near = (distance: Node): Node => add(mul(sub(mul(distance, a + 2), a + 3), map('square', [distance])), 1);
  const far = (beyond: Node, short: Node): Node => mul(mul(beyond, a), map('square', [short]));
  if (filter === 'linear') return [rest, fraction].map((weight, at) => [add(below, at), weight]);
  const weights = [far(fraction, rest), near(fraction), near(rest), far(rest, fraction)];
  return weights.map((weight, at) => [add(below, at - 1), weight]);
}

/** `coordinate` runs from -1 to 1 across an axis of `size` pixels. */
function tapsOf(coordinate: Node, size: Extent, { filter, padding, alignsCorners }: Sampling): Tap[] {
  const [start, span] = [alignsCorners ? 0 : -0.5, sub(sizeAs('f32', size), Number(alignsCorners))];
  const position = add(mul(mul(add(coordinate, 1), span), 0.5), start);
  const folded = (pixel: Node): Node => {
    if (padding !== 'reflection') return pixel;
    const phase = map('remainder', [map('abs', [sub(pixel, start)]), map('max', [mul(span, 2), 1])]);
    return add(sub(span, map('abs', [sub(phase, span)])), start);
  };
  const last = sub(sizeAs('f32', size), 1);
  const taps =
    filter === 'nearest' ? [[map('round', [folded(position)]), sizeAs('f32', 1)]] : filterAt(position, filter);
  return taps.map(([given, weight]) => {
    const pixel = filter === 'nearest' ? given : folded(given);
    // A NaN fails the comparison, and so reads the first pixel.
    const inside = select(map('gt', [pixel, 0]), map('min', [pixel, last]), 0);
    return {
      index: cast(inside, 's32'),
      weight: padding === 'zeros' ? select(map('eq', [pixel, inside]), weight, 0) : weight,
    };
  });
}

function gridSample(node: OnnxNode): Value[] {
  const mode = node.choice('mode', ['linear', 'bilinear', 'nearest', 'cubic', 'bicubic']);
  const sampling: Sampling = {
    filter: mode === 'bilinear' ? 'linear' : mode === 'bicubic' ? 'cubic' : mode,
    padding: node.choice('padding_mode', ['zeros', 'border', 'reflection']),
    alignsCorners: node.flag('align_corners'),
  };
  return node.lower([floats('x'), floats('grid')], ([x, grid]) => {
    checkRank('x', x, 3);
    const [batch, channels, ...sizes] = x.shape;
    if (sizes.length > MAX_SAMPLED_AXES) throw misfit('x', x, `at most ${MAX_SAMPLED_AXES} spatial axes`);
    const points = expectRank('grid', grid, x.shape.length).slice(1, -1);
    expectShape('grid', grid, [batch, ...points, sizes.length]);
    const taps = sizes.map((size, axis) => {
      const coordinate = slice(grid, sizes.length + 1, sizes.length - 1 - axis, 1);
      return tapsOf(reshape(coordinate, [batch, 1, ...points]), size, sampling);
    });
    const sample = (chosen: readonly Node[]): Node =>
      chosen.length === sizes.length
        ? gather(x, chosen, [0, 1, ...sizes.map(() => 'lookup' as const)], [batch, channels, ...points])
        : taps[chosen.length].map(({ index, weight }) => mul(sample([...chosen, index]), weight)).reduce(add);
    return sample([]);
  });
}

function affineGrid(node: OnnxNode): Value[] {
  const alignsCorners = node.flag('align_corners');
  return node.lower([floats('theta'), knownIntegers('size')], ([theta, size]) => {
    const [batch, , ...sizes] = checkSizes('size', entriesOf('size', size));
    const { length } = sizes;
    if (length === 0) throw misfit('size', size, 'at least 3 sizes');
    expectShape('theta', theta, [batch, length, length + 1]);
    const column = (at: number): Node => reshape(slice(theta, 2, at, 1), [batch, ...ones(length), length]);
    return sizes.reduce((sum: Node, count, axis) => {
      const steps = add(positionsAlong([...sizes, length], axis, 'f32'), alignsCorners ? 0 : 0.5);
      const span = map('max', [sub(sizeAs('f32', count), Number(alignsCorners)), 1]);
      return add(sum, mul(sub(div(mul(steps, 2), span), 1), column(length - 1 - axis)));
    }, column(length));
  });
}

export const SAMPLING_IMPORTERS: Importers = { AffineGrid: affineGrid, GridSample: gridSample };
