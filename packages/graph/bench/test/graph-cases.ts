// Small graphs: at least one for each op of the Graph API, and the spellings of attention.
import { LogicalGraph } from '@tsdnn/graph';

/** A shape, or a tensor's options. */
const optionsOf = (tensor) => (Array.isArray(tensor) ? { shape: tensor } : tensor);

function single(kind, inputs, attributes = {}, outputs = undefined): [string, LogicalGraph] {
  const graph = new LogicalGraph();
  const tensors = inputs.map((input) => graph.tensor(optionsOf(input)));
  graph.op(kind, tensors, attributes, outputs?.map(optionsOf));
  return [`${kind} ${JSON.stringify(attributes)}`, graph];
}

const X = [3, 5, 7];
const IMAGE = [2, 7, 6, 4];
const CORNERS = { coordinate_transformation_mode: 'align_corners' };
const NCX = { data_format: 'NCX' };
const WINDOW = { strides: [2, 1], pads_begin: [1, 0], pads_end: [0, 1] };
const CONVOLUTION = { ...WINDOW, dilations: [1, 2], groups: 2 };
const POOLING = { ...WINDOW, kernel: [3, 2] };
const scalar = (dtype) => ({ dtype, property: 'host_scalar' });
const some = (count) => Array(count).fill({});

const ACTIVATIONS = {
  Abs: {},
  Clamp: { min: -0.3, max: 0.6 },
  Elu: { alpha: 0.7 },
  GELU: { mode: 'gelu_tanh' },
  HardSigmoid: { alpha: 1.3, beta: 0.4 },
  HardSwish: {},
  Mish: {},
  ReLU: {},
  Sigmoid: {},
  SoftPlus: { beta: 2 },
  Sqrt: {},
  Tanh: {},
};

export const OP_CASES = [
  ...Object.entries(ACTIVATIONS).flatMap(([kind, attributes]) => [
    single(kind, [X], attributes),
    single(`${kind}Backward`, [X, X], attributes),
  ]),
  single('GELUBackward', [X, X]),
  single('TanhBackward', [X, X], { use_dst: false }),
  ...['Exp', 'Log', 'Reciprocal', 'Round', 'Square'].map((kind) => single(kind, [X])),
  single('LeakyReLU', [{ shape: X, dtype: 'bf16' }], { alpha: 0.1 }),
  single('Pow', [X], { beta: 1.7 }),
  single('PReLU', [X, [5]], NCX),
  single('PReLUBackward', [X, [7], X]),
  ...['Add', 'Subtract', 'Multiply', 'Divide', 'Maximum', 'Minimum', 'SquaredDifference', 'GreaterEqual'].map((kind) =>
    single(kind, [[3, 1, 7], { shape: [5, 7], strides: [1, 6] }]),
  ),
  single('Select', [{ shape: [5, 1], dtype: 'boolean' }, X, [7]]),
  single('BiasAdd', [IMAGE, [4]]),
  single('BiasAddBackward', [IMAGE]),
  single('GenIndex', [X], { axis: -2 }),
  single('Dropout', [[9, 11, 13], scalar('s64'), scalar('s64'), scalar('f32')]),
  single('MatMul', [[2, 9, 5], { shape: [19, 9], property: 'constant' }, [19]], {
    transpose_a: true,
    transpose_b: true,
  }),
  single('MatMul', [[9], [3, 9, 4]]),
  single('Convolution', [IMAGE, { shape: [3, 2, 2, 6], property: 'constant' }, [6]], CONVOLUTION, [{ layout: 'any' }]),
  single('Convolution', [IMAGE, [3, 2, 2, 6]], { ...CONVOLUTION, auto_pad: 'SAME_LOWER' }),
  single(
    'ConvolutionBackwardData',
    [
      [2, 3, 5, 6],
      [3, 2, 2, 6],
    ],
    { ...CONVOLUTION, dst_shape: IMAGE },
  ),
  single('ConvolutionBackwardWeights', [IMAGE, [2, 3, 5, 6]], CONVOLUTION, [[3, 2, 2, 6]]),
  single('ConvTranspose', [[2, 3, 5, 6], [3, 2, 2, 6], [4]], { ...CONVOLUTION, output_padding: [1, 0] }),
  single('ConvTransposeBackwardData', [IMAGE, [3, 2, 2, 6]], CONVOLUTION),
  single('ConvTransposeBackwardWeights', [[2, 3, 5, 6], IMAGE], { ...CONVOLUTION, weights_shape: [3, 2, 2, 6] }),
  single('AvgPool', [IMAGE], { ...POOLING, exclude_pad: true, auto_pad: 'SAME_UPPER' }),
  single('AvgPoolBackward', [[2, 3, 6, 4]], { ...POOLING, exclude_pad: false, src_shape: IMAGE }),
  single('MaxPool', [IMAGE], { ...POOLING, rounding_type: 'ceil' }),
  single('MaxPoolBackward', [IMAGE, [2, 3, 5, 4]], { ...POOLING, dilations: [1, 2] }),
  single('Interpolate', [IMAGE], { mode: 'bilinear', sizes: [9, 4] }),
  single('Interpolate', [IMAGE], { ...NCX, mode: 'nearest', scales: [1.5, 0.75] }),
  single('InterpolateBackward', [IMAGE, [2, 9, 4, 4]], { mode: 'linear', sizes: [9, 4] }),
  single('Interpolate', [IMAGE], { ...CORNERS, mode: 'nearest', sizes: [9, 1] }),
  single('Interpolate', [IMAGE], { ...CORNERS, mode: 'linear', sizes: [9, 4] }),
  single('InterpolateBackward', [IMAGE, [2, 9, 4, 4]], { ...CORNERS, mode: 'nearest', sizes: [9, 4] }),
  single('BatchNormInference', [IMAGE, [4], [4], [4], [4]], { epsilon: 0.01 }),
  single('BatchNormForwardTraining', [IMAGE, [4], [4], [4], [4]], { epsilon: 0.01, momentum: 0.9 }),
  single('BatchNormTrainingBackward', [IMAGE, IMAGE, [4], [4], [4]], { epsilon: 0.01 }, some(3)),
  single('LayerNorm', [X, [35], [35]], { begin_norm_axis: 1 }, some(3)),
  single('LayerNormBackward', [X, X, [3, 5], [3, 5], [7]], {}, some(3)),
  single('RMSNorm', [X, [7]]),
  single('GroupNorm', [IMAGE, [4], [4]], { groups: 2 }, some(3)),
  single('SoftMax', [X], {}, some(2)),
  single('SoftMaxBackward', [X, X]),
  single('LogSoftmax', [X]),
  single('LogSoftmaxBackward', [X, X]),
  ...['L1', 'L2', 'Max', 'Mean', 'Min', 'Prod', 'Sum'].map((name, at) =>
    single(`Reduce${name}`, [X], { axes: at % 3 ? [0, -1] : [1], keep_dims: at % 2 === 0 }),
  ),
  single('Quantize', [X], { qtype: 'per_channel', axis: 0, scales: [0.02, 0.05, 0.3], zps: [3, 100, 250] }, [
    { dtype: 'u8' },
  ]),
  single('Dequantize', [{ shape: X, dtype: 's8' }], { scales: [0.03], zps: [-7] }),
  single('DynamicQuantize', [X, [5], { shape: [5], dtype: 's32' }], { qtype: 'per_channel' }),
  single('DynamicDequantize', [{ shape: [6, 8], dtype: 'u4' }, [6, 2], { shape: [6, 2], dtype: 'u8' }], {
    qtype: 'per_group',
    group_shape: [1, 4],
  }),
  single('TypeCast', [X], {}, [{ dtype: 'f16' }]),
  single('Concat', [X, [3, 2, 7], X], { axis: -2 }),
  single('Reorder', [X], {}, [{ shape: X, strides: [1, 4, 21] }]),
  single('StaticReshape', [{ shape: X, strides: [1, 3, 15] }], { shape: [0, -1], special_zero: true }),
  single('StaticTranspose', [X], { order: [-1, 0, 1] }),
];

/** Grouped queries under a causal mask from indices, with an offset that may shut whole rows. */
export function attention({
  tokens = 70,
  dtype = 'f32',
  stats = false,
  dropout = false,
  compressed = false,
  quantized = false,
}) {
  const graph = new LogicalGraph();
  const op = (...args) => graph.op(...args)[0];
  const input = (shape, type = dtype) => graph.tensor({ shape, dtype: type });
  const host = (type) => graph.tensor(scalar(type));
  const keyOrValue = () => {
    if (!compressed) return input([2, 1, tokens, 16]);
    const parts = [input([2, 1, tokens, 16], 's8'), input([2, 1, tokens, 2]), input([2, 1, tokens, 2], 's8')];
    return op('DynamicDequantize', parts, { qtype: 'per_group', group_shape: [1, 1, 1, 8] }, [{ dtype }]);
  };
  const query = op('StaticReshape', [input([6, tokens, 16])], { shape: [2, 3, tokens, 16], special_zero: false });
  const scores = op('Divide', [op('MatMul', [query, keyOrValue()], { transpose_b: true }, [{}]), host('f32')]);
  const rows = op('Subtract', [op('GenIndex', [scores], { axis: -2 }), host('s32')]);
  const isOpen = op('GreaterEqual', [rows, op('GenIndex', [scores], { axis: -1 })]);
  const masked = op('Select', [isOpen, scores, input([1], 'f32')]);
  let weights = op('SoftMax', [masked], { axis: -1, mode: 'inf_as_zero' }, stats ? [{ dtype }, {}] : [{ dtype }]);
  const steps = { scales: [1 / 255] };
  if (quantized) weights = op('Dequantize', [op('Quantize', [weights], steps, [{ dtype: 'u8' }])], steps);
  if (dropout) weights = op('Dropout', [weights, host('s64'), host('s64'), host('f32')]);
  op('StaticReshape', [op('MatMul', [weights, keyOrValue()])], { shape: [6, tokens, 16], special_zero: false });
  return graph;
}
