// Local response normalisation and its gradient.
import { minus, plus, times, total } from './arithmetic.js';
import { APPROXIMATION_ERROR, type Expected, propagate } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor } from './tensor.js';

export interface LrnOptions {
  readonly algorithm: 'across_channels' | 'within_channel';
  /** `[N, C, ...spatial]` */
  readonly src: Tensor;
  readonly localSize: number;
  /** Defaults: 1e-4, 0.75 and 1. */
  readonly alpha?: number;
  readonly beta?: number;
  readonly k?: number;
}

interface Response {
  /** Of the sum of squares. */
  readonly factor: number;
  neighborsOf(index: number): number[];
  /** The element's base to the power of `-(beta + extra)`. */
  damping(index: number, extra: number): Expected;
}

function responseOf({ algorithm, src, localSize, alpha = 1e-4, beta = 0.75, k = 1 }: LrnOptions): Response {
  checkTensors({ src });
  const { shape, data } = src;
  const axes = algorithm === 'across_channels' ? [1] : [...shape.keys()].slice(2);
  const radius = Math.floor((localSize - 1) / 2);
  const factor = alpha / localSize ** axes.length;

  function neighborsOf(index: number): number[] {
    let indices = [0];
    for (const [axis, center] of coordinatesOf(shape, index).entries()) {
      const reach = axes.includes(axis) ? radius : 0;
      const [first, last] = [Math.max(0, center - reach), Math.min(shape[axis] - 1, center + reach)];
      indices = indices.flatMap((outer) =>
        Array.from({ length: last - first + 1 }, (_, step) => outer * shape[axis] + first + step),
      );
    }
    return indices;
  }

  function damping(index: number, extra: number): Expected {
    const neighbors = neighborsOf(index);
    const squares = total(neighbors.length, (at) => data[neighbors[at]] ** 2);
    const { value, tolerance } = propagate(plus(times(squares, factor), k), (base) => base ** -(beta + extra));
    return { value, tolerance: tolerance + APPROXIMATION_ERROR * Math.abs(value) };
  }
  return { factor, neighborsOf, damping };
}

export function lrn(options: LrnOptions): Reference {
  const { damping } = responseOf(options);
  return { shape: options.src.shape, at: (index) => times(options.src.data[index], damping(index, 0)) };
}

export function lrnBackward(options: LrnOptions & { readonly diffDst: Tensor }): Reference {
  const { src, diffDst, beta = 0.75 } = options;
  checkTensors({ diffDst });
  const { factor, neighborsOf, damping } = responseOf(options);

  function at(index: number): Expected {
    const neighbors = neighborsOf(index);
    const throughBases = total(neighbors.length, (step) => {
      const other = neighbors[step];
      return times(diffDst.data[other], src.data[other], damping(other, 1));
    });
    return minus(
      times(diffDst.data[index], damping(index, 0)),
      times(2 * factor * beta, src.data[index], throughBases),
    );
  }
  return { shape: src.shape, at };
}
