// Recognises a depthwise convolution with strides of 1 among the reductions, and sums its windows while they slide along a few rows.
// Each input is loaded and converted once for all the windows of those rows, and the weights stay in registers.
import { bitsOf, type VectorCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES, type Value } from '@tsdnn/kernel/lean';
import type { Access } from '../../problem/access.js';
import { type Expression, linearsOf, nodesOf, type Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, isPerPoint, type Problem } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';

const BYTES_IN_A_WORD = 4;
const ONES = 0x01010101;
const SIGN_SHIFT = 128;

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

function withoutConversion(expression: Expression): Expression {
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
    taps[1] <= BYTES_IN_A_WORD &&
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

/** One column of the input under a strip of rows. */
export interface InputColumn {
  /** Whether it is within the input. */
  readonly isInside: Value;
  /** Its element in an input row, which is zero in the padding. Call it only where `isInside` holds. */
  at(row: number): Value;
}

/** Takes the last column of the next window, and hands that window's sums to `use`. */
export type Slide = (column: InputColumn, use: (sumOf: (row: number) => Value) => void) => void;

/** Keeps the sums of all the windows that cover the present column. `weights` are by row and column. */
export function slideSums(
  context: KernelContext,
  { taps }: SlidingWindow,
  rows: number,
  weights: readonly (readonly Value[])[],
): Slide {
  const { builder } = context;
  const [[{ type, lanes }]] = weights;
  const zero = builder.constant(type, 0, lanes);
  const windows = Array.from({ length: taps[1] }, () => Array.from({ length: rows }, () => builder.variable(zero)));
  const addTo = (sum: Value, input: Value, weight: Value): void => {
    const total = builder.read(sum);
    builder.write(
      sum,
      type === 's32' ? builder.add(builder.mul(input, weight), total) : builder.fma(input, weight, total),
    );
  };
  return (column, use) => {
    builder.if(column.isInside, () => {
      for (let row = 0; row < rows + taps[0] - 1; row++) {
        const input = column.at(row);
        if (input.constant === 0) continue;
        windows.forEach((sums, ahead) => {
          for (const [own, sum] of sums.entries()) {
            const weight = weights[row - own]?.[taps[1] - 1 - ahead];
            if (weight) addTo(sum, input, weight);
          }
        });
      }
    });
    use((row) => builder.read(windows[0][row]));
    windows.forEach((sums, ahead) => {
      for (const [row, sum] of sums.entries()) {
        builder.write(sum, ahead + 1 < windows.length ? builder.read(windows[ahead + 1][row]) : zero);
      }
    });
  };
}

/** Keeps the latest bytes of each input row in a word, so that one dot product takes a whole row of taps. */
export function slideWords(
  context: KernelContext,
  { source, taps }: SlidingWindow,
  rows: number,
  weights: readonly (readonly Value[])[],
): Slide {
  const { builder } = context;
  const [[{ lanes }]] = weights;
  const zero = builder.constant('s32', 0, lanes);
  const weightWords = weights.map((row) =>
    row.reduce((word, weight) => builder.or(builder.shiftLeft(word, 8), builder.and(weight, 0xff)), zero),
  );
  // Signed inputs are raised, padding and all, and each sum starts lower by what that adds.
  const shift = source.dtype === 's8' ? SIGN_SHIFT : 0;
  const total = weightWords.reduce((sum, word) => builder.dot('dotBytes', ONES, word, sum), zero);
  const start = shift === 0 ? zero : builder.mul(total, -shift);
  const words = Array.from({ length: rows + taps[0] - 1 }, () => builder.variable(zero));
  const push = (byteAt: (row: number) => Value): void =>
    words.forEach((word, row) => {
      const byte = shift === 0 ? byteAt(row) : builder.add(byteAt(row), shift);
      const moved = builder.shiftLeft(builder.read(word), 8);
      builder.write(word, byte.constant === 0 ? moved : builder.or(moved, byte));
    });
  return (column, use) => {
    builder.if(
      column.isInside,
      () => push(column.at),
      () => push(() => zero),
    );
    use((row) =>
      weightWords.reduce(
        (sum, weight, tap) => builder.dot('dotBytes', builder.read(words[row + tap]), weight, sum),
        start,
      ),
    );
  };
}
