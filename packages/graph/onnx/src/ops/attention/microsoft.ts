// Importers of the attention ops that ONNX Runtime's optimisers and model builders write.
import type { Value } from '@tsdnn/graph';
import { applyOp, floats, indices, map, type Node, optional, removeAxes, reshape, slice } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../../node.js';
import { add, asScalar, expectRank, misfit, partOf, positionsAlong, sizeAs } from '../nodes.js';
import { groupQueryAttention } from './group-query.js';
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

/** What ONNX Runtime adds to a hidden key's score, unless the node says otherwise. */
const MASK_FILTER_VALUE = -10000;

/** The mask holds a length for each item, or a flag for each key, or for each query and key. */
function biasOfPadding(mask: Node, { shape }: Node, hidden: number): Node {
  const [batch, ...rest] = expectRank('mask', mask, 1, 2, 3);
  if (rest.length === 0) return biasOfLengths('mask', mask, shape, hidden);
  return biasOf(map('gt', [reshape(mask, [batch, 1, ...(rest.length === 1 ? [1] : []), ...rest]), 0]), hidden);
}

/** Reads the attributes that Attention and MultiHeadAttention share. Gives the result, and the keys and values. */
function multiHead(
  node: OnnxNode,
): (factors: readonly Node[], pasts: readonly Node[], mask?: Node, bias?: Node) => Node[] {
  const [heads, scale, isCausal] = [
    node.size('num_heads'),
    node.float('scale') || undefined,
    node.flag('unidirectional'),
  ];
  const hidden = node.float('mask_filter_value') ?? MASK_FILTER_VALUE;
  return (factors, pasts, mask, bias) => {
    const [query, ...fresh] = factors.map((factor) => splitHeads('query, key and value', factor, heads));
    const [key, value] = fresh.map((factor, at) => appendTo('past', pasts[at], factor));
    const distances = distancesOf(query.shape[2], key.shape[2], sizeAs('s32', pasts[0]?.shape[2] ?? 0));
    const causal = isCausal ? biasOf(map('ge', [distances, 0])) : undefined;
    const [result] = attend(query, key, value, {
      scale,
      biases: [mask && biasOfPadding(mask, key, hidden), causal, bias],
    });
    return [mergeHeads(result), key, value];
  };
}

function attention(node: OnnxNode): Value[] {
  for (const name of ['do_rotary', 'past_present_share_buffer']) if (node.flag(name)) node.refuse(name);
  const [run, sizes] = [multiHead(node), node.integers('qkv_hidden_sizes')];
  // One product for each factor lets its weights be cut once, and its bias join it.
  const parts = (value: Value): Value[] => node.op('split', [value, sizes], { axis: -1, parts: 3 });
  const biases = node.inputs[2] && parts(node.inputs[2]);
  const factors = parts(node.input(1)).map((weights, at) => {
    const product = node.op('matmul', [node.input(0), weights]);
    return biases ? node.op('add', [product, biases[at]]) : product;
  });
  const lower = ([query, key, value, mask, past, bias]: readonly Node[]): Node[] => {
    if (past && expectRank('past', past, 5)[0] !== 2) throw misfit('past', past, 'keys and values');
    const pasts = past ? [0, 1].map((at) => removeAxes(slice(past, 0, at, 1), [0])) : [];
    const [result, ...presents] = run([query, key, value], pasts, mask, bias);
    if (node.outputCount < 2) return [result];
    return [
      result,
      applyOp(
        'concat',
        presents.map((present) => reshape(present, [1, ...present.shape])),
        { axis: 0 },
      ),
    ];
  };
  const extras = [indices('mask_index'), floats('past'), floats('attention_bias')].map(optional);
  const operands = [...factors, ...node.inputsUpTo(6).slice(3)];
  return node.lower([...['query', 'key', 'value'].map(floats), ...extras], lower, {
    count: node.outputCount < 2 ? 1 : 2,
    operands,
  });
}

function multiHeadAttention(node: OnnxNode): Value[] {
  if (!node.inputs[2]) node.refuse('a packed query, key and value');
  const run = multiHead(node);
  const lower = ([query, key, value, bias, mask, attentionBias, ...pasts]: readonly Node[]): Node[] => {
    const width = expectRank('query', query, 3)[2];
    // Keys and values that come with their heads apart have their bias already.
    const factors = [query, key, value].map((factor, at) => {
      if (!bias || factor.shape.length !== 3) return factor;
      const start = extent.multiply(width, at);
      const fits = extent.isAtMost(extent.add(start, factor.shape[2]), expectRank('bias', bias, 1)[0]);
      if (!fits) throw misfit('bias', bias, 'an element for each channel of the query, key and value');
      return add(factor, slice(bias, 0, start, factor.shape[2]));
    });
    return run(factors, pasts, mask, attentionBias);
  };
  const extras = [
    floats('bias'),
    indices('key_padding_mask'),
    ...['attention_bias', 'past_key', 'past_value'].map(floats),
  ];
  const schema = [...['query', 'key', 'value'].map(floats), ...extras.map(optional)];
  return node.lower(schema, lower, { count: 3, operands: node.inputsUpTo(schema.length) });
}

function rotaryEmbedding(node: OnnxNode): Value[] {
  if ((node.float('scale') ?? 1) !== 1) node.refuse('a scale');
  if (node.flag('is_packed_batching')) node.refuse('is_packed_batching');
  const [heads, rotated] = [node.size('num_heads', 0, 0), node.size('rotary_embedding_dim', 0, 0)];
  const isInterleaved = node.flag('interleaved');
  return node.lower(
    [floats('input'), indices('position_ids'), floats('cos_cache'), floats('sin_cache')],
    ([given, ids, ...tables]) => {
      const width = extent.multiply(expectRank('cos_cache', tables[0], 2)[1], 2);
      const isMerged = expectRank('input', given, 3, 4).length === 3;
      const x = isMerged ? splitHeads('input', given, heads || partOf('input', given, 2, width)) : given;
      // A single position is that of the first of a run.
      const positions =
        ids.shape.length === 2
          ? ids
          : add(reshape(asScalar('position_ids', ids), [1, 1]), positionsAlong([x.shape[2]], 0, ids.dtype));
      const turned = rotate(x, rowsAt(tables, positions), isInterleaved, rotated || undefined);
      return isMerged ? mergeHeads(turned) : turned;
    },
  );
}

export const MICROSOFT_ATTENTION_IMPORTERS: Importers = {
  Attention: attention,
  GroupQueryAttention: groupQueryAttention,
  LinearAttention: linearAttention,
  MultiHeadAttention: multiHeadAttention,
  RotaryEmbedding: rotaryEmbedding,
};
