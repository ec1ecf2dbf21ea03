// Importers of quantised ops. Each is a float op between dequantisation and quantisation, which the graph then moves
// into integer or decompressing kernels.
import type { Value } from '@tsdnn/graph';
import {
  checkAxis,
  FLOAT_TYPES,
  floats,
  map,
  type Node,
  nearest,
  reduce,
  reshape,
  take,
  tensor,
} from '@tsdnn/graph/lowering';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { saturated } from './elementwise.js';
import { convolution } from './layers.js';
import { div, expectShape, ofOwnType, positionsAlong, select, sub } from './nodes.js';

const LARGEST_BYTE = 255;

/** A parameter with an entry for each block along `axis`, repeated for each of the `size` elements. */
export function forEachElement(parameter: Node, axis: number, size: Extent, block: number): Node {
  return take(parameter, div(positionsAlong([size], 0, 's64'), block), axis);
}

/** The scales and zero points of QuantizeLinear or DequantizeLinear, as graphs take them. */
function parametersOf(node: OnnxNode, given: number): (Value | undefined)[] {
  const block = node.size('block_size', 0, 0);
  // The zero point of a float type is zero.
  const zeroPoints = node.inputs[2] && FLOAT_TYPES.includes(node.inputs[2].dtype) ? undefined : node.inputs[2];
  // Groups must be equal, so with a short last block each element gets its own entry.
  const evenly = ([parameter, { shape }]: readonly Node[]): Node => {
    const axis = checkAxis('axis', given, shape.length);
    expectShape('scales and zero points', parameter, shape.with(axis, extent.ceilDivide(shape[axis], block)));
    if (extent.isMultiple(shape[axis], block)) return parameter;
    return forEachElement(parameter, axis, shape[axis], block);
  };
  return [node.input(1), zeroPoints].map((parameter) => {
    if (!parameter || block === 0) return parameter;
    const operands = [parameter, node.input(0)];
    return node.lower([tensor('parameter'), ofOwnType(tensor('x'))], evenly, { operands, keepsTypes: true })[0];
  });
}

function quantizeLinear(node: OnnxNode): Value {
  node.ignore('precision');
  const [axis, dtype] = [node.integer('axis') ?? 1, node.dataType('output_dtype', node.inputs[2]?.dtype ?? 'u8')];
  const operands = [node.input(0), ...parametersOf(node, axis)];
  if (FLOAT_TYPES.includes(dtype)) {
    return saturated(node, node.op('quantize', operands, { axis, dtype: 'f32', roundFirst: true }), dtype);
  }
  node.ignore('saturate');
  return node.op('quantize', operands, { axis, dtype, roundFirst: true });
}

function dequantizeLinear(node: OnnxNode): Value {
  const axis = node.integer('axis') ?? 1;
  const dtype = node.dataType('output_dtype', node.input(1).dtype);
  return node.op('dequantize', [node.input(0), ...parametersOf(node, axis)], { axis, dtype });
}

export function dynamicQuantizeLinear(node: OnnxNode): Value[] {
  const fit = ([x]: readonly Node[]): Node[] => {
    const [low, high] = (['min', 'max'] as const).map((end) =>
      map(end, [reshape(reduce(end, x, [...x.shape.keys()]), []), 0]),
    );
    const scale = select(map('eq', [low, high]), 1, div(sub(high, low), LARGEST_BYTE));
    return [scale, nearest(div(sub(0, low), scale), 'u8')];
  };
  const parameters = node.lower([floats('x')], fit, { types: ['f32', 'u8'] });
  return [node.op('quantize', [node.input(0), ...parameters], { dtype: 'u8', roundFirst: true }), ...parameters];
}

/** The axes along which the source's and the weights' parameters may vary. */
const MATMUL_AXES = [-2, -1];
const CONVOLUTION_AXES = [1, 0];

/** The real factors of an op whose inputs are each factor, its scale and its zero point in turn. */
function scaledFactors(node: OnnxNode, axes: readonly number[]): Value[] {
  return axes.map((axis, at) => node.op('dequantize', node.inputs.slice(3 * at, 3 * at + 3), { axis }));
}

/** The factors of an op whose inputs are both, and then their zero points. */
function shiftedFactors(node: OnnxNode, axes: readonly number[]): Value[] {
  return axes.map((axis, at) => node.op('dequantize', [node.input(at), 1, node.inputs[at + 2]], { axis }));
}

function requantized(node: OnnxNode, result: Value, axis: number): Value {
  const zeroPoint = node.input(7);
  return node.op('quantize', [result, node.input(6), zeroPoint], { axis, dtype: zeroPoint.dtype, roundFirst: true });
}

function quantizedConvolution(node: OnnxNode): Value {
  const sums = node.inputs[8];
  const bias = sums && node.op('dequantize', [sums, node.op('mul', [node.input(1), node.input(4)])], { axis: 0 });
  return requantized(node, convolution(node, [...scaledFactors(node, CONVOLUTION_AXES), bias]), 1);
}

function asIntegers(node: OnnxNode, sums: Value): Value {
  return node.op('quantize', [sums, 1], { dtype: 's32' });
}

export const QUANTIZATION_IMPORTERS: Importers = {
  ConvInteger: (node) => asIntegers(node, convolution(node, shiftedFactors(node, CONVOLUTION_AXES))),
  DequantizeLinear: dequantizeLinear,
  DynamicQuantizeLinear: dynamicQuantizeLinear,
  MatMulInteger: (node) => asIntegers(node, node.op('matmul', shiftedFactors(node, MATMUL_AXES))),
  QLinearConv: quantizedConvolution,
  QLinearMatMul: (node) => requantized(node, node.op('matmul', scaledFactors(node, MATMUL_AXES)), -2),
  QuantizeLinear: quantizeLinear,
};
