// Selection for arithmetic on `f32` and `s32`, which is the same for scalars and vectors.
import type { Value } from '../../../ir/kernel-function.js';
import type { Operation } from '../../../ir/operations.js';
import { type Opcode, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { AVX2, AVX512, LANES } from '../opcodes.js';
import { maskFor } from './masks.js';
import { type Selector, unsupported } from './selector.js';
import { isPrivateSwap, LANES_IN_128_BITS, swapInto, swapLanes } from './swaps.js';

const FLOAT_OPCODES = new Map<Operation, Opcode>([
  ['add', LANES.addFloat],
  ['sub', LANES.subFloat],
  ['mul', LANES.mulFloat],
  ['div', LANES.divFloat],
  ['min', LANES.minFloat],
  ['max', LANES.maxFloat],
  ['fma', LANES.fma],
  ['dotBfloats', AVX512.dotBfloats],
  ['sqrt', LANES.sqrt],
]);

const INTEGER_OPCODES = new Map<Operation, Opcode>([
  ['add', LANES.addInteger],
  ['sub', LANES.subInteger],
  ['mul', LANES.mulInteger],
  ['min', LANES.minInteger],
  ['max', LANES.maxInteger],
  ['dotBytes', LANES.dotBytes],
  ['addShorts', LANES.addShorts],
  ['subShorts', LANES.subShorts],
  ['mulShorts', LANES.mulShorts],
  ['dotHalves', LANES.dotHalves],
  ['dotShorts', LANES.dotShorts],
  ['and', LANES.and],
  ['or', LANES.or],
  ['xor', LANES.xor],
  ['shiftLeft', LANES.shiftLeft],
  ['shiftRight', LANES.shiftRight],
]);

/** Modes of `vroundps` that depend on no setting and raise no exception. */
export const ROUNDING_MODES = { round: 0b1000, floor: 0b1001 };
const HALF_BITS = 16;
/** For `fixUp`: both kinds of NaN come through, and other numbers change nothing. */
const PASS_NANS = 0x11;

/** For `vpshufb`: the first two bytes, each followed by a zero, and what moves that on by a lane. */
const LOW_BYTES_APART = 0x80_01_80_00;
const NEXT_LANE = 0x00_04_00_04;

const ALL_BUT_SIGN = 0x7fffffff;

export function selectVector(selector: Selector, value: Value): VirtualRegister {
  const { operation, operands, immediate } = value;
  if (operation === 'roundBfloat') return selector.compute(LANES.fromWords, VECTOR, [packBfloats(selector, value)]);
  if (operation === 'widenBytes') return widenBytes(selector, operands[0]);
  if (operation === 'select') return blend(selector, value);
  if (operation === 'shiftLeft' && immediate === HALF_BITS && selector.packedWords.has(operands[0])) {
    return raiseWords(selector, selector.packedWords.get(operands[0]) as VirtualRegister);
  }
  const opcode = (value.type === 'f32' ? FLOAT_OPCODES : INTEGER_OPCODES).get(operation);
  if (opcode) return selector.arithmetic(opcode, value, immediate);
  if (operation === 'lookUp' && selector.avx512) {
    const words = new Int32Array(Float32Array.from(value.detail as number[]).buffer);
    return selector.compute(LANES.permute32, VECTOR, [
      selector.register(operands[0]),
      selector.byLane((lane) => words[lane]),
    ]);
  }
  if (operation === 'laneNumbers') return selector.byLane((lane) => lane);
  if (operation === 'swapLanes' && immediate < selector.lanes) return swapLanes(selector, value);
  if (operation === 'extract' && immediate === 0) return selector.arithmetic(LANES.broadcast, value);
  if (value.type === 'f32') {
    if (operation === 'floor' || operation === 'round') {
      return selector.arithmetic(LANES.round, value, ROUNDING_MODES[operation]);
    }
    if (operation === 'abs') {
      return selector.compute(LANES.and, VECTOR, [selector.register(operands[0]), selector.uniform(ALL_BUT_SIGN)]);
    }
  }
  throw unsupported(value);
}

/** The results of a `roundBfloat`, side by side. A store takes them so, and the widened ones are then dropped. */
export function packBfloats(selector: Selector, { operands }: Value): VirtualRegister {
  return selector.compute(AVX512.toBfloats, VECTOR, [selector.register(operands[0])]);
}

/** Puts each word in the upper half of its lane, as for a `bf16`. The zeros come from behind the words. */
function raiseWords(selector: Selector, packed: VirtualRegister): VirtualRegister {
  const order = selector.byLane((lane) => (lane << HALF_BITS) | selector.lanes);
  return selector.compute(AVX512.permute16, VECTOR, [order, packed]);
}

function widenBytes(selector: Selector, pairs: Value): VirtualRegister {
  const packed = selector.packedWords.get(pairs);
  if (packed) return selector.compute(LANES.bytesToShorts, VECTOR, [packed]);
  const order = selector.byLane((lane) => (LOW_BYTES_APART + (lane % LANES_IN_128_BITS) * NEXT_LANE) | 0);
  return selector.compute(AVX2.shuffleBytes, VECTOR, [selector.register(pairs), order]);
}

function blend(selector: Selector, { operands: [condition, ifTrue, ifFalse] }: Value): VirtualRegister {
  const { operation, operands } = condition;
  if (selector.avx512 && operation === 'ne' && ifTrue.type === 'f32' && operands.every((side) => side === ifTrue)) {
    const sources = [selector.register(ifFalse), selector.register(ifTrue), selector.uniform(PASS_NANS)];
    return selector.compute(AVX512.fixUp, VECTOR, sources);
  }
  const pattern = selector.patternOf(condition);
  if (pattern !== undefined) {
    const shuffled =
      (isPrivateSwap(selector, ifTrue) && swapInto(selector, ifFalse, ifTrue, pattern)) ||
      (isPrivateSwap(selector, ifFalse) && swapInto(selector, ifTrue, ifFalse, pattern ^ selector.allLanes));
    if (shuffled) return shuffled;
  }
  const sources = [selector.register(ifFalse), selector.register(ifTrue)];
  if (!selector.avx512 && pattern !== undefined) return selector.compute(AVX2.blendByPattern, VECTOR, sources, pattern);
  sources.push(maskFor(selector, condition));
  return selector.compute((selector.avx512 ? AVX512 : AVX2).blend, VECTOR, sources);
}
