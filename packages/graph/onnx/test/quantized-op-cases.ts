// One-node models for the importers of quantised ops.
import type { HostTensor } from '@tsdnn/core';
import { each, ints, microsoft, type OpCase, one, scales, small } from './op-cases.js';
import { flags, floats, integers, longs, scalar } from './support.js';

const _ = undefined;
const image = floats([2, 4, 7, 6]);
const tokens = floats([2, 3, 16]);
const zero = (dtype: 'u8' | 's8') => integers([], dtype, 3, 90);
const fourBits = (depth: number, zeroPoints: boolean) => {
  const blocks = Math.ceil(depth / 16);
  const points = zeroPoints ? [integers([5 * Math.ceil(blocks / 2)], 'u8')] : [];
  const inputs = [floats([2, depth]), integers([5, blocks, 8], 'u8'), scales(5 * blocks), ...points];
  return microsoft('MatMulNBits', inputs, { K: depth, N: 5, bits: 4, block_size: 16 });
};

const lookup = (table: HostTensor, factors: HostTensor, zeroPoints: HostTensor[], attributes = {}) => ({
  ...microsoft('GatherBlockQuantized', [table, longs([5, 0, -3, 5], [2, 2]), factors, ...zeroPoints], {
    block_size: 16,
    ...attributes,
  }),
  given: 1,
});

const QUANTIZED = [
  ...each('QuantizeLinear com.microsoft.QuantizeLinear', (op) => one(op, [image, scales(4), integers([4], 's8')])),
  ...each('DequantizeLinear com.microsoft.DequantizeLinear', (op) =>
    one(op, [integers([3, 5], 'u8'), scalar(0.1), zero('u8')]),
  ),
  one('QuantizeLinear', [floats([2, 6]), scales(2, 2), integers([2, 2], 's8')], { axis: 1, block_size: 4 }, 21),
  one('DynamicQuantizeLinear', [image], {}, 18, 3),
  one('MatMulInteger', [
    integers([3, 2000], 'u8', 200, 255),
    integers([2000, 5], 'u8', 200, 255),
    zero('u8'),
    integers([5], 'u8', 0, 9),
  ]),
  one('ConvInteger', [integers([1, 4, 5, 5], 'u8'), integers([3, 4, 3, 3], 'u8'), zero('u8'), zero('u8')], {
    pads: [1, 1, 1, 1],
  }),
  one('QLinearMatMul', [
    integers([3, 8], 'u8'),
    scales(),
    zero('u8'),
    integers([8, 5], 'u8'),
    scales(),
    zero('u8'),
    scalar(0.3),
    zero('u8'),
  ]),
  one('QLinearConv', [
    integers([1, 2, 4, 4], 'u8'),
    scales(),
    zero('u8'),
    integers([3, 2, 2, 2], 'u8'),
    scales(3),
    zero('u8'),
    scalar(0.3),
    zero('u8'),
    ints(900, -50, 7),
  ]),
  fourBits(64, false),
  fourBits(40, true),
  microsoft('MatMulNBits', [floats([2, 40]), integers([5, 3, 8], 'u8'), scales(15), floats([15], 5, 9)], {
    K: 40,
    N: 5,
    block_size: 16,
  }),
  microsoft('MatMulNBits', [floats([2, 48]), integers([5, 3, 4], 'u8'), scales(15), integers([5], 'u8')], {
    K: 48,
    N: 5,
    bits: 2,
    block_size: 16,
  }),
  ...[0, 1].map((quant_type) =>
    microsoft('MatMulBnb4', [floats([2, 21]), integers([53], 'u8'), floats([7])], {
      K: 21,
      N: 5,
      block_size: 16,
      quant_type,
    }),
  ),
  ...[[], [integers([6, 2], 'u8')]].map((zeroPoints) => lookup(integers([6, 24], 'u8'), scales(6, 3), zeroPoints)),
  lookup(integers([6, 32], 'u8'), scales(6, 2), [], { bits: 8 }),
  lookup(integers([6, 37], 's4'), scales(6, 3), [integers([6, 3], 's4')]),
  lookup(integers([32, 6], 'u4'), scales(2, 6), [], { gather_axis: 1, quantize_axis: 0 }),
];

const coded = (shape: number[], dtype: 'u8' | 's8' = 'u8') => [integers(shape, dtype), scales(), zero(dtype)];
const result = (scale: number, dtype: 'u8' | 's8' = 'u8') => [scalar(scale), zero(dtype)];
/** Without VNNI, ONNX Runtime's sums of larger ones saturate. */
const weightsOf = (...shape: number[]) => integers(shape, 's8', -60, 60);
const noOffsets = (...shape: number[]) => integers(shape, 's8', 0, 0);

const QUANTIZED_LAYERS = [
  microsoft('QLinearAdd', [...coded([3, 5], 's8'), ...coded([5], 's8'), ...result(0.05, 's8')]),
  microsoft('QLinearMul', [...coded([3, 5]), ...coded([3, 1]), ...result(0.1)]),
  microsoft('QLinearSigmoid', [...coded([3, 5]), ...result(0.007)]),
  microsoft('QLinearLeakyRelu', [...coded([3, 5]), ...result(0.03)], { alpha: { float: 0.2 } }),
  microsoft('QLinearSoftmax', [...coded([3, 5]), scalar(1 / 256), integers([], 'u8', 0, 0)], { opset: 13, axis: -1 }),
  microsoft('QLinearGlobalAveragePool', [...coded([2, 3, 4, 5]), ...result(0.02)]),
  microsoft('QLinearAveragePool', [...coded([1, 2, 4, 5]), ...result(0.02)], {
    kernel_shape: [2, 3],
    pads: [1, 0, 0, 1],
  }),
  microsoft('QLinearWhere', [flags([3, 5]), ...coded([3, 5]), ...coded([5]), ...result(0.04)]),
  microsoft('QLinearConcat', [...result(0.04), ...coded([2, 3]), ...coded([2, 4])], { axis: 1 }),
  ...[[], result(0.2)].map((parameters) =>
    microsoft(
      'QGemm',
      [...coded([3, 8]), weightsOf(4, 8), scales(4), noOffsets(4), ints(900, -50, 7, 0), ...parameters],
      {
        transB: 1,
        alpha: { float: 0.5 },
      },
    ),
  ),
  microsoft('DynamicQuantizeMatMul', [tokens, weightsOf(16, 5), scales(5), noOffsets(5), small(5)]),
  microsoft('MatMulIntegerToFloat', [
    integers([2, 3, 8], 'u8'),
    weightsOf(8, 5),
    scales(),
    scales(5),
    zero('u8'),
    _,
    small(5),
  ]),
  microsoft(
    'QAttention',
    [integers([2, 3, 8], 'u8'), weightsOf(8, 24), small(24), scalar(0.004), scales(), ints(3, 2), zero('u8')],
    { num_heads: 2 },
  ),
  // ONNX Runtime also rounds the inputs and the states to bytes.
  ...[[2], [2, 12]].map((shape) => ({
    ...microsoft(
      'DynamicQuantizeLSTM',
      [
        floats([4, 2, 5]),
        weightsOf(2, 5, 12),
        weightsOf(2, 3, 12),
        small(2, 24),
        _,
        _,
        _,
        _,
        scales(...shape),
        noOffsets(...shape),
        scales(...shape),
        noOffsets(...shape),
      ],
      { hidden_size: 3, direction: 'bidirectional' },
      18,
      3,
    ),
    tolerance: 2e-2,
  })),
];

export const QUANTIZED_CASES: readonly OpCase[] = [...QUANTIZED, ...QUANTIZED_LAYERS];
