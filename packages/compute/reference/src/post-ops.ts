// Chains of post-ops, applied to the result of any other reference.
import { applyBinary, type BinaryAlgorithm } from './binary.js';
import { type DepthwiseOptions, depthwise } from './depthwise.js';
import { applyEltwise, type EltwiseFunction } from './eltwise.js';
import { type Expected, roundingError } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

/** Each tensor broadcasts to the result. The `dst` of a sum is what the destination held before the run. */
type ElementPostOp =
  | ({ readonly kind: 'eltwise' } & EltwiseFunction)
  | { readonly kind: 'sum'; readonly scale?: number; readonly zeroPoint?: number; readonly dst: Tensor }
  | { readonly kind: 'binary'; readonly algorithm: BinaryAlgorithm; readonly src1: Tensor }
  /** Keeps the result where `src2` is not 0, and takes `src1` elsewhere. */
  | { readonly kind: 'select'; readonly src1: Tensor; readonly src2: Tensor }
  | { readonly kind: 'prelu'; readonly weights: Tensor };

export type PostOp = ElementPostOp | ({ readonly kind: 'depthwise' } & DepthwiseOptions);

export function withPostOps(reference: Reference, postOps: readonly PostOp[]): Reference {
  return postOps.reduce((input: Reference, postOp): Reference => {
    if (postOp.kind === 'depthwise') return depthwise(input, postOp);
    if (postOp.kind === 'sum') checkTensors({ dst: postOp.dst });
    if (postOp.kind === 'binary') checkTensors({ src1: postOp.src1 });
    if (postOp.kind === 'select') checkTensors({ src1: postOp.src1, src2: postOp.src2 });
    if (postOp.kind === 'prelu') checkTensors({ weights: postOp.weights });
    const { shape } = input;
    return { shape, at: (index) => applyPostOp(input.at(index), postOp, coordinatesOf(shape, index)) };
  }, reference);
}

function applyPostOp(input: Expected, postOp: ElementPostOp, coordinates: readonly number[]): Expected {
  switch (postOp.kind) {
    case 'eltwise':
      return applyEltwise(input, postOp);
    case 'binary':
      return applyBinary(input, postOp.algorithm, valueAt(postOp.src1, coordinates));
    case 'select':
      return valueAt(postOp.src2, coordinates) === 0
        ? { value: valueAt(postOp.src1, coordinates), tolerance: 0 }
        : input;
    case 'prelu':
      return applyEltwise(input, { algorithm: 'relu', alpha: valueAt(postOp.weights, coordinates) });
    case 'sum': {
      const addend = Math.fround(postOp.scale ?? 1) * (valueAt(postOp.dst, coordinates) - (postOp.zeroPoint ?? 0));
      const { value, tolerance } = applyBinary(input, 'add', addend);
      return { value, tolerance: tolerance + roundingError(addend) };
    }
  }
}
