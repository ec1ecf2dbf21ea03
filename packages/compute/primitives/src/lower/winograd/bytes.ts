// Winograd's F(4, 3) on bytes, exactly. At the points 0, 1, -1, 2, -1/2 and infinity, both transformed factors of a
// square tile fit 16 bits, and the result comes out 900 times too large. Sums may wrap around: the odd part of 900
// has an inverse modulo 2³², so only two bits are lost. Two channels share a word, and go through each sum together.
import type { DataType } from '@tsdnn/core';
import { apply, type Expression } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import type { View } from '../../problem/view.js';
import type { Transforms } from './transforms.js';

export const BYTE_TILE = 4;
export const BYTE_TAPS = 3;

/** With more input channels, a result might not fit the 30 bits that are left. */
export const MOST_BYTE_CHANNELS = Math.floor(2 ** 29 / (BYTE_TAPS ** 2 * 255 * 128));

const INVERSE_OF_225 = 0x87654321;
const LOW_SIGN = 0x8000;

const sum = (...terms: Expression[]): Expression => terms.reduce((total, term) => apply('add', [total, term]));
const less = (first: Expression, second: Expression): Expression => apply('sub', [first, second]);
const times = (factor: number, term: Expression): Expression =>
  Number.isInteger(Math.log2(factor)) ? apply('shift', [term], Math.log2(factor)) : apply('mul', [term, factor]);

export const BYTE_TRANSFORMS: Transforms = {
  input(inputs): Expression[] {
    // As polynomials, these are multiples of x² - 1, and `quadratic` those of (x - 2)(2x + 1).
    const steps = inputs.slice(2).map((later, at) => less(later, inputs[at]));
    const doubled = steps.map((step) => sum(step, step));
    const [first, second] = [1, 2].map((at) => less(doubled[at], times(3, inputs[at + 1])));
    const end = (at: number): Expression => less(less(doubled[at + 2], doubled[at]), times(3, steps[at + 1]));
    return [
      end(0),
      sum(second, first),
      less(second, first),
      sum(doubled[2], steps[1]),
      less(steps[2], doubled[1]),
      end(1),
    ];
  },
  filter([first, middle, last]): Expression[] {
    const [ends, doubled] = [sum(first, last), sum(middle, middle)];
    return [
      times(15, first),
      times(-5, sum(ends, middle)),
      times(5, less(ends, middle)),
      sum(first, doubled, times(4, last)),
      less(less(doubled, last), times(4, first)),
      times(15, last),
    ];
  },
  output([zero, one, minusOne, two, half, infinity]): Expression[] {
    const [falling, rising] = [less(two, times(2, half)), sum(two, two, half)];
    const [fallen, risen] = [falling, rising].map((term) => sum(term, term));
    const [second, third] = [sum(less(one, minusOne), fallen), sum(one, minusOne, risen)];
    return [less(sum(third, zero), sum(fallen, falling)), second, third, sum(second, infinity, sum(risen, rising))];
  },
};

/** Two bytes of `word` in the form that the transforms take. */
export function bytePair(word: Expression, half: Expression | number, format: DataType): Expression {
  return { ...apply('spreadBytes', [word, half]), format } as Expression;
}

/** A transformed pair as two 16-bit integers. A negative lower one has borrowed from the upper. */
export function asShorts(pair: Expression): Expression {
  return apply('flip', [apply('add', [pair, LOW_SIGN])], LOW_SIGN);
}

/** The convolution, from what the output transform gives. */
export function exactResult(transformed: Expression): Expression {
  return apply('shift', [apply('mul', [transformed, INVERSE_OF_225])], -2);
}

/** Bytes with their channels last as 16-bit elements, for raw access, if each pixel starts one. */
export function channelPairs(view: View): View | undefined {
  const [batch, channels, ...sizes] = view.shape;
  const steps = [
    view.offset,
    ...view.strides.map((stride, axis) => (axis === 1 ? 2 : view.shape[axis] === 1 ? 0 : stride)),
  ];
  if (![channels, ...steps].every((step) => extent.isMultiple(step, 2))) return undefined;
  const [offset, ...strides] = steps.map((step) => extent.floorDivide(step, 2));
  return { ...view, dtype: 'bf16', shape: [batch, extent.floorDivide(channels, 2), ...sizes], strides, offset };
}
