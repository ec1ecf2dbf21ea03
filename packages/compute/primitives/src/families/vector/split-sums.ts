// When a CPU cuts a sum into parts: to give every thread work, to stay in the cache, or to keep f32 accurate.
import type { VectorCapabilities } from '@tsdnn/core';
import { axesWith, type ContractProblem, type Problem, type ReduceProblem } from '../../problem/problem.js';
import { estimateMicroseconds, typicalSize } from '../analysis.js';
import { canSplitReduction, splitReduction, type TemporaryFactory } from '../split.js';
import { splitMoments } from '../split-moments.js';
import { shortRun, splitFirstStage } from '../split-stages.js';
import { lanesOf } from './grid.js';
import { chooseVectorization } from './vectorization.js';

/** A longer reduction is cut into parts: threads can share those, and no f32 sum grows until it loses its terms. */
const LONGEST_REDUCTION = 2 ** 16;
const TERMS_IN_A_PART = 2 ** 13;

/** Lanes along a kept axis step through memory. Over more terms than this, what they skip has left the cache. */
const LONGEST_COLUMN = 64;

/** A shorter part costs more to store and add up than it gains. */
const SHORTEST_PART = 256;

/** Below this, further launches cost more than the other threads can save. */
const MICROSECONDS_WORTH_SHARING = 8;

/** The vectors of a register tile, at most: in a reduction, and in a row of a contraction's. */
const REDUCTION_VECTORS = 8;
const PANEL_VECTORS = 4;

/** The outputs of a contraction that make a task worth the reading of its factors, in vectors. */
const TASK_VECTORS = 512;

/** The parts that give each thread work, if the outputs alone make `tasks`. */
function partsToShare(problem: Problem, tasks: number, { computeUnits }: VectorCapabilities): number {
  const isStarved = computeUnits > 1 && tasks < 2 * computeUnits && tasks % computeUnits !== 0;
  return isStarved && estimateMicroseconds(problem) > MICROSECONDS_WORTH_SHARING ? 2 * computeUnits : 1;
}

export function splitReduce(
  problem: ReduceProblem,
  capabilities: VectorCapabilities,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const terms = typicalSize(problem, axesWith(problem, 'reduced'));
  const tileWidth = REDUCTION_VECTORS * lanesOf(capabilities);
  const run = shortRun(problem, tileWidth);
  if (run !== undefined && estimateMicroseconds(problem) > 1) {
    return splitMoments(problem, run, LONGEST_COLUMN, temporary) ?? splitFirstStage(problem, run, temporary);
  }
  if (terms < 2 * SHORTEST_PART) return undefined;

  const { axis } = chooseVectorization(problem, capabilities);
  const isColumns = problem.axes[axis].role === 'kept';
  const outputs = typicalSize(problem, axesWith(problem, 'kept'));
  // The outputs that lie side by side in memory, and those that one tile takes.
  const width = isColumns ? Math.max(1, typicalSize(problem, [axis])) : 1;
  const tileOutputs = Math.min(width, tileWidth);
  const sharing = partsToShare(problem, Math.ceil(outputs / tileOutputs), capabilities);
  let part = Math.max(SHORTEST_PART, Math.min(terms > LONGEST_REDUCTION ? TERMS_IN_A_PART : terms, terms / sharing));
  if (width > tileWidth) part = Math.min(part, LONGEST_COLUMN);
  if (canSplitReduction(problem)) return part < terms ? inParts(problem, part, temporary) : undefined;
  // Terms that stay in the cache from one stage to the next are better off whole.
  const bytes = terms * tileOutputs * Float32Array.BYTES_PER_ELEMENT;
  const staysInCache = isColumns
    ? part >= terms && bytes <= capabilities.level2Bytes / 2
    : part >= terms || (sharing === 1 && bytes <= capabilities.level2Bytes);
  if (staysInCache) return undefined;
  const cached = isColumns ? Math.min(part, capabilities.level1Bytes / 2 / capabilities.vectorBytes) : part;
  const inOnePass = splitMoments(problem, undefined, Math.min(cached, TERMS_IN_A_PART), temporary);
  return inOnePass ?? splitFirstStage(problem, undefined, temporary);
}

/** The gradient of weights is the usual case: few outputs, and a sum over the batch and the pixels. */
export function splitLongContraction(
  problem: ContractProblem,
  capabilities: VectorCapabilities,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const reduced = axesWith(problem, 'reduced');
  const terms = typicalSize(problem, reduced);
  if (problem.panels || terms < 2 * SHORTEST_PART) return undefined;
  const lanes = lanesOf(capabilities);
  const [column] = axesWith(problem, 'column');
  const vectors = Math.ceil(typicalSize(problem, [column]) / lanes);
  const lines = typicalSize(problem, axesWith(problem, 'kept', 'row'));
  const sharing = partsToShare(problem, Math.ceil((lines * vectors) / TASK_VECTORS), capabilities);
  // The kernel's own passes cut only the innermost axis, and no finer than into vectors.
  const fitting = capabilities.level2Bytes / 4 / (Math.min(vectors, PANEL_VECTORS) * capabilities.vectorBytes);
  const shortestPass = typicalSize(problem, reduced.slice(0, -1)) * lanes;
  let longest = terms > LONGEST_REDUCTION ? TERMS_IN_A_PART : terms;
  if (terms > 2 * fitting && shortestPass > fitting / 2) longest = Math.min(longest, fitting);
  const part = Math.max(SHORTEST_PART, Math.min(longest, terms / sharing));
  return part < terms ? inParts(problem, part, temporary) : undefined;
}

/** Cuts the outermost axis that gives parts of about `part` terms, evenly if a divisor is near. */
function inParts(
  problem: ContractProblem | ReduceProblem,
  part: number,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const reduced = axesWith(problem, 'reduced');
  const size = typicalSize(problem, reduced.slice(0, 1));
  const ideal = Math.max(1, Math.floor(part / typicalSize(problem, reduced.slice(1))));
  let chunk = ideal;
  while (chunk > ideal / 2 && size % chunk !== 0) chunk--;
  if (size % chunk !== 0) chunk = Math.ceil(size / Math.ceil(size / ideal));
  return chunk < size ? splitReduction(problem, reduced[0], chunk, temporary) : undefined;
}
