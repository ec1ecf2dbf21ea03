// Chains of post-ops, applied to the result of any other reference.
import { applyBinary, type BinaryAlgorithm } from './binary.js';
import { applyEltwise, type EltwiseFunction } from './eltwise.js';
import { type Expected, roundingError } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

/** Each tensor broadcasts to the result. The `dst` of a sum is what the destination held before the run. */
export type PostOp =
  | ({ readonly kind: 'eltwise' } & EltwiseFunction)
  | { readonly kind: 'sum'; readonly scale?: number; readonly dst: Tensor }
  | { readonly kind: 'binary'; readonly algorithm: BinaryAlgorithm; readonly src1: Tensor }
  | { readonly kind: 'prelu'; readonly weights: Tensor };

export function withPostOps(reference: Reference, postOps: readonly PostOp[]): Reference {
  for (const postOp of postOps) {
    if (postOp.kind === 'sum') checkTensors({ dst: postOp.dst });
    if (postOp.kind === 'binary') checkTensors({ src1: postOp.src1 });
    if (postOp.kind === 'prelu') checkTensors({ weights: postOp.weights });
  }

  function at(index: number): Expected {
    const coordinates = coordinatesOf(reference.shape, index);
    return postOps.reduce((input, postOp) => applyPostOp(input, postOp, coordinates), reference.at(index));
  }
  return { shape: reference.shape, at };
}

function applyPostOp(input: Expected, postOp: PostOp, coordinates: readonly number[]): Expected {
  switch (postOp.kind) {
    case 'eltwise':
      return applyEltwise(input, postOp);
    case 'binary':
      return applyBinary(input, postOp.algorithm, valueAt(postOp.src1, coordinates));
    case 'prelu':
      return applyEltwise(input, { algorithm: 'relu', alpha: valueAt(postOp.weights, coordinates) });
    case 'sum': {
      const addend = Math.fround(postOp.scale ?? 1) * valueAt(postOp.dst, coordinates);
      const { value, tolerance } = applyBinary(input, 'add', addend);
      return { value, tolerance: tolerance + roundingError(addend) };
    }
  }
}
