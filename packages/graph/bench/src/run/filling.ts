// The seeded values of a problem's inputs: real numbers and full-range integers, where benchdnn's small integers would
// hide lost precision and saturation.

import { type DataType, elementCount, type MemoryDescriptor, type Shape, type TypedArray } from '@tsdnn/core';
import { createRandom, encode, formatOf, randomValues, roundTo, type Tensor } from '@tsdnn/reference';
import { FPMATH_TYPES } from '../attributes/attributes.js';
import type { Range } from '../drivers/driver.js';
import type { Problem } from '../problem.js';

/** Sums of a few s32 values of this size are exact in f32, in which oneDNN defines the arithmetic on them. */
const WIDE_INTEGER = 2 ** 20;

/** Floats that end up in an integer type are this large, so that they are not all rounded to 0 or ±1. */
const QUANTIZED_REACH = 16;

/** Too many values for a branch predictor, and quick to make. */
const PATTERN_LENGTH = 2 ** 13;

const SCALE_EXPONENTS: Range = [-3, 1];
const ZERO_POINT_RANGE: Range = [-7, 7];

/** An argument has the same values in every pass that takes it. */
function seedOf(name: string): number {
  return [...name].reduce((seed, letter) => (Math.imul(seed, 31) + letter.charCodeAt(0)) | 0, 0);
}

/** `shape` is the descriptor's, or a smaller one for a sample of the values, which a driver's `fill` may ignore. */
export function fillInput(problem: Problem, name: string, { dtype }: MemoryDescriptor, shape: Shape): Tensor {
  const seed = seedOf(name);
  const constant = problem.constants[name];
  const mapped = (tensor: Tensor<Float64Array>, change: (value: number) => number): Tensor => ({
    shape,
    data: tensor.data.map((value) => roundTo(dtype, change(value))),
  });
  const uniform = (type: DataType, [min, max]: Range): Tensor<Float64Array> =>
    randomValues(shape, type, { seed, min, max });

  const own = problem.fill?.(name, shape, dtype, seed);
  if (own) return own;
  if (constant !== undefined) return mapped(uniform('f64', [0, 0]), () => constant);
  if (name.endsWith('ZeroPoints')) return uniform(dtype, ZERO_POINT_RANGE);
  if (name.endsWith('Scales')) {
    return mapped(uniform(mayNarrow(problem) ? 's32' : 'f64', SCALE_EXPONENTS), (exponent) => 2 ** exponent);
  }
  const tensor = uniform(dtype, rangeOf(problem, name, dtype));
  if (formatOf(dtype).isInteger) return name === 'weights' ? mapped(tensor, thinning(problem, dtype)) : tensor;
  const narrowTypes: readonly DataType[] = FPMATH_TYPES[problem.attributes.fpmath ?? 'strict'];
  return narrowTypes.length > 0 ? mapped(tensor, (value) => narrowTypes.reduceRight(roundInto, value)) : tensor;
}

/** Values to repeat over an argument that is only timed. */
export function patternOf(problem: Problem, name: string, descriptor: MemoryDescriptor): TypedArray {
  const length = Math.min(PATTERN_LENGTH, 2 * descriptor.byteLength);
  return encode(descriptor.dtype, fillInput(problem, name, descriptor, [length]).data);
}

function roundInto(value: number, dtype: DataType): number {
  return roundTo(dtype, value);
}

function rangeOf({ ranges, tensors }: Problem, name: string, dtype: DataType): Range {
  const { isInteger, min, max } = formatOf(dtype);
  const given = ranges?.[name];
  // A range that is meant for floats may hold no choice of integers.
  if (given && !(isInteger && given[1] - given[0] < 1)) return given;
  if (given) return [-1, 2];
  if (name.endsWith('Condition')) return [0, 1];
  if (isInteger) return [Math.max(min, -WIDE_INTEGER), Math.min(max, WIDE_INTEGER)];
  if (dtype === 'f4_e2m1') return [min, max];
  const isQuantized = /^(src|scale$)/.test(name) && formatOf(tensors.dst?.dtype ?? 'f32').isInteger;
  return isQuantized ? [-QUANTIZED_REACH, QUANTIZED_REACH] : [-1, 1];
}

/** Whether scaled factors may be rounded to 16 bits before they are multiplied. Powers of two leave them exact. */
function mayNarrow({ operations, attributes, tensors }: Problem): boolean {
  const dtype = tensors.src?.dtype ?? 'f32';
  return (
    operations !== undefined && (attributes.fpmath !== undefined || !(dtype === 'f32' || formatOf(dtype).isInteger))
  );
}

/** Makes integer weights smaller and sparser, if full-range ones would saturate most of a narrow destination. */
function thinning(
  { operations = 0, constants, tensors: { src, dst } }: Problem,
  dtype: DataType,
): (weight: number) => number {
  if (!dst || operations === 0) return (weight) => weight;
  const depth = operations / 2 / elementCount(dst.shape);
  const sourceFormat = formatOf(src.dtype ?? 'f32');
  const scale = ((constants.srcScales ?? 1) * (constants.weightsScales ?? 1)) / (constants.dstScales ?? 1);
  const spread = Math.sqrt(depth) * (sourceFormat.isInteger ? sourceFormat.max : 1) * Math.abs(scale);
  const largest = formatOf(dst.dtype ?? 'f32').max / spread;
  const shrinkage = Math.min(Math.max(largest, 1) / formatOf(dtype).max, 1);
  const random = createRandom(seedOf('thinning'));
  return (weight) => (random() < largest ** 2 ? weight * shrinkage : 0);
}
