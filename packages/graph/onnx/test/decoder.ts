// A Llama-like decoder with seeded 4-bit weights, in the ops that ONNX Runtime's model builder writes.
import type { HostTensor } from '@tsdnn/core';
import { floats, type GraphFields, integers, longs, modelBytes, nodeProto, tensorProto, valueInfo } from './support.js';

export interface DecoderSizes {
  readonly layers: number;
  readonly heads: number;
  readonly groups: number;
  readonly channels: number;
  readonly inner: number;
  readonly vocabulary: number;
}

const BLOCK = 32;
const MAX_POSITIONS = 128;

/** Its inputs are `ids`, `mask` and `past N`; its outputs `logits` and `present N`, with two of those for each layer. */
export function decoderBytes({ layers, heads, groups, channels, inner, vocabulary }: DecoderSizes): Uint8Array {
  const width = heads * channels;
  const [initializer, node]: unknown[][] = [[], []];
  const weight = (tensor: HostTensor) => `w${initializer.push(tensorProto(`w${initializer.length + 1}`, tensor))}`;
  const add = (op: string, inputs: string[], attributes = {}, outputs = [`v${node.length}`]) => {
    node.push(nodeProto(op, inputs, outputs, attributes));
    return outputs[0];
  };
  const linear = (x: string, K: number, N: number, outputs?: string[]) => {
    const largest = 0.4 / Math.sqrt(K);
    const weights = [integers([N, K / BLOCK, BLOCK / 2], 'u8'), floats([(N * K) / BLOCK], -largest, largest)];
    return add('com.microsoft.MatMulNBits', [x, ...weights.map(weight)], { K, N, bits: 4, block_size: BLOCK }, outputs);
  };
  const skipNorm = (x: string, skip: string) => {
    const outputs = [`v${node.length}`, '', '', `sum${node.length}`];
    add('com.microsoft.SkipSimplifiedLayerNormalization', [x, skip, weight(floats([width], 0.5, 1.5))], {}, outputs);
    return [outputs[0], outputs[3]];
  };

  const one = weight(longs([1]));
  const lasts = add('Cast', [add('Sub', [add('ReduceSum', ['mask', one], { keepdims: 0 }), one])], { to: 6 });
  const total = add('Cast', [add('Gather', [add('Shape', ['mask']), one])], { to: 6 });
  const tables = [0, 1].map(() => weight(floats([MAX_POSITIONS, channels / 2], -1, 1)));
  let residual = add('Gather', [weight(floats([vocabulary, width], -1, 1)), 'ids']);
  let x = add('SimplifiedLayerNormalization', [residual, weight(floats([width], 0.5, 1.5))]);
  for (let layer = 0; layer < layers; layer++) {
    const cache = (name: string) => [0, 1].map((at) => `${name} ${2 * layer + at}`);
    const packed = linear(x, width, (heads + 2 * groups) * channels);
    const attended = add(
      'com.microsoft.GroupQueryAttention',
      [packed, '', '', ...cache('past'), lasts, total, ...tables],
      { num_heads: heads, kv_num_heads: groups, do_rotary: 1 },
      [`attended${layer}`, ...cache('present')],
    );
    [x, residual] = skipNorm(linear(attended, width, width), residual);
    const gate = linear(x, width, inner);
    const gated = add('Mul', [add('Mul', [gate, add('Sigmoid', [gate])]), linear(x, width, inner)]);
    [x, residual] = skipNorm(linear(gated, inner, width), residual);
  }
  linear(x, width, vocabulary, ['logits']);

  const slots = [...Array(2 * layers).keys()];
  const input = [
    valueInfo('ids', longs([]), [1, 'new']),
    valueInfo('mask', longs([]), [1, 'total']),
    ...slots.map((at) => valueInfo(`past ${at}`, floats([]), [1, groups, 'past', channels])),
  ];
  const output = ['logits', ...slots.map((at) => `present ${at}`)].map((name) => ({ name }));
  return modelBytes({ input, initializer, node, output } as GraphFields);
}
