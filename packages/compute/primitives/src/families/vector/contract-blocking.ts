// The cost model of contractions on a CPU: the cache blocks, and the split into tasks.

import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import { FLOAT_BYTES } from '../../math/float-bits.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem, sizeOf } from '../../problem/problem.js';
import { typicalSize } from '../analysis.js';
import { PAIRED_STEPS } from '../products.js';
import { chooseRegisterTile, type RegisterTiling, stepCycles, stepsOf } from './contract-tile.js';
import { lanesOf, rowTileCount, taskTarget } from './grid.js';
import { tileCount } from './segments.js';

/** From beyond the level 2 cache, counting only the part that arithmetic does not hide. */
const DISTANT_BYTES_PER_CYCLE = 32;
const TASK_CYCLES = 300;
const PACKED_VECTOR_CYCLES = 3;

/** Threads never finish together: one waits for about this part of a task. */
const WAITED_PART_OF_TASK = 0.2;

/** Shares of the level 2 cache. The next panel of the right factor arrives while the present one is in use. */
const PANEL_SHARE = 1 / 4;
const LEFT_BLOCK_SHARE = 3 / 8;
const PARTIAL_SUMS_SHARE = 1 / 4;

/** Of the level 1 cache. A panel is copied anew for each block of rows, and a shallow one allows taller blocks. */
const COPY_SHARE = 2 / 3;

/** Copying a panel of the right factor pays when at least this many row tiles read it. */
const TILES_WORTH_PACKING = 4;

export interface Blocking extends RegisterTiling {
  /** The steps of the innermost reduced axis in one pass over a task's tiles. Absent if one pass takes them all. */
  readonly depth: number | undefined;
  /** Whether a task copies each panel of the right factor into local memory. */
  readonly packs: boolean;
  /** A task has a block of the row tiles and a block of the column tiles, of at most these many. */
  readonly rowBlockTiles: number;
  readonly columnBlockTiles: number;
}

export function chooseBlocking(problem: ContractProblem, capabilities: VectorCapabilities): Blocking {
  const lanes = lanesOf(capabilities);
  const tiling = chooseRegisterTile(problem, capabilities);
  const { rowTiling, vectors } = tiling;
  const rowTiles = extent.typical(rowTileCount(problem, rowTiling));

  const reduced = axesWith(problem, 'reduced');
  const { size } = problem.axes[reduced[reduced.length - 1]];
  const taps = extent.range(sizeOf(problem, reduced.slice(0, -1)))[1];
  const stepBytes =
    Math.max(1, taps) * vectors * lanes * (problem.panels ? bitsOf(problem.right.dtype) / 8 : FLOAT_BYTES);
  const isContiguous = problem.right.address.coefficients[reduced[0] - 1] === 1;
  const isCompact = extent.typical(problem.right.address.coefficients.at(-1) ?? 0) <= 2 * vectors * lanes;
  const packs =
    !problem.panels &&
    stepBytes * lanes <= capabilities.localMemoryBytes / 4 &&
    (!isContiguous || (!isCompact && rowTiles >= TILES_WORTH_PACKING));

  const unit = problem.isPaired ? PAIRED_STEPS : lanes;
  const panelBytes = packs ? capabilities.level1Bytes * COPY_SHARE : capabilities.level2Bytes * PANEL_SHARE;
  const deepest = Math.max(1, Math.floor(panelBytes / stepBytes / unit)) * unit;
  const passes = Math.ceil(extent.range(size)[1] / deepest);
  const evenDepth = typeof size === 'number' ? Math.ceil(size / passes / unit) * unit : deepest;
  // A panel that only one tile reads need not stay in any cache.
  const cached = passes > 1 && (packs || rowTiles > 1) ? evenDepth : undefined;
  // Far weights that are read in place come as a few whole rows at a time, which a processor fetches ahead.
  const isFar = extent.typical(problem.right.buffer.byteLength) > capabilities.level2Bytes;
  const goesByRows = !packs && !problem.panels && !isCompact && isFar && reduced.length === 1;
  const depth = problem.runLength ?? (goesByRows ? lanes : cached);
  const chosen = { ...tiling, depth, packs };
  return { ...chosen, ...chooseTaskBlocks(problem, capabilities, chosen) };
}

/** The sizes that result from cutting `total` items into equal parts, from `largest` down, each about once. */
function blockSizes(total: number, largest: number, mostParts: number): number[] {
  const fewest = Math.ceil(total / Math.max(1, Math.floor(largest)));
  const sizes = new Set<number>();
  for (let extra = 0; extra < mostParts; extra += Math.ceil((extra + 1) / 16)) {
    sizes.add(Math.ceil(total / (fewest + extra)));
  }
  return [...sizes];
}

/** Finds the blocks with which the last thread finishes first. Each thread takes a run of tasks, columns fastest. */
function chooseTaskBlocks(
  problem: ContractProblem,
  capabilities: VectorCapabilities,
  { rowTiling, columns, rows, vectors, depth, packs }: Omit<Blocking, 'rowBlockTiles' | 'columnBlockTiles'>,
): Pick<Blocking, 'rowBlockTiles' | 'columnBlockTiles'> {
  const { level2Bytes, vectorBytes } = capabilities;
  const target = taskTarget(problem, capabilities);
  const threads = Math.min(capabilities.computeUnits, target);
  const batches = typicalSize(problem, axesWith(problem, 'kept'));
  const rowTiles = Math.max(1, extent.typical(rowTileCount(problem, rowTiling)));
  const columnTiles = Math.max(1, extent.typical(tileCount(columns)));
  const steps = stepsOf(problem);
  const innerSteps = Math.max(1, extent.typical(problem.axes[problem.axes.length - 1].size));

  // Neighbouring windows overlap, so a row of the left factor brings only its innermost steps that are new.
  const leftTileBytes = rows * innerSteps * FLOAT_BYTES;
  const panelBytes = steps * vectors * vectorBytes;
  const sumsBytes = rows * vectors * vectorBytes;
  const cyclesPerTile = steps * stepCycles(problem, rows, vectors, capabilities) + rows * vectors;
  const packingCycles = packs ? steps * vectors * PACKED_VECTOR_CYCLES : 0;
  const rightStays = !packs && columnTiles * panelBytes <= level2Bytes / 2;
  // Memory takes whole rows far better than strips of them, so a block's results stay in the cache until it is done.
  const { buffer, dtype } = problem.stores[0].target;
  const isWrittenFar = extent.typical(buffer.byteLength) > level2Bytes * threads;
  const staysForRows = !packs && columnTiles > 1 && columnTiles * panelBytes <= level2Bytes * PANEL_SHARE;
  const writtenBytes = isWrittenFar && staysForRows ? (columnTiles * sumsBytes * bitsOf(dtype)) / (8 * FLOAT_BYTES) : 0;
  const mostRowTiles =
    (level2Bytes * LEFT_BLOCK_SHARE) / ((leftTileBytes * (depth ?? innerSteps)) / innerSteps + writtenBytes);

  let best = { rowBlockTiles: 1, columnBlockTiles: 1 };
  let leastCycles = Infinity;
  for (const rowBlockTiles of blockSizes(rowTiles, mostRowTiles, 2 * target)) {
    const rowBlocks = batches * Math.ceil(rowTiles / rowBlockTiles);
    const mostColumnTiles = depth ? (level2Bytes * PARTIAL_SUMS_SHARE) / (rowBlockTiles * sumsBytes) : columnTiles;
    for (const columnBlockTiles of blockSizes(columnTiles, mostColumnTiles, 2 * target)) {
      const columnBlocks = Math.ceil(columnTiles / columnBlockTiles);
      const tasks = Math.ceil((rowBlocks * columnBlocks) / threads);
      const panels = columnTiles / columnBlocks;
      const tiles = (rowTiles * batches) / rowBlocks;
      const taskCycles = panels * (tiles * cyclesPerTile + packingCycles) + TASK_CYCLES;
      const leftBytes = (depth ? tasks : Math.ceil(tasks / columnBlocks)) * tiles * leftTileBytes;
      const rightBytes = (rightStays && batches === 1 ? Math.min(tasks, columnBlocks) : tasks) * panels * panelBytes;
      const largestTask = columnBlockTiles * rowBlockTiles * cyclesPerTile;
      const waiting = threads > 1 ? WAITED_PART_OF_TASK * taskCycles + Math.max(0, largestTask - taskCycles) : 0;
      const cycles = tasks * taskCycles + waiting + (leftBytes + rightBytes) / DISTANT_BYTES_PER_CYCLE;
      if (cycles < leastCycles) [best, leastCycles] = [{ rowBlockTiles, columnBlockTiles }, cycles];
    }
  }
  return best;
}
