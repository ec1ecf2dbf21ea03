// Importers of products, convolution, pooling, reductions and normalisations.
import type { AttributesOf, Value } from '@tsdnn/graph';
import { FLOAT_TYPES } from '@tsdnn/graph/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { integerProduct } from './einsum.js';

type Algorithm = AttributesOf<'reduce'>['algorithm'];

const AUTO_PADS = { NOTSET: 'none', VALID: 'none', SAME_UPPER: 'same_upper', SAME_LOWER: 'same_lower' } as const;

export function windowOf(node: OnnxNode): Omit<AttributesOf<'convolution'>, 'groups'> {
  const mode = node.choice('auto_pad', ['NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER']);
  const pads = node.integers('pads') ?? [];
  const padding = mode === 'NOTSET' && {
    padding: pads.slice(0, pads.length / 2),
    paddingEnd: pads.slice(pads.length / 2),
  };
  return {
    strides: node.integers('strides'),
    dilations: node.integers('dilations'),
    autoPad: AUTO_PADS[mode],
    ...padding,
  };
}

export function poolingOf(node: OnnxNode, algorithm: AttributesOf<'pooling'>['algorithm']): AttributesOf<'pooling'> {
  return { ...windowOf(node), algorithm, kernel: node.integers('kernel_shape'), roundUp: node.flag('ceil_mode') };
}

export function convolution(node: OnnxNode, operands: OnnxNode['inputs']): Value {
  // The weights tell it too.
  node.ignore('kernel_shape');
  return node.op('convolution', operands, { ...windowOf(node), groups: node.integer('group') });
}

export function biased(node: OnnxNode, x: Value, bias: Value | undefined): Value {
  return bias ? node.op('add', [x, bias]) : x;
}

function globalPool(algorithm: Algorithm): Importer {
  return (node) => node.op('reduce', node.inputs, { algorithm, keepAxes: true, defaultAxes: 'spatial' });
}

function reduce(
  node: OnnxNode,
  algorithm: Algorithm,
  x: Value = node.input(0),
  keepAxes = node.flag('keepdims', true),
): Value {
  const defaultAxes = node.flag('noop_with_empty_axes') ? 'none' : 'all';
  return node.op('reduce', [x, node.integersOrInput('axes', 1)], { algorithm, keepAxes, defaultAxes });
}

/** The maximum is taken out first, so that large inputs do not overflow; but not where it is infinite. */
function logSumExp(node: OnnxNode): Value {
  const x = node.floatInput(0);
  const maximum = reduce(node, 'max', x, true);
  const shift = node.op('select', [node.op('lt', [node.op('abs', [maximum]), Infinity]), maximum, 0]);
  const sum = reduce(node, 'sum', node.op('exp', [node.op('sub', [x, shift])]), true);
  // The reduced axes now have size 1, so this only drops them, if they are to go.
  return reduce(node, 'sum', node.op('add', [node.op('log', [sum]), shift]));
}

/** Before opset 13, the input counts as a matrix whose rows start at the axis. */
export function softmaxOf(node: OnnxNode, log: boolean, opset = node.opset): Value {
  const throughLastAxis = opset < 13;
  const axis = node.integer('axis') ?? (throughLastAxis ? 1 : -1);
  return node.op('softmax', node.inputs, { axis, log, throughLastAxis });
}

export function gemm(node: OnnxNode): Value {
  const factors = ['transA', 'transB'].map((name, at) =>
    node.op('transpose', [node.input(at)], { order: node.flag(name) ? [1, 0] : [0, 1] }),
  );
  const scaled = (value: Value, factor = 1): Value => (factor === 1 ? value : node.op('mul', [value, factor]));
  const product = scaled(node.op('matmul', factors), node.float('alpha'));
  const [bias, beta] = [node.inputs[2], node.float('beta')];
  return bias && beta !== 0 ? node.op('add', [product, scaled(bias, beta)]) : product;
}

export const LAYER_IMPORTERS: Importers = {
  AveragePool: (node) =>
    node.op(
      'pooling',
      node.inputs,
      poolingOf(node, node.flag('count_include_pad') ? 'avg_include_padding' : 'avg_exclude_padding'),
    ),
  Conv: (node) => convolution(node, node.inputs),
  ConvTranspose: (node) => {
    node.ignore('kernel_shape');
    return node.op('deconvolution', node.inputs, {
      ...windowOf(node),
      groups: node.integer('group'),
      outputPadding: node.integers('output_padding'),
      outputSizes: node.integers('output_shape'),
    });
  },
  Gemm: gemm,
  GlobalAveragePool: globalPool('mean'),
  GlobalMaxPool: globalPool('max'),
  InstanceNormalization: (node) => node.op('instanceNorm', node.inputs, { epsilon: node.float('epsilon') }),
  LogSoftmax: (node) => softmaxOf(node, true),
  MatMul: (node) => (FLOAT_TYPES.includes(node.input(0).dtype) ? node.op('matmul', node.inputs) : integerProduct(node)),
  ReduceL1: (node) => reduce(node, 'sum', node.op('abs', [node.input(0)])),
  ReduceL2: (node) => node.op('sqrt', [reduce(node, 'sum', node.op('square', [node.floatInput(0)]))]),
  ReduceLogSum: (node) => node.op('log', [reduce(node, 'sum', node.floatInput(0))]),
  ReduceLogSumExp: logSumExp,
  ReduceMax: (node) => reduce(node, 'max'),
  ReduceMean: (node) => reduce(node, 'mean'),
  ReduceMin: (node) => reduce(node, 'min'),
  ReduceProd: (node) => reduce(node, 'mul'),
  ReduceSum: (node) => reduce(node, 'sum'),
  ReduceSumSquare: (node) => reduce(node, 'sum', node.op('square', [node.input(0)])),
  Softmax: (node) => softmaxOf(node, false),
};
