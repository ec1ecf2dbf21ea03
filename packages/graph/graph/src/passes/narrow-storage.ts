// Decides which f32 tensors are kept in 16 bits under `fpmath`. Kernels still compute in f32, and round as they store.
import type { Capabilities, DataType } from '@tsdnn/core';
import { dotProductOf, type FpmathMode, type FunctionName, isDepthwise } from '@tsdnn/primitives/lowering';
import { isContraction, type Node, typicalCount } from '../nodes/node.js';
import { viewsOver } from '../nodes/views.js';
import type { Fusion } from './fuse.js';
import type { KernelGroup } from './kernel-group.js';

/** A shorter sum gains nothing. It is often exact work in disguise, such as positions times rotary frequencies. */
const LEAST_ROUNDED_TERMS = 8;

const LARGEST_HALF = 65_504;

/** These can take an ordinary activation out of the range of f16. */
const GROWING: readonly FunctionName[] = ['exp', 'pow', 'power', 'square', 'div', 'sinh', 'cosh', 'tan'];

const ALLOWED_TYPES: Readonly<Record<FpmathMode, readonly ('bf16' | 'f16')[]>> = {
  strict: [],
  tf32: [],
  f16: ['f16'],
  bf16: ['bf16'],
  any: ['bf16', 'f16'],
};

export interface NarrowStorage {
  readonly fpmath: FpmathMode;
  /** Absent if the device multiplies no type that is allowed. */
  readonly dtype?: DataType;
  readonly nodes: ReadonlySet<Node>;
}

/** Whether `fpmath` applies to the node's factors. */
export function mayRoundFactors(node: Node): boolean {
  if (!isContraction(node)) return false;
  const { shape } = node.inputs[1];
  return typicalCount(node.op.kind === 'matmul' ? shape.slice(-2, -1) : shape.slice(2)) >= LEAST_ROUNDED_TERMS;
}

function multiplies(capabilities: Capabilities, dtype: 'bf16' | 'f16'): boolean {
  if (capabilities.schedule === 'vector') return dotProductOf(capabilities, dtype, dtype) !== undefined;
  return capabilities.matrixUnits?.some(({ types }) => types.includes(dtype)) ?? false;
}

/** A CPU gains only where it has dot products with packed weights. A GPU gains from every byte that it need not move. */
function factorsToNarrow({ op, inputs }: Node, { schedule }: Capabilities): readonly Node[] {
  const [src, weights] = inputs;
  if (schedule !== 'vector') return [src, weights];
  const isPacked = viewsOver(weights).source.op.kind === 'constant';
  return isPacked && (op.kind === 'matmul' || !isDepthwise(weights.shape)) ? [src] : [];
}

function withSources(node: Node): Node[] {
  const { source, views } = viewsOver(node);
  return [source, ...views];
}

/** Whether the kernel is a convolution or pooling whose result stays about as large as what is multiplied anyway. */
function keepsRange({ anchor, members }: KernelGroup, narrow: ReadonlySet<Node>): boolean {
  if (!anchor || !('window' in anchor.node.op)) return false;
  const isModerate = (input: Node): boolean => {
    const { source } = viewsOver(input);
    if (members.has(source) || narrow.has(source) || source.dtype === 'boolean') return true;
    return Array.from(source.entries ?? [Infinity]).every((entry) => Math.abs(entry as number) <= LARGEST_HALF);
  };
  return [...members].every((member) => {
    const { op, inputs } = member;
    if (op.kind === 'map' && GROWING.includes(op.name)) return false;
    return isContraction(member) ? mayRoundFactors(member) : inputs.every(isModerate);
  });
}

/**
 * Factors would be rounded anyway, so storing them narrow adds no overflow. Masks, scores, statistics and the sums
 * that run past a transformer's layers are not factors, and stay f32.
 */
export function chooseNarrowStorage(
  nodes: readonly Node[],
  { groups }: Fusion,
  capabilities: Capabilities,
  fpmath: FpmathMode,
): NarrowStorage {
  const dtype = ALLOWED_TYPES[fpmath].find((allowed) => multiplies(capabilities, allowed));
  const narrow = new Set<Node>();
  if (!dtype) return { fpmath, nodes: narrow };
  // A primitive's own lowering expects the types that it was described with.
  const lowered = nodes.filter(({ op }) => op.kind === 'lowered');
  const pinned = new Set(lowered.flatMap((node) => [node, ...node.inputs.flatMap(withSources)]));
  const add = (node: Node): void => {
    for (const one of withSources(node)) if (one.dtype === 'f32' && !pinned.has(one)) narrow.add(one);
  };
  for (const node of nodes) if (mayRoundFactors(node)) factorsToNarrow(node, capabilities).forEach(add);
  for (const node of nodes) {
    const group = groups.get(node);
    if (group && capabilities.schedule !== 'vector' && keepsRange(group, narrow)) add(node);
  }
  // The pieces of a concat are written straight into it.
  for (const node of nodes.toReversed()) if (node.op.kind === 'concat' && narrow.has(node)) node.inputs.forEach(add);
  return { fpmath, dtype, nodes: narrow };
}
