// Layout choice. Forwards, each node gets the order of axes that suits it. Backwards, outputs, concats and reshapes
// ask their sources to write straight into the place where they need them.
import {
  channelsLast,
  denseLayout,
  type Layout,
  orderOf,
  type ProgramBuilder,
  slice,
  type View,
} from '@tsdnn/primitives/lowering';
import { invertRemap, remapLayout, reshapeLayout } from '../nodes/coordinates.js';
import { literalOf, piecesOf } from '../nodes/create.js';
import { isAnchor, isView, type Node, typicalCount } from '../nodes/node.js';
import type { Fusion } from './fuse.js';
import type { KernelGroup } from './kernel-group.js';
import type { NarrowStorage } from './narrow-storage.js';
import type { Rewritten } from './rewrite.js';
import { keepsAxes, looksUpAlong, resizesOf } from './vector-axes.js';

/** The layout of a view whose source has `layout`, unless it takes a copy. */
export function layoutOfView<Given extends Layout>({ op, shape }: Node, layout: Given): Given | undefined {
  return op.kind === 'remap' ? remapLayout(layout, shape, op.coordinates) : reshapeLayout(layout, shape);
}

/** An anchor's vectors run along the columns or the channels. */
function anchorOrder({ op, shape }: Node): number[] {
  return op.kind === 'matmul' ? [...shape.keys()] : channelsLast(shape.length);
}

/** The root's axes as its anchor orders them. Those of size 1 may be missing. */
function rootAxes({ node, axes }: NonNullable<KernelGroup['anchor']>): number[] {
  return anchorOrder(node).map((axis) => axes[axis]);
}

/** The elements that a layout really has, apart from repeats. */
function footprint({ shape, strides }: Layout): number {
  return typicalCount(shape.filter((_, axis) => strides[axis] !== 0));
}

function naturalOrder(node: Node, group: KernelGroup | undefined, layoutOf: (input: Node) => Layout): number[] {
  const axes = [...node.shape.keys()];
  if (group?.anchor) {
    const ordered = rootAxes(group.anchor).filter((axis) => axis >= 0);
    return [...axes.filter((axis) => !ordered.includes(axis)), ...ordered];
  }
  if (isAnchor(node)) return anchorOrder(node);
  if (node.op.kind === 'gather') return keepsAxes(node) ? orderOf(layoutOf(node.inputs[0])) : axes;
  if (isView(node) || node.inputs.length === 0 || node.op.kind === 'lowered') return axes;
  const largest = node.inputs.map(layoutOf).reduce((best, next) => (footprint(next) > footprint(best) ? next : best));
  const isPartial = node.op.kind !== 'concat' && footprint(largest) < typicalCount(node.shape);
  return isPartial || largest.shape.length < axes.length ? axes : orderOf(largest);
}

/** A kernel with an anchor may order its outer axes freely, but must store its vectors whole. */
function canWrite({ anchor }: KernelGroup, { strides }: Layout): boolean {
  const innermost = anchor ? (rootAxes(anchor).at(-1) as number) : -1;
  return innermost < 0 || strides[innermost] === 1;
}

/** The axis, counted from the end, along which elements lie side by side. */
export function innermostAxis(layout: Layout): number {
  return (orderOf(layout).at(-1) ?? 0) - layout.shape.length;
}

/** Whether a CPU would have to fetch a resize's elements one by one to write `layout`. */
function needsLookups(group: KernelGroup, layout: Layout): boolean {
  return resizesOf(group).some((resize) => looksUpAlong(resize, innermostAxis(layout)));
}

/** Whether nobody else would see the node's memory change, nor that of the nodes that may be written inside it. */
function mayChange(node: Node, uses: Rewritten['uses']): boolean {
  const isPlaced = (input: Node): boolean =>
    input.op.kind !== 'input' && !input.entries && literalOf(input) === undefined;
  const inner = isView(node) || node.op.kind === 'concat' ? node.inputs.filter(isPlaced) : [];
  return uses.get(node) === 1 && inner.every((input) => mayChange(input, uses));
}

/**
 * Where each kernel's root and each stored concat is written. A view's entry is where it should end up, which it
 * reaches for free if its source agreed.
 */
export function chooseLayouts(
  program: ProgramBuilder,
  { nodes, uses }: Rewritten,
  { groups, stored }: Fusion,
  narrow: NarrowStorage,
  outputs: readonly (readonly [Node, View])[],
): Map<Node, View> {
  const natural = new Map<Node, Layout>();
  const layoutOf = (node: Node): Layout => natural.get(node) as Layout;
  const needsCopy = new Set<Node>();
  for (const node of nodes) {
    const given = node.op.kind === 'input' ? node.op.descriptor : undefined;
    const viewed = isView(node) ? layoutOfView(node, layoutOf(node.inputs[0])) : given;
    if (isView(node) && !viewed) needsCopy.add(node);
    natural.set(node, viewed ?? denseLayout(node.dtype, node.shape, naturalOrder(node, groups.get(node), layoutOf)));
  }

  const destinations = new Map<Node, View>();
  const hasVectors = program.engine.capabilities.schedule === 'vector';
  const offer = (node: Node, view: View | undefined): void => {
    const group = groups.get(node);
    const wouldRound = node.dtype === 'f32' && view?.dtype === narrow.dtype && !narrow.nodes.has(node);
    if (!view || wouldRound || destinations.has(node) || (group && !canWrite(group, view))) return;
    const losesVectors = hasVectors && group && needsLookups(group, view) && !needsLookups(group, layoutOf(node));
    if (!losesVectors) destinations.set(node, view);
  };
  for (const [node, view] of outputs) offer(node, view);
  for (const node of nodes.toReversed()) {
    if (!stored.has(node)) continue;
    const { op, inputs, shape } = node;
    const dtype = (narrow.nodes.has(node) && narrow.dtype) || node.dtype;
    const isWritten = groups.has(node) || op.kind === 'concat' || op.kind === 'lowered' || needsCopy.has(node);
    if (isWritten && !destinations.has(node))
      destinations.set(node, program.temporary(dtype, shape, orderOf(layoutOf(node))));
    const view = destinations.get(node);
    if (!view) continue;
    if (op.kind === 'remap') offer(inputs[0], invertRemap(view, inputs[0].shape, op.coordinates));
    if (op.kind === 'reshape') offer(inputs[0], reshapeLayout(view, inputs[0].shape));
    if (op.kind === 'lowered' && op.updates && mayChange(inputs[0], uses)) offer(inputs[0], view);
    if (op.kind !== 'concat') continue;
    for (const { piece, start } of piecesOf(node, op.axis))
      offer(piece, slice(view, op.axis, start, piece.shape[op.axis]));
  }
  return destinations;
}
