// Range analysis: bounds on integers, which remove checks that cannot fail and choose the width of indices.
import type { Block, Value } from '../ir/kernel-function.js';
import { LIMIT_32 } from '../ir/operations.js';

/** Past this, a bound is no longer exact in a JavaScript number, and an `s64` may be about to wrap. */
const EXACT_LIMIT = 2 ** 52;

/** Sets the bounds of a new `index` or `s64` from those of its operands. */
export function inferRange(value: Value): void {
  const { operation, operands, immediate } = value;
  if (operation === 'constant') setRange(value, immediate, immediate);
  else if (operation === 'select') {
    const [, b, c] = operands;
    setExactRange(value, Math.min(b.minimum, c.minimum), Math.max(b.maximum, c.maximum));
  } else if (operands.length === 2) inferFromPair(value, operands[0], operands[1]);
  else if (operation === 'address') {
    setExactRange(value, operands[0].minimum + immediate, operands[0].maximum + immediate);
  } else if (operation === 'convert') {
    if (operands[0].type === 's32') setRange(value, -LIMIT_32, LIMIT_32 - 1);
    else setExactRange(value, operands[0].minimum, operands[0].maximum);
  }
}

/** A constant or a clamp neither rounds nor wraps, so its bounds stand however far out they are. */
function setRange(value: Value, minimum: number, maximum: number): void {
  value.minimum = minimum;
  value.maximum = maximum;
}

function setExactRange(value: Value, minimum: number, maximum: number): void {
  if (minimum >= -EXACT_LIMIT && maximum <= EXACT_LIMIT) setRange(value, minimum, maximum);
}

function inferFromPair(value: Value, a: Value, b: Value): void {
  switch (value.operation) {
    case 'add':
      setExactRange(value, a.minimum + b.minimum, a.maximum + b.maximum);
      break;
    case 'sub':
      setExactRange(value, a.minimum - b.maximum, a.maximum - b.minimum);
      break;
    case 'mul': {
      const corners = [a.minimum * b.minimum, a.minimum * b.maximum, a.maximum * b.minimum, a.maximum * b.maximum];
      setExactRange(value, Math.min(...corners), Math.max(...corners));
      break;
    }
    case 'div':
      if (a.type !== 'index') break;
      setExactRange(
        value,
        Math.floor(Math.max(a.minimum, 0) / b.maximum),
        Math.floor(a.maximum / Math.max(b.minimum, 1)),
      );
      break;
    case 'rem':
      if (a.type === 'index') setExactRange(value, 0, Math.min(a.maximum, b.maximum - 1));
      break;
    case 'and':
      // Either operand that is never negative bounds the result.
      setExactRange(value, 0, Math.min(a.minimum < 0 ? Infinity : a.maximum, b.minimum < 0 ? Infinity : b.maximum));
      break;
    case 'or':
    case 'xor':
      if (a.minimum >= 0 && b.minimum >= 0) setExactRange(value, 0, a.maximum + b.maximum);
      break;
    case 'min':
      setRange(value, Math.min(a.minimum, b.minimum), Math.min(a.maximum, b.maximum));
      break;
    case 'max':
      setRange(value, Math.max(a.minimum, b.minimum), Math.max(a.maximum, b.maximum));
      break;
    case 'loop': {
      const last = b.maximum - 1;
      // From a known start, the counter only takes whole steps.
      const slack = a.minimum === a.maximum ? (last - a.minimum) % value.immediate : 0;
      setExactRange(value, a.minimum, Math.max(a.minimum, last - slack));
    }
  }
}

export function chooseIndexBits(body: Block): 32 | 64 {
  return fitsWords(body) ? 32 : 64;
}

function fitsWords(block: Block): boolean {
  for (let at = 0; at < block.length; at++) {
    const instruction = block[at];
    const { operands } = instruction;
    // An access adds its offset and lanes to an index, and a loop counter ends one step past its bound.
    const isOffset = instruction.buffer !== undefined || instruction.operation === 'loop';
    const reach = isOffset ? Math.abs(instruction.immediate) + instruction.lanes : 0;
    if (instruction.type === 'index' && !fitsWord(instruction, reach)) return false;
    for (let next = 0; next < operands.length; next++) {
      if (operands[next].type === 'index' && !fitsWord(operands[next], reach)) return false;
    }
    if (instruction.body && !(fitsWords(instruction.body) && fitsWords(instruction.otherwise ?? []))) return false;
  }
  return true;
}

function fitsWord({ minimum, maximum }: Value, reach: number): boolean {
  return minimum - reach >= -LIMIT_32 && maximum + reach < LIMIT_32;
}
