// Batch, layer, RMS and group normalisation in both directions. A cell is the elements that share statistics.
import { elementCount, type Shape } from '@tsdnn/core';
import { expected, inverseRoot, minus, plus, remembered, times, total } from './arithmetic.js';
import { type Expected, propagate } from './rounding.js';
import { checkTensors, type Reference, type Tensor } from './tensor.js';

export interface NormalizationOptions {
  readonly src: Tensor;
  /** Default: 1e-5. */
  readonly epsilon?: number;
  readonly scale?: Tensor;
  readonly shift?: Tensor;
  /** Whether `mean` and `variance` are constants. Backward, they are given in any case. */
  readonly globalStats?: boolean;
  readonly mean?: Tensor;
  readonly variance?: Tensor;
  /** The mean is taken as 0. */
  readonly rms?: boolean;
}

export interface NormalizationBackwardOptions extends NormalizationOptions {
  readonly diffDst: Tensor;
  /** Where it is 0, a fused relu was shut. */
  readonly workspace?: Tensor;
}

export type Normalized = Readonly<Record<'dst' | 'mean' | 'variance', Reference>>;
export type NormalizationGradients = Readonly<Record<'diffSrc' | 'diffScale' | 'diffShift' | 'diffSrc1', Reference>>;

/** A division of a tensor, seen as `[outer, count, inner]`, into the sets along its middle axis. */
class Division {
  readonly count: number;
  readonly size: number;

  constructor(
    outer: number,
    readonly shape: Shape,
    private readonly inner: number,
  ) {
    this.count = elementCount(shape);
    this.size = outer * inner;
  }

  setOf(index: number): number {
    return Math.floor(index / this.inner) % this.count;
  }

  sum(set: number, termAt: (index: number) => Expected | number): Expected {
    const { count, inner } = this;
    return total(this.size, (at) => termAt((Math.floor(at / inner) * count + set) * inner + (at % inner)));
  }

  mean(set: number, termAt: (index: number) => Expected | number): Expected {
    return times(this.sum(set, termAt), 1 / this.size);
  }
}

/** Into cells, and into the elements that share a scale. */
type Divisions = readonly [cells: Division, channels: Division];

function byChannel([batch, channels, ...sizes]: Shape): Divisions {
  const division = new Division(batch, [channels], elementCount(sizes));
  return [division, division];
}

function byRow(shape: Shape): Divisions {
  const [rows, length] = [shape.slice(0, -1), shape.slice(-1)];
  return [new Division(1, rows, length[0]), new Division(elementCount(rows), length, 1)];
}

function byGroup(shape: Shape, groups: number): Divisions {
  return [new Division(1, [shape[0], groups], elementCount(shape.slice(1)) / groups), byChannel(shape)[0]];
}

function statisticsOf(cells: Division, options: NormalizationOptions, areGiven: boolean): Statistics {
  const { src, rms, epsilon = 1e-5 } = options;
  const given = (name: 'mean' | 'variance', cell: number): Expected => expected((options[name] as Tensor).data[cell]);
  const mean = remembered((cell) => {
    if (rms) return expected(0);
    return areGiven ? given('mean', cell) : cells.mean(cell, (index) => src.data[index]);
  });
  const variance = remembered((cell) => {
    if (areGiven) return given('variance', cell);
    const center = mean(cell);
    // The deviations sum to 0, so an error of the mean counts only by its square.
    const spread = cells.mean(cell, (index) => (src.data[index] - center.value) ** 2);
    return { value: spread.value, tolerance: spread.tolerance + center.tolerance ** 2 };
  });
  const factor = remembered((cell) => inverseRoot(plus(variance(cell), Math.fround(epsilon))));
  const normalized = (index: number): Expected =>
    times(minus(src.data[index], mean(cells.setOf(index))), factor(cells.setOf(index)));
  return { mean, variance, factor, normalized };
}

/** `normalized` is by element, and the others by cell. */
type Statistics = Readonly<Record<'mean' | 'variance' | 'factor' | 'normalized', (at: number) => Expected>>;

function forward([cells, channels]: Divisions, options: NormalizationOptions): Normalized {
  const { src, scale, shift } = options;
  checkTensors({ src, scale, shift });
  const { mean, variance, normalized } = statisticsOf(cells, options, options.globalStats ?? false);
  const at = (index: number): Expected => {
    const channel = channels.setOf(index);
    return plus(times(normalized(index), scale?.data[channel] ?? 1), shift?.data[channel] ?? 0);
  };
  const { shape } = cells;
  return { dst: { shape: src.shape, at }, mean: { shape, at: mean }, variance: { shape, at: variance } };
}

function backward([cells, channels]: Divisions, options: NormalizationBackwardOptions): NormalizationGradients {
  const { src, diffDst, scale, workspace, globalStats, rms } = options;
  checkTensors({ src, diffDst, scale, workspace });
  const { factor, normalized } = statisticsOf(cells, options, true);
  const passed = (index: number): number => (workspace?.data[index] === 0 ? 0 : diffDst.data[index]);
  const scaled = (index: number): Expected => times(passed(index), scale?.data[channels.setOf(index)] ?? 1);
  const throughMean = remembered((cell) => (rms ? expected(0) : cells.mean(cell, scaled)));
  const throughVariance = remembered((cell) => cells.mean(cell, (index) => times(scaled(index), normalized(index))));

  function at(index: number): Expected {
    const cell = cells.setOf(index);
    if (globalStats) return times(scaled(index), factor(cell));
    const own = minus(scaled(index), throughMean(cell));
    return times(minus(own, times(normalized(index), throughVariance(cell))), factor(cell));
  }
  const { shape } = channels;
  return {
    diffSrc: { shape: src.shape, at },
    diffScale: { shape, at: (channel) => channels.sum(channel, (index) => times(passed(index), normalized(index))) },
    diffShift: { shape, at: (channel) => channels.sum(channel, passed) },
    diffSrc1: { shape: src.shape, at: (index) => expected(passed(index)) },
  };
}

export interface BatchNormOptions extends NormalizationOptions {
  readonly relu?: boolean;
  /** Added before the relu, which it implies. */
  readonly src1?: Tensor;
}

export function batchNorm(options: BatchNormOptions): Normalized & { readonly workspace: Reference } {
  const { src, src1, relu } = options;
  checkTensors({ src1 });
  const result = forward(byChannel(src.shape), options);
  const through = (compute: (x: number) => number): Reference => ({
    shape: src.shape,
    at: (index) => propagate(plus(result.dst.at(index), src1?.data[index] ?? 0), compute),
  });
  const dst = relu || src1 ? through((x) => Math.max(x, 0)) : result.dst;
  return { ...result, dst, workspace: through((x) => Number(x > 0)) };
}

export function batchNormBackward(options: NormalizationBackwardOptions): NormalizationGradients {
  return backward(byChannel(options.src.shape), options);
}

/** Along the last axis. */
export function layerNormWithStatistics(options: NormalizationOptions): Normalized {
  return forward(byRow(options.src.shape), options);
}

export function layerNorm(options: NormalizationOptions): Reference {
  return layerNormWithStatistics(options).dst;
}

export function layerNormBackward(options: NormalizationBackwardOptions): NormalizationGradients {
  return backward(byRow(options.src.shape), options);
}

export function groupNorm(options: NormalizationOptions & { readonly groups: number }): Normalized {
  return forward(byGroup(options.src.shape, options.groups), options);
}

export function groupNormBackward(
  options: NormalizationBackwardOptions & { readonly groups: number },
): NormalizationGradients {
  return backward(byGroup(options.src.shape, options.groups), options);
}
