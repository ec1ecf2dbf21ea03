// The importer of LinearAttention: a loop over the tokens, whose state is a matrix of keys by values for each head.
import type { Value } from '@tsdnn/graph';
import { floats, map, matmul, type Node, optional, reshape, type Sizes, transpose } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { OnnxNode } from '../../node.js';
import { truth } from '../control.js';
import { add, expectRank, expectShape, filled, misfit, mul, partOf, sub } from '../nodes.js';

const SCHEMA = [...['query', 'key', 'value'].map(floats), ...['past_state', 'decay', 'beta'].map(floats).map(optional)];

interface Heads {
  readonly queries: number;
  readonly groups: number;
}

/** Checks the operands, and gives [batch, groups, key channels, value channels]. */
function stateShapeOf([query, key, value, , decay, beta]: readonly Node[], { queries, groups }: Heads): Sizes {
  const [batch, tokens] = expectRank('query', query, 3);
  for (const [name, own] of Object.entries({ value, decay, beta })) {
    if (own) expectShape(name, own, [batch, tokens, own.shape[2] ?? 0]);
  }
  const channels = partOf('query', query, 2, queries);
  expectShape('key', key, [batch, tokens, extent.multiply(groups, channels)]);
  return [batch, groups, channels, partOf('value', value, 2, groups)];
}

/** The next state, and the token's unscaled result. The operands but the state are one token's, as [batch, channels]. */
function advance([query, key, value, state, decay, beta]: readonly Node[], { queries }: Heads): Node[] {
  const [batch, groups, channels, width] = state.shape;
  // A gate has a number for all heads, for each, or for each channel of the keys.
  const gate = (name: string, given: Node, choices: readonly Sizes[]): Node => {
    const sizes = choices.find((choice) => extent.same(extent.product(choice), given.shape[1]));
    if (sizes) return reshape(given, [batch, ...sizes, 1]);
    throw misfit(name, given, `${choices.map(extent.product).join(' or ')} numbers a token`);
  };
  const faded = decay
    ? mul(
        state,
        map('exp', [
          gate('decay', decay, [
            [groups, 1],
            [groups, channels],
          ]),
        ]),
      )
    : state;
  const [keys, values] = [reshape(key, [batch, groups, 1, channels]), reshape(value, [batch, groups, 1, width])];
  const written = beta
    ? mul(
        sub(values, matmul(keys, faded)),
        gate('beta', beta, [
          [groups, 1],
          [1, 1],
        ]),
      )
    : values;
  const next = add(faded, mul(transpose(keys, [0, 1, 3, 2]), written));
  return [next, matmul(reshape(query, [batch, groups, queries / extent.concrete(groups), channels]), next)];
}

export function linearAttention(node: OnnxNode): Value[] {
  node.ignore('chunk_size');
  const heads = { queries: node.size('q_num_heads'), groups: node.size('kv_num_heads') };
  if (heads.queries % heads.groups !== 0) node.refuse('a q_num_heads that is no multiple of kv_num_heads');
  const [rule, scale] = [node.choice('update_rule', ['gated_delta', 'linear', 'gated', 'delta']), node.float('scale')];
  const [query, key, value, past] = node.inputsUpTo(SCHEMA.length);
  const gates = ['gated', 'delta'].map((part, at) => (rule.includes(part) ? node.input(4 + at) : undefined));
  const start = (operands: readonly Node[]): Node => {
    const shape = stateShapeOf(operands, heads);
    return operands[3] ? expectShape('past_state', operands[3], shape) : filled(0, 'f32', shape);
  };
  const [initial] = node.lower(SCHEMA, start, { operands: [query, key, value, past, ...gates], types: ['f32'] });
  const iterate = ([step, condition, state]: readonly Value[]): Value[] => {
    const [q, k, v, ...own] = [query, key, value, ...gates].map(
      (all) => all && node.op('gather', [all, step], { axis: 1 }),
    );
    const options = { operands: [q, k, v, state, ...own], types: ['f32', 'f32'] } as const;
    return [condition, ...node.lower(SCHEMA, (operands) => advance(operands, heads), options)];
  };
  const count = node.op('gather', [node.op('shape', [query]), 1]);
  const [last, results] = node.scope.graph.loop([count, truth(node), initial], iterate, node.label);
  const finish = ([
    {
      shape: [batch, tokens],
    },
    state,
    stacked,
  ]: readonly Node[]): Node[] => {
    const [, , channels, width] = state.shape;
    const byToken = reshape(stacked, [tokens, batch, extent.multiply(heads.queries, width)]);
    return [mul(transpose(byToken, [1, 0, 2]), scale || extent.concrete(channels) ** -0.5), state];
  };
  const types = [node.input(0).dtype, (past ?? node.input(0)).dtype];
  return node.lower(['query', 'state', 'results'].map(floats), finish, { operands: [query, last, results], types });
}
