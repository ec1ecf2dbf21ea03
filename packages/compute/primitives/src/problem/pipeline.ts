// Several problems in one kernel. The work is cut into blocks, and one thread takes a block through all the stages,
// so that what passes between them stays in its cache and never needs memory of the whole tensor's size.
import type { Access } from './access.js';
import type { Attention } from './attention.js';
import { type Expression, nodesOf } from './expression.js';
import type { Extent, SizeSymbol } from './extent.js';
import * as extent from './extent.js';
import { type Problem, recourseNodesOf, sourcesOf } from './problem.js';
import type { Routine } from './routine.js';
import type { View } from './view.js';

export interface Pipeline {
  readonly family: 'pipeline';
  /** How many blocks there are along each axis of their grid. */
  readonly blocks: readonly Extent[];
  /** The work of one block. Their offsets, and the limits of their bounds, may be affine in the block's position. */
  readonly stages: readonly Problem[];
  /** So many of the first stages are the same for all blocks. Each thread runs them once, and then its share of the blocks. */
  readonly prologue: number;
  /** A hint: runs of the stages' memory, each view being [runs, length], to prefetch during a block's contractions. */
  readonly upcoming?: readonly View[];
}

/** What one kernel does. */
export type Work = Problem | Pipeline | Attention | Routine;

export type BufferUse = Pick<Access, 'buffer' | 'dtype' | 'isRaw'>;

export function accessesOf(work: Work): Record<'sources' | 'targets', readonly BufferUse[]> {
  if (work.family === 'routine') return { sources: Object.values(work.sources), targets: Object.values(work.targets) };
  if (work.family === 'attention') {
    const roots = [
      work.query,
      work.key,
      work.value,
      work.score,
      work.factor ?? work.weight ?? work.score,
      ...work.stores.map((store) => store.value),
    ];
    return { sources: loadsAmong(nodesOf(roots)), targets: work.stores.map((store) => store.target) };
  }
  const problems = work.family === 'pipeline' ? work.stages : [work];
  const targets = problems.flatMap(({ stores }) => stores.map((store) => store.target));
  return { sources: [...problems.flatMap(sourcesOf), ...loadsAmong(problems.flatMap(recourseNodesOf))], targets };
}

function loadsAmong(nodes: readonly Expression[]): Access[] {
  return nodes.flatMap((node) => (node.kind === 'load' ? [node.access] : []));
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
