// Importers of the com.microsoft domain, which ONNX Runtime's optimisers write.
import type { Value } from '@tsdnn/graph';
import { floats, indices, type Node, transpose } from '@tsdnn/graph/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { MICROSOFT_ATTENTION_IMPORTERS } from './attention/microsoft.js';
import { BLOCK_WEIGHT_IMPORTERS } from './block-weights.js';
import { ELEMENTWISE_IMPORTERS } from './elementwise.js';
import { biased, convolution, gemm } from './layers.js';
import { expectRank, positionsAlong } from './nodes.js';
import { layerNorm } from './norms.js';
import { QUANTIZATION_IMPORTERS } from './quantization.js';
import { QUANTIZED_LAYER_IMPORTERS } from './quantized-layers.js';
import { WINDOW_IMPORTERS } from './windows.js';

const SKIP_NORM_EPSILON = 1e-12;
const QUICK_GELU_SLOPE = 1.702;

/** Its last output is the sum that it normalises. */
function skipNorm(rms: boolean): Importer {
  return (node) => {
    const vectors = node.inputsUpTo(rms ? 4 : 5).slice(2);
    const parameters = rms ? vectors.slice(0, 1) : vectors.slice(0, 2);
    const sum = node.op('add', [biased(node, node.input(0), vectors[parameters.length]), node.input(1)]);
    const [result] = layerNorm(node, [sum, ...parameters], rms, SKIP_NORM_EPSILON);
    return [result, undefined, undefined, sum];
  };
}

/** Its second output is the length of each item, as Attention takes it, and its third the sum that it normalises. */
function embedLayerNorm(node: OnnxNode): (Value | undefined)[] {
  node.ignore('mask_index_type');
  const [ids, segments, mask] = [node.input(0), node.inputs[1], node.inputs[7]];
  const counting = ([given]: readonly Node[]): Node => positionsAlong([expectRank('input_ids', given, 2)[1]], 0);
  const positions =
    node.inputs[8] ?? node.lower([indices('input_ids')], counting, { types: ['s32'], operands: [ids] })[0];
  const words = node.op('add', [
    node.op('gather', [node.input(2), ids]),
    node.op('gather', [node.input(3), positions]),
  ]);
  const sum = segments ? node.op('add', [words, node.op('gather', [node.input(4), segments])]) : words;
  const [result] = layerNorm(node, [sum, node.input(5), node.input(6)], false, SKIP_NORM_EPSILON);
  const isToken = mask ? node.op('eq', [mask, 1]) : node.op('ne', [ids, ids]);
  return [result, node.op('reduce', [node.op('cast', [isToken], { dtype: 's32' }), [1]], { algorithm: 'sum' }), sum];
}

function fusedMatmul(node: OnnxNode): Value {
  for (const name of ['transBatchA', 'transBatchB']) if (node.flag(name)) node.refuse(name);
  const swapped = ([x]: readonly Node[]): Node => {
    const axes = [...x.shape.keys()];
    return transpose(x, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
  };
  const factors = ['transA', 'transB'].map((name, at) =>
    node.flag(name) ? node.lower([floats('factor')], swapped, { operands: [node.input(at)] })[0] : node.input(at),
  );
  return node.op('mul', [node.op('matmul', factors), node.float('alpha') ?? 1]);
}

/** Those that are fused into a layer, with the attributes of their own ops in the order of their parameters. */
const ACTIVATIONS: Readonly<Record<string, readonly string[]>> = {
  Clip: ['min', 'max'],
  Elu: ['alpha'],
  HardSigmoid: ['alpha', 'beta'],
  LeakyRelu: ['alpha'],
  Relu: [],
  Selu: ['alpha', 'gamma'],
  Sigmoid: [],
  Softplus: [],
  Softsign: [],
  Tanh: [],
  ThresholdedRelu: ['alpha'],
};

/** Runs the activation's own importer, which finds each of its attributes through `parameter`. */
function activated(
  node: OnnxNode,
  x: Value,
  parameter: (name: string, at: number) => number | undefined,
): ReturnType<Importer> {
  const activation = node.choice('activation', ['', ...Object.keys(ACTIVATIONS)]);
  if (activation === '') return x;
  const float = (name: string): number | undefined => parameter(name, ACTIVATIONS[activation].indexOf(name));
  return ELEMENTWISE_IMPORTERS[activation](Object.assign(node.withInputs([x]), { float }));
}

/** Its last input is added before the activation. */
function fusedConvolution(node: OnnxNode): ReturnType<Importer> {
  const sum = biased(node, convolution(node, node.inputsUpTo(4).slice(0, 3)), node.inputs[3]);
  const parameters = node.floats('activation_params');
  return activated(node, sum, (_, at) => parameters?.[at]);
}

export const MICROSOFT_IMPORTERS: Importers = {
  ...MICROSOFT_ATTENTION_IMPORTERS,
  ...BLOCK_WEIGHT_IMPORTERS,
  ...QUANTIZED_LAYER_IMPORTERS,
  BiasGelu: (node) => node.op('gelu_erf', [node.op('add', node.inputs)]),
  CausalConvWithState: WINDOW_IMPORTERS.CausalConvWithState,
  DequantizeLinear: QUANTIZATION_IMPORTERS.DequantizeLinear,
  EmbedLayerNormalization: embedLayerNorm,
  FastGelu: (node) => node.op('gelu_tanh', [biased(node, node.input(0), node.inputs[1])]),
  FusedConv: fusedConvolution,
  FusedGemm: (node) => activated(node, gemm(node), (name) => node.float(`activation_${name}`)),
  FusedMatMul: fusedMatmul,
  Gelu: (node) => node.op('gelu_erf', node.inputs),
  QuantizeLinear: QUANTIZATION_IMPORTERS.QuantizeLinear,
  QuickGelu: (node) => node.op('swish', node.inputs, { alpha: node.float('alpha') ?? QUICK_GELU_SLOPE }),
  SkipLayerNormalization: skipNorm(false),
  SkipSimplifiedLayerNormalization: skipNorm(true),
};
