// Foresees, before layouts are chosen, which work a kernel can do a vector at a time.
import { type Node, sameSizes, typicalCount } from '../nodes/node.js';
import type { KernelGroup } from './kernel-group.js';

export const CHANNEL_AXIS = 1;

/** Whether a gather's result has its source's axes, as a resize's has. */
export function keepsAxes({ op, shape }: Node): boolean {
  return (
    op.kind === 'gather' &&
    op.axes.length === shape.length &&
    op.axes.every((axis, at) => axis === at || axis === 'lookup')
  );
}

/** The gathers that resize a tensor to the shape of a kernel's root. */
export function resizesOf({ root, members }: KernelGroup): Node[] {
  return [...members].filter((member) => keepsAxes(member) && sameSizes(member.shape, root.shape));
}

export class VectorAxes {
  /** Convolution and pooling write their channels last, and what follows keeps to that. */
  private readonly channelsLast = new Set<Node>();

  constructor(nodes: readonly Node[]) {
    for (const node of nodes) {
      const { op, inputs, shape } = node;
      const follows = ['map', 'cast', 'nearest', 'dequantize', 'concat'].includes(op.kind) || keepsAxes(node);
      const leads = (input: Node): boolean => this.channelsLast.has(input) && input.shape.length === shape.length;
      if (shape[CHANNEL_AXIS] !== 1 && ('window' in op || (follows && inputs.some(leads)))) this.channelsLast.add(node);
    }
  }

  /** Whether the node looks up whole vectors of channels, as the epilogue of a convolution can. */
  looksUpChannels(node: Node): boolean {
    return this.channelsLast.has(node) && !looksUpAlong(node, CHANNEL_AXIS - node.shape.length);
  }

  /** Vectors have no 64-bit lanes, integer division, or lookups for each lane. */
  isScalarWork(node: Node): boolean {
    const { op, dtype, inputs, shape } = node;
    if (typicalCount(shape) === 1) return false;
    if (dtype === 's64' || op.kind === 'sequence') return true;
    if (op.kind === 'gather') return this.channelsLast.has(node) ? !this.looksUpChannels(node) : looksUpAlong(node, -1);
    return (
      inputs.some((input) => input.dtype === 's64') ||
      (op.kind === 'map' && ['div', 'remainder'].includes(op.name) && dtype !== 'f32')
    );
  }
}

/** `axis` counts from the end. */
export function looksUpAlong({ op, inputs: [, ...indices] }: Node, axis: number): boolean {
  return (
    (op.kind === 'gather' && op.axes.at(axis) === 'lookup') || indices.some(({ shape }) => (shape.at(axis) ?? 1) !== 1)
  );
}
