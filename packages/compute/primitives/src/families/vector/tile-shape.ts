// Chooses the register tile of a map, or of a reduction whose lanes lie along a kept axis.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import { nodesOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, isPerPoint, type Problem, sourcesOf } from '../../problem/problem.js';
import { costOf } from '../analysis.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';
import { chainsOf, isChain } from './chains.js';
import { isWeighted } from './sliding-window.js';
import { lineElementsOf, sourcesInMemory } from './traffic.js';
import { transposingAxis } from './vectorization.js';

/** Two arithmetic units with a latency of four need this many independent sums. */
const ACCUMULATORS = 8;

/** The sums of a depthwise convolution's tile, where they take no more than half the registers. */
const WEIGHTED_SUMS = 16;

/** Beside the sums: a term, and what it is computed from. */
const SPARE_REGISTERS = 3;

/** So many reductions in one pass are the rows of a kernel's gradient, which use each input as it comes. */
const SUMS_THAT_SHARE_INPUTS = 3;

/** Two neighbours already share most of what windows with a stride can. */
const FEWEST_STRIDED_ROWS = 2;

/** Partial sums pay for adding them up from this many terms each. */
const TERMS_IN_A_PARTIAL = 8;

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
  /** How many sums each output has, which take turns at the innermost terms. */
  readonly partials: number;
}

/** One tile, which at an edge is smaller than the chosen shape. */
export interface PlacedTile extends Pick<TileShape, 'rows' | 'vectors'> {
  readonly origin: readonly Value[];
}

export function chooseTileShape(problem: Problem, capabilities: VectorCapabilities, vector: Vectorization): TileShape {
  const across = transposingAxis(problem, vector);
  if (across !== undefined) {
    // In memory, a narrow target's lines are best filled at one go, though the squares then outgrow the registers.
    const [{ target }] = problem.stores;
    const width = Math.min(lineElementsOf(target.dtype), extent.typical(problem.axes[vector.axis].size));
    const vectors =
      sourcesInMemory(problem, capabilities).length > 0
        ? Math.max(1, Math.min(MOST_MAP_VECTORS, Math.floor(width / vector.lanes)))
        : 1;
    return { kind: 'transpose', rows: vector.lanes, vectors, rowAxis: across, partials: 1 };
  }
  const rowAxis = axesWith(problem, 'kept').findLast((axis) => axis !== vector.axis);
  const { size } = problem.axes[vector.axis];
  const columns = typeof size === 'number' ? Math.max(1, Math.ceil(size / vector.lanes)) : Infinity;
  if (stagesOf(problem).length === 0) return { ...mapShape(problem, capabilities, columns), rowAxis, partials: 1 };
  if (
    rowAxis === undefined ||
    problem.stores.some((store) => isPerPoint(problem, store)) ||
    !sharesLoads(problem, rowAxis)
  ) {
    return { kind: 'plain', rows: 1, rowAxis, ...columnsShape(problem, capabilities, columns) };
  }
  return { kind: 'windows', rowAxis, partials: 1, ...windowsShape(problem, capabilities, rowAxis, columns) };
}

/** Short rows go several at a time. */
function mapShape(
  problem: Problem,
  capabilities: VectorCapabilities,
  columns: number,
): Pick<TileShape, 'kind' | 'rows' | 'vectors'> {
  if (problem.family === 'map' && problem.recourse) return { kind: 'plain', rows: 1, vectors: 1 };
  const cost = costOf(problem.stores.map((store) => store.value));
  const repeats = isChain(cost) ? chainsOf(capabilities) : Math.max(1, Math.floor(MAP_BODY_COST / (cost + 1)));
  // The vectors of a tile share the work of looking up an index.
  const looksUp = sourcesOf(problem).some((source) => source.lookups.length > 0);
  const vectors = looksUp ? MOST_MAP_VECTORS : Math.min(MOST_MAP_VECTORS, repeats);
  const rows = looksUp ? 1 : Math.max(1, Math.floor(vectors / columns));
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
  const wanted = isStrided ? Math.max(FEWEST_STRIDED_ROWS, Math.floor(sums / columns)) : sums;
  const rows = Math.max(1, Math.min(wanted, sums, extent.typical(problem.axes[rowAxis].size)));
  return { rows, vectors: Math.floor(sums / rows) };
}

/** Whether outputs that are neighbours along `axis` have inputs in common or between each other's, as windows do. */
function sharesLoads(problem: Problem, axis: number): boolean {
  const reduced = axesWith(problem, 'reduced');
  const loads = nodesOf(stagesOf(problem).flat()).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
  return loads.some(({ address: { coefficients } }) => {
    const stepAlong = (along: number): number => Math.abs(extent.typical(coefficients[along]));
    return reduced.some((tap) => stepAlong(axis) < stepAlong(tap) * extent.typical(problem.axes[tap].size));
  });
}
