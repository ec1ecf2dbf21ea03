// Scales and zero points: real = scale · (stored − zero point). Each varies over some axes, by element or by group.
import { type DataType, elementCount, InvalidArgumentError, type Shape } from '@tsdnn/core';
import { applyBinary, type BinaryAlgorithm } from './binary.js';
import { exponentOf, formatOf } from './encoding.js';
import { type Expected, roundingError } from './rounding.js';
import { storedAs } from './storing.js';
import { checkTensors, coordinatesOf, indexOf, type Reference, type Tensor } from './tensor.js';

/** A conversion, a zero point and a scale. */
const SCALING_ROUNDINGS = 3;

export interface Granularity {
  /** Bit i is set if the values vary along axis i. Default: 0, a single value. */
  readonly mask?: number;
  /** How many neighbours share a value, along the last axes. Default: 1 each. */
  readonly groups?: readonly number[];
}

/** `data` is row-major over the axes of the mask. */
export interface Factors extends Granularity {
  readonly data: ArrayLike<number>;
}

export interface Quantization {
  readonly scales?: Factors;
  readonly zeroPoints?: Factors;
}

/** The shape of the scales or zero points of a tensor, with as many axes as it has. */
function factorShape(shape: Shape, { mask = 0, groups = [] }: Granularity): number[] {
  return shape.map((size, axis) => ((mask >> axis) & 1 ? size / (groups.at(axis - shape.length) ?? 1) : 1));
}

/** Gives the factor of the element at some coordinates. */
function lookUp(shape: Shape, factors: Factors): (coordinates: readonly number[]) => number {
  const counts = factorShape(shape, factors);
  if (factors.data.length !== elementCount(counts)) {
    throw new InvalidArgumentError('factors', `expected ${elementCount(counts)} values, got ${factors.data.length}`);
  }
  const sizes = shape.map((size, axis) => size / counts[axis]);
  return (coordinates) =>
    factors.data[counts.reduce((index, count, axis) => index * count + Math.floor(coordinates[axis] / sizes[axis]), 0)];
}

/** The real values of a source. Give them to any reference in its place. */
export function dequantize(tensor: Tensor, { scales, zeroPoints }: Quantization): Tensor {
  checkTensors({ tensor });
  if (!scales && !zeroPoints) return tensor;
  const { shape } = tensor;
  const [scaleAt, zeroPointAt] = [scales, zeroPoints].map((factors) => factors && lookUp(shape, factors));
  const data = new Float64Array(tensor.data.length);
  const coordinates = shape.map(() => 0);
  for (let index = 0; index < data.length; index++) {
    data[index] = (tensor.data[index] - (zeroPointAt?.(coordinates) ?? 0)) * (scaleAt?.(coordinates) ?? 1);
    for (let axis = shape.length - 1; axis >= 0 && ++coordinates[axis] === shape[axis]; axis--) coordinates[axis] = 0;
  }
  return { shape, data };
}

/** For an element-wise result of dequantised sources, each of which a kernel rounds before terms may cancel. */
export function withScaledSources(reference: Reference, sources: readonly Tensor[]): Reference {
  let largest = 0;
  for (const { data } of sources)
    for (let at = 0; at < data.length; at++) largest = Math.max(largest, Math.abs(data[at]));
  if (largest === 0) return reference;
  function at(index: number): Expected {
    const { value, tolerance } = reference.at(index);
    return { value, tolerance: tolerance + roundingError(largest + Math.abs(value), SCALING_ROUNDINGS) };
  }
  return { shape: reference.shape, at };
}

/** A result after its post-ops, as the destination's type will get it. `storedAs` then rounds it. */
export function quantize(reference: Reference, { scales, zeroPoints }: Quantization): Reference {
  return withFactors(withFactors(reference, 'div', scales), 'add', zeroPoints);
}

/** The real values of a stored result. */
export function dequantizeResult(reference: Reference, { scales, zeroPoints }: Quantization): Reference {
  return withFactors(withFactors(reference, 'sub', zeroPoints), 'mul', scales);
}

function withFactors(reference: Reference, algorithm: BinaryAlgorithm, factors?: Factors): Reference {
  if (!factors) return reference;
  const { shape } = reference;
  const factorAt = lookUp(shape, factors);
  return { shape, at: (index) => applyBinary(reference.at(index), algorithm, factorAt(coordinatesOf(shape, index))) };
}

export interface DynamicScaleOptions extends Granularity {
  /**
   * With m a group's largest magnitude and M the destination type's, `dynamic_mx` gives 2^(⌊log₂ m⌋ − ⌊log₂ M⌋), and
   * `dynamic_fp` gives m / M, or 1 if m is 0.
   */
  readonly mode: 'dynamic_mx' | 'dynamic_fp';
  /** Of the scales. */
  readonly dtype: DataType;
  readonly dstType: DataType;
}

/** The scales that a primitive computes for its own result. Check `dst` by `quantize` with those that it wrote. */
export function dynamicScales(reference: Reference, options: DynamicScaleOptions): Reference {
  const shape = factorShape(reference.shape, options);
  const groupShape = reference.shape.map((size, axis) => size / shape[axis]);
  const { max } = formatOf(options.dstType);
  const scaleOf = (largest: number): number => {
    if (options.mode === 'dynamic_mx') return 2 ** (exponentOf(largest) - exponentOf(max));
    return largest === 0 ? 1 : largest / max;
  };

  function at(index: number): Expected {
    const start = coordinatesOf(shape, index).map((group, axis) => group * groupShape[axis]);
    let [least, most] = [0, 0];
    for (let step = 0; step < elementCount(groupShape); step++) {
      const coordinates = coordinatesOf(groupShape, step).map((offset, axis) => start[axis] + offset);
      const { value, tolerance } = reference.at(indexOf(reference.shape, coordinates));
      least = Math.max(least, Math.abs(value) - tolerance);
      most = Math.max(most, Math.abs(value) + tolerance);
    }
    const [low, high] = [scaleOf(least), scaleOf(most)];
    const slack = options.mode === 'dynamic_fp' ? roundingError(high, 2) : 0;
    return { value: (low + high) / 2, tolerance: Math.abs(high - low) / 2 + slack };
  }
  return storedAs({ shape, at }, options.dtype, { saturates: true });
}
