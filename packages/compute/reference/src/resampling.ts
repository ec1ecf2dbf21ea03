// Resampling and its gradient.
import type { Shape } from '@tsdnn/core';
import { remembered, total } from './arithmetic.js';
import type { Expected } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Shaped, type Tensor } from './tensor.js';

export interface ResamplingParameters {
  readonly algorithm: 'nearest' | 'linear';
  /** Whether the first and the last elements of both sides coincide, and not their outer edges. Default: false. */
  readonly alignsCorners?: boolean;
}

/** How much of source `input`, of `from`, is in result `output`, of `to`. */
function weightOf(
  { algorithm, alignsCorners }: ResamplingParameters,
  input: number,
  from: number,
  output: number,
  to: number,
): number {
  // The result's position among the sources, as a fraction, so that a tie is exact.
  const [numerator, denominator] = alignsCorners
    ? [output * (from - 1), Math.max(to - 1, 1)]
    : [(2 * output + 1) * from - to, 2 * to];
  if (algorithm === 'nearest') return Number(Math.floor((2 * numerator + denominator) / (2 * denominator)) === input);
  const position = Math.min(Math.max(numerator / denominator, 0), from - 1);
  return Math.max(0, 1 - Math.abs(position - input));
}

/** Each result is a weighted sum of `tensor`, with a weight for each pair of positions along each spatial axis. */
function blend(tensor: Tensor, shape: Shape, weight: (axis: number, own: number, other: number) => number): Reference {
  checkTensors({ tensor });
  const termsAlong = shape.map((_, axis) =>
    remembered((own) => {
      if (axis < 2) return [{ index: own, factor: 1 }];
      const all = Array.from({ length: tensor.shape[axis] }, (_, index) => ({
        index,
        factor: weight(axis, own, index),
      }));
      return all.filter(({ factor }) => factor !== 0);
    }),
  );

  function at(index: number): Expected {
    const terms = coordinatesOf(shape, index).reduce(
      (outer, own, axis) =>
        outer.flatMap((first) =>
          termsAlong[axis](own).map((next) => ({
            index: first.index * tensor.shape[axis] + next.index,
            factor: first.factor * next.factor,
          })),
        ),
      [{ index: 0, factor: 1 }],
    );
    return total(terms.length, (step) => terms[step].factor * tensor.data[terms[step].index]);
  }
  return { shape, at };
}

export function resampling(options: ResamplingParameters & { readonly src: Tensor; readonly dst: Shaped }): Reference {
  const { src, dst } = options;
  return blend(src, dst.shape, (axis, output, input) =>
    weightOf(options, input, src.shape[axis], output, dst.shape[axis]),
  );
}

export function resamplingBackward(
  options: ResamplingParameters & { readonly diffSrc: Shaped; readonly diffDst: Tensor },
): Reference {
  const { diffSrc, diffDst } = options;
  return blend(diffDst, diffSrc.shape, (axis, input, output) =>
    weightOf(options, input, diffSrc.shape[axis], output, diffDst.shape[axis]),
  );
}
