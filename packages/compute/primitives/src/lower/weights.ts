// The layout in which contractions read their weights fastest: panels of columns, each contiguous along the sum.

import {
  bitsOf,
  type Capabilities,
  type DataType,
  type Engine,
  formatTag,
  MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { OPTIONAL_FEATURES } from '@tsdnn/kernel/lean';
import { scheduleFor } from '../families/schedule.js';
import { WIDEST_LANES } from '../families/work-group/device.js';
import { perWordOf } from '../problem/access.js';
import * as extent from '../problem/extent.js';
import type { FpmathMode, Panels } from '../problem/problem.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { withoutBlocks } from './reorder.js';

/** The type of packed weights, and how many steps of the sum lie side by side in each column. */
export interface Packing {
  readonly dtype: DataType;
  readonly interleaved: number;
  /** Whether each column is one run along the sum, without panels. That is how matrix units read their factors. */
  readonly isInRuns?: boolean;
}

const FLOATS: Packing = { dtype: 'f32', interleaved: 1 };

export function isByte(dtype: DataType): boolean {
  return dtype === 's8' || dtype === 'u8';
}

/** The kind of dot product that the device has for factors of those types, if any. */
export function dotProductOf(
  { features }: Capabilities,
  src: DataType,
  weights: DataType,
): 'bytes' | 'bfloats' | undefined {
  if (isByte(src) && isByte(weights)) return features.includes(OPTIONAL_FEATURES.dotBytes) ? 'bytes' : undefined;
  return src === 'bf16' && weights === 'bf16' && features.includes(OPTIONAL_FEATURES.dotBfloats)
    ? 'bfloats'
    : undefined;
}

/** A CPU reads whole words where it has dot products, and where a vector of elements would be less than a load. */
export function packingOf(
  { capabilities }: Engine,
  src: DataType,
  dtype: DataType,
  fpmath: FpmathMode = 'strict',
): Packing {
  const isTiny = bitsOf(dtype) === 4 && capabilities.schedule === 'vector';
  const units = (capabilities.schedule === 'work-group' && capabilities.matrixUnits) || [];
  const factorType = dtype === 'f32' && fpmath !== 'strict' ? 'tf32' : dtype;
  // In a run along the sum, 4-bit weights share their scale.
  const isRun =
    (bitsOf(dtype) === 4 && !isTiny) || units.some(({ types }) => types.some((type) => type === factorType));
  if (isRun) return { dtype, interleaved: 1, isInRuns: true };
  return { dtype, interleaved: isTiny || dotProductOf(capabilities, src, dtype) ? perWordOf(dtype) : 1 };
}

/** `order` has the panels' axis, `column`, outside the axes that are summed over. The last of those is interleaved. */
export function packedLayout(
  engine: Engine,
  shape: Shape,
  order: readonly number[],
  column: number,
  { dtype, interleaved, isInRuns }: Packing = FLOATS,
): MemoryDescriptor {
  // A GPU takes so few columns as vectors, and reads each along the sum.
  const isThin = shape[column] < (engine.capabilities.schedule === 'vector' ? 2 : WIDEST_LANES) && shape[column] > 0;
  const blocks = [
    { axis: column, size: scheduleFor(engine.capabilities).panelWidth },
    { axis: order[order.length - 1], size: interleaved },
  ].filter(({ size }) => size > 1 && !isThin && dtype !== 'f64' && !isInRuns);
  return MemoryDescriptor.from({ shape, dtype, tag: formatTag({ order, blocks }) });
}

/** `view` as s32 words that each hold a run of elements along `axis`, if they lie that way. */
export function wordsOf(view: View, axis: number): View | undefined {
  const { shape, strides, blocks } = view;
  const perWord = perWordOf(view.dtype);
  const last = blocks.at(-1);
  const outer = blocks.slice(0, -1);
  const isBlocked = last?.axis === axis && last.size === perWord && outer.every((block) => block.axis !== axis);
  const isDense = !last && strides[axis] === 1 && extent.isMultiple(shape[axis], perWord);
  const steps = [view.offset, ...(isDense ? strides.with(axis, perWord) : strides)];
  const isAligned = steps.every((step, at) => shape[at - 1] === 1 || extent.isMultiple(step, perWord));
  if (!(isBlocked || isDense) || !isAligned) return undefined;
  const [offset, ...inWords] = steps.map((step) => extent.floorDivide(step, perWord));
  const words = shape.with(axis, extent.ceilDivide(shape[axis], perWord));
  return { buffer: view.buffer, dtype: 's32', shape: words, strides: inWords, offset, blocks: outer };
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
  const isPacked =
    block?.axis === column && block.size === width && others.length === 0 && extent.isMultiple(weights.offset, width);
  if (program.float === 'f64' || !isPacked) return { view: withoutBlocks(program, weights) };
  return {
    view: { ...weights, strides: weights.strides.with(column, 1), blocks: [] },
    panels: { width, stride: weights.strides[column] },
  };
}
