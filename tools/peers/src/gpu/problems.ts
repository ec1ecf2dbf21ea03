// The problems that the GPU suite gives to both tsdnn and PyTorch, as plain data.
import { bitsOf, type DataType, elementCount, type Shape } from '@tsdnn/core';

export type Network = 'resnet50' | 'minilm-l6';

export type Work =
  | { readonly kind: 'matmul' | 'softmax' | 'layerNorm' | 'chain' | 'transpose' }
  | { readonly kind: 'convolution'; readonly stride: number; readonly padding: number }
  | { readonly kind: 'attention'; readonly isCausal: boolean }
  | { readonly kind: 'network'; readonly network: Network; readonly path: string };

export interface Operand {
  readonly shape: Shape;
  /** Default: the problem's. */
  readonly dtype?: DataType;
  /** Values are uniform in this range, and rounded down in an integer type. */
  readonly range: readonly [number, number];
  /** Known when the problem is compiled, so either side may pack it. */
  readonly isConstant?: boolean;
}

export interface GpuProblem {
  readonly name: string;
  readonly work: Work;
  /** What is multiplied and stored. A network's inputs and outputs keep their own types. */
  readonly dtype: DataType;
  readonly operands: readonly Operand[];
  readonly output: Shape;
  readonly operations?: number;
  /** The peer is timed on a copy of the first operand. */
  readonly againstCopy?: boolean;
}

const IMAGE_SIZE = 224;
const [CLASSES, TOKENS, VOCABULARY, HIDDEN] = [1000, 128, 30_522, 384];

/** Seven of eight tokens are attended to. */
const MASK_RANGE = [7 / 8, 15 / 8] as const;

function variable(shape: Shape, limit = 1): Operand {
  return { shape, range: [-limit, limit] };
}

/** Small enough that a sum of `terms` products is about as large as its source. */
function weights(shape: Shape, terms = 1): Operand {
  return { ...variable(shape, 2 ** -Math.round(Math.log2(terms) / 2)), isConstant: true };
}

export function matmul(dtype: DataType, [rows, depth, columns]: Shape, origin = ''): GpuProblem {
  return {
    name: `${dtype} ${rows}x${depth}:${depth}x${columns} ${origin}`.trim(),
    work: { kind: 'matmul' },
    dtype,
    operands: [variable([rows, depth]), weights([depth, columns], depth)],
    output: [rows, columns],
    operations: 2 * rows * depth * columns,
  };
}

/** Channels come last. A fused one adds a bias and a tensor, and takes the relu. */
export function convolution(
  batch: number,
  [inputs, size, outputs, kernel, stride]: Shape,
  isFused: boolean,
): GpuProblem {
  const padding = (kernel - 1) / 2;
  const output = [batch, size / stride, size / stride, outputs];
  const terms = inputs * kernel ** 2;
  return {
    name: `mb${batch}ic${inputs}ih${size}oc${outputs}kh${kernel}sh${stride}ph${padding}`,
    work: { kind: 'convolution', stride, padding },
    dtype: 'f16',
    operands: [
      variable([batch, size, size, inputs]),
      weights([outputs, inputs, kernel, kernel], terms),
      ...(isFused ? [weights([outputs]), variable(output)] : []),
    ],
    output,
    operations: 2 * elementCount(output) * terms,
  };
}

/** `shape` is batch, heads, tokens and channels. */
export function attention(dtype: DataType, shape: Shape, isCausal: boolean): GpuProblem {
  return {
    name: `${dtype} ${shape.join('x')}${isCausal ? ' causal' : ''}`,
    work: { kind: 'attention', isCausal },
    dtype,
    // At this size the scores spread over a few units, so that the softmax is far from uniform.
    operands: [variable(shape, 2), variable(shape, 2), variable(shape)],
    output: shape,
    operations: (isCausal ? 2 : 4) * elementCount(shape) * shape[2],
  };
}

export const STREAMING_KINDS = ['softmax', 'layerNorm', 'chain', 'transpose'] as const;

/** It reads a matrix once and writes one of the same size. The chain is `swish(x * scale + shift)`. */
export function streaming(kind: (typeof STREAMING_KINDS)[number], dtype: DataType, shape: Shape): GpuProblem {
  const perColumn = kind === 'layerNorm' || kind === 'chain' ? [weights([shape[1]]), weights([shape[1]])] : [];
  return {
    name: `${kind} ${dtype} ${shape.join('x')}`,
    work: { kind },
    dtype,
    operands: [variable(shape, 4), ...perColumn],
    output: kind === 'transpose' ? shape.toReversed() : shape,
    againstCopy: true,
  };
}

export function network(name: Network, path: string, batch: number): GpuProblem {
  const common = { name: `${name}, batch ${batch}`, work: { kind: 'network', network: name, path } } as const;
  if (name === 'resnet50') {
    const image: Operand = { ...variable([batch, 3, IMAGE_SIZE, IMAGE_SIZE]), dtype: 'f32' };
    return { ...common, dtype: 'f16', operands: [image], output: [batch, CLASSES] };
  }
  const ranges = [[0, VOCABULARY], MASK_RANGE] as const;
  const operands = ranges.map((range): Operand => ({ shape: [batch, TOKENS], dtype: 's64', range }));
  return { ...common, dtype: 'f16', operands, output: [batch, TOKENS, HIDDEN] };
}

export function bytesOf({ operands, output, dtype }: GpuProblem): number {
  const shapes = [output, ...operands.map(({ shape }) => shape)];
  return shapes.reduce((sum, shape) => sum + (elementCount(shape) * bitsOf(dtype)) / 8, 0);
}
