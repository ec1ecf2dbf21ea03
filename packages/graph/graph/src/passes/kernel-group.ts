// The nodes that one kernel computes, and the geometry of fitting another node in.
import { type Extent, extent, type Linear, linear } from '@tsdnn/primitives/lowering';
import { broadcastCoordinates } from '../nodes/coordinates.js';
import { type Node, type Sizes, sameSizes, typicalCount } from '../nodes/node.js';

/**
 * A kernel that goes over its rows more than once, as softmax does, has one thread or work-group for each. Longer
 * rows than this leave the cache in between, and there are seldom enough of them.
 */
const MAX_REVISITED_ROW = 2 ** 16;

export interface KernelGroup {
  /** The one node that is stored. Its axes are the first of the space. */
  readonly root: Node;
  /** The root, and the nodes that live only in registers. Consumers come first. */
  readonly members: Set<Node>;
  /** Outputs with an element for each row, such as a softmax's statistics, that it stores beside the root. */
  readonly riders: Node[];
  /** If present, this root is a rider of that kernel's, and there is no kernel here. */
  host?: KernelGroup;
  space: Sizes;
  /** The axes of the space that every reduction runs over. */
  reduced: readonly number[];
  /** A matmul, convolution or pooling, and the root's axis for each of its own; -1 for those of size 1. */
  anchor?: { readonly node: Node; readonly axes: readonly number[] };
}

function reducedSizesOf({ op, inputs }: Node): Extent[] {
  return op.kind === 'reduce' ? op.axes.map((axis) => inputs[0].shape[axis]) : [];
}

export function canRevisitRows(reduction: Node): boolean {
  return typicalCount(reducedSizesOf(reduction)) <= MAX_REVISITED_ROW;
}

/** The axis of `space` that each axis of a node follows exactly, and the other axes, along which the node repeats. */
export function alignmentOf(
  shape: Sizes,
  coordinates: readonly Linear[],
  space: Sizes,
): { readonly axes: number[]; readonly repeats: number[] } | undefined {
  const axes = coordinates.map(({ coefficients }) => coefficients.indexOf(1));
  const isExact = coordinates.every(({ offset, coefficients }, at) => {
    const moves = coefficients.filter((coefficient) => coefficient !== 0).length;
    return shape[at] === 1 || (offset === 0 && moves === 1 && axes[at] >= 0 && extent.same(shape[at], space[axes[at]]));
  });
  if (!isExact) return undefined;
  return { axes, repeats: [...space.keys()].filter((axis) => space[axis] !== 1 && !axes.includes(axis)) };
}

/** The group's space and reduced axes with `reduction` in it, if it fits. */
export function spaceWithReduction(
  { space, reduced }: KernelGroup,
  reduction: Node,
  coordinates: readonly Linear[],
): Pick<KernelGroup, 'space' | 'reduced'> | undefined {
  const repeats = alignmentOf(reduction.shape, coordinates, space)?.repeats;
  if (!repeats || (reduced.length > 0 && String(repeats) !== String(reduced))) return undefined;
  const sizes = reducedSizesOf(reduction);
  if (repeats.length === 0) return { space: [...space, ...sizes], reduced: sizes.map((_, at) => space.length + at) };
  const row = repeats.map((axis) => space[axis]);
  return sameSizes(row, sizes) && canRevisitRows(reduction) ? { space, reduced: repeats } : undefined;
}

/** Where a member that is computed at `coordinates` reads `input`, in a space of `rank` axes. */
export function inputCoordinates(
  { reduced }: KernelGroup,
  { op }: Node,
  input: Node,
  coordinates: readonly Linear[],
  rank: number,
): Linear[] {
  if (op.kind !== 'reduce') return broadcastCoordinates(input.shape, coordinates, rank);
  return coordinates.map((coordinate, axis) =>
    op.axes.includes(axis) ? linear(rank, { [reduced[op.axes.indexOf(axis)]]: 1 }) : coordinate,
  );
}
