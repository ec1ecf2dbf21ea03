// Chooses the register tile of a map, or of a reduction whose lanes lie along a kept axis.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import { nodesOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, isPerPoint, type Problem, sizeOf, sourcesOf } from '../../problem/problem.js';
import { costOf, footprintOf, typicalSize } from '../analysis.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';
import { chainsOf, isChain } from './chains.js';
import { isWeighted } from './sliding-window.js';
import { lineElementsOf, setsReached, sourcesInMemory } from './traffic.js';
import { isTransposable } from './transpose.js';
import { transposingAxis } from './vectorization.js';

/** Two arithmetic units with a latency of four need this many independent sums. */
const ACCUMULATORS = 8;

/** The sums of a depthwise convolution's tile, where they take no more than half the registers. */
const WEIGHTED_SUMS = 16;

/** Beside the sums: a term, and what it is computed from. */
const SPARE_REGISTERS = 3;

/** So many reductions in one pass are the rows of a kernel's gradient or the turns of a group, which share each input. */
const SUMS_THAT_SHARE_INPUTS = 3;

/** Two neighbours already share most of what windows with a stride can. */
const FEWEST_STRIDED_ROWS = 2;

/** The innermost taps of a window are unrolled up to this many, so that a tile loads each input once. */
export const MOST_UNROLLED_TAPS = 11;

/** More would read too many streams for a processor to fetch ahead. Windows that share most of their work go twice as high. */
const STACKED_WINDOWS = 2;

/** Partial sums pay for adding them up from this many terms each. */
const TERMS_IN_A_PARTIAL = 8;

/** What a first cache holds of lines that lie a page apart. */
const MOST_LINES_IN_A_SET = 8;

/** Squares whose lines all fall into so few sets push each other out, so they go along a diagonal. */
const CROWDED_SETS = 4;

/** A map's loop body is repeated up to about this many instructions, which hides the loop's own. */
const MAP_BODY_COST = 48;
const MOST_MAP_VECTORS = 4;

export interface TileShape {
  /** In a `chain`, the points' instructions take turns. In `windows`, neighbouring rows share inputs. */
  readonly kind: 'plain' | 'chain' | 'windows' | 'transpose';
  /** The steps along `rowAxis`, and the vectors along the lanes' axis. */
  readonly rows: number;
  readonly vectors: number;
  readonly rowAxis: number | undefined;
  /** Each further line of the target takes its tiles from so many rows later, and wraps around at the end. */
  readonly skew?: number;
  /** An axis that lies within `rowAxis` in memory. Tiles go along it, a step at a time, before they take the next rows. */
  readonly innerAxis?: number;
  /** Whether a task goes through all its rows with one column of tiles, whose weights then stay in the first cache. */
  readonly keepsColumn?: boolean;
  /** How many sums each output has, which take turns at the innermost terms. */
  readonly partials: number;
}

/** One tile, which at an edge is smaller than the chosen shape. */
export interface PlacedTile extends Pick<TileShape, 'rows' | 'vectors'> {
  readonly origin: readonly Value[];
}

export function chooseTileShape(problem: Problem, capabilities: VectorCapabilities, vector: Vectorization): TileShape {
  const across = transposingAxis(problem, vector);
  if (across !== undefined) return squaresShape(problem, capabilities, vector, across);
  const rowAxis = axesWith(problem, 'kept').findLast((axis) => axis !== vector.axis);
  if (problem.family === 'map' && problem.recourse) return { kind: 'plain', rows: 1, vectors: 1, rowAxis, partials: 1 };
  const { size } = problem.axes[vector.axis];
  const columns = typeof size === 'number' ? Math.max(1, Math.ceil(size / vector.lanes)) : Infinity;
  if (stagesOf(problem).length === 0) {
    return (
      wholeLinesShape(problem, vector, rowAxis) ?? { ...mapShape(problem, capabilities, columns), rowAxis, partials: 1 }
    );
  }
  if (
    rowAxis === undefined ||
    problem.stores.some((store) => isPerPoint(problem, store)) ||
    !sharesLoads(problem, rowAxis)
  ) {
    return { kind: 'plain', rows: 1, rowAxis, ...columnsShape(problem, capabilities, columns) };
  }
  return (
    stackedShape(problem, capabilities, vector, rowAxis, columns) ?? {
      kind: 'windows',
      rowAxis,
      partials: 1,
      keepsColumn: weightBytesOf(problem, rowAxis) > capabilities.level1Bytes,
      ...windowsShape(problem, capabilities, rowAxis, columns),
    }
  );
}

/**
 * Where a line of the source has left the first cache before the next windows need it again, a tile is a stack of
 * windows. Its taps are unrolled and it has few vectors, so each load goes through memory in sequence.
 */
function stackedShape(
  problem: Problem,
  capabilities: VectorCapabilities,
  vector: Vectorization,
  innerAxis: number,
  columns: number,
): TileShape | undefined {
  const [rowAxis, reduced, [source]] = [innerAxis - 1, axesWith(problem, 'reduced'), sourcesOf(problem)];
  const taps = sizeOf(problem, reduced);
  const isShort = typeof taps === 'number' && taps > 0 && taps <= MOST_UNROLLED_TAPS;
  if (rowAxis < 0 || rowAxis === vector.axis || !isShort || !source) return undefined;
  const [down, line, across] = [rowAxis, reduced[0], innerAxis].map((axis) =>
    Math.abs(extent.typical(source.address.coefficients[axis])),
  );
  const lines = typicalSize(problem, reduced.slice(0, 1));
  const isFar = bitsOf(source.dtype) === 32 && lines * line * Float32Array.BYTES_PER_ELEMENT > capabilities.level1Bytes;
  const stages = stagesOf(problem);
  if (stages[0].length >= SUMS_THAT_SHARE_INPUTS) return undefined;
  const pays = isFar || stages.length > 1 || sourcesInMemory(problem, capabilities).includes(source);
  const overlaps = across < line && down >= line && down < lines * line;
  const isFixed = [rowAxis, innerAxis].every((axis) => typeof problem.axes[axis].size === 'number');
  if (!pays || !overlaps || !isFixed) return undefined;
  // A tile with a stride, or with two passes, has twice the inputs to hold.
  const room = capabilities.vectorRegisters / (down > line || stages.length > 1 ? 8 : 4);
  const rows = down > line || isWeighted(stages[0][0].operand) ? STACKED_WINDOWS : 2 * STACKED_WINDOWS;
  const vectors = Math.max(1, Math.min(columns, Math.floor(room / rows)));
  return { kind: 'windows', rowAxis, innerAxis, rows, vectors, partials: 1 };
}

function squaresShape(
  problem: Problem,
  capabilities: VectorCapabilities,
  { axis, lanes }: Vectorization,
  rowAxis: number,
): TileShape {
  const [{ target }] = problem.stores;
  const source = sourcesOf(problem).find((access) => isTransposable(access, axis, rowAxis)) as Access;
  const isInMemory = sourcesInMemory(problem, capabilities).length > 0;
  // In memory, a narrow target's lines are best filled at one go, though the squares then outgrow the registers.
  const width = Math.min(lineElementsOf(target.dtype), extent.typical(problem.axes[axis].size));
  const vectors = isInMemory ? Math.max(1, Math.min(MOST_MAP_VECTORS, Math.floor(width / lanes))) : 1;
  const shape = { kind: 'transpose', rows: lanes, vectors, rowAxis, partials: 1 } as const;
  const [sourceSets, targetSets] = [setsReached(source, axis), setsReached(target, rowAxis)];
  if (targetSets === 1 && sourceSets >= lanes && lanes > MOST_LINES_IN_A_SET && !isInMemory)
    return { ...shape, rows: lanes / 2 };
  const { size } = problem.axes[rowAxis];
  const isCrowded = Math.min(sourceSets, targetSets) <= CROWDED_SETS;
  const skew = Math.max(lanes, lineElementsOf(source.dtype));
  return isCrowded && typeof size === 'number' && size % skew === 0 && size > skew ? { ...shape, skew } : shape;
}

/** Where a run is only part of a line of the source, as on the way into blocks, a tile takes all the runs of that line. */
function wholeLinesShape(problem: Problem, { axis, lanes }: Vectorization, innerAxis?: number): TileShape | undefined {
  const [[source], { size }] = [sourcesOf(problem), problem.axes[axis]];
  if (!source || innerAxis === undefined || typeof size !== 'number' || source.address.coefficients[axis] !== 1)
    return undefined;
  const rowAxis = source.address.coefficients.indexOf(size);
  const rows = Math.min(MOST_MAP_VECTORS, Math.floor(lineElementsOf(source.dtype) / size));
  if (rowAxis < 0 || rowAxis !== innerAxis - 1 || rows < 2 || size > lanes) return undefined;
  return { kind: 'plain', rows, vectors: 1, rowAxis, innerAxis, partials: 1 };
}

/** Short rows go several at a time. */
function mapShape(
  problem: Problem,
  capabilities: VectorCapabilities,
  columns: number,
): Pick<TileShape, 'kind' | 'rows' | 'vectors'> {
  const cost = costOf(problem.stores.map((store) => store.value));
  const repeats = isChain(cost) ? chainsOf(capabilities) : Math.max(1, Math.floor(MAP_BODY_COST / (cost + 1)));
  // The vectors of a tile share the work of looking up an index.
  const looksUp = sourcesOf(problem).some((source) => source.lookups.length > 0);
  const vectors = looksUp ? MOST_MAP_VECTORS : Math.min(MOST_MAP_VECTORS, repeats);
  const rows = Math.max(1, Math.floor(vectors / columns));
  return { kind: isChain(cost) ? 'chain' : 'plain', rows, vectors };
}

/** The results of earlier passes stay in registers too. */
function columnsShape(
  problem: Problem,
  { vectorRegisters }: VectorCapabilities,
  columns: number,
): Pick<TileShape, 'vectors' | 'partials'> {
  const stages = stagesOf(problem);
  const busiest = Math.max(...stages.map((stage) => stage.length));
  const fitting = Math.min(ACCUMULATORS / busiest, (vectorRegisters - SPARE_REGISTERS) / (stages.flat().length + 1));
  const vectors = Math.max(1, Math.floor(fitting));
  const terms = extent.typical(problem.axes[problem.axes.length - 1].size);
  const partials = Math.max(1, Math.min(vectors / columns, terms / TERMS_IN_A_PARTIAL));
  return { vectors, partials: 2 ** Math.floor(Math.log2(partials)) };
}

function windowsShape(
  problem: Problem,
  { vectorRegisters }: VectorCapabilities,
  rowAxis: number,
  columns: number,
): Pick<TileShape, 'rows' | 'vectors'> {
  const stages = stagesOf(problem);
  const [{ operand }, ...others] = stages.flat();
  if (others.length === 0 && isWeighted(operand) && columns > 1 && vectorRegisters >= 2 * WEIGHTED_SUMS) {
    // Narrow inputs are worth sharing, for their conversion. Floats gain more from whole runs of lines.
    const isWide = bitsOf(sourcesOf(problem)[0].dtype) === 32 && columns >= ACCUMULATORS;
    const rows = Math.min(isWide ? ACCUMULATORS / 2 : ACCUMULATORS, extent.typical(problem.axes[rowAxis].size) || 1);
    return { rows, vectors: Math.min(MOST_MAP_VECTORS, Math.floor(WEIGHTED_SUMS / rows)) };
  }
  // Beside its sums, a window's tile holds about as many inputs, and a weight. Sums that share theirs need fewer.
  const room =
    stages[0].length >= SUMS_THAT_SHARE_INPUTS
      ? (vectorRegisters * 3) / 4
      : Math.min(ACCUMULATORS, Math.floor((vectorRegisters - SPARE_REGISTERS) / 2));
  const sums = Math.max(1, Math.floor(room / stages.flat().length));
  // Windows with a stride share few inputs, so it gains more to read each pixel's vectors in sequence.
  const loads = nodesOf(stages.flat()).flatMap((node) => (node.kind === 'load' ? [node.access.address] : []));
  const isStrided = loads.every(
    ({ coefficients }) => extent.typical(coefficients[rowAxis]) > extent.typical(coefficients[coefficients.length - 1]),
  );
  const wanted =
    isStrided && stages[0].length < SUMS_THAT_SHARE_INPUTS
      ? Math.max(FEWEST_STRIDED_ROWS, Math.floor(sums / columns))
      : sums;
  const rows = Math.max(1, Math.min(wanted, sums, extent.typical(problem.axes[rowAxis].size)));
  return { rows, vectors: Math.floor(sums / rows) };
}

/** What every row of outputs reads again. */
function weightBytesOf(problem: Problem, rowAxis: number): number {
  const fixed = sourcesOf(problem).filter(({ address }) => address.coefficients[rowAxis] === 0);
  return fixed.reduce((sum, access) => sum + footprintOf(problem, access), 0);
}

/** Whether outputs that are neighbours along `axis` have inputs in common or between each other's, as windows do. */
function sharesLoads(problem: Problem, axis: number): boolean {
  const reduced = axesWith(problem, 'reduced');
  // Long runs of terms, as in a block of channels, are best read one at a time, whatever lies between them.
  const taps = typicalSize(problem, reduced.slice(-1)) > MOST_UNROLLED_TAPS ? reduced.slice(-1) : reduced;
  const loads = nodesOf(stagesOf(problem).flat()).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
  return loads.some(({ address: { coefficients } }) => {
    const stepAlong = (along: number): number => Math.abs(extent.typical(coefficients[along]));
    return taps.some((tap) => stepAlong(axis) < stepAlong(tap) * typicalSize(problem, [tap]));
  });
}
