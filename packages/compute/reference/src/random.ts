// Seeded test data: the same seed gives the same values everywhere.
import { type DataType, elementCount, type Shape } from '@tsdnn/core';
import { formatOf } from './encoding.js';
import { indexOf, type Tensor } from './tensor.js';

/** 2^32 divided by the golden ratio: an odd step that visits every 32-bit state. */
const STEP = 0x9e3779b9 | 0;

/** The positions at each end of an axis that count as its border, where padding and partial tiles lie. */
const BORDER_WIDTH = 3;

/** MurmurHash3's finaliser: each bit of the input reaches each bit of the output. */
function scramble(bits: number): number {
  const first = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

/** A generator of numbers that are uniform in [0, 1). */
export function createRandom(seed: number): () => number {
  // In a typed array, the state is never boxed.
  const state = Int32Array.of(scramble(seed));
  return () => {
    state[0] += STEP;
    return (scramble(state[0]) >>> 0) / 2 ** 32;
  };
}

export interface RandomOptions {
  readonly seed: number;
  /** Default: -1. */
  readonly min?: number;
  /** Default: 1. */
  readonly max?: number;
}

/** Uniform real values that use all of f32's precision. */
export function randomTensor(shape: Shape, { seed, min = -1, max = 1 }: RandomOptions): Tensor<Float32Array> {
  const random = createRandom(seed);
  const data = new Float32Array(elementCount(shape));
  for (let index = 0; index < data.length; index++) data[index] = min + (max - min) * random();
  return { shape, data };
}

/** Values that the type holds exactly. Unless the range is given, an integer type fills all of its own. */
export function randomValues(shape: Shape, dtype: DataType, options: RandomOptions): Tensor<Float64Array> {
  const format = formatOf(dtype);
  const { isInteger, round } = format;
  const min = Math.max(options.min ?? (isInteger ? format.min : -1), format.min);
  const max = Math.min(options.max ?? (isInteger ? format.max : 1), format.max);
  const [start, width] = isInteger ? [Math.ceil(min), Math.floor(max) - Math.ceil(min) + 1] : [min, max - min];
  const random = createRandom(options.seed);
  const data = new Float64Array(elementCount(shape));
  for (let index = 0; index < data.length; index++) {
    const step = width * random();
    data[index] = isInteger ? start + Math.floor(step) : round(start + step);
  }
  return { shape, data };
}

/**
 * `count` distinct row-major indices in ascending order, or all of them if there are no more. The corners come first.
 * Of the others half are uniform, and half have each coordinate on a border with even odds.
 */
export function sampleIndices(shape: Shape, count: number, seed: number): number[] {
  const total = elementCount(shape);
  if (total <= count) return Array.from({ length: total }, (_, index) => index);

  const chosen = new Set<number>();
  for (let corner = 0; corner < 2 ** shape.length && chosen.size < count; corner++) {
    const coordinates = shape.map((size, axis) => ((corner >> axis) & 1) * (size - 1));
    chosen.add(indexOf(shape, coordinates));
  }
  const random = createRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const onBorder = (size: number): number => {
    const depth = below(Math.min(size, BORDER_WIDTH));
    return below(2) ? depth : size - 1 - depth;
  };
  while (chosen.size < count) {
    const favoursBorders = below(2);
    const coordinates = shape.map((size) => (favoursBorders && below(2) ? onBorder(size) : below(size)));
    chosen.add(indexOf(shape, coordinates));
  }
  return [...chosen].sort((first, second) => first - second);
}
