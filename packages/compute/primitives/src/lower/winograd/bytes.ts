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
const BOTH_HALVES = 0x0001_0001;
const BYTE_SIGNS = 0x80 * BOTH_HALVES;

interface Arithmetic {
  sum(...terms: Expression[]): Expression;
  less(first: Expression, second: Expression): Expression;
}

function arithmeticOf(add: 'add' | 'addShorts', subtract: 'sub' | 'subShorts'): Arithmetic {
  return {
    sum: (...terms) => terms.reduce((total, term) => apply(add, [total, term])),
    less: (first, second) => apply(subtract, [first, second]),
  };
}

const SHORTS = arithmeticOf('addShorts', 'subShorts');
const WORDS = arithmeticOf('add', 'sub');

function times(factor: number, shorts: Expression): Expression {
  return apply('mulShorts', [shorts, (factor & 0xffff) * BOTH_HALVES]);
}

export const BYTE_TRANSFORMS: Transforms = {
  input(inputs): Expression[] {
    const { sum, less } = SHORTS;
    // As polynomials, the steps are multiples of x² - 1, and `first` and `second` of (x - 2)(2x + 1).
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
    const { sum, less } = SHORTS;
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
    const { sum, less } = WORDS;
    const [falling, rising] = [less(two, sum(half, half)), sum(two, two, half)];
    const [fallen, risen] = [falling, rising].map((term) => sum(term, term));
    const [second, third] = [sum(less(one, minusOne), fallen), sum(one, minusOne, risen)];
    return [less(sum(third, zero), sum(fallen, falling)), second, third, sum(second, infinity, sum(risen, rising))];
  },
};

/** The two low bytes of `word` as two 16-bit integers. */
export function bytePair(word: Expression, dtype: DataType): Expression {
  const unsigned = apply('widenBytes', [word]);
  return dtype === 's8' ? apply('subShorts', [apply('flip', [unsigned], BYTE_SIGNS), BYTE_SIGNS]) : unsigned;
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
