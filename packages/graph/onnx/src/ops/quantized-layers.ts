// Importers of the com.microsoft ops that ONNX Runtime's quantisers write. Each wraps the importer of a float op.
import type { Value } from '@tsdnn/graph';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { MICROSOFT_ATTENTION_IMPORTERS } from './attention/microsoft.js';
import { ELEMENTWISE_IMPORTERS } from './elementwise.js';
import { biased, LAYER_IMPORTERS, softmaxOf } from './layers.js';
import { dynamicQuantizeLinear } from './quantization.js';
import { RECURRENT_IMPORTERS } from './recurrent.js';
import { TENSOR_IMPORTERS } from './tensors.js';

const COLUMNS = -1;

/** What input `at` stands for. Its scale and its zero point follow it, unless they are said to lie elsewhere. */
function real(node: OnnxNode, at: number, [scale, zeroPoint] = [at + 1, at + 2], axis = COLUMNS): Value {
  return node.op('dequantize', [node.input(at), node.input(scale), node.inputs[zeroPoint]], { axis });
}

/** The one result of `importer` for `inputs`, by the scale at `at` and the zero point after it. */
function quantized(node: OnnxNode, importer: Importer, inputs: OnnxNode['inputs'], at: number, like: Value): Value {
  const [result] = [importer(node.withInputs(inputs))].flat();
  const zeroPoint = node.inputs[at + 1];
  return node.op('quantize', [result, node.input(at), zeroPoint], {
    dtype: (zeroPoint ?? like).dtype,
    roundFirst: true,
  });
}

/** After `plain` inputs come `count` with their parameters, and then the result's. */
function wrapping(importer: Importer, count: number, plain = 0): Importer {
  return (node) => {
    const sources = Array.from({ length: count }, (_, at) => real(node, plain + 3 * at));
    return quantized(
      node,
      importer,
      [...node.inputs.slice(0, plain), ...sources],
      plain + 3 * count,
      node.input(plain),
    );
  };
}

function pooling(importer: Importer): Importer {
  return (node) => (node.flag('channels_last') ? node.refuse('channels_last') : wrapping(importer, 1)(node));
}

function concat(node: OnnxNode): Value {
  const pieces = Array.from({ length: Math.ceil((node.inputs.length - 2) / 3) }, (_, at) => real(node, 2 + 3 * at));
  return quantized(node, TENSOR_IMPORTERS.Concat, pieces, 0, node.input(2));
}

/** The bias counts in steps of the product. Without a scale, the result stays a float. */
function gemm(node: OnnxNode): ReturnType<Importer> {
  const factors = [real(node, 0), real(node, 3, [4, 5], node.flag('transB') ? 0 : COLUMNS)];
  const step = node.op('mul', [node.op('mul', [node.input(1), node.input(4)]), node.float('alpha') ?? 1]);
  const sums = node.inputs[6];
  const inputs = [...factors, sums && node.op('mul', [node.op('cast', [sums], { dtype: 'f32' }), step])];
  if (!node.inputs[7]) return LAYER_IMPORTERS.Gemm(node.withInputs(inputs));
  return quantized(node, LAYER_IMPORTERS.Gemm, inputs, 7, node.input(0));
}

function biasedProduct(node: OnnxNode, src: Value, weights: Value, bias: Value | undefined): Value {
  return biased(node, node.op('matmul', [src, weights]), bias);
}

function dynamicMatmul(node: OnnxNode): Value {
  const src = node.op('dequantize', dynamicQuantizeLinear(node.withInputs([node.input(0)])));
  return biasedProduct(node, src, real(node, 1), node.inputs[4]);
}

/** The weights are [directions, inputs, gates], with parameters for each direction, or for each gate too. */
function dynamicLstm(node: OnnxNode): ReturnType<Importer> {
  const [[ofInput, inputScales], [ofState, stateScales]] = [1, 2].map((at) => {
    const [scales, zeroPoints] = [6, 7].map((first) =>
      node.op('reshape', [node.input(first + 2 * at), [0, -1, 1]], { copyZeros: true }),
    );
    const elements = node.op('transpose', [node.input(at)], { order: [0, 2, 1] });
    const centered = node.op(
      'sub',
      [elements, zeroPoints].map((value) => node.op('cast', [value], { dtype: 'f32' })),
    );
    return [centered, node.op('cast', [scales], { dtype: 'f32' })];
  });
  const inputs = [node.input(0), node.op('mul', [ofInput, inputScales]), ofState, ...node.inputs.slice(3, 8)];
  return RECURRENT_IMPORTERS.LSTM(node.withInputs(inputs), node.op('squeeze', [stateScales, [2]]));
}

function attention(node: OnnxNode): ReturnType<Importer> {
  const inputs = [real(node, 0, [3, 6]), real(node, 1, [4, 7]), node.input(2), node.inputs[5], node.inputs[8]];
  return MICROSOFT_ATTENTION_IMPORTERS.Attention(node.withInputs(inputs));
}

export const QUANTIZED_LAYER_IMPORTERS: Importers = {
  DynamicQuantizeLSTM: dynamicLstm,
  DynamicQuantizeMatMul: dynamicMatmul,
  MatMulIntegerToFloat: (node) => biasedProduct(node, real(node, 0, [2, 4]), real(node, 1, [3, 5]), node.inputs[6]),
  QAttention: attention,
  QGemm: gemm,
  QLinearAdd: wrapping(ELEMENTWISE_IMPORTERS.Add, 2),
  QLinearAveragePool: pooling(LAYER_IMPORTERS.AveragePool),
  QLinearConcat: concat,
  QLinearGlobalAveragePool: pooling(LAYER_IMPORTERS.GlobalAveragePool),
  QLinearLeakyRelu: wrapping(ELEMENTWISE_IMPORTERS.LeakyRelu, 1),
  QLinearMul: wrapping(ELEMENTWISE_IMPORTERS.Mul, 2),
  QLinearSigmoid: wrapping(ELEMENTWISE_IMPORTERS.Sigmoid, 1),
  QLinearSoftmax: wrapping((node) => softmaxOf(node, false, node.size('opset')), 1),
  QLinearWhere: wrapping(ELEMENTWISE_IMPORTERS.Where, 2, 1),
};
