// A problem in the words that drivers/onednn reads: its tensors, parameters and attributes, under oneDNN's conventions.
import type { Factors, Problem, ProblemPostOp, Tensors } from '@tsdnn/bench';
import {
  type DescriptorOptions,
  elementCount,
  formatTag,
  type HostTensor,
  MemoryDescriptor,
  parseTag,
  type Shape,
} from '@tsdnn/core';
import type { RnnBackwardOptions, RnnOptions, SparseOptions } from '@tsdnn/primitives';
import { argumentId, bufferIndex, DEPTHWISE, IDS } from './arguments.js';

type Word = string | number;

/** The bits of oneDNN's normalisation flags, by the parameter or the tensor that sets each. */
const NORMALIZATION_FLAGS = { globalStats: 1, scale: 2, shift: 4, diffShift: 4, relu: 8, rms: 32 } as const;
const ADD_AND_RELU_FLAG = 16;

/** The axes along which the scales of a recurrent network's weights vary, unless there is only one. */
const RECURRENT_SCALE_MASKS: Readonly<Record<string, number>> = {
  weightsScales: 0b11000,
  weightsProjectionScales: 0b1000,
};

/** Row-major. `data` may be shorter than the shape, and is then repeated. */
export type Values = Required<HostTensor>;

/** Each of `files` is also in a file of its name. */
export function describeForOnednn(problem: Problem, files: Tensors<Values> = {}): string {
  const { attributes } = problem;
  const [operation, backward] = problem.operation.replace('sparseM', 'm').split('Backward');
  const isRecurrent = operation === 'rnn';
  // oneDNN's backward RNN takes all the tensors of the forward one.
  const tensors = { ...(isRecurrent && problem.forward?.tensors), ...problem.tensors };
  const own = isRecurrent ? recurrentParametersOf(problem) : parametersOf(problem, operation);
  const parameters: Record<string, unknown> = { ...own, backward: backward === '' ? 'All' : backward };
  return [
    operation,
    ...Object.entries(tensors).flatMap(([name, tensor]) => ['tensor', name, ...tensorWords(tensor)]),
    ...Object.entries(parameters).flatMap(([name, value]) =>
      value === undefined || value === false ? [] : ['parameter', name, ...listWords([value].flat())],
    ),
    ...(attributes.postOps ?? []).flatMap((postOp) => ['postOp', ...postOpWords(postOp)]),
    ...attributeWords(problem),
    ...(isRecurrent ? stateQuantizationWords(problem) : []),
    ...Object.entries(files).flatMap(([name, { shape, dtype, data }]) => {
      if (isRecurrent && name in RECURRENT_SCALE_MASKS) {
        const scales = Array.from({ length: elementCount(shape) }, (_, at) => data[at % data.length]);
        return [name, scales.length > 1 ? RECURRENT_SCALE_MASKS[name] : 0, ...listWords(scales)];
      }
      const plain = tensorWords({ shape: shape.length > 0 ? shape : [1], dtype });
      return ['argument', argumentId(problem, name), bufferIndex(problem, name), ...plain, name];
    }),
  ].join(' ');
}

function parametersOf({ parameters = {}, tensors }: Problem, operation: string): Record<string, unknown> {
  const given: Record<string, unknown> = { ...parameters };
  const { algorithm, dilations } = given as { algorithm?: string; dilations?: number[] };
  const suffix = operation === 'eltwise' && tensors.diffDst && tensors.dst ? '_use_dst_for_bwd' : '';
  const bits = Object.entries(NORMALIZATION_FLAGS).map(([name, bit]) => ((given[name] ?? tensors[name]) ? bit : 0));
  const flags = bits.reduce((all: number, bit) => all | bit, 0);
  return {
    ...given,
    algorithm: algorithm && `${operation}_${algorithm}${suffix}`,
    // oneDNN gets every size at once, which can only help it.
    runtimeAxes: undefined,
    // oneDNN's dilation counts gaps.
    dilations: dilations?.map((dilation) => dilation - 1),
    ...(operation.endsWith('Norm') && {
      flags: (tensors.src1 ?? tensors.diffSrc1) ? flags - NORMALIZATION_FLAGS.relu + ADD_AND_RELU_FLAG : flags,
    }),
  };
}

function recurrentParametersOf({ parameters }: Problem): Record<string, unknown> {
  const {
    algorithm,
    activation = 'tanh',
    direction = 'left2right',
    ...rest
  } = parameters as RnnOptions & RnnBackwardOptions;
  return {
    cell: algorithm,
    activation: `eltwise_${activation}`,
    direction: direction.startsWith('bi') ? direction : `unidirectional_${direction}`,
    training: rest.training,
    diffWeightsOverwrite: rest.diffWeightsOverwrite,
  };
}

function stateQuantizationWords({ parameters }: Problem): Word[] {
  const { quantization } = parameters as RnnOptions;
  return quantization ? ['stateQuantization', quantization.scale ?? 1, quantization.shift ?? 0] : [];
}

function listWords(values: readonly unknown[]): Word[] {
  return [values.length, ...values.map(String)];
}

function tensorWords(options: DescriptorOptions | SparseOptions): Word[] {
  if ('encoding' in options)
    return [options.dtype ?? 'f32', ...listWords(options.shape), options.encoding, options.nonZeros];
  const { dtype, shape, strides, blocks, isAny } = MemoryDescriptor.from(options);
  const start = [dtype, ...listWords(shape)];
  if (isAny) return [...start, 'any'];
  if (blocks.length === 0) return [...start, 'strides', ...listWords(strides)];
  return [...start, formatTag(parseTag(options.tag ?? '', shape.length))];
}

function maskOf(shape: Shape): number {
  return shape.reduce((mask, size, axis) => mask | (Number(size > 1) << axis), 0);
}

function postOpWords(postOp: ProblemPostOp): Word[] {
  switch (postOp.kind) {
    case 'sum':
      return ['sum', postOp.scale, postOp.zeroPoint ?? 0, postOp.dtype ?? 'undef'];
    case 'eltwise':
      return ['eltwise', `eltwise_${postOp.algorithm}`, postOp.alpha, postOp.beta];
    case 'binary': {
      const operands = postOp.src2 ? [postOp.src1, postOp.src2] : [postOp.src1];
      return ['binary', `binary_${postOp.algorithm}`, ...operands.flatMap(tensorWords)];
    }
    case 'prelu':
      return ['prelu', maskOf(postOp.weights.shape)];
    case 'depthwise': {
      const { weightsDtype = 'f32', biasDtype = 'undef', dstDtype, kernel, stride, padding } = postOp;
      return [
        ...['depthwise', weightsDtype, biasDtype, dstDtype, ...listWords([kernel, stride, padding])],
        ...factorWords('scales', DEPTHWISE + IDS.weights, postOp.weightsScales),
        ...factorWords('scales', DEPTHWISE + IDS.dst, postOp.dstScales),
      ];
    }
  }
}

function factorWords(kind: string, id: number, factors?: Factors): Word[] {
  if (!factors) return [];
  const { mask, dtype, groups = [], mode = 'static_sazp' } = factors;
  return [kind, id, mask, dtype, ...listWords(groups), mode];
}

function attributeWords(problem: Problem): Word[] {
  const { attributes, tensors } = problem;
  const { fpmath, accumulation, dropout, rounding = {} } = attributes;
  const factors = (kind: 'scales' | 'zeroPoints'): Word[] =>
    Object.entries(attributes[kind] ?? {}).flatMap(([name, given]) =>
      factorWords(kind, argumentId(problem, name), given),
    );
  return [
    ...factors('scales'),
    ...factors('zeroPoints'),
    // tsdnn needs no switch to decompress integer weights.
    ...(fpmath ? ['fpmath', fpmath, Number(/^[su]\d$/.test(tensors.weights?.dtype ?? ''))] : []),
    ...(accumulation ? ['accumulation', accumulation] : []),
    ...(dropout ? ['dropout', ...tensorWords({ shape: tensors.dst.shape, dtype: 'u8', ...dropout.mask })] : []),
    ...Object.keys(rounding).flatMap((name) => ['rounding', argumentId(problem, name)]),
  ];
}
