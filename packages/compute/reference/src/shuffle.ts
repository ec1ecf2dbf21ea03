// Shuffle and its gradient.
import { expected } from './arithmetic.js';
import type { Expected } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

export interface ShuffleParameters {
  /** Counts from the end if negative. Default: 1. */
  readonly axis?: number;
  readonly groupSize: number;
}

/** Reads the axis as a matrix with rows of `groupSize`, and transposes it. */
export function shuffle({ src, axis = 1, groupSize }: ShuffleParameters & { readonly src: Tensor }): Reference {
  checkTensors({ src });
  const groups = (src.shape.at(axis) as number) / groupSize;

  function at(index: number): Expected {
    const coordinates = coordinatesOf(src.shape, index);
    const [member, group] = coordinatesOf([groupSize, groups], coordinates.at(axis) as number);
    return expected(valueAt(src, coordinates.with(axis, group * groupSize + member)));
  }
  return { shape: src.shape, at };
}

export function shuffleBackward({
  diffDst,
  axis = 1,
  groupSize,
}: ShuffleParameters & { readonly diffDst: Tensor }): Reference {
  return shuffle({ src: diffDst, axis, groupSize: (diffDst.shape.at(axis) as number) / groupSize });
}
