// What the attention ops share. Queries, keys and values are [batch, heads, positions, channels].
import { applyOp, concat, map, matmul, type Node, reduce, reshape, slice, transpose } from '@tsdnn/graph/lowering';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import {
  add,
  div,
  expectBroadcast,
  expectRank,
  expectShape,
  misfit,
  mul,
  ones,
  partOf,
  positionsAlong,
  select,
  sub,
} from '../nodes.js';

const SWAP_HEADS = [0, 2, 1, 3];

export interface Scoring {
  /** Default: one over the root of the channels. */
  readonly scale?: number;
  /** If above 0, scores are squeezed to within it. */
  readonly softcap?: number;
  /** Each is added to the scores, and broadcasts to [batch, heads, queries, keys]. */
  readonly biases: readonly (Node | undefined)[];
  /** For each head, the score of one more key, which has no value. */
  readonly sinks?: Node;
}

/** From [batch, positions, heads * channels]. A tensor of rank 4 has its heads already. */
export function splitHeads(name: string, x: Node, heads: Extent): Node {
  const [batch, positions] = expectRank(name, x, 3, 4);
  if (x.shape.length === 4) return x;
  return transpose(reshape(x, [batch, positions, heads, partOf(name, x, 2, heads)]), SWAP_HEADS);
}

export function mergeHeads(x: Node): Node {
  const [batch, heads, positions, channels] = x.shape;
  return reshape(transpose(x, SWAP_HEADS), [batch, positions, extent.multiply(heads, channels)]);
}

export function appendTo(name: string, past: Node | undefined, fresh: Node): Node {
  return past ? concat([expectShape(name, past, fresh.shape.with(2, past.shape[2] ?? 0)), fresh], 2) : fresh;
}

export function biasOf(isSeen: Node, hidden = -Infinity): Node {
  return select(isSeen, 0, hidden);
}

/** How many positions each key lies before each query, the first of which is at the s32 `start`. */
export function distancesOf(queries: Extent, keys: Extent, start: Node): Node {
  return sub(add(start, positionsAlong([queries, keys], 0)), positionsAlong([keys], 0));
}

/** Hides the keys from each item's length on. */
export function biasOfLengths(name: string, lengths: Node, [batch, , keys]: Node['shape'], hidden?: number): Node {
  const ends = reshape(expectShape(name, lengths, [batch]), [batch, 1, 1, 1]);
  return biasOf(map('lt', [positionsAlong([keys], 0, ends.dtype), ends]), hidden);
}

function softmaxWithSink(scores: Node, sink: Node): Node {
  const keys = [scores.shape.length - 1];
  const largest = map('max', [reduce('max', scores, keys), sink]);
  const [grown, lost] = [scores, sink].map((score) => map('exp', [sub(score, largest)]));
  return div(grown, add(reduce('sum', grown, keys), lost));
}

/** The result, and the scores as they are scaled, capped, biased and normalised. Heads may share keys and values. */
export function attend(query: Node, key: Node, value: Node, { scale, softcap = 0, biases, sinks }: Scoring): Node[] {
  const [[batch, heads, queries, channels], [, groups, keys]] = [query.shape, key.shape];
  expectShape('key', key, [batch, groups, keys, channels]);
  expectShape('value', value, [batch, groups, keys, value.shape[3]]);
  const members = partOf('query', query, 1, groups);
  const byGroup = (x: Node): Node => {
    const [items, own, ...matrix] = [...ones(4 - x.shape.length), ...x.shape];
    return reshape(x, [items, ...(own === 1 ? [1, 1] : [groups, members]), ...matrix]);
  };
  const shared = (x: Node): Node => reshape(x, x.shape.toSpliced(2, 0, 1));
  const products = matmul(byGroup(query), shared(transpose(key, [0, 1, 3, 2])));
  const scaled = mul(products, scale ?? extent.concrete(channels) ** -0.5);
  const capped = softcap > 0 ? mul(map('tanh', [div(scaled, softcap)]), softcap) : scaled;
  const biased = biases.reduce(
    (sum: Node, bias) => (bias ? add(sum, byGroup(expectBroadcast('mask', bias, [batch, heads, queries, keys]))) : sum),
    capped,
  );
  const weights = sinks
    ? softmaxWithSink(biased, byGroup(reshape(expectShape('head_sink', sinks, [heads]), [heads, 1, 1])))
    : applyOp('softmax', [biased]);
  return [matmul(weights, shared(value)), scaled, capped, biased, weights].map((x) =>
    reshape(x, [batch, heads, queries, x.shape[4]]),
  );
}

/** Turns pairs of the first channels of `x`. The cosines and sines broadcast to [batch, positions, pairs]. */
export function rotate(x: Node, tables: readonly Node[], isInterleaved: boolean, rotated?: Extent): Node {
  const [batch, heads, positions, channels] = x.shape;
  const pairs = rotated === undefined ? expectRank('cos_cache', tables[0], 3)[2] : extent.floorDivide(rotated, 2);
  const width = extent.multiply(pairs, 2);
  if (!extent.isAtMost(width, channels)) throw misfit('input', x, `heads of at least ${width} channels`);
  const [cos, sin] = tables.map((table) => {
    if (!extent.isAtMost(pairs, expectRank('cos_cache', table, 3)[2]))
      throw misfit('cos_cache', table, `${pairs} pairs`);
    const used = expectBroadcast('cos_cache', slice(table, 2, 0, pairs), [batch, positions, pairs]);
    return reshape(used, used.shape.toSpliced(1, 0, 1));
  });
  const [a, b] = [0, 1].map((half) =>
    isInterleaved ? slice(x, 3, half, pairs, 2) : slice(x, 3, extent.multiply(pairs, half), pairs),
  );
  const halves = [sub(mul(a, cos), mul(b, sin)), add(mul(a, sin), mul(b, cos))];
  const woven = (): Node => {
    const columns = halves.map((half) => reshape(half, [...half.shape, 1]));
    return reshape(concat(columns, 4), [batch, heads, positions, width]);
  };
  return concat([...(isInterleaved ? [woven()] : halves), slice(x, 3, width, extent.subtract(channels, width))], 3);
}

/** The rows of each table at `positions`, which are [batch, positions]. */
export function rowsAt(tables: readonly Node[], positions: Node): Node[] {
  return tables.map((table) => applyOp('gather', [table, positions]));
}
