// Several problems in one kernel. The work is cut into blocks, and one thread takes a block through all the stages,
// so that what passes between them stays in its cache and never needs memory of the whole tensor's size.
import type { Extent, SizeSymbol } from './extent.js';
import * as extent from './extent.js';
import type { Problem } from './problem.js';

export interface Pipeline {
  readonly family: 'pipeline';
  /** How many blocks there are along each axis of their grid. */
  readonly blocks: readonly Extent[];
  /** The work of one block. Their offsets, and the limits of their bounds, may be affine in the block's position. */
  readonly stages: readonly Problem[];
}

/** What one kernel does. */
export type Work = Problem | Pipeline;

export function problemsOf(work: Work): readonly Problem[] {
  return work.family === 'pipeline' ? work.stages : [work];
}

/** The block's position along each axis. Negative ids keep them apart from a run's sizes. */
export function blockSymbols(blocks: readonly Extent[]): SizeSymbol[] {
  // The last block is the typical one, so that it is the one whose views are checked against their buffers.
  return blocks.map((count, axis) => ({
    id: -1 - axis,
    minimum: 0,
    maximum: extent.range(count)[1] - 1,
    typical: extent.typical(count) - 1,
  }));
}
