// The cost model of a contraction's register tile on a CPU.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES } from '@tsdnn/kernel/lean';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem, spaceOf } from '../../problem/problem.js';
import { costOf, typicalSize } from '../analysis.js';
import { PAIRED_STEPS } from '../products.js';
import { decodingCostOf, isInWords } from './contract-decoding.js';
import { lanesOf, type RowTiling } from './grid.js';
import { evenTiles, interiorOf, type Segment, wholeTiles } from './segments.js';

/** What present-day cores have in common, for each cycle. */
export const MULTIPLY_ADDS_PER_CYCLE = 2;
const LOADS_PER_CYCLE = 2;
const LEVEL2_BYTES_PER_CYCLE = 32;
const CLOSING_INSTRUCTIONS_PER_CYCLE = 2.5;

const MULTIPLY_ADD_LATENCY = 4;
const BFLOAT_DOT_LATENCY = 7;

/** Among tiles that keep the arithmetic units busy, this prefers those that load less. */
const LOAD_PENALTY = 0.06;

/** A core runs about so many of the instructions that finish a tile beside the next tile's multiply-adds. */
const OVERLAPPED_INSTRUCTIONS = 48;

/** To round and saturate a result, or only to narrow it. */
const BYTE_STORE_INSTRUCTIONS = 4;
const NARROW_STORE_INSTRUCTIONS = 2;

/** A sum of at most so many steps may be better off in a tile of fewer sums, whose end a core hides. */
const LONGEST_SHORT_SUM = 64;
const SMALLER_TILE_SUMS = [16, 12];
const FEWEST_SMALLER_ROWS = 3;

/**
 * Deferred stores take a detour through memory, and registers beside the sums. That pays from so many instructions a
 * vector, in a sum that is long enough to hide them, and not so long that they count for nothing.
 */
const DEFERRING_INSTRUCTIONS = 6;
const DEFERRING_REGISTERS = 32;
const LONGEST_DEFERRING_SUM = 512;

/** For each row of a tile, which is usually no wider than so many vectors. */
const FEWEST_HIDING_PRODUCTS = 32;
const USUAL_VECTORS = 4;

/** Where fetching the weights is all that takes time, more streams of them only get in each other's way. */
const WIDEST_FAR_PANEL_BYTES = 256;

/** Of the typical size, where it varies. */
const LIKELY_SHARES = [0.3, 0.53, 0.77, 1, 1.29, 1.61];

/** What threads lose at most by reading the same panels, as a share of their time. */
const SHARED_PANEL_COST = 0.25;

const MOST_ROWS = 14;
const MOST_VECTORS = 8;

export interface RegisterTiling {
  readonly rowTiling: RowTiling;
  /** In vectors. */
  readonly columns: readonly Segment[];
  /** The largest register tile. */
  readonly rows: number;
  readonly vectors: number;
  /** Whether a tile's sums are stored while the next tile multiplies. */
  readonly defersStores: boolean;
}

/** The typical length of the sum, as a divisor. */
export function stepsOf(problem: ContractProblem): number {
  return Math.max(1, typicalSize(problem, axesWith(problem, 'reduced')));
}

/** For one step of the sum. */
export function stepCycles(
  { isPaired, arithmetic }: ContractProblem,
  rows: number,
  vectors: number,
  { vectorBytes }: VectorCapabilities,
  isPanelNear = false,
): number {
  // In pairs, three steps take two multiply-adds, and the right factor must arrive so much sooner.
  const share = isPaired ? 2 / PAIRED_STEPS : 1;
  const limits = [
    (share * rows * vectors) / MULTIPLY_ADDS_PER_CYCLE,
    (rows + vectors) / LOADS_PER_CYCLE,
    isPanelNear ? 0 : (vectors * vectorBytes) / LEVEL2_BYTES_PER_CYCLE,
    share * (arithmetic === 'bfloats' ? BFLOAT_DOT_LATENCY : MULTIPLY_ADD_LATENCY),
  ];
  return Math.max(...limits) + LOAD_PENALTY * (rows + (2 * vectors) / share ** 2);
}

/** The instructions that take one vector of sums to memory. */
function closingCostOf({ stores }: ContractProblem): number {
  const storing = stores.map(({ target: { dtype } }) =>
    bitsOf(dtype) === 8 ? BYTE_STORE_INSTRUCTIONS : bitsOf(dtype) === 16 ? NARROW_STORE_INSTRUCTIONS : 0,
  );
  return storing.reduce((sum, cost) => sum + cost, costOf(stores.map(({ value }) => value)));
}

/**
 * Where the weights are the larger factor, threads should take whole panels, so that each is fetched once. This is what
 * it costs if panels of so many `vectors` do not come out even: waiting, or else sharing panels.
 */
function sharingFactor(problem: ContractProblem, vectors: number, capabilities: VectorCapabilities): number {
  const { computeUnits: threads, level2Bytes } = capabilities;
  const [batches, rows, columns] = (['kept', 'row', 'column'] as const).map((role) =>
    typicalSize(problem, axesWith(problem, role)),
  );
  if (batches > 1 || rows >= columns || extent.typical(problem.right.buffer.byteLength) <= level2Bytes / 2) return 1;
  const all = Math.ceil(columns / lanesOf(capabilities));
  const busiest = Math.min(all, Math.ceil(all / vectors / threads) * vectors);
  return 1 + Math.min((busiest * threads) / all - 1, SHARED_PANEL_COST);
}

/** `vectors` are all the problem's columns. */
function paysToDefer(problem: ContractProblem, vectors: number, { vectorRegisters }: VectorCapabilities): boolean {
  const steps = stepsOf(problem);
  const isPlain = problem.left.bounds.length === 0 && !problem.isPaired && !isInWords(problem);
  const hides = vectors > 1 && steps * Math.min(vectors, USUAL_VECTORS) >= FEWEST_HIDING_PRODUCTS;
  const matters = steps <= LONGEST_DEFERRING_SUM && closingCostOf(problem) >= DEFERRING_INSTRUCTIONS;
  return isPlain && hides && matters && vectorRegisters >= DEFERRING_REGISTERS;
}

/** Beside the sums, registers hold a step's vectors of the right factor, and one value of the left, or all of them. */
function rowsThatFit(
  { arithmetic }: ContractProblem,
  vectors: number,
  decoding: number,
  { vectorRegisters, loadsComeFirst, features }: VectorCapabilities,
): number {
  // Without dot products, a product of integers waits in a register of its own to be added.
  const products = arithmetic && arithmetic !== 'bfloats' && !features.includes(OPTIONAL_FEATURES.dotBytes) ? 1 : 0;
  const room = vectorRegisters - vectors * (1 + decoding) - products;
  return Math.floor(loadsComeFirst ? room / (vectors + 1) : (room - 1) / vectors);
}

/** A pair has two steps of both factors in registers, and its two sums. */
function pairedRowsThatFit(vectors: number, { vectorRegisters }: VectorCapabilities): number {
  return Math.floor((vectorRegisters - 2 * (vectors + 2)) / vectors);
}

/** So that the choice of a tile does not hang on what divides the typical size. */
function likelyLengths(size: Extent): number[] {
  if (typeof size === 'number') return [size];
  const [least, most] = extent.range(size);
  return LIKELY_SHARES.map((share) => Math.min(most, Math.max(least, Math.ceil(extent.typical(size) * share))));
}

/** Whole tiles, then smaller ones that still keep the arithmetic units busy, and then single rows. */
function tilesOfAnyLength(length: Extent, size: number): Segment[] {
  let rest = length;
  return [...new Set([size, Math.round(Math.sqrt(size)), 1])].flatMap((rows) => {
    const count = extent.floorDivide(rest, rows);
    rest = extent.subtract(rest, extent.multiply(count, rows));
    return count === 0 ? [] : [{ count, size: rows }];
  });
}

export function chooseRegisterTile(problem: ContractProblem, capabilities: VectorCapabilities): RegisterTiling {
  const rowAxes = axesWith(problem, 'row');
  const axis = rowAxes[rowAxes.length - 1];
  const { size } = problem.axes[axis];
  const interior = interiorOf(problem.left.bounds, axis, spaceOf(problem));
  const columnVectors = extent.ceilDivide(problem.axes[axis + 1].size, lanesOf(capabilities));
  const decoding = decodingCostOf(problem);
  const steps = stepsOf(problem);
  const defersStores = paysToDefer(problem, extent.typical(columnVectors), capabilities);
  // Only a wide tile hides the deferred rows of a very short sum.
  const isShort =
    steps <= LONGEST_SHORT_SUM && !problem.isPaired && !(defersStores && 2 * steps < FEWEST_HIDING_PRODUCTS);
  const closing = isShort ? closingCostOf(problem) : 0;
  const cyclesOf = (rows: number, vectors: number): number => {
    const isPanelNear = closing > 0 && steps * vectors * capabilities.vectorBytes <= capabilities.level1Bytes / 2;
    const step = stepCycles(problem, rows, vectors, capabilities, isPanelNear) + vectors * decoding.cycles;
    return (
      steps * step + Math.max(0, rows * vectors * closing - OVERLAPPED_INSTRUCTIONS) / CLOSING_INSTRUCTIONS_PER_CYCLE
    );
  };

  let best: RegisterTiling | undefined;
  let leastCycles = Infinity;
  const isFar =
    typicalSize(problem, rowAxes) < FEWEST_SMALLER_ROWS &&
    extent.typical(problem.right.buffer.byteLength) > capabilities.level2Bytes;
  const mostVectors = Math.min(
    isFar && problem.panels ? WIDEST_FAR_PANEL_BYTES / capabilities.vectorBytes : Infinity,
    MOST_VECTORS,
    decoding.mostVectors,
    extent.range(columnVectors)[1],
  );
  for (let vectors = 1; vectors <= mostVectors; vectors++) {
    const fitting = problem.isPaired
      ? pairedRowsThatFit(vectors, capabilities)
      : rowsThatFit(problem, vectors, decoding.registers, capabilities);
    const largest = Math.min(MOST_ROWS, decoding.mostRows, fitting);
    if (largest < 1) break;
    const smaller = closing > 0 ? SMALLER_TILE_SUMS.map((sums) => Math.floor(sums / vectors)) : [];
    const columns = wholeTiles(columnVectors, vectors);
    for (const limit of [largest, ...smaller.filter((rows) => rows >= FEWEST_SMALLER_ROWS && rows < largest)]) {
      const cut = (length: Extent): Segment[] =>
        typeof size === 'number' ? evenTiles(length, limit, interior) : tilesOfAnyLength(length, limit);
      let cycles = 0;
      for (const row of likelyLengths(size).flatMap(cut)) {
        for (const column of columns) {
          cycles += extent.typical(row.count) * extent.typical(column.count) * cyclesOf(row.size, column.size);
        }
      }
      cycles *= sharingFactor(problem, vectors, capabilities);
      if (cycles >= leastCycles) continue;
      leastCycles = cycles;
      const segments = cut(size);
      const rows = Math.max(...segments.map((segment) => segment.size));
      best = { rowTiling: { outer: rowAxes.slice(0, -1), axis, segments }, columns, rows, vectors, defersStores };
    }
  }
  return best as RegisterTiling;
}
