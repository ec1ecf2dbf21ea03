// Range analysis: bounds on integers, which remove checks that cannot fail and choose the width of indices.
import { type Block, type Value, walk } from '../ir/kernel-function.js';
import { LIMIT_32 } from '../ir/operations.js';

/** Past this, a bound is no longer exact in a JavaScript number, and an `s64` may be about to wrap. */
const EXACT_LIMIT = 2 ** 52;

/** Sets the bounds of a new `index` or `s64` from those of its operands. */
export function inferRange(value: Value): void {
  const [minimum, maximum] = rangeOf(value);
  const isExact = minimum >= -EXACT_LIMIT && maximum <= EXACT_LIMIT;
  // A constant or a clamp neither rounds nor wraps, so its bounds stand however far out they are.
  if (isExact || value.operation === 'constant' || value.operation === 'min' || value.operation === 'max') {
    value.minimum = minimum;
    value.maximum = maximum;
  }
}

function rangeOf({ operation, operands, immediate }: Value): [number, number] {
  const [a, b, c] = operands;
  switch (operation) {
    case 'constant':
      return [immediate, immediate];
    case 'add':
      return [a.minimum + b.minimum, a.maximum + b.maximum];
    case 'address':
      return [a.minimum + immediate, a.maximum + immediate];
    case 'sub':
      return [a.minimum - b.maximum, a.maximum - b.minimum];
    case 'mul': {
      const corners = [a.minimum * b.minimum, a.minimum * b.maximum, a.maximum * b.minimum, a.maximum * b.maximum];
      return [Math.min(...corners), Math.max(...corners)];
    }
    case 'div':
      if (a.type !== 'index') break;
      return [Math.floor(Math.max(a.minimum, 0) / b.maximum), Math.floor(a.maximum / Math.max(b.minimum, 1))];
    case 'rem':
      if (a.type !== 'index') break;
      return [0, Math.min(a.maximum, b.maximum - 1)];
    case 'and':
      // Either operand that is never negative bounds the result.
      return [0, Math.min(a.minimum < 0 ? Infinity : a.maximum, b.minimum < 0 ? Infinity : b.maximum)];
    case 'or':
    case 'xor':
      if (a.minimum < 0 || b.minimum < 0) break;
      return [0, a.maximum + b.maximum];
    case 'min':
      return [Math.min(a.minimum, b.minimum), Math.min(a.maximum, b.maximum)];
    case 'max':
      return [Math.max(a.minimum, b.minimum), Math.max(a.maximum, b.maximum)];
    case 'select':
      return [Math.min(b.minimum, c.minimum), Math.max(b.maximum, c.maximum)];
    case 'convert':
      return a.type === 's32' ? [-LIMIT_32, LIMIT_32 - 1] : [a.minimum, a.maximum];
    case 'loop': {
      const last = b.maximum - 1;
      // From a known start, the counter only takes whole steps.
      const slack = a.minimum === a.maximum ? (last - a.minimum) % immediate : 0;
      return [a.minimum, Math.max(a.minimum, last - slack)];
    }
  }
  return [-Infinity, Infinity];
}

export function chooseIndexBits(body: Block): 32 | 64 {
  let largest = 0;
  walk(body, (instruction) => {
    // An access adds its offset and lanes to an index, and a loop counter ends one step past its bound.
    const isOffset = instruction.buffer !== undefined || instruction.operation === 'loop';
    const reach = isOffset ? Math.abs(instruction.immediate) + instruction.lanes : 0;
    for (const { type, minimum, maximum } of [instruction, ...instruction.operands]) {
      if (type === 'index') largest = Math.max(largest, reach - minimum - 1, reach + maximum);
    }
  });
  return largest < LIMIT_32 ? 32 : 64;
}
