// Chooses the register tile of a reduction whose neighbouring outputs share inputs: pooling and depthwise convolution.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import type { Access } from '../../problem/access.js';
import { nodesOf } from '../../problem/expression.js';
import { axesWith, type Problem, sizeOf, sourcesOf } from '../../problem/problem.js';
import { footprintOf, typicalSize, typicalStep } from '../analysis.js';
import { stagesOf } from '../reductions.js';
import { isWeighted } from './sliding-window.js';
import { MOST_UNROLLED_TAPS } from './taps.js';
import { ACCUMULATORS, MOST_VECTORS, SPARE_REGISTERS, type TileShape } from './tile-shape.js';
import { setsReached, sourcesInMemory } from './traffic.js';

/** The sums of a depthwise convolution's tile, where they take no more than half the registers. */
const WEIGHTED_SUMS = 16;

/** So many reductions in one pass are the rows of a kernel's gradient or the turns of a group, which share each input. */
const SUMS_THAT_SHARE_INPUTS = 3;

/** Of the registers, where each input is used as it comes. */
const LARGEST_SHARE_OF_SUMS = 3 / 4;

/** Two neighbours already share most of what windows with a stride can. */
const FEWEST_ROWS = 2;
const FEWEST_SHARED_TAPS = 3;

/** More would read too many streams for a processor to fetch ahead. Windows that share their sums go twice as high. */
const STACKED_WINDOWS = 2;

/** For each output of a stack, with its share of the inputs. A stride or a second pass doubles it. */
const STACKED_REGISTERS = 4;

/** Absent unless outputs that are neighbours along `rowAxis` share inputs. `columns` are the vectors of one row. */
export function chooseWindowShape(
  problem: Problem,
  capabilities: VectorCapabilities,
  vectorAxis: number,
  rowAxis: number,
  columns: number,
): TileShape | undefined {
  if (!sharesLoads(problem, rowAxis)) return undefined;
  const stack = rowAxis > 0 && rowAxis - 1 !== vectorAxis && stackOf(problem, capabilities, rowAxis, columns);
  if (stack) return stack;
  const weights = sourcesOf(problem).filter(({ address }) => address.coefficients[rowAxis] === 0);
  const weightBytes = weights.reduce((sum, access) => sum + footprintOf(problem, access), 0);
  const keepsColumn = weightBytes > capabilities.level1Bytes;
  return { kind: 'windows', rowAxis, keepsColumn, ...rowOf(problem, capabilities, rowAxis, columns) };
}

function termLoadsOf(problem: Problem): Access[] {
  return nodesOf(stagesOf(problem).flat()).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
}

/** Whether outputs that are neighbours along `axis` have inputs in common or between each other's. */
function sharesLoads(problem: Problem, axis: number): boolean {
  const reduced = axesWith(problem, 'reduced');
  // Long runs of terms, as in a block of channels, are best read one at a time, whatever lies between them.
  const taps = typicalSize(problem, reduced.slice(-1)) > MOST_UNROLLED_TAPS ? reduced.slice(-1) : reduced;
  return termLoadsOf(problem).some((load) =>
    taps.some((tap) => typicalStep(load, axis) < typicalStep(load, tap) * typicalSize(problem, [tap])),
  );
}

/**
 * Where a row of the source has left the first cache before the windows below need it again, a tile is a stack of
 * windows. Its taps are unrolled and it has few vectors, so each load goes through memory in sequence. Two passes
 * over the taps also gain, since they then share their loads.
 */
function stackOf(
  problem: Problem,
  capabilities: VectorCapabilities,
  innerAxis: number,
  columns: number,
): TileShape | undefined {
  const [rowAxis, reduced, stages] = [innerAxis - 1, axesWith(problem, 'reduced'), stagesOf(problem)];
  const taps = sizeOf(problem, reduced);
  const isShort = typeof taps === 'number' && taps > 0 && taps <= MOST_UNROLLED_TAPS;
  const isFixed = typeof sizeOf(problem, [rowAxis, innerAxis]) === 'number';
  if (!isShort || !isFixed || stages[0].length >= SUMS_THAT_SHARE_INPUTS) return undefined;

  const [source] = sourcesOf(problem);
  const [down, row, across] = [rowAxis, reduced[0], innerAxis].map((axis) => typicalStep(source, axis));
  const reach = row * typicalSize(problem, reduced.slice(0, 1));
  const overlaps = across < row && row <= down && down < reach;
  const isFar = bitsOf(source.dtype) === 32 && reach * Float32Array.BYTES_PER_ELEMENT > capabilities.level1Bytes;
  const pays = isFar || stages.length > 1 || sourcesInMemory(problem, capabilities).includes(source);
  if (!overlaps || !pays) return undefined;

  const isConvolution = isWeighted(stages[0][0].operand);
  if (isConvolution && setsReached(source, innerAxis) === 1) {
    // All pixels and weights of a channel share one set of the cache, so only registers can keep any of them.
    const rows = 2 * STACKED_WINDOWS;
    const vectors = Math.floor((capabilities.vectorRegisters * LARGEST_SHARE_OF_SUMS) / rows);
    return { kind: 'stack', rowAxis, innerAxis, rows, vectors };
  }
  const isStrided = down > row;
  const rows = isStrided || isConvolution ? STACKED_WINDOWS : 2 * STACKED_WINDOWS;
  const outputs = capabilities.vectorRegisters / STACKED_REGISTERS / (isStrided || stages.length > 1 ? 2 : 1);
  const vectors = Math.max(1, Math.min(columns, Math.floor(outputs / rows)));
  return { kind: 'stack', rowAxis, innerAxis, rows, vectors };
}

/** Windows side by side. */
function rowOf(
  problem: Problem,
  { vectorRegisters }: VectorCapabilities,
  rowAxis: number,
  columns: number,
): Pick<TileShape, 'rows' | 'vectors'> {
  const stages = stagesOf(problem);
  const reductions = stages.flat();
  const length = Math.max(1, typicalSize(problem, [rowAxis]));
  const isConvolution = reductions.length === 1 && isWeighted(reductions[0].operand);
  if (isConvolution && columns > 1 && vectorRegisters >= 2 * WEIGHTED_SUMS) {
    // Narrow inputs are worth sharing, for their conversion. Floats gain more from whole runs of lines.
    const isWide = bitsOf(sourcesOf(problem)[0].dtype) === 32 && columns >= ACCUMULATORS;
    const rows = Math.min(isWide ? ACCUMULATORS / 2 : ACCUMULATORS, length);
    return { rows, vectors: Math.min(MOST_VECTORS, Math.floor(WEIGHTED_SUMS / rows)) };
  }
  // Beside its sums, a window's tile holds about as many inputs, and a weight. Sums that share theirs need fewer.
  const sharesInputs = stages[0].length >= SUMS_THAT_SHARE_INPUTS;
  const room = sharesInputs
    ? vectorRegisters * LARGEST_SHARE_OF_SUMS
    : Math.min(ACCUMULATORS, Math.floor((vectorRegisters - SPARE_REGISTERS) / 2));
  const outputs = Math.max(1, Math.floor(room / reductions.length));
  // Windows with a stride or with few taps share few inputs, so it gains more to read each pixel's vectors in sequence.
  const tap = problem.axes.length - 1;
  const sharesLittle =
    typicalSize(problem, [tap]) < FEWEST_SHARED_TAPS ||
    termLoadsOf(problem).every((load) => typicalStep(load, rowAxis) > typicalStep(load, tap));
  const wanted = sharesLittle && !sharesInputs ? Math.max(FEWEST_ROWS, Math.floor(outputs / columns)) : outputs;
  const rows = Math.min(wanted, outputs, length);
  return { rows, vectors: Math.floor(outputs / rows) };
}
