// What a result may be once it is stored in some type, and how exact it is when it was not computed in f32.
import type { DataType } from '@tsdnn/core';
import { type Format, formatOf } from './encoding.js';
import { type Expected, roundingError } from './rounding.js';
import type { Reference } from './tensor.js';

/** f64 has 29 bits more than f32. Five of them are left for the reference's own errors. */
const DOUBLE_PRECISION_GAIN = 2 ** -24;

export interface StoreOptions {
  /** `stochastic` accepts either neighbour of the exact value. Default: `environment`, the nearest. */
  readonly rounding?: 'environment' | 'stochastic';
  /** Whether a float past the type's range becomes its largest value, as under scales that the primitive computes. */
  readonly saturates?: boolean;
}

/**
 * Accepts what any value within the tolerance rounds to, and nothing else. So an integer or a narrow float is exact
 * unless it lies at a tie. NaN may become any value of a type that has none.
 */
export function storedAs(reference: Reference, dtype: DataType, options: StoreOptions = {}): Reference {
  if (dtype === 'f32') return reference;
  if (dtype === 'f64') return { ...reference, isStored: true };
  const format = formatOf(dtype);
  return { shape: reference.shape, isStored: true, at: (index) => store(reference.at(index), format, options) };
}

function store({ value, tolerance }: Expected, format: Format, { rounding, saturates }: StoreOptions): Expected {
  if (Number.isNaN(value)) return { value, tolerance: Number.isNaN(format.round(value)) ? tolerance : Infinity };
  // A kernel holds its result in f32 first, so it may round twice.
  const isHeld = Math.fround(value) === value || (format.isInteger && Number.isInteger(value));
  const margin = tolerance + (isHeld ? 0 : roundingError(value));
  const bound = (end: number, outward: (steps: number) => number): number => {
    const step = format.spacing(end);
    const moved = rounding === 'stochastic' && Number.isFinite(end) ? outward(end / step) * step : end;
    return format.round(saturates ? Math.min(Math.max(moved, format.min), format.max) : moved);
  };
  const [low, high] = [bound(value - margin, Math.floor), bound(value + margin, Math.ceil)];
  if (margin === Infinity) return { value, tolerance: margin };
  if (low === high || Object.is(low, high)) return { value: low, tolerance: 0 };
  if (!Number.isFinite(high - low)) return { value, tolerance: Infinity };
  return { value: (low + high) / 2, tolerance: (high - low) / 2 };
}

/** For a result that is computed without rounding, such as a sum of integer products in s32. */
export function withoutRounding(reference: Reference): Reference {
  return scaleTolerance(reference, 0);
}

/** For a result that is computed in f64. */
export function inDoublePrecision(reference: Reference): Reference {
  return scaleTolerance(reference, DOUBLE_PRECISION_GAIN);
}

export function scaleTolerance(reference: Reference, factor: number): Reference {
  function at(index: number): Expected {
    const { value, tolerance } = reference.at(index);
    return { value, tolerance: tolerance === Infinity ? tolerance : tolerance * factor };
  }
  return { shape: reference.shape, at };
}
