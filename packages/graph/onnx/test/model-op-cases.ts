// One-node models for the importers of layers: norms, sampling, signals, recurrence and attention.
import { each, ints, long, microsoft, type OpCase, one, scales, small } from './op-cases.js';
import { floats, halves, longs, scalar } from './support.js';

const _ = undefined;
const image = floats([2, 4, 7, 6]);
const tokens = floats([2, 3, 16]);
const rows = (...values: number[]) => ({ ...ints(...values), shape: [2, values.length / 2] });

/** Inside the image, across its edges, thinner than a pixel, and without an area. */
const boxes = {
  shape: [4, 4],
  data: Float32Array.of(1.2, 0.7, 9.9, 12.1, -5.3, -4.1, 17.2, 19.4, 3.1, 3.3, 3.6, 9.2, 4, 4, 4, 4),
};

const LAYERS = [
  one('GroupNormalization', [image, floats([4]), floats([4])], { num_groups: 2 }, 21),
  one('LayerNormalization', [tokens, floats([16])], {}, 18, 3),
  one('SimplifiedLayerNormalization', [tokens, floats([16])]),
  ...[1, 2].map((p) => one('LpNormalization', [image], { axis: 1, p })),
  one('MeanVarianceNormalization', [image]),
  one('LRN', [image], { size: 3, alpha: { float: 0.5 } }),
  one('LpPool', [image], { kernel_shape: [3, 2], strides: [2, 3], pads: [1, 0, 1, 1], p: 3 }),
  one('GlobalLpPool', [image]),
  ...[0, 1].map((storage_order) =>
    one('MaxPool', [image], { kernel_shape: [3, 2], strides: [2, 2], pads: [1, 1, 0, 0], storage_order }, 18, 2),
  ),
  one('Col2Im', [floats([1, 8, 15]), longs([4, 5]), longs([2, 2])], { pads: [1, 0, 1, 1], strides: [1, 2] }),
  one('NegativeLogLikelihoodLoss', [floats([3, 4]), longs([1, 3, 0]), scales(4)], { ignore_index: 3 }),
  one('SoftmaxCrossEntropyLoss', [floats([3, 4]), longs([1, 3, 0])], { reduction: 'sum' }, 18, 2),
  ...each('zeros border reflection', (padding_mode) =>
    each('linear nearest', (mode) =>
      one('GridSample', [image, floats([2, 3, 2, 2])], { mode, padding_mode, align_corners: mode.length % 2 }, 20),
    ),
  ),
  one('GridSample', [image, floats([2, 3, 2, 2], -1, 1)], { mode: 'cubic' }, 20),
  ...each('avg max', (mode) =>
    [0, 2].map((sampling_ratio) =>
      one(
        'RoiAlign',
        [image, boxes, longs([1, 0, 1, 0])],
        { mode, sampling_ratio, output_height: 2, output_width: 3, spatial_scale: { float: 0.5 } },
        sampling_ratio ? 10 : 16,
      ),
    ),
  ),
  one('DeformConv', [image, floats([3, 4, 3, 3]), floats([2, 18, 5, 4])], {}, 19),
  one(
    'DeformConv',
    [image, floats([6, 2, 2, 3]), floats([2, 48, 4, 3]), floats([6]), floats([2, 24, 4, 3])],
    { group: 2, offset_group: 4, strides: [2, 1], dilations: [1, 2], pads: [1, 0, 0, 1] },
    19,
  ),
  one('MaxUnpool', [floats([1, 2, 2]), longs([1, 2, 7, 5], [1, 2, 2])], { kernel_shape: [2], strides: [2] }),
  ...[
    [3, 4, 4],
    [1, 1],
  ].map((shape) => one('Det', [floats(shape)])),
  one('Det', [{ shape: [2, 2, 2], data: Float32Array.of(0, 1, 0, 2, 0, 3, 4, 5) }]),
  microsoft('FusedConv', [image, floats([3, 4, 2, 2]), floats([3]), floats([2, 3, 6, 5])], {
    activation: 'Clip',
    activation_params: { floats: [-1, 2] },
  }),
  microsoft('FusedGemm', [floats([3, 5]), floats([5, 4]), floats([4])], {
    alpha: { float: 2 },
    activation: 'LeakyRelu',
    activation_alpha: { float: 0.3 },
  }),
  one('AffineGrid', [floats([2, 2, 3]), longs([2, 1, 4, 5])], {}, 20),
  one('MatMul', [halves([3, 8]), halves([8, 5])]),
  one('Clip', [halves([9]), halves([])]),
];

const SIGNALS = [
  one('DFT', [floats([2, 6, 3, 2])], { inverse: 1 }),
  one('DFT', [floats([2, 3, 7, 1]), long(10)], { onesided: 1 }, 20),
  one('DFT', [floats([7, 2, 2]), long(4), long(0)], {}, 20),
  ...[8, 9].map((length) => one('DFT', [floats([2, 5, 2]), long(length)], { inverse: 1, onesided: 1 })),
  one('STFT', [floats([2, 30, 1]), long(5), floats([8])]),
  one('STFT', [floats([1, 21, 2]), long(4), _, long(6)], { onesided: 0 }),
  one('MelWeightMatrix', [long(8), long(64), long(16000), scalar(20), scalar(7600)]),
];

function recurrent(op: string, gates: number, direction: string, rest: OpCase['inputs'], attributes = {}): OpCase {
  const directions = direction === 'bidirectional' ? 2 : 1;
  const weights = [small(directions, gates * 6, 5), small(directions, gates * 6, 6), small(directions, gates * 12)];
  const settings = { hidden_size: 6, direction, ...attributes };
  return one(op, [floats([4, 3, 5]), ...weights, ...rest], settings, 18, op === 'LSTM' ? 3 : 2);
}

const RECURRENT = [
  recurrent('RNN', 1, 'reverse', [], { activations: ['Relu'] }),
  recurrent('GRU', 3, 'forward', [_, small(1, 3, 6)]),
  recurrent('GRU', 3, 'bidirectional', [], { linear_before_reset: 1 }),
  recurrent('LSTM', 4, 'forward', []),
  recurrent('LSTM', 4, 'bidirectional', [ints(4, 1, 3), small(2, 3, 6), small(2, 3, 6), small(2, 18)]),
];

const past = () => floats([2, 2, 4, 4]);
const groupQuery = (cached: number, rest: OpCase['inputs'], attributes = {}) =>
  microsoft(
    'GroupQueryAttention',
    [
      floats([1, 3, 64]),
      floats([1, 3, 32]),
      floats([1, 3, 32]),
      floats([1, 2, cached, 16]),
      floats([1, 2, cached, 16]),
      ints(cached + 2),
      ints(cached + 3),
      ...rest,
    ],
    { num_heads: 4, kv_num_heads: 2, ...attributes },
    18,
    3,
  );

const ATTENTION = [
  one(
    'Attention',
    [tokens, floats([2, 3, 8]), floats([2, 3, 8]), floats([3, 7]), past(), past()],
    { q_num_heads: 4, kv_num_heads: 2, is_causal: 1 },
    23,
    3,
  ),
  one('Attention', [past(), past(), past()], { softcap: { float: 1.5 } }, 23),
  ...[0, 1].map((interleaved) =>
    one(
      'RotaryEmbedding',
      [tokens, floats([9, 2]), floats([9, 2]), longs([0, 8, 3, 1, 2, 5], [2, 3])],
      { num_heads: 2, rotary_embedding_dim: 4, interleaved },
      23,
    ),
  ),
  microsoft('RotaryEmbedding', [tokens, longs([2]), floats([9, 4]), floats([9, 4])]),
  microsoft('Attention', [tokens, small(16, 48), small(48), ints(3, 2)], { num_heads: 4 }),
  microsoft(
    'Attention',
    [tokens, small(16, 24), small(24), _, floats([2, 2, 2, 4, 4])],
    { num_heads: 2, unidirectional: 1 },
    18,
    2,
  ),
  microsoft(
    'MultiHeadAttention',
    [
      tokens,
      floats([2, 5, 16]),
      floats([2, 5, 8]),
      small(40),
      { ...ints(1, 1, 0, 1, 0, 1, 1, 1, 1, 0), shape: [2, 5] },
      floats([1, 4, 3, 5]),
    ],
    { num_heads: 4 },
  ),
  groupQuery(0, []),
  groupQuery(4, [floats([9, 8]), floats([9, 8])], { do_rotary: 1, local_window_size: 3 }),
  groupQuery(4, [_, _, _, _, floats([4])]),
  groupQuery(0, [], { smooth_softmax: 1 }),
  microsoft(
    'LinearAttention',
    [tokens, small(2, 3, 8), floats([2, 3, 6]), floats([2, 2, 4, 3]), small(2, 3, 8), floats([2, 3, 2], 0, 1)],
    { q_num_heads: 4, kv_num_heads: 2 },
    18,
    2,
  ),
  microsoft(
    'LinearAttention',
    [tokens, small(2, 3, 16), floats([2, 3, 6]), _, small(2, 3, 2)],
    { q_num_heads: 2, kv_num_heads: 2, update_rule: 'gated', scale: { float: 0.7 } },
    18,
    2,
  ),
  microsoft(
    'CausalConvWithState',
    [tokens, floats([3, 1, 4]), floats([3]), floats([2, 3, 3])],
    { activation: 'silu', ndim: 1 },
    18,
    2,
  ),
  microsoft('SkipLayerNormalization', [tokens, floats([2, 3, 16]), floats([16]), floats([16]), floats([16])], {}, 18, [
    true,
    false,
    false,
    true,
  ]),
  microsoft('SkipSimplifiedLayerNormalization', [tokens, floats([2, 3, 16]), floats([16])]),
  ...each('BiasGelu FastGelu', (op) => microsoft(op, [tokens, floats([16])])),
  microsoft('FusedMatMul', [floats([2, 16, 3]), floats([5, 16])], { transA: 1, transB: 1, alpha: { float: 0.5 } }),
  microsoft(
    'EmbedLayerNormalization',
    [
      rows(4, 0, 6, 1, 1, 2),
      rows(0, 0, 1, 0, 1, 1),
      small(7, 8),
      small(5, 8),
      small(2, 8),
      small(8),
      small(8),
      rows(1, 1, 0, 1, 1, 1),
    ],
    {},
    18,
    3,
  ),
  microsoft(
    'EmbedLayerNormalization',
    [rows(4, 0, 6, 1, 1, 2), _, small(7, 8), small(5, 8), _, small(8), small(8)],
    {},
    18,
    2,
  ),
  ...each('Gelu QuickGelu', (op) => microsoft(op, [tokens])),
];

export const MODEL_CASES: readonly OpCase[] = [...LAYERS, ...SIGNALS, ...RECURRENT, ...ATTENTION];
