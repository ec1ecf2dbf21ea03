// One-node models for the common importers, across opsets and attributes.
import type { HostTensor } from '@tsdnn/core';
import {
  type Attributes,
  flags,
  floats,
  longs,
  modelBytes,
  nodeProto,
  scalar,
  tensorProto,
  valueInfo,
} from './support.js';

export interface OpCase {
  readonly op: string;
  readonly inputs: readonly (HostTensor | undefined)[];
  /** Which of them is the model's input, by default the first. The others are weights. */
  readonly given?: number;
  readonly attributes?: Attributes;
  readonly opset?: number;
  readonly tolerance?: number;
  readonly producerName?: string;
  /** How many, or which. */
  readonly outputs?: number | boolean[];
}

export function feedsOf({ inputs, given = 0 }: OpCase): Record<string, HostTensor> {
  const tensor = inputs[given];
  return tensor ? { [`x${given}`]: tensor } : {};
}

/** The input's sizes all vary. */
export function bytesOf(opCase: OpCase): Uint8Array {
  const { op, inputs, given = 0, attributes, opset, producerName, outputs = 1 } = opCase;
  const names = inputs.map((tensor, at) => (tensor ? `x${at}` : ''));
  const used = Array.isArray(outputs) ? outputs : new Array(outputs).fill(true);
  const results = used.map((isUsed, at) => (isUsed ? `y${at}` : ''));
  const varying = ({ shape }: HostTensor) => shape.map((_, axis) => `axis ${axis}`);
  const graph = {
    input: Object.entries(feedsOf(opCase)).map(([name, tensor]) => valueInfo(name, tensor, varying(tensor))),
    initializer: inputs.flatMap((tensor, at) => (tensor && at !== given ? tensorProto(names[at], tensor) : [])),
    node: [nodeProto(op, names, results, attributes)],
    output: results.filter(Boolean).map((name) => ({ name })),
  };
  return modelBytes(graph, opset, [], producerName);
}

export const one = (
  op: string,
  inputs: OpCase['inputs'],
  attributes?: Attributes,
  opset?: number,
  outputs?: OpCase['outputs'],
): OpCase => ({ op, inputs, attributes, opset, outputs });
export const each = (ops: string, make: (op: string) => OpCase | OpCase[]) => ops.split(' ').flatMap(make);
export const ints = (...values: number[]) => ({ shape: [values.length], data: Int32Array.from(values) });
export const small = (...shape: number[]) => floats(shape, -0.5, 0.5);
export const scales = (...shape: number[]) => floats(shape, 0.01, 0.03);
export const microsoft = (op: string, ...rest: Parameters<typeof one> extends [string, ...infer Rest] ? Rest : never) =>
  one(`com.microsoft.${op}`, ...rest);
export const long = (value: number) => longs([value], []);

const block = floats([2, 3, 5]);
const image = floats([2, 4, 7, 6]);
const special = { shape: [6], data: Float32Array.of(Number.NaN, Infinity, -Infinity, 0, -1.5, 2.5) };
const whole = longs([-7, 7, 0, 2n ** 60n + 1n, -9, 12], [2, 3]);
const divisors = longs([3, -3, 5]);
const channels = () => floats([4], 0.5, 2);

const ELEMENTWISE = [
  ...each('Abs Ceil Elu Erf Exp Floor HardSigmoid HardSwish Identity LeakyRelu Mish Neg Relu Round', (op) =>
    one(op, [block]),
  ),
  ...each('Selu Sigmoid Sign Softplus Softsign Tanh ThresholdedRelu Reciprocal', (op) => one(op, [block])),
  ...each('Log Sqrt', (op) => one(op, [floats([7], 0.1, 9)])),
  ...each('Celu Elu LeakyRelu Selu', (op) => one(op, [block], { alpha: { float: 0.3 } })),
  ...each('Add Sub Mul Div Max Min Sum Mean PRelu', (op) => one(op, [block, floats([3, 1])])),
  ...each('Greater GreaterOrEqual Less LessOrEqual Equal', (op) => [
    one(op, [special, scalar(0)]),
    one(op, [whole, divisors]),
  ]),
  ...each('Add Sub Mul Div Mod', (op) => one(op, [whole, divisors])),
  ...each('And Or Xor Equal', (op) => one(op, [flags([4, 5]), flags([5])])),
  ...each('IsNaN IsInf', (op) => one(op, [special])),
  ...each('none tanh', (approximate) => one('Gelu', [block], { approximate }, 20)),
  one('Swish', [block], { alpha: { float: 1.5 } }, 24),
  one('IsInf', [special], { detect_negative: 0 }),
  one('Mod', [longs([-7, 7, 8]), divisors], { fmod: 1 }),
  one('Sum', [block, block, floats([5])]),
  one('Not', [flags([9])]),
  one('Where', [flags([3, 5]), block, scalar(-1)]),
  one('Pow', [floats([9], 0.1, 3), floats([9])]),
  one('Pow', [block, longs([3], [])]),
  one('Clip', [block], { min: { float: -0.5 } }, 7),
  one('Clip', [block, undefined, scalar(0.5)]),
  one('Clip', [whole, longs([-8], []), longs([2n ** 60n], [])]),
  ...[6, 7, 9].map((to) => one('Cast', [floats([9], -90, 90)], { to })),
  one('CastLike', [whole, block]),
  one('Dropout', [block], { ratio: { float: 0.5 } }, 7),
  one('Dropout', [block, scalar(0.5)], {}, 13, 2),
];

const TENSORS = [
  one('Constant', [], { value: block }),
  one('Constant', [], { value_ints: [4, -5] }),
  one('ConstantOfShape', [longs([2, 3])], { value: longs([7]) }),
  one('ConstantOfShape', [longs([2, 0])]),
  one('Range', [longs([9], []), longs([-2], []), longs([-3], [])]),
  one('Range', [scalar(0.5), scalar(4), scalar(0.75)]),
  one('Shape', [image], { start: -3, end: 99 }),
  one('Size', [image]),
  one('Reshape', [block, longs([0, -1])]),
  one('Reshape', [floats([0, 3]), longs([3, 0])], { allowzero: 1 }),
  ...[0, -1, 3].map((axis) => one('Flatten', [block], { axis })),
  one('Squeeze', [floats([1, 3, 1])]),
  one('Squeeze', [floats([1, 3, 1])], { axes: [-1] }, 11),
  one('Unsqueeze', [block, longs([-1, 0])]),
  one('Unsqueeze', [block], { axes: [1] }, 7),
  one('Transpose', [image]),
  one('Transpose', [image], { perm: [0, 2, 3, 1] }),
  one('Expand', [floats([3, 1]), longs([2, 1, 4])]),
  one('Tile', [block, longs([2, 1, 3])]),
  one('Slice', [block], { starts: [1, -3], ends: [1000, -1], axes: [0, 2] }, 9),
  one('Slice', [image, longs([99, 1]), longs([-(2n ** 63n), 2n ** 63n - 1n]), longs([-1, 2]), longs([-2, 3])]),
  one('Slice', [block, longs([2]), longs([1])]),
  one('Split', [block], { axis: 2, split: [1, 4] }, 11, 2),
  one('Split', [block], { axis: -1, num_outputs: 3 }, 18, 3),
  one('Split', [image], { axis: 1 }, 13, 2),
  one('Concat', [block, floats([2, 0, 5]), floats([2, 2, 5])], { axis: -2 }),
  one('Pad', [block], { pads: [0, 1, 2, 0, 0, 1], value: { float: 3 } }, 7),
  one('Pad', [block, longs([-1, 2, 1, -1]), undefined, longs([1, -1])]),
  ...each('edge reflect wrap', (mode) => one('Pad', [block, longs([0, 2, 1, 1, 1, 3])], { mode }, 19)),
  one('Gather', [block, longs([4, -5, 1, 1], [2, 2])], { axis: 2 }),
  one('Gather', [block, longs([-1], [])], { axis: 1 }),
  one('GatherElements', [floats([3, 2]), longs([2, -3, 1, 0], [2, 2])]),
  one('GatherND', [block, longs([1, -1, 0, 2], [2, 2])]),
  one('GatherND', [block, longs([2, 0], [2, 1])], { batch_dims: 1 }),
];

const WINDOWS: Attributes[] = [
  { pads: [0, 1, 2, 0], strides: [2, 1] },
  { auto_pad: 'SAME_UPPER', strides: [2, 2] },
  { auto_pad: 'SAME_LOWER', strides: [2, 1] },
  { auto_pad: 'VALID', dilations: [2, 1] },
];

const LAYERS = [
  ...[
    [[5], [5, 3]],
    [[2, 3, 5], [5]],
    [[5], [5]],
    [
      [2, 1, 3, 5],
      [3, 5, 2],
    ],
  ].map((shapes) =>
    one(
      'MatMul',
      shapes.map((shape) => floats(shape)),
    ),
  ),
  one('Gemm', [floats([3, 5]), floats([5, 4])]),
  one('Gemm', [floats([5, 3]), floats([4, 5]), floats([3, 1])], {
    transA: 1,
    transB: 1,
    alpha: { float: 0.5 },
    beta: { float: 2 },
  }),
  ...WINDOWS.map((window) => one('Conv', [image, floats([5, 4, 3, 2]), floats([5])], window)),
  one('Conv', [image, floats([6, 2, 3, 3])], { group: 2 }),
  one('Conv', [image, floats([4, 1, 3, 3])], { group: 4, pads: [1, 1, 1, 1] }),
  one('Conv', [block, floats([2, 3, 2])]),
  one('Conv', [floats([1, 2, 3, 4, 5]), floats([3, 2, 2, 2, 2])]),
  ...each('MaxPool AveragePool', (op) => [
    ...WINDOWS.map((window) => one(op, [image], { kernel_shape: [3, 2], ...window }, 19)),
    one(op, [image], { kernel_shape: [2, 3], strides: [2, 2], pads: [1, 0, 1, 0], ceil_mode: 1 }, 19),
  ]),
  one(
    'AveragePool',
    [image],
    { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1], count_include_pad: 1, ceil_mode: 1 },
    19,
  ),
  ...each('GlobalAveragePool GlobalMaxPool', (op) => one(op, [image])),
  ...each('L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare', (name) => [
    one(`Reduce${name}`, [floats([2, 3, 5], 0.5, 2)], { axes: [0, -1], keepdims: 0 }, 11),
    one(`Reduce${name}`, [floats([2, 3, 5], 0.5, 2), longs([1])]),
  ]),
  one('ReduceSum', [block]),
  one('ReduceSum', [block], { noop_with_empty_axes: 1 }),
  one('ReduceSum', [floats([2, 0]), longs([1])]),
  one('ReduceLogSumExp', [floats([2, 5], 500, 900), longs([1])]),
  ...each('Softmax LogSoftmax', (op) => [one(op, [block], {}, 11), one(op, [block]), one(op, [block], { axis: 1 })]),
  one('BatchNormalization', [image, channels(), channels(), channels(), channels()], { epsilon: { float: 0.1 } }),
  one('BatchNormalization', [image, channels(), channels(), channels(), channels()], { training_mode: 1 }, 18, 3),
  one('InstanceNormalization', [image, channels(), channels()]),
  one('LayerNormalization', [block, floats([3, 5]), floats([3, 5])], { axis: 1 }),
  one('RMSNormalization', [block, floats([5])], {}, 23),
];

const factors = (...values: number[]) => ({ shape: [values.length], data: Float32Array.from(values) });

const UPSAMPLING = [
  ...[
    {},
    { strides: [2, 3], pads: [1, 0, 0, 1], output_padding: [1, 2] },
    { strides: [2, 2], dilations: [2, 3] },
    { strides: [2, 2], auto_pad: 'SAME_UPPER' },
    { strides: [2, 1], auto_pad: 'SAME_LOWER' },
    { strides: [3, 2], output_shape: [20, 11] },
  ].map((window) => one('ConvTranspose', [image, floats([4, 5, 3, 2]), floats([5])], window)),
  one('ConvTranspose', [image, floats([4, 3, 2, 2])], { group: 2, strides: [2, 2] }),
  one('ConvTranspose', [image, floats([4, 1, 4, 4])], { group: 4, strides: [2, 2], pads: [1, 1, 1, 1] }),
  ...each('half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric', (coordinates) =>
    each('nearest linear cubic', (mode) =>
      one(
        'Resize',
        [image, undefined, coordinates === 'align_corners' ? factors(1, 1, 2, 0.5) : factors(1, 1, 2.5, 0.7)],
        { mode, coordinate_transformation_mode: coordinates },
        19,
      ),
    ),
  ),
  ...each('round_prefer_floor round_prefer_ceil floor ceil', (rounding) =>
    one('Resize', [image, undefined, undefined, longs([2, 4, 14, 3])], { nearest_mode: rounding }),
  ),
  ...each('not_larger not_smaller', (policy) =>
    one(
      'Resize',
      [image, undefined, undefined, longs([9, 20])],
      { axes: [2, 3], keep_aspect_ratio_policy: policy },
      19,
    ),
  ),
  one('Resize', [image, undefined, factors(1, 1, 2, 2)], {
    mode: 'cubic',
    exclude_outside: 1,
    cubic_coeff_a: { float: -0.5 },
  }),
  ...each('linear cubic', (mode) => [
    one('Resize', [floats([2, 2, 23, 9]), undefined, undefined, longs([2, 2, 4, 6])], { mode, antialias: 1 }),
    one('Resize', [image, undefined, factors(1, 1, 0.6, 2)], { mode, antialias: 1, exclude_outside: 1 }),
  ]),
  ...each('nearest linear', (mode) =>
    one('Resize', [image, factors(0, 0, 0.1, -0.3, 1, 1, 0.8, 1.23), undefined, longs([2, 4, 5, 7])], {
      mode,
      coordinate_transformation_mode: 'tf_crop_and_resize',
      extrapolation_value: { float: 9 },
    }),
  ),
  {
    ...one('Resize', [image, undefined, factors(1, 1, 1.5, 0.6)], {
      mode: 'linear',
      coordinate_transformation_mode: 'align_corners',
    }),
    producerName: 'pytorch',
  },
  one('Resize', [image, factors(1, 1, 0.6, 2.5)], {}, 10),
  one('Upsample', [image, factors(1, 1, 2, 2)], { mode: 'linear' }, 9),
];

export const BASIC_CASES: readonly OpCase[] = [...ELEMENTWISE, ...TENSORS, ...LAYERS, ...UPSAMPLING];
