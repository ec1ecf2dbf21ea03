// For each primitive, the driver, options and descriptor with which `tsdnn bench` runs the same problem.
import type { Shape } from '@tsdnn/core';
import {
  DEFAULT_EPSILON,
  DEFAULT_NORM_POWER,
  DEFAULT_SHUFFLE_AXIS,
  DEFAULT_SOFTMAX_AXIS,
  LRN_DEFAULTS,
} from '../../operations/defaults.js';

import type { ReorderOptions } from '../../operations/reorder.js';
import type { WindowOptions } from '../../operations/window-options.js';
import type { NamedDescriptors } from '../attributes.js';
import type { EltwiseFunction } from '../post-ops.js';
import { formatAttributes, formatEltwise } from './attributes.js';
import { type BenchOptions, Described, formatDims, formatReal, maskOf, splitOperation } from './problem.js';
import {
  type BenchProblem,
  formatAxes,
  formatConvolution,
  formatImage,
  formatInnerProduct,
  formatMatmul,
  formatRnn,
  formatSparseMatmul,
  formatWindow,
} from './products.js';

/** The options of all the primitives below, as far as their tensors do not tell them. */
type Problem = Described<
  WindowOptions &
    Pick<ReorderOptions, 'runtimeAxes'> &
    Partial<Record<'alpha' | 'beta' | 'k' | 'p' | 'epsilon' | 'axis' | 'groups' | 'groupSize' | 'localSize', number>> &
    Partial<Record<'training' | 'globalStats' | 'relu' | 'rms', boolean>> & {
      readonly algorithm?: string;
      readonly kernel: Shape;
      readonly factors?: readonly number[];
    }
>;

const image = (problem: Problem): string => formatImage(problem.tensor('src').shape);

/** For the drivers that have one type and tag for all tensors. */
const uniform = (problem: Problem): BenchOptions => ({ dt: problem.types('src'), tag: problem.tags('src') });

const strided = (problem: Problem): BenchOptions => ({ ...uniform(problem), strides: problem.strides('src', 'dst') });

function converting(problem: Problem, ...sources: readonly string[]): BenchOptions {
  const [ddt, dtag] = [problem.types('dst'), problem.tags('dst')];
  return { sdt: problem.types(...sources), ddt, stag: problem.tags(...sources), dtag };
}

function axisOf({ options }: Problem, { length }: Shape, usual = 0): number {
  return ((options.axis ?? usual) + length) % length;
}

function sourcesOf({ descriptors }: Problem): string[] {
  return Object.keys(descriptors).filter((name) => /^src\d+$/.test(name));
}

/** Aligned with `dst` at their last axes, which benchdnn would not do by itself. */
function broadcasting(problem: Problem, names: readonly string[]): [stag: string, descriptor: string] {
  const { rank } = problem.tensor('dst');
  const tensors = names.map((name) => problem.tensor(name));
  const tags = names.map((name, at) => (tensors[at].rank === rank ? problem.tags(name) : 'abx'));
  const shapes = tensors.map(({ shape }) => [...Array<number>(rank - shape.length).fill(1), ...shape]);
  return [tags.join(':'), formatDims(...shapes)];
}

function normalization(problem: Problem): BenchOptions {
  const { training = false, globalStats, relu, rms } = problem.options;
  const adds = problem.find('src1');
  const letters = {
    G: globalStats,
    C: problem.find('scale'),
    H: problem.find('shift'),
    R: relu && !adds,
    A: adds,
    M: rms,
  };
  const flags = Object.entries(letters).flatMap(([letter, isSet]) => (isSet ? letter : []));
  const [dt, tag] = [problem.types('src', 'dst'), problem.tags('src', 'dst')];
  return { dir: problem.direction(training), dt, tag, flags: flags.join('') };
}

const withEpsilon = (problem: Problem): string => `${image(problem)}eps${problem.options.epsilon ?? DEFAULT_EPSILON}`;

const SIMPLE: Readonly<Record<string, (problem: Problem) => BenchProblem>> = {
  batchNorm: (problem) => ['bnorm', { ...normalization(problem), ...strided(problem) }, withEpsilon(problem)],
  groupNorm: (problem) => ['gnorm', normalization(problem), `g${problem.options.groups}${withEpsilon(problem)}`],
  layerNorm(problem) {
    const statistics = problem.find('variance') && problem.tags('variance');
    const affine = (problem.find('scale') ?? problem.find('shift'))?.dtype;
    return ['lnorm', { ...normalization(problem), stat_tag: statistics, ss_dt: affine }, problem.dims('src')];
  },
  binary(problem) {
    const [stag, descriptor] = broadcasting(problem, sourcesOf(problem));
    const strides = problem.strides('src0', 'src1', 'dst');
    return [
      'binary',
      { ...converting(problem, 'src0', 'src1'), stag, strides, alg: problem.options.algorithm },
      descriptor,
    ];
  },
  concat(problem) {
    const options = { ...converting(problem, ...sourcesOf(problem)), sdt: problem.types('src0') };
    return [
      'concat',
      { ...options, axis: axisOf(problem, problem.tensor('dst').shape) },
      problem.dims(...sourcesOf(problem)),
    ];
  },
  eltwise(problem) {
    const [, alpha, beta] = formatEltwise(problem.options as EltwiseFunction);
    const alg = problem.options.algorithm + (problem.descriptors.src ? '' : '_dst');
    return ['eltwise', { dir: problem.direction(), ...uniform(problem), alg, alpha, beta }, problem.dims('src')];
  },
  lrn(problem) {
    const {
      algorithm: alg,
      localSize,
      alpha = LRN_DEFAULTS.alpha,
      beta = LRN_DEFAULTS.beta,
      k = LRN_DEFAULTS.k,
    } = problem.options;
    const descriptor = `${image(problem)}ls${localSize}alpha${alpha}beta${beta}k${k}`;
    return ['lrn', { dir: problem.direction(), ...strided(problem), alg }, descriptor];
  },
  pooling(problem) {
    const { algorithm: alg, kernel, training = false } = problem.options;
    const options = {
      dir: problem.direction(training),
      dt: problem.types('src', 'dst'),
      tag: problem.tags('src'),
      alg,
    };
    return [
      'pool',
      options,
      image(problem) + formatWindow(problem.options, kernel, problem.tensor('dst').shape.slice(2)),
    ];
  },
  prelu(problem) {
    const [stag, descriptor] = broadcasting(problem, ['src', 'weights']);
    const strides = problem.strides('src', 'weights', 'dst');
    return ['prelu', { dir: problem.direction(), sdt: problem.types('src', 'weights'), stag, strides }, descriptor];
  },
  reduction(problem) {
    const { algorithm: alg, p = DEFAULT_NORM_POWER, epsilon: eps } = problem.options;
    return ['reduction', { ...converting(problem, 'src'), alg, p, eps }, problem.dims('src', 'dst')];
  },
  reorder(problem) {
    const axes = problem.options.runtimeAxes?.src;
    const mask = axes && maskOf(axes, problem.tensor('src').rank);
    const options = { ...converting(problem, 'src'), strides: problem.strides('src', 'dst'), 'runtime-dim-mask': mask };
    return ['reorder', options, problem.dims('src')];
  },
  resampling(problem) {
    const types = { sdt: problem.types('src'), ddt: problem.types('dst') };
    const options = { dir: problem.direction(), ...types, tag: problem.tags('src'), alg: problem.options.algorithm };
    return ['resampling', options, image(problem) + formatAxes('o', problem.tensor('dst').shape.slice(2))];
  },
  shuffle(problem) {
    const [group, axis] = [
      problem.options.groupSize,
      axisOf(problem, problem.tensor('src').shape, DEFAULT_SHUFFLE_AXIS),
    ];
    return ['shuffle', { dir: problem.direction(), ...strided(problem), group, axis }, problem.dims('src')];
  },
  softmax(problem) {
    const [alg, axis] = [problem.options.algorithm, axisOf(problem, problem.tensor('src').shape, DEFAULT_SOFTMAX_AXIS)];
    const options = { ...converting(problem, 'src'), strides: problem.strides('src', 'dst'), alg, axis };
    return ['softmax', { dir: problem.direction(), ...options }, problem.dims('src')];
  },
  sum(problem) {
    const scales = problem.options.factors?.map(formatReal).join(':');
    return ['sum', { ...converting(problem, ...sourcesOf(problem)), scales }, problem.dims('dst')];
  },
};

/** Each takes the options of its own primitive. */
const FORMATTERS: Readonly<Record<string, (problem: never) => BenchProblem>> = {
  ...SIMPLE,
  convolution: formatConvolution.bind(undefined, 'conv'),
  deconvolution: formatConvolution.bind(undefined, 'deconv'),
  innerProduct: formatInnerProduct,
  matmul: formatMatmul,
  sparseMatmul: formatSparseMatmul,
  rnn: formatRnn,
};

/** `operation` is like `convolutionBackwardData`, and has accepted the `options`. */
export function benchArguments(operation: string, options: object, descriptors: NamedDescriptors): string {
  const [primitive, backward] = splitOperation(operation);
  const problem = new Described(options, descriptors, backward);
  const [driver, own, descriptor] = FORMATTERS[primitive](problem as never);
  const settings = Object.entries({ ...own, ...formatAttributes(problem) }).filter(
    ([, value]) => value !== undefined && value !== '',
  );
  return [`--${driver}`, ...settings.map(([name, value]) => `--${name}=${value}`), descriptor].join(' ');
}
