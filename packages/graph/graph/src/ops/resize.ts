// Resizing: lookups and weights that the host works out for each axis.
import { checkArrayLength, checkInteger, InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { constantNode, map } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import { attribute, checkAxes, defineOp, entriesOf, knownIntegers, numbersOf, optional, tensor } from './definition.js';
import { gather } from './indexing.js';

/** The host makes a table with an entry for each output position of an axis. */
const MAX_RESIZED_LENGTH = 2 ** 24;

/** A scale in f32 may miss a whole size by this much. */
const SIZE_TOLERANCE = 1e-3;

interface Resizing {
  readonly axis: number;
  readonly from: number;
  readonly to: number;
  readonly scale: number;
}

/** Where in the source an output position lies. */
const COORDINATES = {
  half_pixel: (at, { scale }) => (at + 0.5) / scale - 0.5,
  half_pixel_symmetric: (at, { from, to, scale }) => (at + 0.5 - to / 2) / scale + from / 2 - 0.5,
  pytorch_half_pixel: (at, { to, scale }) => (to > 1 ? (at + 0.5) / scale - 0.5 : 0),
  align_corners: (at, { from, to }) => (to > 1 ? (at * (from - 1)) / (to - 1) : 0),
  asymmetric: (at, { scale }) => at / scale,
  tf_half_pixel_for_nn: (at, { scale }) => (at + 0.5) / scale,
} satisfies Record<string, (at: number, resizing: Resizing) => number>;

const ROUNDINGS = {
  round_prefer_floor: (position) => Math.ceil(position - 0.5),
  round_prefer_ceil: Math.round,
  floor: Math.floor,
  ceil: Math.ceil,
} satisfies Record<string, (position: number) => number>;

/** Filters as functions of the distance from the position, which are zero from `radius` on. */
const FILTERS = {
  linear: { radius: 1, weight: (distance: number): number => 1 - distance },
  cubic: {
    radius: 2,
    weight: (distance: number, a: number): number =>
      distance <= 1 ? ((a + 2) * distance - a - 3) * distance ** 2 + 1 : a * (distance - 1) * (distance - 2) ** 2,
  },
};

const keysOf = <Table extends object>(table: Table): (keyof Table)[] => Object.keys(table) as (keyof Table)[];

export const resizeCoordinates = keysOf(COORDINATES);
export const resizeRoundings = keysOf(ROUNDINGS);

const ATTRIBUTES = {
  algorithm: attribute.choice(['nearest', 'linear', 'cubic'], 'nearest'),
  coordinates: attribute.choice(resizeCoordinates, 'half_pixel'),
  rounding: attribute.choice(resizeRoundings, 'round_prefer_floor'),
  cubicCoefficient: attribute.number(-0.75),
  /** Drops the taps outside the source and scales the rest up, rather than repeating the edge. */
  excludeOutside: attribute.flag(),
  /** With `sizes`: whether to meet them all, or to keep the proportions within or around them. */
  fit: attribute.choice(['stretch', 'not_larger', 'not_smaller'], 'stretch'),
};

type Attributes = { readonly [Name in keyof typeof ATTRIBUTES]: ReturnType<(typeof ATTRIBUTES)[Name]> };

/** The axes that change. Only their sizes need to be numbers. */
function resizingsOf(
  src: Node,
  axes: readonly number[],
  scales: Node,
  sizes: Node,
  fit: Attributes['fit'],
): Resizing[] {
  const resizing = (axis: number, scale: number, toLength: (exact: number) => number): Resizing => {
    const from = extent.concrete(src.shape[axis]);
    const to = checkInteger(`the size of axis ${axis}`, toLength(from * scale), 1, MAX_RESIZED_LENGTH);
    return { axis, from, to, scale };
  };
  const perAxis = (name: string, node: Node): readonly Extent[] =>
    checkArrayLength(name, entriesOf(name, node), axes.length, axes.length);
  const [hasScales, hasSizes] = [scales, sizes].map((node) => node !== undefined && extent.product(node.shape) !== 0);
  if (hasScales === hasSizes) throw new InvalidArgumentError('scales', 'expected either scales or sizes');
  if (hasScales) {
    const factors = perAxis('scales', scales).map(extent.concrete);
    const toLength = (exact: number): number => Math.floor(Math.fround(exact));
    return axes.flatMap((axis, at) => (factors[at] === 1 ? [] : resizing(axis, factors[at], toLength)));
  }
  const wanted = perAxis('sizes', sizes);
  const ratio = (at: number): number =>
    extent.same(wanted[at], src.shape[axes[at]])
      ? 1
      : extent.concrete(wanted[at]) / extent.concrete(src.shape[axes[at]]);
  const ratios = [...axes.keys()].map(ratio);
  const common = fit === 'not_larger' ? Math.min(...ratios) : Math.max(...ratios);
  return axes.flatMap((axis, at) => {
    const scale = fit === 'stretch' ? ratios[at] : common;
    return scale === 1 ? [] : resizing(axis, scale, Math.round);
  });
}

function positionsOf(resizing: Resizing, { algorithm, coordinates }: Attributes): number[] {
  // Other runtimes work in f32, which decides the ties of `nearest`.
  const positions = Array.from({ length: resizing.to }, (_, at) => COORDINATES[coordinates](at, resizing));
  return algorithm === 'nearest' ? positions.map(Math.fround) : positions;
}

/** A table that lies along `axis` of `src`. */
function tableAlong(src: Node, axis: number, data: Int32Array | Float32Array): Node {
  const shape = [data.length, ...src.shape.slice(axis + 1).map(() => 1)];
  return constantNode(data instanceof Int32Array ? 's32' : 'f32', shape, data);
}

/** `src` at the given positions, which stop at its edges. The axes are in order. */
function pick(src: Node, picks: readonly (readonly [Resizing, readonly number[]])[]): Node {
  const resized = (axis: number): Resizing | undefined => picks.find(([resizing]) => resizing.axis === axis)?.[0];
  const lookups = picks.map(([{ axis, from }, positions]) =>
    tableAlong(
      src,
      axis,
      Int32Array.from(positions, (position) => Math.min(Math.max(position, 0), from - 1)),
    ),
  );
  const axes = src.shape.map((_, axis) => (resized(axis) ? 'lookup' : axis));
  const shape = src.shape.map((size, axis) => resized(axis)?.to ?? size);
  return gather(src, lookups, axes, shape);
}

function interpolate(src: Node, resizing: Resizing, filter: keyof typeof FILTERS, attributes: Attributes): Node {
  const { radius, weight } = FILTERS[filter];
  const positions = positionsOf(resizing, attributes);
  const taps = Array.from({ length: 2 * radius }, (_, tap) => {
    const sources = positions.map((position) => Math.floor(position) + tap + 1 - radius);
    const isDropped = (source: number): boolean => attributes.excludeOutside && (source < 0 || source >= resizing.from);
    const weights = sources.map((source, at) =>
      isDropped(source) ? 0 : weight(Math.abs(source - positions[at]), attributes.cubicCoefficient),
    );
    return { sources, weights };
  });
  const totals = positions.map((_, at) => taps.reduce((sum, { weights }) => sum + weights[at], 0));
  const terms = taps.map(({ sources, weights }) => {
    const table = tableAlong(
      src,
      resizing.axis,
      Float32Array.from(weights, (value, at) => value / totals[at]),
    );
    return map('mul', [pick(src, [[resizing, sources]]), table]);
  });
  return terms.reduce((sum, term) => map('add', [term, sum]));
}

export const RESIZE_OPS = {
  resize: defineOp({
    operands: [
      tensor('src'),
      optional({ name: 'scales', types: ['f32'], ownType: true, known: true }),
      optional(knownIntegers('sizes')),
      optional(knownIntegers('axes')),
    ],
    attributes: ATTRIBUTES,
    lower: ([src, scales, sizes, givenAxes], attributes) => {
      const axes = givenAxes ? checkAxes(numbersOf('axes', givenAxes), src.shape.length) : [...src.shape.keys()];
      const resizings = resizingsOf(src, axes, scales, sizes, attributes.fit).sort((a, b) => a.axis - b.axis);
      const { algorithm, rounding } = attributes;
      // ONNX's specification aligns with the corner of the fractional size, and ONNX Runtime with that of the real one.
      const isFractional = ({ from, to, scale }: Resizing): boolean => Math.abs(from * scale - to) > SIZE_TOLERANCE;
      if (attributes.coordinates === 'align_corners' && resizings.some(isFractional)) {
        throw new UnimplementedError('align_corners is ambiguous with a scale that gives no whole size; give sizes');
      }
      if (resizings.length === 0) return src;
      if (algorithm === 'nearest') {
        const round = ROUNDINGS[rounding];
        return pick(
          src,
          resizings.map((resizing) => [resizing, positionsOf(resizing, attributes).map(round)]),
        );
      }
      if (src.dtype !== 'f32') throw new InvalidArgumentError('src', `expected f32 for ${algorithm}, got ${src.dtype}`);
      // Along the last axis elements may have to be fetched one by one, so that pass gets the smaller tensor.
      const grows = resizings.slice(0, -1).reduce((ratio, { scale }) => ratio * scale, 1) > 1;
      return (grows ? resizings.toReversed() : resizings).reduce(
        (node, resizing) => interpolate(node, resizing, algorithm, attributes),
        src,
      );
    },
  }),
};
