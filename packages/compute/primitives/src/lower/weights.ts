// The layout in which contractions read their weights fastest: panels of columns, each contiguous along the sum.
import { type Engine, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { scheduleFor } from '../families/schedule.js';
import type { Panels } from '../problem/problem.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { withoutBlocks } from './reorder.js';

/** `order` has the panels' axis, `column`, outside the axes that are summed over. */
export function packedLayout(engine: Engine, shape: Shape, order: readonly number[], column: number): MemoryDescriptor {
  const blocks = shape[column] === 1 ? [] : [{ axis: column, size: scheduleFor(engine.capabilities).panelWidth }];
  return MemoryDescriptor.from({ shape, tag: formatTag({ order, blocks }) });
}

/** Weights in any layout as a view without blocks, and their panels if they are packed for this engine. */
export function readableWeights(
  program: ProgramBuilder,
  weights: View,
  column: number,
): { readonly view: View; readonly panels?: Panels } {
  const width = program.schedule.panelWidth;
  const [block, ...others] = weights.blocks;
  // A sub-memory may end or begin anywhere, and the schedules read whole, aligned panels.
  const isPacked = block?.axis === column && block.size === width && others.length === 0 && weights.offset === 0;
  if (!isPacked) return { view: withoutBlocks(program, weights) };
  return {
    view: { ...weights, strides: weights.strides.with(column, 1), blocks: [] },
    panels: { width, stride: weights.strides[column] },
  };
}
