// The small set of nodes that every op is lowered to, once the shapes are known. Passes work on these alone.
import type { DataType, Engine, MemoryDescriptor, Shape } from '@tsdnn/core';
import {
  type Combiner,
  type Extent,
  extent,
  type FunctionName,
  type Linear,
  type PoolingAlgorithm,
  type ProgramBuilder,
  type Quantization,
  type View,
  type Window,
} from '@tsdnn/primitives/lowering';

export type Sizes = readonly Extent[];

/** Elements that stay where they are, such as in a file, until a plan needs them. */
export interface ConstantSource {
  /** Fills `target` with the bytes from `offset` on. */
  read(target: Uint8Array, offset: number): Promise<void>;
}

/** A constant of more than `MAX_KNOWN_ELEMENTS` bytes and elements, which nobody will change. */
export interface LargeTensor {
  readonly dtype: DataType;
  readonly shape: Shape;
  /** Bytes need no alignment. */
  readonly contents: Uint8Array | ConstantSource;
}

/** Dense, row-major elements that do not change between runs. */
export interface Constant {
  readonly count: number;
  readonly byteLength: number;
  /** Whether it belongs to the graph, and so to all plans, rather than to one plan. */
  shared: boolean;
  /** A large constant's host copy, or its source, goes once the engine holds the elements. */
  bytes: Uint8Array | undefined;
  source?: ConstantSource;
  /** Whether few of its floats are negligible. Known only where a device would multiply in pairs. */
  isDense?: boolean;
  /** If present, the elements are this input's, and are known only to a run. */
  readonly slot?: number;
}

/** Among a contraction's inputs, the positions of the scales and zero points of its source and of its weights. */
export type FactorParameters = readonly Quantization<number>[];

export type Operation =
  /** It is dense and row-major, unless it has a descriptor. Runs may keep the packed forms of a constant one. */
  | {
      readonly kind: 'input';
      readonly slot: number;
      readonly descriptor?: MemoryDescriptor;
      readonly isConstant?: boolean;
    }
  | { readonly kind: 'constant'; readonly constant: Constant }
  /** Element `i` is `start + i * step`. */
  | { readonly kind: 'sequence'; readonly start: Extent; readonly step: Extent }
  /** A view whose source's coordinates are affine in its own: any mix of transpose, slice, expand and axis splits. */
  | { readonly kind: 'remap'; readonly coordinates: readonly Linear[] }
  /** A view that merges axes. Whether it is free depends on its source's layout. */
  | { readonly kind: 'reshape' }
  /** The inputs broadcast to the node's shape. */
  | { readonly kind: 'map'; readonly name: FunctionName; readonly alpha: number; readonly beta: number }
  | { readonly kind: 'cast' }
  /** From f32 to the nearest element; integers saturate. A 16-bit float is rounded only if it is stored. */
  | { readonly kind: 'nearest' }
  /** The inputs are the elements, their scales, and perhaps their zero points. */
  | { readonly kind: 'dequantize' }
  /** The axes are in order, and stay with size 1. */
  | { readonly kind: 'reduce'; readonly combiner: Combiner; readonly axes: readonly number[] }
  | { readonly kind: 'concat'; readonly axis: number }
  /** Each axis of the first input follows an axis of the node, or is looked up in the next input, which broadcasts. */
  | { readonly kind: 'gather'; readonly axes: readonly (number | 'lookup')[] }
  /** A primitive's own lowering, from stored inputs to a stored result. Equal keys stand for equal functions. */
  | {
      readonly kind: 'lowered';
      readonly key?: string;
      /** By input: the layout to pack it in, if it is a constant. */
      readonly layouts?: readonly (((engine: Engine, shape: Shape) => MemoryDescriptor) | undefined)[];
      /** Whether the result starts as a copy of the first input, which `lower` then changes in place. */
      readonly updates?: boolean;
      lower(program: ProgramBuilder, inputs: View[], dst: View): void;
    }
  | { readonly kind: 'matmul'; readonly parameters?: FactorParameters }
  /** The weights are [G, O/G, I/G, ...kernel]. */
  | { readonly kind: 'convolution' | 'deconvolution'; readonly window: Window; readonly parameters?: FactorParameters }
  | { readonly kind: 'pooling'; readonly algorithm: PoolingAlgorithm; readonly window: Window };

export interface Node {
  readonly op: Operation;
  /** Passes replace inputs with nodes of equal value. */
  inputs: readonly Node[];
  readonly dtype: DataType;
  readonly shape: Sizes;
  /** The elements in row-major order, if the node is small and they are known before any run. */
  readonly entries: ArrayLike<Extent> | undefined;
  /** The op that it came from, as errors and profiles name it. */
  label: string | undefined;
}

export function isView({ op }: Node): boolean {
  return op.kind === 'remap' || op.kind === 'reshape';
}

/** Whether the node has a loop nest of its own, so that a kernel can hold only one such. */
export function isAnchor({ op }: Node): boolean {
  return op.kind === 'matmul' || 'window' in op;
}

export function isContraction(node: Node): boolean {
  return isAnchor(node) && node.op.kind !== 'pooling';
}

export function isMap(node: Node, name: FunctionName): boolean {
  return node.op.kind === 'map' && node.op.name === name;
}

/** The number of elements in the run that schedules are chosen for. */
export function typicalCount(shape: Sizes): number {
  return shape.reduce((count: number, size) => count * extent.typical(size), 1);
}

export function sameSizes(first: Sizes, second: Sizes): boolean {
  return first.length === second.length && first.every((size, axis) => extent.same(size, second[axis]));
}

/** The nodes that `roots` need, each after its inputs. Whatever else was made is dead. */
export function sortNodes(roots: readonly Node[], skip?: (node: Node) => boolean): Node[] {
  const sorted: Node[] = [];
  const seen = new Set<Node>();
  const path: { readonly node: Node; next: number }[] = [];
  const enter = (node: Node): void => {
    if (seen.has(node) || skip?.(node)) return;
    seen.add(node);
    path.push({ node, next: 0 });
  };
  for (const root of roots) {
    enter(root);
    while (path.length > 0) {
      const last = path[path.length - 1];
      if (last.next < last.node.inputs.length) {
        enter(last.node.inputs[last.next++]);
      } else {
        sorted.push(last.node);
        path.pop();
      }
    }
  }
  return sorted;
}

/** How often each node is an input or an output. */
export function countUses(nodes: readonly Node[], outputs: readonly Node[]): Map<Node, number> {
  const uses = new Map<Node, number>();
  const count = (node: Node): unknown => uses.set(node, (uses.get(node) ?? 0) + 1);
  outputs.forEach(count);
  for (const node of nodes) node.inputs.forEach(count);
  return uses;
}

/** Names the nodes that were just made for `results`. */
export function labelNewNodes(results: readonly Node[], label: string | undefined): void {
  for (const node of sortNodes(results, (old) => old.label !== undefined)) node.label = label;
}
