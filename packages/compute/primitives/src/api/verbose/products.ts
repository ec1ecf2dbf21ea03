// The primitives with weights, and pooling, as benchdnn's options and descriptors.
import { elementCount, type Shape } from '@tsdnn/core';
import { CELLS } from '../../lower/rnn/cells.js';
import type { MatmulOptions } from '../../operations/matmul.js';
import type { RnnBackwardOptions } from '../../operations/rnn/backward.js';
import type { RnnOptions } from '../../operations/rnn/forward.js';
import type { SparseMatmulOptions, SparseOptions } from '../../operations/sparse-matmul.js';
import type { WindowOptions } from '../../operations/window-options.js';
import type { CommonOptions } from '../descriptor.js';
import { type BenchOptions, broadcastMask, type Described, formatDims, maskOf } from './problem.js';

/** The driver's name, its options, and the descriptor. */
export type BenchProblem = readonly [driver: string, options: BenchOptions, descriptor: string];

/** One key for each spatial axis, as in `ih5iw7`. A negative number cannot be written. */
export function formatAxes(key: string, sizes: readonly number[]): string {
  return sizes.map((size, axis) => (size < 0 ? '' : `${key}${'dhw'.at(axis - sizes.length)}${size}`)).join('');
}

export function formatImage([batch, channels, ...sizes]: Shape): string {
  return `mb${batch}ic${channels}${formatAxes('i', sizes)}`;
}

export function formatWindow(options: WindowOptions, kernel: Shape, outputs: Shape): string {
  const { strides = [], padding = kernel.map(() => 0), dilations = [] } = options;
  const gaps = dilations.map((dilation) => dilation - 1);
  const keys = { o: outputs, k: kernel, s: strides, p: padding, d: gaps };
  return Object.entries(keys)
    .map(([key, sizes]) => formatAxes(key, sizes))
    .join('');
}

const WEIGHTED = ['src', 'weights', 'dst'];

function weightedOptions(problem: Described): BenchOptions {
  const [stag, wtag, dtag] = WEIGHTED.map((name) => problem.givenTag(name));
  const [dt, strides] = [problem.types(...WEIGHTED), problem.strides(...WEIGHTED)];
  return { dt, 'bia-dt': problem.find('bias')?.dtype, stag, wtag, dtag, strides };
}

type ConvolutionOptions = WindowOptions & CommonOptions & { readonly algorithm?: string };

export function formatConvolution(driver: string, problem: Described<ConvolutionOptions>): BenchProblem {
  const { options } = problem;
  const [src, weights, dst] = WEIGHTED.map((name) => problem.tensor(name).shape);
  const kernel = weights.slice(2 - src.length);
  const own: Record<string, BenchOptions[string]> = {
    dir: problem.direction(),
    ...weightedOptions(problem),
    alg: options.algorithm,
  };
  let outputs = dst.slice(2);
  // With a depthwise post-op, the argument `dst` is the result of that.
  if (options.postOps?.some(({ kind }) => kind === 'depthwise')) {
    const { strides, dilations, padding, paddingEnd = padding } = options;
    outputs = kernel.map((size, axis) => {
      const padded = src[axis + 2] + (padding?.[axis] ?? 0) + (paddingEnd?.[axis] ?? 0);
      return Math.floor((padded - (size - 1) * (dilations?.[axis] ?? 1) - 1) / (strides?.[axis] ?? 1)) + 1;
    });
    own.dt = `${problem.types('src', 'weights')}:${options.dst?.dtype ?? 'f32'}`;
  }
  const groups = weights.length > src.length ? `g${weights[0]}` : '';
  return [driver, own, `${groups}${formatImage(src)}oc${dst[1]}${formatWindow(options, kernel, outputs)}`];
}

export function formatInnerProduct(problem: Described): BenchProblem {
  const descriptor = `${formatImage(problem.tensor('src').shape)}oc${problem.tensor('dst').shape[1]}`;
  return ['ip', { dir: problem.direction(), ...weightedOptions(problem) }, descriptor];
}

function biasMask(problem: Described): number | undefined {
  const bias = problem.find('bias');
  return bias && broadcastMask(bias, problem.tensor('dst').rank);
}

export function formatMatmul(problem: Described<MatmulOptions>): BenchProblem {
  const { runtimeAxes } = problem.options;
  const { rank } = problem.tensor('dst');
  const factors = (['src', 'weights'] as const).map((name) => {
    const { shape } = problem.tensor(name);
    const axes = (runtimeAxes?.[name] ?? []).map((axis) => (axis < 0 ? axis : axis - shape.length));
    return { shape: [...Array<number>(rank - shape.length).fill(1), ...shape], mask: maskOf(axes, rank) };
  });
  const options: Record<string, BenchOptions[string]> = {
    ...weightedOptions(problem),
    bia_mask: biasMask(problem),
    runtime_dims_masks: runtimeAxes && factors.map(({ mask }) => mask).join(':'),
  };
  // benchdnn's factors have as many axes as the product, so a shorter one's tag needs the missing axes in front.
  for (const [name, option] of [
    ['src', 'stag'],
    ['weights', 'wtag'],
  ]) {
    const missing = rank - problem.tensor(name).rank;
    if (options[option] !== 'any') options[option] = withLeadingAxes(problem.tags(name), missing);
  }
  return ['matmul', options, formatDims(...factors.map(({ shape }) => shape))];
}

function withLeadingAxes(tag: string, count: number): string {
  const moved = tag.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt(0) + count));
  return 'abcdefghijkl'.slice(0, count) + moved;
}

export function formatSparseMatmul(problem: Described<SparseMatmulOptions>): BenchProblem {
  const { src, weights } = problem.options;
  const isSource = 'srcIndices' in problem.descriptors;
  const { shape, encoding, nonZeros } = (isSource ? src : weights) as SparseOptions;
  const sparse = `${encoding}+${1 - nonZeros / Math.max(1, elementCount(shape))}`;
  const options = {
    ...weightedOptions(problem),
    [isSource ? 'stag' : 'wtag']: undefined,
    bia_mask: biasMask(problem),
    encoding: isSource ? `${sparse}::` : `:${sparse}:`,
  };
  return ['matmul', options, formatDims(src.shape, weights.shape)];
}

export function formatRnn(problem: Described<RnnOptions & RnnBackwardOptions>): BenchProblem {
  const { algorithm, activation = 'tanh', direction, training, diffWeightsOverwrite } = problem.options;
  const [t, mb, slc] = problem.tensor('srcLayer').shape;
  const [l, , sic, , dhc] = problem.tensor('weightsIter').shape;
  const projection = problem.find('weightsProjection');
  const isForward = problem.backward === undefined;
  const type = problem.types(isForward ? 'srcLayer' : 'weightsLayer');
  const iter = (problem.find('srcIter') ?? problem.find('dstIter'))?.dtype === 'f32' ? 'f32' : type;
  const last = problem.types('dstLayer') === 'f32' ? 'f32' : type;
  const floats = type !== 'f32' && problem.descriptors.bias?.dtype === 'f32' ? `${type}f32` : type;
  const scaling = (name: string): string | undefined =>
    problem.descriptors[name] && (problem.tensor(name).elementCount > 1 ? 'per_oc' : 'common');
  const options = {
    prop: isForward ? problem.direction(training === true) : 'BWD_DW',
    alg: algorithm,
    activation: CELLS[algorithm].gates === 1 ? activation : undefined,
    direction: direction?.replace('bidirectional_', ''),
    cfg: scaling('weightsScales') ? iter + type + iter + last : floats,
    tag: ['srcLayer', 'weightsLayer', 'dstLayer'].map((name) => problem.givenTag(name)).join(':'),
    'trivial-strides': problem.find('srcIter')?.isDense === false ? false : undefined,
    'with-peephole': problem.find('weightsPeephole') && true,
    'with-projection': projection && true,
    scaling: scaling('weightsScales'),
    'scaling-proj': scaling('weightsProjectionScales'),
    flags: diffWeightsOverwrite ? 'O' : undefined,
  };
  const sizes = { l, t, mb, sic, slc, dhc, dic: projection?.shape[3] ?? dhc };
  return ['rnn', options, Object.entries(sizes).flat().join('')];
}
