// Chooses the register tile of a map, or of a reduction whose lanes lie along a kept axis.
import type { VectorCapabilities } from '@tsdnn/core';
import { axesWith, isPerPoint, type Problem, sourcesOf } from '../../problem/problem.js';
import { costOf, typicalSize } from '../analysis.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';
import { chainsOf, isChain } from './chains.js';
import { chooseSquares } from './squares.js';
import { ACCUMULATORS, MOST_VECTORS, SPARE_REGISTERS, type TileShape } from './tile-shape.js';
import { lineElementsOf } from './traffic.js';
import { transposingAxis } from './vectorization.js';
import { chooseWindowShape } from './window-shape.js';

/** Partial sums pay for adding them up from this many terms each. */
const TERMS_IN_A_PARTIAL = 8;

/** A map's loop body is repeated up to about this many instructions, which hides the loop's own. */
const MAP_BODY_COST = 48;

export function chooseTileShape(problem: Problem, capabilities: VectorCapabilities, vector: Vectorization): TileShape {
  const across = transposingAxis(problem, vector);
  if (across !== undefined) return chooseSquares(problem, capabilities, vector, across);
  const rowAxis = axesWith(problem, 'kept').findLast((axis) => axis !== vector.axis);
  if (problem.family === 'map' && problem.recourse) return { kind: 'plain', rows: 1, vectors: 1, rowAxis };
  const { size } = problem.axes[vector.axis];
  const columns = typeof size === 'number' ? Math.max(1, Math.ceil(size / vector.lanes)) : Infinity;
  if (stagesOf(problem).length === 0) {
    return wholeLinesShape(problem, vector, rowAxis) ?? { ...mapShape(problem, capabilities, columns), rowAxis };
  }
  const mayShare = rowAxis !== undefined && !problem.stores.some((store) => isPerPoint(problem, store));
  const windows = mayShare && chooseWindowShape(problem, capabilities, vector.axis, rowAxis, columns);
  return windows || { kind: 'plain', rows: 1, rowAxis, ...columnsShape(problem, capabilities, columns) };
}

/** Where a run is only part of a line of the source, as on the way into blocks, a tile takes all the runs of that line. */
function wholeLinesShape(problem: Problem, { axis, lanes }: Vectorization, innerAxis?: number): TileShape | undefined {
  const [[source], { size }] = [sourcesOf(problem), problem.axes[axis]];
  if (!source || !innerAxis || typeof size !== 'number' || size > lanes) return undefined;
  const { coefficients } = source.address;
  const rowAxis = innerAxis - 1;
  const rows = Math.min(MOST_VECTORS, Math.floor(lineElementsOf(source.dtype) / size));
  const continuesRun = rowAxis !== axis && coefficients[axis] === 1 && coefficients[rowAxis] === size;
  return continuesRun && rows > 1 ? { kind: 'plain', rows, vectors: 1, rowAxis, innerAxis } : undefined;
}

/** Short rows go several at a time. */
function mapShape(
  problem: Problem,
  capabilities: VectorCapabilities,
  columns: number,
): Pick<TileShape, 'kind' | 'rows' | 'vectors'> {
  const cost = costOf(problem.stores.map((store) => store.value));
  const repeats = isChain(cost) ? chainsOf(capabilities) : Math.max(1, Math.floor(MAP_BODY_COST / (cost + 1)));
  // The points of a tile share the work of looking up an index.
  const looksUp = sourcesOf(problem).some((source) => source.lookups.length > 0);
  const vectors = looksUp ? MOST_VECTORS : Math.min(MOST_VECTORS, repeats);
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
  const terms = typicalSize(problem, [problem.axes.length - 1]);
  const partials = Math.max(1, Math.min(vectors / columns, terms / TERMS_IN_A_PARTIAL));
  return { vectors, partials: 2 ** Math.floor(Math.log2(partials)) };
}
