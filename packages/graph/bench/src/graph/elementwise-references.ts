// The references of the graph ops that work element by element, or only move elements.
import type { LogicalAttributes } from '@tsdnn/graph';
import * as reference from '@tsdnn/reference';
import { coordinatesOf, type EltwiseFunction, exactly, type Reference, type Tensor } from '@tsdnn/reference';
import {
  alongChannels,
  axesOf,
  type DataFormat,
  type OpReference,
  permuted,
  type ReferenceTable,
  reshaped,
} from './reference-tools.js';

interface Parameters {
  readonly alpha?: number;
  readonly beta?: number;
  readonly min?: number;
  readonly max?: number;
  readonly mode?: 'gelu_erf' | 'gelu_tanh';
  readonly use_dst?: boolean;
}

const FUNCTIONS = {
  Abs: () => ({ algorithm: 'abs' }),
  Clamp: ({ min, max }) => ({ algorithm: 'clip_v2', alpha: min, beta: max }),
  Elu: ({ alpha }) => ({ algorithm: 'elu', alpha }),
  Exp: () => ({ algorithm: 'exp' }),
  GELU: ({ mode = 'gelu_erf' }) => ({ algorithm: mode }),
  HardSigmoid: ({ alpha, beta }) => ({ algorithm: 'hardsigmoid', alpha, beta }),
  HardSwish: () => ({ algorithm: 'hardswish', alpha: 1 / 6, beta: 0.5 }),
  LeakyReLU: ({ alpha }) => ({ algorithm: 'relu', alpha }),
  Log: () => ({ algorithm: 'log' }),
  Mish: () => ({ algorithm: 'mish' }),
  Pow: ({ beta }) => ({ algorithm: 'pow', alpha: 1, beta }),
  Reciprocal: () => ({ algorithm: 'pow', alpha: 1, beta: -1 }),
  ReLU: () => ({ algorithm: 'relu' }),
  Round: () => ({ algorithm: 'round' }),
  Sigmoid: () => ({ algorithm: 'logistic' }),
  SoftPlus: ({ beta }) => ({ algorithm: 'soft_relu', alpha: beta }),
  Sqrt: () => ({ algorithm: 'sqrt' }),
  Square: () => ({ algorithm: 'square' }),
  Tanh: () => ({ algorithm: 'tanh' }),
} satisfies Record<string, (parameters: Parameters) => EltwiseFunction>;

const ACTIVATIONS = Object.entries(FUNCTIONS).flatMap(([kind, choose]): [string, OpReference<Parameters>][] => [
  [kind, ([src], parameters) => reference.eltwise({ src, ...choose(parameters) })],
  [
    `${kind}Backward`,
    ([data, diffDst], parameters) =>
      reference.eltwiseBackward({ [parameters.use_dst ? 'dst' : 'src']: data, diffDst, ...choose(parameters) }),
  ],
]);

function binary(algorithm: reference.BinaryAlgorithm): (inputs: readonly Tensor[]) => Reference {
  return ([src0, src1]) => reference.binary({ algorithm, src0, src1 });
}

function slopeOf(src: Tensor, slope: Tensor, format: DataFormat, isPerChannel = true): Tensor {
  return isPerChannel && slope.shape.length === 1 ? alongChannels(slope, src, format) : slope;
}

type Granularity = Pick<LogicalAttributes<'DynamicDequantize'>, 'qtype' | 'axis'> & {
  readonly group_shape?: readonly number[];
};

function quantizationOf(
  { shape }: Tensor,
  { qtype, axis, group_shape }: Granularity,
  ...parameters: readonly (ArrayLike<number> | undefined)[]
): reference.Quantization {
  const mask = qtype === 'per_group' ? 2 ** shape.length - 1 : 1 << (axis < 0 ? axis + shape.length : axis);
  const groups = qtype === 'per_group' ? group_shape : undefined;
  const [scales, zeroPoints] = parameters.map((data) =>
    data?.length ? { data, ...(data.length > 1 && { mask, groups }) } : undefined,
  );
  return { scales, zeroPoints };
}

export const ELEMENTWISE_REFERENCES: ReferenceTable = {
  ...Object.fromEntries(ACTIVATIONS),
  Add: binary('add'),
  Subtract: binary('sub'),
  Multiply: binary('mul'),
  Divide: binary('div'),
  Maximum: binary('max'),
  Minimum: binary('min'),
  GreaterEqual: binary('ge'),
  SquaredDifference: (inputs) =>
    reference.withPostOps(binary('sub')(inputs), [{ kind: 'eltwise', algorithm: 'square' }]),
  Select: ([src2, src0, src1]) => reference.select({ src0, src1, src2 }),
  BiasAdd: ([src, bias], format) => binary('add')([src, alongChannels(bias, src, format)]),
  PReLU: ([src, slope], values) =>
    reference.prelu({ src, weights: slopeOf(src, slope, values, values.per_channel_broadcast) }),
  PReLUBackward([src, slope, diffDst], format) {
    const { diffSrc, diffWeights } = reference.preluBackward({ src, weights: slopeOf(src, slope, format), diffDst });
    return [diffSrc, reshaped(diffWeights, slope.shape)];
  },
  GenIndex: ([{ shape }], { axis }) => ({
    shape,
    at: (index) => ({ value: coordinatesOf(shape, index).at(axis) as number, tolerance: 0 }),
  }),
  Dropout([src, , , { data }], _, [result]) {
    const kept = Uint8Array.from(result.data, (value) => Number(value !== 0));
    const sample = kept.filter((_, index) => src.data[index] !== 0);
    const [probability] = Array.from(data);
    const isFair = reference.isFairMask({ probability, mask: { shape: [sample.length], data: sample } });
    // An unfair mask is not taken on trust, so that the elements show as wrong.
    const mask = { shape: src.shape, data: isFair ? kept : kept.map((stays) => 1 - stays) };
    return reference.withDropout(exactly(src), { probability, mask });
  },
  Quantize: ([src], values) => reference.quantize(exactly(src), quantizationOf(src, values, values.scales, values.zps)),
  Dequantize: ([src], values) =>
    reference.dequantizeResult(exactly(src), quantizationOf(src, values, values.scales, values.zps)),
  DynamicQuantize: ([src, scales, zps], values) =>
    reference.quantize(exactly(src), quantizationOf(src, values, scales.data, zps?.data)),
  DynamicDequantize: ([src, scales, zps], values) =>
    reference.dequantizeResult(exactly(src), quantizationOf(src, values, scales.data, zps?.data)),
  TypeCast: ([src]) => exactly(src),
  Reorder: ([src]) => exactly(src),
  Concat: (sources, { axis }) => reference.concat({ axis, sources }),
  StaticReshape: ([src], { shape, special_zero }) =>
    reshaped(
      exactly(src),
      shape.map((size, axis) => (special_zero && size === 0 ? src.shape[axis] : size)),
    ),
  StaticTranspose: ([src], { order }) =>
    permuted(
      exactly(src),
      order.map((axis) => axesOf(src).at(axis) as number),
    ),
};
