// Importers of the com.microsoft domain, which optimised transformer exports use.
import type { Value } from '@tsdnn/graph';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { MICROSOFT_ATTENTION_IMPORTERS } from './attention/microsoft.js';
import { layerNorm } from './norms.js';
import { matmulNBits, QUANTIZATION_IMPORTERS } from './quantization.js';

const SKIP_NORM_EPSILON = 1e-12;
const QUICK_GELU_SLOPE = 1.702;

function biased(node: OnnxNode, x: Value, bias: Value | undefined): Value {
  return bias ? node.op('add', [x, bias]) : x;
}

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

export const MICROSOFT_IMPORTERS: Importers = {
  ...MICROSOFT_ATTENTION_IMPORTERS,
  BiasGelu: (node) => node.op('gelu_erf', [node.op('add', node.inputs)]),
  DequantizeLinear: QUANTIZATION_IMPORTERS.DequantizeLinear,
  FastGelu: (node) => node.op('gelu_tanh', [biased(node, node.input(0), node.inputs[1])]),
  Gelu: (node) => node.op('gelu_erf', node.inputs),
  MatMulNBits: matmulNBits,
  QuantizeLinear: QUANTIZATION_IMPORTERS.QuantizeLinear,
  QuickGelu: (node) => node.op('swish', node.inputs, { alpha: node.float('alpha') ?? QUICK_GELU_SLOPE }),
  SkipLayerNormalization: skipNorm(false),
  SkipSimplifiedLayerNormalization: skipNorm(true),
};
