// Random arguments on which a recurrent network neither saturates nor amplifies its errors, as `rnn`'s tolerance needs.
import type { DataType, Shape } from '@tsdnn/core';
import { formatOf, roundTo } from './encoding.js';
import { randomValues } from './random.js';
import type { RnnOptions } from './rnn.js';
import type { Expected } from './rounding.js';
import { storedAs } from './storing.js';
import { coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

/** Weights lie within this, over the root of their inputs. A product is then a little smaller than its source. */
const WEIGHT_RANGE = 1.2;

/** Scales take all of s8 to about that range. */
const INTEGER_RANGE = 128;

/** The slope of relu jumps at zero. A bias this large keeps the sums from it, so that no rounding decides a slope. */
const CLEAR_OF_ZERO = 2;

export interface RnnDataOptions extends Pick<RnnOptions, 'activation'> {
  readonly seed: number;
  /** The most inputs that any of the weights have. */
  readonly depth: number;
}

/** What the argument `name` holds. Integers take their full range. */
export function randomRnnValues(name: string, shape: Shape, dtype: DataType, options: RnnDataOptions): Tensor {
  const { seed, depth, activation } = options;
  const within = (min: number, max: number): Tensor<Float64Array> => randomValues(shape, dtype, { seed, min, max });
  const weightRange = WEIGHT_RANGE / Math.sqrt(Math.max(1, depth));
  if (formatOf(dtype).isInteger) return randomValues(shape, dtype, { seed });
  if (name.endsWith('Scales')) return within(INTEGER_RANGE / weightRange, (2 * INTEGER_RANGE) / weightRange);
  if (name === 'attention') return within(0, 1);
  const isRelu = activation === 'relu';
  if (name === 'bias' && isRelu) {
    return { shape, data: within(-1, 1).data.map((value) => roundTo(dtype, value + Math.sign(value) * CLEAR_OF_ZERO)) };
  }
  const isMultiplied = name.startsWith('weights') && name !== 'weightsPeephole';
  const range = isMultiplied ? weightRange / (isRelu ? 2 * CLEAR_OF_ZERO : 1) : 1;
  return within(-range, range);
}

/** Tensors as a primitive takes them. Integer weights hold `real * scale`, and integer data `real * scale + shift`. */
export type StoredTensors = Readonly<Record<string, Tensor & { readonly dtype: DataType }>>;

type States = NonNullable<RnnOptions['states']>;

/** The real values of a network's arguments, by name. */
export function realRnnTensors(stored: StoredTensors, { scale = 1, shift = 0 }: States): Record<string, Tensor> {
  const real = Object.entries(stored).map(([name, { shape, dtype, data }]) => {
    if (!formatOf(dtype).isInteger) return [name, { shape, data }];
    const scales = stored[name === 'weightsProjection' ? 'weightsProjectionScales' : 'weightsScales'];
    const convert = (value: number, index: number): number =>
      name.startsWith('weights') ? value / valueAt(scales, coordinatesOf(shape, index)) : (value - shift) / scale;
    return [name, { shape, data: Float64Array.from(data, convert) }];
  });
  return Object.fromEntries(real);
}

/** What an output of the given type holds, for the real values of `reference`. */
export function storedRnnOutput(reference: Reference, dtype: DataType, { scale = 1, shift = 0 }: States): Reference {
  if (!formatOf(dtype).isInteger) return storedAs(reference, dtype);
  const at = (index: number): Expected => {
    const { value, tolerance } = reference.at(index);
    return { value: value * scale + shift, tolerance: tolerance * scale };
  };
  return storedAs({ shape: reference.shape, at }, dtype);
}
