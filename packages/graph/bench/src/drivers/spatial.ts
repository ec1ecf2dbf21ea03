// Keyed descriptors without a window: a batch, channels, and up to three spatial axes.
import { InvalidArgumentError, type Shape } from '@tsdnn/core';
import type { KeyedDescriptor } from '../input/descriptors.js';

const AXIS_LETTERS = ['d', 'h', 'w'];

const DEFAULT_BATCH = 2;

/** Such as `id`, `ih` and `iw` for `i`. */
export function spatialKeys(initials: string): string[] {
  return [...initials].flatMap((key) => AXIS_LETTERS.map((letter) => key + letter));
}

export function requireKey(values: KeyedDescriptor['values'], key: string, fallback?: number): number {
  const value = values[key] ?? fallback;
  if (value) return value;
  throw new InvalidArgumentError(key, `expected a value of at least 1, got ${value ?? 'none'}`);
}

/** Outermost first. Only `w` makes one axis, `h` two and `d` three; absent inner axes copy the outermost. */
export function parseAxes<Axis>(parseAxis: (letter: string) => Axis | undefined): Axis[] {
  const [depth, height, width] = AXIS_LETTERS.map(parseAxis);
  if (depth && !height !== !width) {
    throw new InvalidArgumentError('descriptor', 'has a depth, so expected both a height and a width, or neither');
  }
  if (depth) return [depth, height ?? depth, width ?? depth];
  if (height) return [height, width ?? height];
  return width ? [width] : [];
}

export interface Image {
  readonly name: string;
  readonly batch: number;
  readonly channels: number;
}

export function parseImage({ values, name }: KeyedDescriptor): Image {
  return { name, batch: values.mb ?? DEFAULT_BATCH, channels: requireKey(values, 'ic') };
}

export function parseSpatialSizes({ values }: KeyedDescriptor): Shape {
  return parseAxes((letter) => values[`i${letter}`] || undefined);
}

/** The canonical text of one key of each axis. If the axes are `alike`, the outermost stands for all. */
export function formatAxes(key: string, sizes: readonly number[], alike = new Set(sizes).size === 1): string {
  const letters = AXIS_LETTERS.slice(-sizes.length);
  // A negative padding cannot be typed, and is derived again from the sizes.
  return (alike ? sizes.slice(0, 1) : sizes).map((size, axis) => (size < 0 ? '' : key + letters[axis] + size)).join('');
}

/** The name and the canonical descriptor. `rest` follows the channels, and `groups` comes first. */
export function nameImage(
  { name, batch, channels }: Image,
  rest: string,
  groups?: number,
): { name: string; descriptor: string } {
  const start = (groups ? `g${groups}` : '') + (batch === DEFAULT_BATCH ? '' : `mb${batch}`);
  return { name, descriptor: `${start}ic${channels}${rest}${name && `n${name}`}` };
}

/** With the batch that `--mb` gives, unless that is 0. */
export function withBatch<Geometry extends Image>(geometry: Geometry, batch: number): Geometry {
  return { ...geometry, batch: batch || geometry.batch };
}
