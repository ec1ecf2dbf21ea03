// The --eltwise, --binary and --prelu drivers.
import type { Shape } from '@tsdnn/core';
import { binaryAlgorithms, type EltwiseAlgorithm, eltwiseAlgorithms, select } from '@tsdnn/reference';
import { nameDims, parseDims, withFirstSize } from '../input/descriptors.js';
import { prefixed, realOption, spellingOption } from '../input/option.js';
import { defineDriver, type Pass, pick, type Range } from './driver.js';
import {
  batchOption,
  directionOption,
  inPlaceOption,
  isBackward,
  itemOf,
  stridesOption,
  tagOption,
  tagsOption,
  tensor,
  typeOption,
  typesOption,
} from './tensor-options.js';

/** Those whose gradient can be told from their result. */
const INVERTIBLE = ['relu', 'tanh', 'elu', 'sqrt', 'logistic', 'exp', 'clip_v2'] as const;

const SPELLINGS = prefixed('eltwise_', [
  'relu',
  ...eltwiseAlgorithms,
  ...INVERTIBLE.flatMap((algorithm) => [`${algorithm}_dst`, `${algorithm}_use_dst_for_bwd`]),
]);

/** Wide enough for every function's bends and tails. Where only positive numbers have a result, most are positive. */
const USUAL_RANGE: Range = [-8, 8];
const RANGES: Partial<Record<EltwiseAlgorithm, Range>> = { log: [-1, 16], sqrt: [-1, 16], pow: [-1, 16] };

export const eltwiseDriver = defineDriver({
  name: 'eltwise',
  options: {
    dir: directionOption(),
    dt: typeOption,
    tag: tagOption('abx'),
    alg: spellingOption(SPELLINGS),
    alpha: realOption(0),
    beta: realOption(0),
    inplace: inPlaceOption,
    mb: batchOption,
  },
  csvFields: '%dir%,%dt%,%tag%,%alg%',
  parseDescriptor: (text) => parseDims(text),

  define(given, { dir, dt, tag, alg, alpha, beta, inplace, mb }) {
    const algorithm = alg.replace(/_dst$|_use_dst_for_bwd$/, '') as EltwiseAlgorithm;
    const usesDst = algorithm !== alg;
    const descriptor = withFirstSize(given, mb);
    const src = tensor(descriptor.shapes[0], dt, tag);
    // In oneDNN these are f32, also for f64 tensors.
    const parameters = { algorithm, alpha: Math.fround(alpha), beta: Math.fround(beta) };
    const forward: Pass = { operation: 'eltwise', tensors: { src, dst: src }, parameters };
    const isUnsuitable =
      (algorithm.startsWith('clip') && alpha > beta) ||
      (algorithm === 'soft_relu' && alpha === 0) ||
      (usesDst && alpha < 0 && algorithm !== 'clip_v2');
    const common = {
      ...nameDims(descriptor),
      ranges: { src: RANGES[algorithm] ?? USUAL_RANGE },
      undefinedBecause: isUnsuitable && 'alpha or beta does not suit the algorithm',
    };
    if (!isBackward(dir)) return { ...common, ...forward, inPlace: inplace && 'src' };
    return {
      ...common,
      operation: 'eltwiseBackward',
      tensors: pick(forward.tensors, usesDst ? 'dst' : 'src', 'diffDst', 'diffSrc'),
      parameters,
      forward: usesDst ? forward : undefined,
      inPlace: inplace && 'diffDst',
      undefinedBecause: algorithm === 'round' ? 'round has no gradient' : common.undefinedBecause,
    };
  },
});

/** Unlike NumPy, benchdnn lines shapes up at their first axes. */
function withRank(shape: Shape, rank: number): Shape {
  return [...shape, ...Array<number>(Math.max(rank - shape.length, 0)).fill(1)];
}

export const binaryDriver = defineDriver({
  name: 'binary',
  options: {
    sdt: typesOption('SRC0:SRC1'),
    ddt: typeOption,
    stag: tagsOption('abx:any'),
    dtag: tagOption('any'),
    strides: stridesOption('SRC0:SRC1:DST'),
    alg: spellingOption(prefixed('binary_', [...binaryAlgorithms, 'select'])),
    inplace: inPlaceOption,
  },
  csvFields: '%sdt%,%ddt%,%stag%,%dtag%,%alg%',
  parseDescriptor: (text) => parseDims(text, 'SRC0:SRC1, and at most a condition more', 2, 3),

  define(descriptor, { sdt, ddt, stag, dtag, strides, alg: algorithm, inplace }) {
    const [first, second, condition = first] = descriptor.shapes.map((shape, _, [{ length }]) =>
      withRank(shape, length),
    );
    const [src0, src1] = [first, second].map((shape, at) =>
      tensor(shape, itemOf(sdt, at), itemOf(stag, at), strides[at]),
    );
    const shape = first.map((size, axis) => (size === 1 ? second[axis] : size));
    const tensors = { src0, src1, dst: tensor(shape, ddt, dtag, strides[2]) };
    const common = { ...nameDims(descriptor), parameters: { algorithm }, inPlace: inplace && 'src0' };
    if (algorithm !== 'select') return { ...common, operation: 'binary', tensors };
    return {
      ...common,
      operation: 'binary',
      tensors: { ...tensors, src2: tensor(condition, 's8', stag[2] ?? stag[0]) },
      reference: (inputs) => select({ src0: inputs.src0, src1: inputs.src1, src2: inputs.src2 }),
      ranges: { src2: [0, 1] },
    };
  },
});

export const preluDriver = defineDriver({
  name: 'prelu',
  options: {
    dir: directionOption(),
    sdt: typesOption('SRC:WEI'),
    stag: tagsOption('abx:any', 'SRC:WEI'),
    strides: stridesOption('SRC:WEI:DST'),
  },
  csvFields: '%dir%,%sdt%,%stag%',
  parseDescriptor: (text) => parseDims(text, 'SRC:WEI', 2),

  define(descriptor, { dir, sdt, stag, strides }) {
    const { shapes } = descriptor;
    const [src, weights] = shapes.map((shape, at) =>
      tensor(withRank(shape, shapes[0].length), itemOf(sdt, at), itemOf(stag, at), strides[at]),
    );
    const tensors = { src, weights, dst: tensor(src.shape, sdt[0], stag[0], strides[2]) };
    if (!isBackward(dir)) return { ...nameDims(descriptor), operation: 'prelu', tensors };
    const gradients = pick(tensors, 'src', 'weights', 'diffDst', 'diffSrc', 'diffWeights');
    return { ...nameDims(descriptor), operation: 'preluBackward', tensors: gradients };
  },
});
