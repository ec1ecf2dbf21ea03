// The sums of a depthwise convolution's windows while they slide along a few rows. Each input is loaded and converted
// once for all the windows of those rows, and the weights stay in registers.
import type { Value } from '@tsdnn/kernel';
import type { KernelContext } from '../context.js';
import { ONES, SIGN_SHIFT } from '../products.js';
import type { SlidingWindow } from './sliding-window.js';

/** One column of the input under a strip of rows. */
export interface InputColumn {
  /** Whether it is within the input. */
  readonly isInside: Value;
  /** Its element in an input row, which is zero in the padding. Call it only where `isInside` holds. */
  at(row: number): Value;
}

/** Takes the last column of the next window, and hands that window's sums to `use`. */
type Slide = (column: InputColumn, use: (sumOf: (row: number) => Value) => void) => void;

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
