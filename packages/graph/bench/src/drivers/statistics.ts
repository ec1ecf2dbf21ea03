// The --softmax and --reduction drivers.
import { reductionAlgorithms } from '@tsdnn/reference';
import { nameDims, parseDims, withFirstSize } from '../input/descriptors.js';
import { prefixed, realOption, spellingOption } from '../input/option.js';
import { defineDriver, type Pass, pick, type Range } from './driver.js';
import {
  axisOption,
  batchOption,
  directionOption,
  inPlaceOption,
  isBackward,
  stridesOption,
  tagOption,
  tensor,
  typeOption,
} from './tensor-options.js';

const OPTIONS = { sdt: typeOption, ddt: typeOption, stag: tagOption('abx'), dtag: tagOption('any') };

/** `exp` of these overflows unless the maximum is subtracted first, and many of them share in the result. */
const SOFTMAX_RANGE: Range = [84, 96];

/** A long product of these stays finite. */
const FACTOR_RANGE: Range = [0.9, 1.1];

export const softmaxDriver = defineDriver({
  name: 'softmax',
  options: {
    dir: directionOption(),
    ...OPTIONS,
    strides: stridesOption('SRC:DST'),
    alg: spellingOption({
      softmax: 'accurate',
      logsoftmax: 'log',
      softmax_inf_as_zero: 'accurate_inf_as_zero',
      ...prefixed('softmax_', ['accurate', 'log', 'accurate_inf_as_zero']),
    }),
    axis: axisOption,
    inplace: inPlaceOption,
    mb: batchOption,
  },
  csvFields: '%dir%,%sdt%,%ddt%,%stag%,%dtag%,%alg%,%axis%',
  parseDescriptor: (text) => parseDims(text),

  define(given, { dir, sdt, ddt, stag, dtag, strides, alg: algorithm, axis, inplace, mb }) {
    const descriptor = withFirstSize(given, mb);
    const [shape] = descriptor.shapes;
    const src = tensor(shape, sdt, stag, strides[0]);
    const dst = tensor(shape, ddt, dtag === 'any' && isBackward(dir) ? stag : dtag, strides[1]);
    const parameters = { algorithm, axis };
    const forward: Pass = { operation: 'softmax', tensors: { src, dst }, parameters };
    const common = { ...nameDims(descriptor), ranges: { src: SOFTMAX_RANGE }, scalesResult: true };
    if (!isBackward(dir)) return { ...common, ...forward, inPlace: inplace && 'src' };
    const tensors = pick({ src, dst }, 'dst', 'diffDst', 'diffSrc');
    return { ...common, operation: 'softmaxBackward', tensors, parameters, forward, inPlace: inplace && 'diffDst' };
  },
});

export const reductionDriver = defineDriver({
  name: 'reduction',
  options: {
    ...OPTIONS,
    alg: spellingOption(prefixed('reduction_', ['sum', ...reductionAlgorithms])),
    p: realOption(1),
    eps: realOption(0),
  },
  csvFields: '%sdt%,%ddt%,%stag%,%dtag%,%alg%',
  parseDescriptor: (text) => parseDims(text, 'SRC:DST', 2),

  define(descriptor, { sdt, ddt, stag, dtag, alg: algorithm, p, eps: epsilon }) {
    const [src, dst] = descriptor.shapes;
    return {
      ...nameDims(descriptor),
      operation: 'reduction',
      tensors: { src: tensor(src, sdt, stag), dst: tensor(dst, ddt, dtag) },
      parameters: { algorithm, p, epsilon },
      ranges: { src: algorithm === 'mul' ? FACTOR_RANGE : undefined },
    };
  },
});
