// Importers of the ops that read an image at positions that come from data.
import type { Value } from '@tsdnn/graph';
import {
  applyOp,
  cast,
  checkRank,
  checkSizes,
  entriesOf,
  expand,
  floats,
  gather,
  knownIntegers,
  map,
  type Node,
  optional,
  reshape,
  type Sizes,
  slice,
  transpose,
} from '@tsdnn/graph/lowering';
import { type Extent, extent, type Window } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { windowOf } from './layers.js';
import {
  add,
  div,
  expectRank,
  expectShape,
  misfit,
  mul,
  ones,
  partOf,
  positionsAlong,
  select,
  sizeAs,
  sub,
} from './nodes.js';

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
export interface Tap {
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

/** The nearest position on an axis of `size` pixels. A NaN fails the comparison, and so gives the first pixel. */
export function clampedPixel(position: Node, size: Extent): Node {
  return select(map('gt', [position, 0]), map('min', [position, sub(sizeAs('f32', size), 1)]), 0);
}

/** Beyond the edge it reads the nearest pixel, or counts for nothing. */
function tapAt(pixel: Node, weight: Node, size: Extent, isZeroOutside: boolean): Tap {
  const inside = clampedPixel(pixel, size);
  return { index: cast(inside, 's32'), weight: isZeroOutside ? select(map('eq', [pixel, inside]), weight, 0) : weight };
}

/** The weighted sum of what `read` gives for each choice of one tap along every axis. */
function blend([taps, ...rest]: readonly (readonly Tap[])[], read: (pixel: readonly Node[]) => Node): Node {
  if (!taps) return read([]);
  return taps
    .map(({ index, weight }) =>
      mul(
        blend(rest, (pixel) => read([index, ...pixel])),
        weight,
      ),
    )
    .reduce(add);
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
  const tap = (pixel: Node, weight: Node): Tap => tapAt(pixel, weight, size, padding === 'zeros');
  if (filter === 'nearest') return [tap(map('round', [folded(position)]), sizeAs('f32', 1))];
  return filterAt(position, filter).map(([pixel, weight]) => tap(folded(pixel), weight));
}

function spatialSizesOf(x: Node): Sizes {
  checkRank('x', x, 3);
  if (x.shape.length - 2 > MAX_SAMPLED_AXES) throw misfit('x', x, `at most ${MAX_SAMPLED_AXES} spatial axes`);
  return x.shape.slice(2);
}

function gridSample(node: OnnxNode): Value[] {
  const mode = node.choice('mode', ['linear', 'bilinear', 'nearest', 'cubic', 'bicubic']);
  const sampling: Sampling = {
    filter: mode === 'bilinear' ? 'linear' : mode === 'bicubic' ? 'cubic' : mode,
    padding: node.choice('padding_mode', ['zeros', 'border', 'reflection']),
    alignsCorners: node.flag('align_corners'),
  };
  return node.lower([floats('x'), floats('grid')], ([x, grid]) => {
    const [sizes, [batch, channels]] = [spatialSizesOf(x), x.shape];
    const points = expectRank('grid', grid, x.shape.length).slice(1, -1);
    expectShape('grid', grid, [batch, ...points, sizes.length]);
    const taps = sizes.map((size, axis) => {
      const coordinate = slice(grid, sizes.length + 1, sizes.length - 1 - axis, 1);
      return tapsOf(reshape(coordinate, [batch, 1, ...points]), size, sampling);
    });
    const axes = [0, 1, ...sizes.map(() => 'lookup' as const)];
    return blend(taps, (pixel) => gather(x, pixel, axes, [batch, channels, ...points]));
  });
}

/** What each window reads once its taps are moved by `offsets`, as [batch, points, taps, offset groups, channels]. */
function deformedWindows([x, offsets, mask]: readonly Node[], { op, shape }: Node, groups: number): Node {
  const [sizes, [batch, , ...counts]] = [spatialSizesOf(x), shape];
  const { kernel, strides, dilations, padding } = (op as { window: Window }).window;
  const [points, taps, channels] = [extent.product(counts), extent.product(kernel), partOf('x', x, 1, groups)];
  const arranged = (name: string, given: Node, parts: number): Node => {
    expectShape(name, given, [batch, extent.multiply(taps, groups * parts), ...counts]);
    return transpose(reshape(given, [batch, groups, taps, parts, points]), [0, 4, 2, 1, 3]);
  };
  const moves = arranged('offset', offsets, sizes.length);
  const along = (space: Sizes, axis: number, step: number): Node =>
    reshape(expand(mul(positionsAlong(space, axis, 'f32'), step), space), [extent.product(space), 1, 1]);
  const tapsByAxis = sizes.map((size, axis) => {
    const corners = sub(reshape(along(counts, axis, strides[axis]), [points, 1, 1, 1]), sizeAs('f32', padding[axis]));
    const position = add(add(corners, along(kernel, axis, dilations[axis])), slice(moves, 4, axis, 1));
    return filterAt(position, 'linear').map(([pixel, weight]) => tapAt(pixel, weight, size, true));
  });
  // With the channels last, each tap is a run of them.
  const grouped = transpose(reshape(x, [batch, groups, channels, ...sizes]), [
    0,
    ...sizes.map((_, axis) => 3 + axis),
    1,
    2,
  ]);
  const axes = [0, ...sizes.map(() => 'lookup' as const), 3, 4];
  const values = blend(tapsByAxis, (pixel) => gather(grouped, pixel, axes, [batch, points, taps, groups, channels]));
  return mask ? mul(values, arranged('mask', mask, 1)) : values;
}

/** A product of the deformed windows with the weights. */
function deformableConvolution(node: OnnxNode): Value[] {
  node.ignore('kernel_shape');
  const [window, groups, offsetGroups] = [windowOf(node), node.size('group', 1), node.size('offset_group', 1)];
  const lower = ([x, weights, offsets, bias, mask, filters]: readonly Node[]): Node => {
    // The plain convolution checks the shapes and gives the window. Where a tensor is empty, it is the result too.
    const plain = applyOp('convolution', [x, weights], { ...window, groups });
    if (plain.op.kind !== 'convolution') return applyOp('convolution', [x, weights, bias], { ...window, groups });
    const windows = deformedWindows([x, offsets, mask], plain, offsetGroups);
    const [[batch, points, taps], [outputs, inputs]] = [windows.shape, weights.shape];
    const depth = extent.multiply(taps, inputs);
    const byGroup = transpose(reshape(windows, [batch, points, taps, groups, inputs]), [0, 1, 3, 2, 4]);
    const columns = transpose(reshape(byGroup, [batch, points, extent.multiply(groups, depth)]), [0, 2, 1]);
    return reshape(
      applyOp('convolution', [columns, reshape(filters, [outputs, depth, 1]), bias], { groups }),
      plain.shape,
    );
  };
  // As an op of its own, this runs once if the weights are constants.
  const [filters] = node.lower(
    [floats('W')],
    ([weights]) => {
      checkRank('W', weights, 3);
      return transpose(weights, [...[...weights.shape.keys()].toSpliced(1, 1), 1]);
    },
    { operands: [node.input(1)] },
  );
  const [x, weights, offsets, bias, mask] = node.inputsUpTo(5);
  const schema = [...['X', 'W', 'offset'].map(floats), ...['B', 'mask', 'W'].map(floats).map(optional)];
  return node.lower(schema, lower, { operands: [x, weights, offsets, bias, mask, filters] });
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

export const SAMPLING_IMPORTERS: Importers = {
  AffineGrid: affineGrid,
  DeformConv: deformableConvolution,
  GridSample: gridSample,
};
