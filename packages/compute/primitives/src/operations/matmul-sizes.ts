// Which sizes of a matrix product come at execution.
import type { MemoryDescriptor } from '@tsdnn/core';
import { broadcastSizes, type NamedSizes } from '../api/runtime-sizes.js';

type Factor = 'src' | 'weights';

/**
 * Sizes are numbered by their axis in `dst`, and the depth comes last. One that both factors have comes at execution
 * only if both say so. A batch axis that broadcasts goes on doing so.
 */
export function matmulSizes(
  named: Readonly<Record<Factor, readonly boolean[]>>,
  tensors: Readonly<Record<Factor | 'dst', MemoryDescriptor>> & { readonly bias?: MemoryDescriptor },
): NamedSizes {
  const { shape, rank } = tensors.dst;
  const [row, column, depth] = [rank - 2, rank - 1, rank];
  const numbersOf = (factor: Factor, last: readonly number[]): (number | undefined)[] => {
    const own = tensors[factor];
    const batch = own.shape.slice(0, -2).map((size, axis) => {
      const number = rank - own.rank + axis;
      return size === 1 && (shape[number] !== 1 || !named[factor][axis]) ? undefined : number;
    });
    return [...batch, ...last];
  };
  const [src, weights] = [numbersOf('src', [row, depth]), numbersOf('weights', [depth, column])];
  const fixed = [...src.filter((_, axis) => !named.src[axis]), ...weights.filter((_, axis) => !named.weights[axis])];
  const open = (number: number | undefined): number | undefined => (fixed.includes(number) ? undefined : number);
  const dst = shape.map((_, axis) => (src.includes(axis) || weights.includes(axis) ? open(axis) : undefined));
  return {
    src: src.map(open),
    weights: weights.map(open),
    dst,
    bias: tensors.bias && broadcastSizes(tensors.bias, dst),
  };
}
