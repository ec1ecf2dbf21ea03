// Batched matrix products.
import { formatShape, InvalidArgumentError } from '@tsdnn/core';
import { type Expected, Sum } from './rounding.js';
import {
  broadcastShapes,
  checkTensors,
  coordinatesOf,
  indexOf,
  type Reference,
  type Tensor,
  valueAt,
} from './tensor.js';

export interface MatmulOptions {
  /** `[...batch, M, K]` */
  readonly src: Tensor;
  /** `[...batch, K, N]`. The batch axes broadcast both ways. */
  readonly weights: Tensor;
  /** Broadcasts to the result. */
  readonly bias?: Tensor;
}

export function matmul({ src, weights, bias }: MatmulOptions): Reference {
  checkTensors({ src, weights, bias });
  const [rows, depth] = src.shape.slice(-2);
  const [weightRows, columns] = weights.shape.slice(-2);
  if (depth !== weightRows) {
    throw new InvalidArgumentError('weights', `expected ${depth} rows, got the shape ${formatShape(weights.shape)}`);
  }
  const shape = [...broadcastShapes('weights', src.shape.slice(0, -2), weights.shape.slice(0, -2)), rows, columns];

  function at(index: number): Expected {
    const coordinates = coordinatesOf(shape, index);
    const rowStart = indexOf(src.shape, coordinates.with(-1, 0));
    const columnStart = indexOf(weights.shape, coordinates.with(-2, 0));
    const sum = new Sum();
    for (let step = 0; step < depth; step++) {
      sum.add(src.data[rowStart + step] * weights.data[columnStart + step * columns]);
    }
    if (bias) sum.add(valueAt(bias, coordinates));
    return sum.result;
  }
  return { shape, at };
}
