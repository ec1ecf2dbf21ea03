// The positions and weights of a resize along one axis, which the host works out.
import { checkInteger } from '@tsdnn/core';
import { attribute, type CheckedAttributes } from './definition.js';

/** The host makes tables with an entry for each tap of each output position of an axis. */
const MAX_TABLE_ENTRIES = 2 ** 26;

export interface Resizing {
  readonly axis: number;
  readonly from: number;
  readonly to: number;
  readonly scale: number;
  /** For a crop, its start and end, where 0 is the first element and 1 the last. */
  readonly region?: readonly number[];
}

/** For each output position, an element of the source, which may lie beyond its edge, and that element's share. */
export interface Tap {
  readonly sources: Int32Array;
  readonly weights: Float32Array;
}

const betweenCorners = (at: number, { from, to }: Resizing): number => (to > 1 ? (at * (from - 1)) / (to - 1) : 0);

/** Where in the source an output position lies. */
const COORDINATES = {
  half_pixel: (at, { scale }) => (at + 0.5) / scale - 0.5,
  half_pixel_symmetric: (at, { from, to, scale }) => (at + 0.5 - to / 2) / scale + from / 2 - 0.5,
  pytorch_half_pixel: (at, { to, scale }) => (to > 1 ? (at + 0.5) / scale - 0.5 : 0),
  align_corners: betweenCorners,
  pytorch_align_corners: betweenCorners,
  asymmetric: (at, { scale }) => at / scale,
  tf_half_pixel_for_nn: (at, { scale }) => (at + 0.5) / scale,
  tf_crop_and_resize: (at, { from, to, region: [start, end] = [0, 1] }) =>
    Math.fround((from - 1) * (start + (end - start) * (to > 1 ? at / (to - 1) : 0.5))),
} satisfies Record<string, (at: number, resizing: Resizing) => number>;

const ROUNDINGS = {
  round_prefer_floor: (position) => Math.ceil(position - 0.5),
  round_prefer_ceil: Math.round,
  floor: Math.floor,
  ceil: Math.ceil,
  /** As ONNX did before opset 11. */
  ceil_if_shrinking: (position, scale) => (scale < 1 ? Math.ceil(position) : Math.floor(position)),
} satisfies Record<string, (position: number, scale: number) => number>;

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

export const RESIZE_ATTRIBUTES = {
  algorithm: attribute.choice(['nearest', 'linear', 'cubic'], 'nearest'),
  coordinates: attribute.choice(resizeCoordinates, 'half_pixel'),
  rounding: attribute.choice(resizeRoundings, 'round_prefer_floor'),
  cubicCoefficient: attribute.number(-0.75),
  /** Drops the taps outside the source and scales the rest up, rather than repeating the edge. */
  excludeOutside: attribute.flag(),
  /** Widens the filter of an axis that shrinks, so that every element counts. */
  antialias: attribute.flag(),
  /** What a crop has outside the source. */
  outside: attribute.number(0),
  /** With `sizes`: whether to meet them all, or to keep the proportions within or around them. */
  fit: attribute.choice(['stretch', 'not_larger', 'not_smaller'], 'stretch'),
};

export type ResizeAttributes = CheckedAttributes<typeof RESIZE_ATTRIBUTES>;

export function positionsOf(resizing: Resizing, { coordinates }: ResizeAttributes): number[] {
  return Array.from({ length: resizing.to }, (_, at) => COORDINATES[coordinates](at, resizing));
}

export function nearestSources(resizing: Resizing, attributes: ResizeAttributes): Int32Array {
  // Other runtimes work in f32, which decides the ties.
  return Int32Array.from(positionsOf(resizing, attributes), (at) =>
    ROUNDINGS[attributes.rounding](Math.fround(at), resizing.scale),
  );
}

export function tapsOf(resizing: Resizing, filter: keyof typeof FILTERS, attributes: ResizeAttributes): Tap[] {
  const { radius, weight } = FILTERS[filter];
  const { from, to, scale } = resizing;
  const widening = attributes.antialias ? Math.max(1, 1 / scale) : 1;
  const reach = Math.ceil(radius * widening);
  checkInteger(`the taps of axis ${resizing.axis}`, 2 * reach * to, 0, MAX_TABLE_ENTRIES);
  const taps = Array.from({ length: 2 * reach }, () => ({
    sources: new Int32Array(to),
    weights: new Float32Array(to),
  }));
  for (const [at, position] of positionsOf(resizing, attributes).entries()) {
    const first = Math.floor(position) + 1 - reach;
    const shares = taps.map((_, tap) => {
      const distance = Math.abs(first + tap - position) / widening;
      const isDropped = attributes.excludeOutside && (first + tap < 0 || first + tap >= from);
      return isDropped || distance >= radius ? 0 : weight(distance, attributes.cubicCoefficient);
    });
    const total = shares.reduce((sum, share) => sum + share);
    for (const [tap, { sources, weights }] of taps.entries()) {
      sources[at] = first + tap;
      weights[at] = shares[tap] / total;
    }
  }
  return taps;
}
