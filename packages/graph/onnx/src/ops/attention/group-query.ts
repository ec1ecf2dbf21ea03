// The importer of GroupQueryAttention, with which ONNX Runtime's model builders write a decoder's step.
import type { Value } from '@tsdnn/graph';
import { cast, floats, indices, knownIntegers, map, type Node, optional, reshape, slice } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { OnnxNode } from '../../node.js';
import { add, expectRank, filled, misfit, padded, positionsAlong, singleOf, sizeAs, sub } from '../nodes.js';
import { writeInto } from '../scatter.js';
import { attend, biasOf, distancesOf, mergeHeads, rotate, rowsAt, splitHeads } from './heads.js';

const SCHEMA = [
  floats('query'),
  ...['key', 'value', 'past_key', 'past_value'].map(floats).map(optional),
  indices('seqlens_k'),
  knownIntegers('total_sequence_length'),
  ...[
    floats('cos_cache'),
    floats('sin_cache'),
    indices('position_ids'),
    floats('attention_bias'),
    floats('head_sink'),
  ].map(optional),
];

/** The cache grows to the total length, unless it has that much room already. */
export function groupQueryAttention(node: OnnxNode): Value[] {
  if (node.flag('qk_output')) node.refuse('qk_output');
  const [heads, groups, reach] = [
    node.size('num_heads'),
    node.size('kv_num_heads'),
    node.size('local_window_size', -1, -1),
  ];
  const [scale, softcap] = [node.float('scale') || undefined, node.float('softcap')];
  const [isRotated, isInterleaved] = [node.flag('do_rotary'), node.flag('rotary_interleaved')];
  const isSmooth = node.integer('smooth_softmax') === 1;
  if (node.inputs[1] && !node.inputs[2]) node.lack('the value');
  if (isRotated && !(node.inputs[7] && node.inputs[8])) node.lack('cos_cache or sin_cache');
  const factorsOf = ([q, k, v]: readonly Node[]): Node[] => {
    expectRank('query', q, 3);
    if (k) return [splitHeads('query', q, heads), splitHeads('key', k, groups), splitHeads('value', v, groups)];
    const packed = splitHeads('query', q, heads + 2 * groups);
    return [slice(packed, 1, 0, heads), slice(packed, 1, heads, groups), slice(packed, 1, heads + groups, groups)];
  };
  const lower = (operands: readonly Node[]): Node[] => {
    const [, , , pastKey, pastValue, lasts, given, cos, sin, ids, bias, givenSinks] = operands;
    const factors = factorsOf(operands);
    const [[batch, , queries], total] = [factors[0].shape, singleOf('total_sequence_length', given)];
    if (!extent.same(extent.product(lasts.shape), batch)) throw misfit('seqlens_k', lasts, `${batch} elements`);
    const starts = map('max', [sub(add(cast(reshape(lasts, [batch]), 's32'), 1), sizeAs('s32', queries)), 0]);
    const positions = ids ?? add(reshape(starts, [batch, 1]), positionsAlong([queries], 0));
    const [query, freshKey] = factors.map((x, at) =>
      isRotated && at < 2 ? rotate(x, rowsAt([cos, sin], positions), isInterleaved) : x,
    );
    const [key, value] = [freshKey, factors[2]].map((fresh, at) => {
      const past = [pastKey, pastValue][at] ?? slice(fresh, 2, 0, 0);
      const room = extent.isAtMost(total, expectRank('past', past, 4)[2]) ? past.shape[2] : total;
      return writeInto(padded(past, 2, room, 0), fresh, 2, starts);
    });
    const distances = distancesOf(queries, key.shape[2], reshape(starts, [batch, 1, 1, 1]));
    const isEarlier = map('ge', [distances, 0]);
    const isSeen = reach < 0 ? isEarlier : map('and', [isEarlier, map('lt', [distances, reach])]);
    const sinks = givenSinks ?? (isSmooth ? filled(0, 'f32', [heads]) : undefined);
    const [result] = attend(query, key, value, { scale, softcap, sinks, biases: [biasOf(isSeen), bias] });
    return [mergeHeads(result), key, value];
  };
  return node.lower(SCHEMA, lower, { count: 3, operands: node.inputsUpTo(SCHEMA.length) });
}
