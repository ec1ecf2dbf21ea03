// The --rnn driver.
import { type DataType, type DescriptorOptions, elementCount, MemoryDescriptor, type Shape } from '@tsdnn/core';
import {
  type Reference,
  type RnnBackwardOptions,
  type RnnOptions,
  randomRnnValues,
  realRnnTensors,
  rnn,
  rnnBackward,
  storedRnnOutput,
  type Tensor,
  withPostOps,
} from '@tsdnn/reference';
import { FPMATH_TYPES } from '../attributes/attributes.js';
import { parseKeyed } from '../input/descriptors.js';
import { booleanOption, choiceOption, spellingOption, unlisted, type Values } from '../input/option.js';
import { defineDriver, type Pass, type Tensors } from './driver.js';
import { requireKey } from './spatial.js';
import { batchOption, itemOf, tagsOption, tensor } from './tensor-options.js';

const GATES = { vanilla_rnn: 1, vanilla_lstm: 4, vanilla_gru: 3, lbr_gru: 3, vanilla_augru: 3, lbr_augru: 3 } as const;

/** Integer data then stands for about -1.3 to 1.3, which holds every state. */
const QUANTIZATIONS: Partial<Record<DataType, { scale: number; shift: number }>> = {
  u8: { scale: 100, shift: 128 },
  s8: { scale: 100, shift: 0 },
};

/** The types that `--cfg` stands for. */
type Types = Readonly<Record<'source' | 'weights' | 'iter' | 'iterC' | 'bias' | 'destination', DataType>>;

function floats(type: DataType, bias = type, iterC = type): Types {
  return { source: type, weights: type, iter: type, iterC, bias, destination: type };
}

const CONFIGURATIONS = Object.fromEntries<Types>([
  ['f32', floats('f32')],
  ...(['bf16', 'f16'] as const).flatMap((type) => [
    [type, floats(type)] as const,
    [`${type}f32`, floats(type, 'f32')] as const,
  ]),
  ['bf16f32bf16', floats('bf16', 'f32')],
  ...(['u8', 's8'] as const).flatMap((source) =>
    [source, 'f32' as const].flatMap((iter) =>
      [source, 'f32' as const].map(
        (destination) =>
          [iter + source + iter + destination, { ...floats('f32'), source, weights: 's8', iter, destination }] as const,
      ),
    ),
  ),
]);

const scalingOption = choiceOption(['none', 'common', 'per_oc']);

const OPTIONS = {
  prop: choiceOption(['FWD_I', 'FWD_D', 'BWD_DW']),
  cfg: spellingOption(CONFIGURATIONS),
  tag: tagsOption('any:any:any', 'SRC:WEI:DST'),
  alg: choiceOption(Object.keys(GATES) as (keyof typeof GATES)[]),
  'with-peephole': booleanOption(false),
  'with-projection': booleanOption(false),
  scaling: scalingOption,
  'scaling-proj': scalingOption,
  direction: spellingOption({
    left2right: 'left2right',
    right2left: 'right2left',
    concat: 'bidirectional_concat',
    sum: 'bidirectional_sum',
  }),
  activation: spellingOption({ relu: 'relu', tanh: 'tanh', logistic: 'logistic', undef: undefined }),
  // It only makes benchdnn's own check exact.
  'skip-nonlinear': unlisted(booleanOption(false)),
  'trivial-strides': booleanOption(true),
  flags: spellingOption({ undef: false, O: true }),
  l: batchOption,
  t: batchOption,
  mb: batchOption,
};

type Sizes = Readonly<Record<'l' | 't' | 'mb' | 'sic' | 'slc' | 'dhc' | 'dic', number>>;

/** With one more element in the stride of `axis`, or of the outermost. A tag that is wrong is for the primitive to refuse. */
function withGaps(options: DescriptorOptions, axis?: number): DescriptorOptions {
  const { shape, dtype, tag = '' } = options;
  if (!/^(abx|abc|bac|tnc|ntc)$/.test(tag)) return options;
  const { order } = MemoryDescriptor.from(options);
  const strides: number[] = [];
  order.reduceRight((stride, own) => {
    strides[own] = stride + Number(own === (axis ?? order[0]));
    return strides[own] * shape[own];
  }, 1);
  return { shape, dtype, strides };
}

function forwardTensors({ l, t, mb, sic, slc, dhc, dic }: Sizes, values: Values<typeof OPTIONS>): Tensors {
  const { cfg, tag, alg, direction } = values;
  const stack = [l, direction.startsWith('bidirectional') ? 2 : 1];
  const spaced = (options: DescriptorOptions, axis?: number): DescriptorOptions =>
    values['trivial-strides'] ? options : withGaps(options, axis);
  const state = (channels: number, dtype: DataType): DescriptorOptions =>
    spaced(tensor([...stack, mb, channels], dtype, 'abx'), 2);
  const weights = (inputs: number): DescriptorOptions =>
    tensor([...stack, inputs, GATES[alg], dhc], cfg.weights, itemOf(tag, 1));
  const scales = (policy: string, shape: Shape): DescriptorOptions | false =>
    cfg.weights === 's8' && tensor(policy === 'per_oc' ? shape : [1], 'f32', 'abx');
  const [isLstm, projects] = [alg === 'vanilla_lstm', values['with-projection']];
  const all = {
    srcLayer: spaced(tensor([t, mb, slc], cfg.source, tag[0])),
    srcIter: state(sic, cfg.iter),
    srcIterC: isLstm && state(dhc, cfg.iterC),
    attention: alg.endsWith('augru') && tensor([t, mb, 1], cfg.weights === 's8' ? 'f32' : cfg.source, 'abx'),
    weightsLayer: weights(slc),
    weightsIter: weights(sic),
    weightsPeephole: values['with-peephole'] && tensor([...stack, 3, dhc], 'f32', 'abx'),
    weightsProjection: projects && tensor([...stack, dhc, dic], cfg.weights, 'any'),
    weightsScales: scales(values.scaling, [GATES[alg], dhc]),
    weightsProjectionScales: projects && scales(values['scaling-proj'], [dic]),
    bias: tensor([...stack, GATES[alg] + Number(alg.startsWith('lbr')), dhc], cfg.bias, 'any'),
    dstLayer: spaced(
      tensor([t, mb, dic * (direction === 'bidirectional_concat' ? 2 : 1)], cfg.destination, itemOf(tag, 2)),
    ),
    dstIter: state(dic, cfg.iter),
    dstIterC: isLstm && state(dhc, cfg.iterC),
  };
  return Object.fromEntries(
    Object.entries(all).filter((entry): entry is [string, DescriptorOptions] => entry[1] !== false),
  );
}

/** The parameters, and the gradient of every tensor. Gradients are f32. */
function backwardTensors(forward: Tensors): Tensors {
  const entries = Object.entries(forward).flatMap(([name, given]) => {
    const gradient = [`diff${name[0].toUpperCase()}${name.slice(1)}`, { ...given, dtype: 'f32' }];
    return /^(weights|attention)/.test(name) ? [[name, given], gradient] : [gradient];
  });
  return Object.fromEntries(entries);
}

/** Of the forward direction. */
function operationsOf({ t, mb }: Sizes, { weightsLayer, weightsIter, weightsProjection }: Tensors): number {
  const weights = [weightsLayer, weightsIter, weightsProjection].map((tensor) =>
    tensor ? elementCount(tensor.shape) : 0,
  );
  return 2 * t * mb * weights.reduce((sum, count) => sum + count);
}

function whyUndefined({ l, t, sic, slc, dhc, dic }: Sizes, values: Values<typeof OPTIONS>): string | undefined {
  const { alg, cfg, prop, 'with-projection': projects } = values;
  const readsOwnState = t > 1 || alg.endsWith('gru');
  if ((dic !== dhc && !projects) || (l > 1 && slc !== dic) || (readsOwnState && sic !== dic)) {
    return 'the channels do not fit together';
  }
  if (alg !== 'vanilla_lstm' && (values['with-peephole'] || projects))
    return 'only an LSTM has peepholes or a projection';
  return cfg.weights === 's8' && prop !== 'FWD_I' ? 'integers are for inference' : undefined;
}

export const rnnDriver = defineDriver({
  name: 'rnn',
  options: OPTIONS,
  csvFields: '%alg%,%tag%',

  parseDescriptor(text) {
    const { values, name } = parseKeyed(text, ['l', 't', 'mb', 'sic', 'slc', 'dhc', 'dic']);
    const sic = requireKey(values, 'sic');
    const { l = 1, t = 1, mb = 2, slc = sic, dhc = sic, dic = dhc } = values;
    return { name, l, t, mb, sic, slc, dhc, dic };
  },

  define({ name, ...given }, values) {
    const sizes = { ...given, l: values.l || given.l, t: values.t || given.t, mb: values.mb || given.mb };
    const depth = Math.max(sizes.slc, sizes.sic, sizes.dhc);
    const { prop, cfg, alg: algorithm, direction } = values;
    const network = { algorithm, direction, activation: algorithm === 'vanilla_rnn' ? values.activation : undefined };
    const quantization = QUANTIZATIONS[cfg.source];
    const states = { dtype: cfg.source, ...quantization };
    const factorType = FPMATH_TYPES[values['attr-fpmath']].at(-1);
    const tensors = forwardTensors(sizes, values);
    const optionsOf = (inputs: Tensors<Tensor>): RnnOptions & RnnBackwardOptions => {
      const stored = Object.entries(inputs).map(([own, input]) => [
        own,
        { ...input, dtype: tensors[own]?.dtype ?? 'f32' },
      ]);
      return {
        ...realRnnTensors(Object.fromEntries(stored), states),
        ...network,
        states,
        factorType,
      } as RnnBackwardOptions;
    };
    const forward: Pass = {
      operation: 'rnn',
      tensors,
      parameters: { ...network, quantization, training: prop !== 'FWD_I' },
      reference: (inputs) =>
        mapReferences(rnn(optionsOf(inputs)), (own, result) =>
          storedRnnOutput(result, tensors[own]?.dtype ?? 'f32', states),
        ),
    };
    const operations = operationsOf(sizes, tensors);
    const common = {
      name,
      descriptor: Object.entries(sizes).flat().join('') + (name && `n${name}`),
      fill: (own: string, shape: Shape, dtype: DataType, seed: number) =>
        randomRnnValues(own, shape, dtype, { seed, depth, activation: network.activation }),
      undefinedBecause: whyUndefined(sizes, values),
    };
    if (prop !== 'BWD_DW') return { ...common, ...forward, operations };

    const gradients = backwardTensors(tensors);
    const updated = values.flags ? [] : Object.keys(gradients).filter((own) => /^diff(Weights|Bias)/.test(own));
    return {
      ...common,
      operation: 'rnnBackward',
      tensors: gradients,
      parameters: { ...network, diffWeightsOverwrite: values.flags },
      forward,
      updated,
      operations: 2 * operations,
      reference: (inputs) =>
        mapReferences(rnnBackward(optionsOf(inputs)), (own, gradient) =>
          updated.includes(own) ? withPostOps(gradient, [{ kind: 'sum', dst: inputs[own] }]) : gradient,
        ),
    };
  },
});

function mapReferences(
  references: Tensors<Reference>,
  change: (name: string, reference: Reference) => Reference,
): Tensors<Reference> {
  return Object.fromEntries(Object.entries(references).map(([name, reference]) => [name, change(name, reference)]));
}
