// The cost model of contractions on a CPU: the register tile, the cache blocks, and the split into tasks.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem, sizeOf, spaceOf } from '../../problem/problem.js';
import { PAIRED_STEPS } from '../products.js';
import { decodingCostOf } from './contract-decoding.js';
import { lanesOf, type RowTiling, rowTileCount, taskTarget } from './grid.js';
import { evenTiles, interiorOf, type Segment, tileCount, wholeTiles } from './segments.js';

/** What present-day cores have in common, for each cycle. */
const MULTIPLY_ADDS_PER_CYCLE = 2;
const LOADS_PER_CYCLE = 2;
const MULTIPLY_ADD_LATENCY = 4;
const LEVEL2_BYTES_PER_CYCLE = 32;
/** From beyond the level 2 cache, counting only the part that arithmetic does not hide. */
const DISTANT_BYTES_PER_CYCLE = 32;
const TASK_CYCLES = 300;
const PACKED_VECTOR_CYCLES = 3;

/** Among tiles that keep the arithmetic units busy, this prefers those that load less. */
const LOAD_PENALTY = 0.06;

/** Threads never finish together: one waits for about this part of a task. */
const WAITED_PART_OF_TASK = 0.2;

const MOST_ROWS = 14;
const MOST_VECTORS = 8;

/** Shares of the level 2 cache. The next panel of the right factor arrives while the present one is in use. */
const PANEL_SHARE = 1 / 4;
const LEFT_BLOCK_SHARE = 3 / 8;
const PARTIAL_SUMS_SHARE = 1 / 4;

/** Copying a panel of the right factor pays when at least this many row tiles read it. */
const TILES_WORTH_PACKING = 4;

const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;

export interface Blocking {
  readonly rowTiling: RowTiling;
  /** In vectors. */
  readonly columns: readonly Segment[];
  /** The largest register tile. */
  readonly rows: number;
  readonly vectors: number;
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
  const deepest = Math.max(1, Math.floor((capabilities.level2Bytes * PANEL_SHARE) / stepBytes / unit)) * unit;
  const passes = Math.ceil(extent.range(size)[1] / deepest);
  const evenDepth = typeof size === 'number' ? Math.ceil(size / passes / unit) * unit : deepest;
  // A panel that only one tile reads need not stay in any cache.
  const depth = passes > 1 && (packs || rowTiles > 1) ? evenDepth : undefined;
  const chosen = { ...tiling, depth, packs };
  return { ...chosen, ...chooseTaskBlocks(problem, capabilities, chosen) };
}

type RegisterTiling = Pick<Blocking, 'rowTiling' | 'columns' | 'rows' | 'vectors'>;

/** For one step of the sum. */
function tileCycles(
  { isPaired }: ContractProblem,
  rows: number,
  vectors: number,
  { vectorBytes }: VectorCapabilities,
): number {
  // In pairs, three steps take two multiply-adds, and the right factor must arrive so much sooner.
  const share = isPaired ? 2 / PAIRED_STEPS : 1;
  const limits = [
    (share * rows * vectors) / MULTIPLY_ADDS_PER_CYCLE,
    (rows + vectors) / LOADS_PER_CYCLE,
    (vectors * vectorBytes) / LEVEL2_BYTES_PER_CYCLE,
    share * MULTIPLY_ADD_LATENCY,
  ];
  return Math.max(...limits) + LOAD_PENALTY * (rows + (2 * vectors) / share ** 2);
}

/** Beside the sums, registers hold a step's vectors of the right factor, and one value of the left, or all of them. */
function rowsThatFit(
  vectors: number,
  decoding: number,
  { vectorRegisters, loadsComeFirst }: VectorCapabilities,
): number {
  const room = vectorRegisters - vectors * (1 + decoding);
  return Math.floor(loadsComeFirst ? room / (vectors + 1) : (room - 1) / vectors);
}

/** A pair has two steps of both factors in registers, and its two sums. */
function pairedRowsThatFit(vectors: number, { vectorRegisters }: VectorCapabilities): number {
  return Math.floor((vectorRegisters - 2 * (vectors + 2)) / vectors);
}

function chooseRegisterTile(problem: ContractProblem, capabilities: VectorCapabilities): RegisterTiling {
  const rowAxes = axesWith(problem, 'row');
  const axis = rowAxes[rowAxes.length - 1];
  const interior = interiorOf(problem.left.bounds, axis, spaceOf(problem));
  const columnVectors = extent.ceilDivide(problem.axes[axis + 1].size, lanesOf(capabilities));
  const decoding = decodingCostOf(problem);
  let best: RegisterTiling | undefined;
  let leastCycles = Infinity;
  for (
    let vectors = 1;
    vectors <= Math.min(MOST_VECTORS, decoding.mostVectors, extent.range(columnVectors)[1]);
    vectors++
  ) {
    const largest = Math.min(
      MOST_ROWS,
      problem.isPaired
        ? pairedRowsThatFit(vectors, capabilities)
        : rowsThatFit(vectors, decoding.registers, capabilities),
    );
    if (largest < 1) break;
    const segments = evenTiles(problem.axes[axis].size, largest, interior);
    const columns = wholeTiles(columnVectors, vectors);
    let cycles = 0;
    for (const row of segments) {
      for (const column of columns) {
        const tiles = extent.typical(row.count) * extent.typical(column.count);
        cycles += tiles * (tileCycles(problem, row.size, column.size, capabilities) + column.size * decoding.cycles);
      }
    }
    if (cycles >= leastCycles) continue;
    leastCycles = cycles;
    const rows = Math.max(...segments.map((segment) => segment.size));
    best = { rowTiling: { outer: rowAxes.slice(0, -1), axis, segments }, columns, rows, vectors };
  }
  return best as RegisterTiling;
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
  const batches = extent.typical(sizeOf(problem, axesWith(problem, 'kept')));
  const rowTiles = Math.max(1, extent.typical(rowTileCount(problem, rowTiling)));
  const columnTiles = Math.max(1, extent.typical(tileCount(columns)));
  const steps = Math.max(1, extent.typical(sizeOf(problem, axesWith(problem, 'reduced'))));
  const innerSteps = Math.max(1, extent.typical(problem.axes[problem.axes.length - 1].size));

  // Neighbouring windows overlap, so a row of the left factor brings only its innermost steps that are new.
  const leftTileBytes = rows * innerSteps * FLOAT_BYTES;
  const panelBytes = steps * vectors * vectorBytes;
  const sumsBytes = rows * vectors * vectorBytes;
  const cyclesPerTile = steps * tileCycles(problem, rows, vectors, capabilities) + rows * vectors;
  const packingCycles = packs ? steps * vectors * PACKED_VECTOR_CYCLES : 0;
  const rightStays = !packs && columnTiles * panelBytes <= level2Bytes / 2;
  const mostRowTiles = (level2Bytes * LEFT_BLOCK_SHARE) / ((leftTileBytes * (depth ?? innerSteps)) / innerSteps);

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
