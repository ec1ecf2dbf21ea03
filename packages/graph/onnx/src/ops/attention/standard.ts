// Importers of the default domain's Attention and RotaryEmbedding.
import { checkInteger } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import { checkRank, FLOAT_TYPES, floats, indices, map, type Node, optional } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../../node.js';
import { padded, sizeAs } from '../nodes.js';
import {
  appendTo,
  attend,
  biasOf,
  biasOfLengths,
  distancesOf,
  mergeHeads,
  rotate,
  rowsAt,
  splitHeads,
} from './heads.js';
import { linearAttention } from './linear.js';

const ATTENTION_SCHEMA = [
  ...['Q', 'K', 'V'].map(floats),
  ...[
    { name: 'attn_mask', types: [...FLOAT_TYPES, 'boolean' as const], ownType: true },
    floats('past_key'),
    floats('past_value'),
    indices('nonpad_kv_seqlen'),
  ].map(optional),
];

/** From opset 24 on, a mask that is too short hides the keys after it. Before, a size of 1 broadcasts. */
function biasOfMask(mask: Node, { shape: [, , keys] }: Node, opset: number): Node {
  checkRank('attn_mask', mask, 1);
  const [bias, last] = [mask.dtype === 'boolean' ? biasOf(mask) : mask, mask.shape.length - 1];
  const coversKeys = extent.isAtMost(keys, mask.shape[last]) || (opset < 24 && extent.isEqual(mask.shape[last], 1));
  return coversKeys ? bias : padded(bias, last, keys, -Infinity);
}

function attention(node: OnnxNode): Value[] {
  node.ignore('softmax_precision');
  const [heads, groups] = [node.size('q_num_heads', 0, 0), node.size('kv_num_heads', 0, 0)];
  const [scale, softcap, isCausal] = [node.float('scale'), node.float('softcap'), node.flag('is_causal')];
  const shown = checkInteger(`${node.label}: qk_matmul_output_mode`, node.integer('qk_matmul_output_mode') ?? 0, 0, 3);
  const lower = ([q, k, v, mask, pastKey, pastValue, lengths]: readonly Node[]): Node[] => {
    const query = splitHeads('Q', q, heads);
    const key = appendTo('past_key', pastKey, splitHeads('K', k, groups));
    const value = appendTo('past_value', pastValue, splitHeads('V', v, groups));
    const distances = distancesOf(query.shape[2], key.shape[2], sizeAs('s32', pastKey?.shape[2] ?? 0));
    const biases = [
      mask && biasOfMask(mask, key, node.opset),
      isCausal ? biasOf(map('ge', [distances, 0])) : undefined,
      lengths && biasOfLengths('nonpad_kv_seqlen', lengths, key.shape),
    ];
    const [result, ...scores] = attend(query, key, value, { scale, softcap, biases });
    return [q.shape.length === 3 ? mergeHeads(result) : result, key, value, scores[shown]];
  };
  return node.lower(ATTENTION_SCHEMA, lower, { count: 4 });
}

function rotaryEmbedding(node: OnnxNode): Value[] {
  const [heads, rotated] = [node.size('num_heads', 0, 0), node.size('rotary_embedding_dim', 0, 0)];
  const isInterleaved = node.flag('interleaved');
  const schema = [...['X', 'cos_cache', 'sin_cache'].map(floats), optional(indices('position_ids'))];
  return node.lower(schema, ([given, cos, sin, positions]) => {
    const x = splitHeads('X', given, heads);
    const turned = rotate(
      x,
      positions ? rowsAt([cos, sin], positions) : [cos, sin],
      isInterleaved,
      rotated || x.shape[3],
    );
    return given.shape.length === 3 ? mergeHeads(turned) : turned;
  });
}

export const ATTENTION_IMPORTERS: Importers = {
  Attention: attention,
  LinearAttention: linearAttention,
  RotaryEmbedding: rotaryEmbedding,
};
