// The strides of a partition's outputs: the caller's, or those that cost no copy.
import { InvalidArgumentError, MemoryDescriptor } from '@tsdnn/core';
import { channelsLast, denseLayout, extent, type Layout, orderOf } from '@tsdnn/primitives/lowering';
import { isView, type Node, sameSizes } from '../nodes/node.js';
import { layoutOfView } from '../passes/choose-layouts.js';
import { sizesOf } from './ops/record.js';
import type { LogicalTensor } from './tensor.js';

/** The layout in which the node comes out by itself: that of the input or the contraction that it follows. */
function naturalLayout(node: Node): Layout {
  const views: Node[] = [];
  let origin = node;
  while (origin.op.kind !== 'matmul' && !('window' in origin.op)) {
    const { inputs, shape } = origin;
    const source = isView(origin) ? inputs[0] : inputs.find((input) => sameSizes(input.shape, shape));
    if (!source) break;
    if (isView(origin)) views.push(origin);
    origin = source;
  }
  const { op, dtype, shape } = origin;
  const own = denseLayout(dtype, shape, 'window' in op ? channelsLast(shape.length) : undefined);
  return views.reduceRight(
    (layout: Layout, view) => layoutOfView(view, layout) ?? denseLayout(view.dtype, view.shape),
    (op.kind === 'input' && op.descriptor) || own,
  );
}

export function chooseDescriptor({ id, dtype, layout, strides: given }: LogicalTensor, node: Node): MemoryDescriptor {
  const shape = sizesOf(node);
  const chosen = layout === 'any' ? denseLayout(dtype, shape, orderOf(naturalLayout(node))).strides : undefined;
  const descriptor = MemoryDescriptor.from(
    { dtype, shape, strides: chosen?.map(extent.concrete) ?? given },
    `tensor ${id}`,
  );
  if (!descriptor.overlaps) return descriptor;
  throw new InvalidArgumentError(
    `tensor ${id}`,
    `expected strides that keep the elements of an output apart, got ${given}`,
  );
}
