// Recognises a depthwise convolution with strides of 1 among the reductions, and decides whether it suits a kernel
// whose windows slide along a few rows.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES } from '@tsdnn/kernel/lean';
import type { Access } from '../../problem/access.js';
import { type Expression, linearsOf, nodesOf, type Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, isPerPoint, type Problem } from '../../problem/problem.js';
import { WORD_BYTES } from '../products.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';

/** For an input, and for the bias and the constants of what follows the sums. */
const SPARE_REGISTERS = 7;

/** With fewer rows, too few sums are independent. More would only make the kernel longer. */
const FEWEST_ROWS = 3;
const MOST_ROWS = 6;

/**
 * A step goes to the next pixel. Where that lies further than this, its lines crowd a few sets of the cache, and tiles
 * that go through the channels are faster, unless words save most of the arithmetic.
 */
const LARGEST_PIXEL_BYTES = 256;

/** Each pair is [down, across]. */
export interface SlidingWindow {
  readonly sum: Reduction;
  readonly input: Expression;
  readonly weight: Expression;
  /** The input's first load. */
  readonly source: Access;
  readonly axes: readonly number[];
  readonly tapAxes: readonly number[];
  readonly taps: readonly number[];
  /** Whether the factors are bytes, and a row of taps fits a word. */
  readonly isInWords: boolean;
  /** The most rows of outputs that fit the registers. */
  readonly rows: number;
}

/** Whether a term is an input times a weight. */
export function isWeighted(term: Expression): term is Extract<Expression, { kind: 'apply' }> {
  return term.kind === 'apply' && (term.name === 'mul' || term.name === 'dotBytes');
}

export function withoutConversion(expression: Expression): Expression {
  return expression.kind === 'convert' ? expression.operand : expression;
}

export function slidingWindowOf(
  problem: Problem,
  capabilities: VectorCapabilities,
  vector: Vectorization,
): SlidingWindow | undefined {
  const [kept, tapAxes] = [axesWith(problem, 'kept'), axesWith(problem, 'reduced')];
  if (tapAxes.length !== 2 || kept.length < 3 || vector.axis !== kept.at(-1) || vector.lanes === 1) return undefined;
  const [sum, ...others] = stagesOf(problem).flat();
  const term = sum?.operand;
  if (others.length > 0 || sum?.combiner !== 'sum' || !isWeighted(term)) return undefined;
  const taps = tapAxes.map((axis) => problem.axes[axis].size);
  if (!taps.every((size) => typeof size === 'number') || problem.stores.some((store) => isPerPoint(problem, store)))
    return undefined;

  const axes = kept.slice(-3, -1);
  const [input, weight] = term.operands;
  const [source] = nodesOf([input]).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
  if (source?.address.coefficients[vector.axis] !== 1) return undefined;
  const slides = [...nodesOf([input]).flatMap(linearsOf), ...sum.bounds.map(({ position }) => position)].every(
    ({ coefficients }) => axes.every((axis, at) => extent.same(coefficients[axis], coefficients[tapAxes[at]])),
  );
  const isFixed = nodesOf([weight])
    .flatMap(linearsOf)
    .every(({ coefficients }) => axes.every((axis) => coefficients[axis] === 0));
  const isAlongOneAxis = sum.bounds.every(
    ({ position: { coefficients } }) =>
      coefficients[vector.axis] === 0 && axes.some((axis) => coefficients[axis] === 0),
  );
  if (!slides || !isFixed || !isAlongOneAxis) return undefined;

  const [inputType, weightType] = [input, weight]
    .map(withoutConversion)
    .map((of) => of.kind === 'load' && of.access.dtype);
  const isInWords =
    (inputType === 'u8' || inputType === 's8') &&
    weightType === 's8' &&
    sum.bounds.every((bound) => source.bounds.includes(bound)) &&
    taps[1] <= WORD_BYTES &&
    capabilities.features.includes(OPTIONAL_FEATURES.dotBytes);
  if (term.name === 'dotBytes' && !isInWords) return undefined;
  const room = capabilities.vectorRegisters - SPARE_REGISTERS;
  const fitting = isInWords ? room - 2 * taps[0] + 1 : (room - taps[0] * taps[1]) / taps[1];
  const pixelBytes = (extent.typical(source.address.coefficients[axes[1]]) * bitsOf(source.dtype)) / 8;
  if (fitting < FEWEST_ROWS || (!isInWords && pixelBytes > LARGEST_PIXEL_BYTES)) return undefined;
  const [bare, bareWeight] = isInWords ? [input, weight].map(withoutConversion) : [input, weight];
  const rows = Math.min(pixelBytes > LARGEST_PIXEL_BYTES ? FEWEST_ROWS : MOST_ROWS, Math.floor(fitting));
  return { sum, input: bare, weight: bareWeight, source, axes, tapAxes, taps, isInWords, rows };
}
