// One-node models for the importers of functions, orderings, scatters, selections and patterns.
import { each, long, type OpCase, one } from './op-cases.js';
import { flags, floats, integers, longs, scalar } from './support.js';

const block = floats([2, 3, 5]);
const image = floats([2, 8, 4, 6]);
const huge = longs([2n ** 60n + 1n, -(2n ** 60n), 3, 2n ** 60n + 2n, -(2n ** 40n) - 5n, 2n ** 31n], [2, 3]);
const ties = integers([3, 70], 's32', -9, 9);

const FUNCTIONS = [
  ...each('Sin Cos Tan Atan Sinh Cosh Asinh Shrink', (op) => one(op, [block])),
  ...each('Asin Acos Atanh', (op) => one(op, [floats([9], -0.99, 0.99)])),
  one('Acosh', [floats([9], 1, 50)]),
  one('Mod', [floats([9], -1e4, 1e4), floats([9], 1, 3)], { fmod: 1 }),
  ...each('BitwiseAnd BitwiseOr BitwiseXor', (op) => [
    one(op, [huge, longs([-3, 2n ** 60n + 2n ** 31n + 3n, 6])]),
    one(op, [integers([20], 's8'), integers([20], 's8')]),
  ]),
  one('BitwiseNot', [integers([20], 'u8')]),
  ...each('LEFT RIGHT', (direction) =>
    one('BitShift', [integers([20], 'u8'), integers([20], 'u8', 0, 7)], { direction }),
  ),
  one('BitCast', [integers([6], 's32', 2 ** 29, 2 ** 30)], { to: 1 }, 26),
  one('Pow', [longs([3, -2, 7, 0]), longs([30, 5, 0, 2])]),
];

const ORDERINGS = [
  ...each('ArgMax ArgMin', (op) => [
    one(op, [block], { axis: 1, keepdims: 0 }),
    one(op, [ties], { axis: -1, select_last_index: 1 }),
  ]),
  ...each('ReduceMax ReduceMin', (op) => one(op, [huge, longs([1])])),
  one('ReduceSum', [integers([3, 4, 5], 's32', -(2 ** 26), 2 ** 26), longs([0, 2])]),
  ...each('ReduceMax ReduceMin', (op) =>
    [longs([], [2, 0]), integers([2, 0], 's32'), integers([2, 0], 'u8')].map((none) => one(op, [none, longs([1])])),
  ),
  one('Hardmax', [floats([2, 0])]),
  one('CumSum', [huge, long(1)]),
  one('CumSum', [block, long(1)], { exclusive: 1, reverse: 1 }),
  one('CumProd', [block, long(-1)], { exclusive: 1 }, 26),
  one('Hardmax', [block], { axis: 1 }),
  ...[1, 21, 70].map((k) => one('TopK', [ties, longs([k])], { largest: k % 2 }, 18, 2)),
  one('TopK', [floats([37, 2]), longs([5])], { axis: 0 }, 18, 2),
];

const SCATTERS = [
  ...each('add mul max', (reduction) =>
    one('ScatterElements', [block, integers([2, 4, 3], 's32', -3, 2), floats([2, 4, 3])], { axis: 1, reduction }),
  ),
  one('Scatter', [huge, longs([2, 0], [2, 1]), longs([7, 8], [2, 1])], { axis: 1 }, 10),
  one('ScatterND', [block, longs([1, -1, 0, 1], [2, 2]), floats([2, 5])]),
  one('TensorScatter', [image, floats([2, 8, 2, 6]), longs([3, 1])], { mode: 'circular' }, 24),
];

const SELECTIONS = [
  one('NonZero', [flags([3, 4, 2])]),
  one('NonZero', [longs([0, 0])]),
  one('Compress', [block, flags([5])], { axis: 2 }),
  ...[0, 1].map((sorted) => one('Unique', [integers([40], 's8', -5, 5)], { sorted }, 18, 4)),
  one('Unique', [integers([9, 2], 's8', 0, 1)], { axis: 0 }, 18, 4),
  ...[0, 1].map((center_point_box) =>
    one('NonMaxSuppression', [floats([2, 40, 4], 0.1, 1), floats([2, 3, 40]), longs([9]), scalar(0.3), scalar(0.5)], {
      center_point_box,
    }),
  ),
];

const PATTERNS = [
  ...[0, 1].map((upper) => one('Trilu', [block, long(-1)], { upper })),
  one('EyeLike', [huge], { k: 1, dtype: 1 }),
  one('OneHot', [longs([0, -1, 2, 9], [2, 2]), long(4), floats([2])], { axis: 1 }),
  ...each('DCR CRD', (mode) => one('DepthToSpace', [image], { blocksize: 2, mode })),
  one('SpaceToDepth', [image], { blocksize: 2 }),
  one('ReverseSequence', [block, longs([3, 2])], { batch_axis: 0, time_axis: 1 }),
  one('CenterCropPad', [block, longs([6, 2])], { axes: [1, 2] }),
  ...each('HannWindow HammingWindow BlackmanWindow', (op) => one(op, [long(11)])),
  one('Einsum', [block, floats([2, 5, 4]), floats([4])], { equation: 'bij, bjk, k -> ib' }),
  one('Einsum', [floats([2, 3, 3]), block], { equation: '...ii,...ij' }),
  one('MatMul', [huge, longs([1, -2, 3])]),
  one('MatMul', [ties, integers([2, 70, 4], 's32', -999, 999)]),
  one('Einsum', [ties, integers([70], 's32', -9, 9)], { equation: 'ij,j' }),
];

export const TENSOR_CASES: readonly OpCase[] = [...FUNCTIONS, ...ORDERINGS, ...SCATTERS, ...SELECTIONS, ...PATTERNS];
