// The operations of the IR that touch neither memory nor control flow, one lane at a time.
import { UnimplementedError } from '@tsdnn/core';
import { laneList, patternHasLane, type Value } from '../../ir/kernel-function.js';
import { isFloat, isSpecialFloat, type Operation } from '../../ir/operations.js';
import { scalarName } from '../gpu/signature.js';
import { type Assembly, literal, type PtxType } from './assembly.js';
import { divideFloat, divideIndex } from './division.js';
import { lowHalfOf, maskBits, rejoined, shiftLeft } from './fields.js';
import { SPECIAL_INSTRUCTIONS, type SpecialInstruction } from './special-floats.js';

type Opcodes = Partial<Record<Operation, string>>;

function comparisons(type: PtxType): Opcodes {
  return { lt: `setp.lt.${type}`, le: `setp.le.${type}`, eq: `setp.eq.${type}`, ne: `setp.ne.${type}` };
}

function integerOpcodes(bits: 32 | 64): Opcodes {
  return {
    ...comparisons(`s${bits}`),
    add: `add.s${bits}`,
    sub: `sub.s${bits}`,
    mul: `mul.lo.s${bits}`,
    div: `div.s${bits}`,
    rem: `rem.s${bits}`,
    min: `min.s${bits}`,
    max: `max.s${bits}`,
    and: `and.b${bits}`,
    or: `or.b${bits}`,
    xor: `xor.b${bits}`,
  };
}

/** With `.rn` spelled out, the driver never fuses a `mul` and an `add`. */
function floatOpcodes(type: 'f32' | 'f64'): Opcodes {
  return {
    ...comparisons(type),
    ne: `setp.neu.${type}`,
    add: `add.rn.${type}`,
    sub: `sub.rn.${type}`,
    mul: `mul.rn.${type}`,
    div: `div.rn.${type}`,
    fma: `fma.rn.${type}`,
    abs: `abs.${type}`,
    sqrt: `sqrt.rn.${type}`,
    floor: `cvt.rmi.${type}.${type}`,
    round: `cvt.rni.${type}.${type}`,
  };
}

/** The operations that are one instruction with the same operands, by the type of those. */
const OPCODES: Readonly<Record<PtxType, Opcodes>> = {
  pred: { and: 'and.pred', or: 'or.pred', xor: 'xor.pred', not: 'not.pred' },
  b16: {},
  s32: integerOpcodes(32),
  s64: integerOpcodes(64),
  f32: floatOpcodes('f32'),
  f64: floatOpcodes('f64'),
};

/** The truth table of `(a & b) ^ c`. */
const AND_THEN_XOR = '0x6a';

const AXIS_NAMES = 'xyz';

const LAST_WARP_LANE = 31;
/** The mask may name threads that a small group lacks. */
export const WHOLE_WARP = '0xffffffff';

export function emitArithmetic(assembly: Assembly, instruction: Value): void {
  const operands = instruction.operands.map((operand) => assembly.lanesOf(operand));
  const lanes = laneList(instruction.lanes).map(
    (lane) =>
      findLane(instruction, operands, lane) ??
      computeLane(
        assembly,
        instruction,
        operands.map((operand) => operand[lane] ?? operand[0]),
        lane,
      ),
  );
  assembly.define(instruction, lanes);
}

export function convert(assembly: Assembly, to: PtxType, from: PtxType, operand: string): string {
  if (to === from) return operand;
  const [toFloat, fromFloat] = [to, from].map((type) => type === 'f32' || type === 'f64');
  // An f32 widens exactly, and then PTX allows no rounding to be named.
  const rounding = toFloat ? (from === 'f32' ? '' : '.rn') : fromFloat ? '.rzi' : '';
  return assembly.compute(to, `cvt${rounding}.${to}.${from}`, operand);
}

/** Gives the lane if it needs no instruction, being a constant or some operand's lane. */
function findLane(instruction: Value, operands: readonly (readonly string[])[], lane: number): string | undefined {
  switch (instruction.operation) {
    case 'splat':
      return operands[0][0];
    case 'pack':
      return operands[lane][0];
    case 'extract':
      return operands[0][instruction.immediate];
    case 'swapLanes':
      return operands[0][lane ^ instruction.immediate];
    case 'laneNumbers':
      return literal('s32', lane);
    case 'lanePattern':
      return literal('pred', Number(patternHasLane(instruction, lane)));
    default:
      return undefined;
  }
}

function computeSpecial(assembly: Assembly, special: SpecialInstruction, given: readonly string[]): string {
  const operands = given.map((operand, at) =>
    special.operands[at] === 'b16' ? lowHalfOf(assembly, operand) : operand,
  );
  const result = assembly.compute(special.result, special.opcode, ...operands);
  return special.result === 'b16' ? assembly.compute('s32', 'cvt.u32.u16', result) : result;
}

function computeLane(assembly: Assembly, instruction: Value, operands: readonly string[], lane: number): string {
  const { operation, immediate } = instruction;
  const type = assembly.typeOf(instruction.type);
  const from = instruction.operands[0]?.type;
  const [a, b, c] = operands;
  if (isSpecialFloat(operation)) return computeSpecial(assembly, SPECIAL_INSTRUCTIONS[operation], operands);
  switch (operation) {
    case 'scalar':
      // A 32-bit index is the parameter's low half.
      return assembly.compute(type, `ld.param.${type}`, `[${scalarName(immediate)}]`);
    case 'group':
    case 'thread': {
      const special = `%${operation === 'group' ? 'ctaid' : 'tid'}.${AXIS_NAMES[immediate]}`;
      return convert(assembly, type, 's32', assembly.compute('s32', 'mov.u32', special));
    }
    case 'variable':
    case 'read':
      // A copy, which later writes leave alone. The driver's register allocator removes it where it can.
      return assembly.compute(type, `mov.${type}`, a);
    case 'bitcast':
      return assembly.compute(type, 'mov.b32', a);
    case 'convert':
      return convert(assembly, type, assembly.typeOf(from), a);
    case 'and':
      if (type !== 's32' || instruction.operands[1].constant === undefined) break;
      return maskBits(assembly, a, b);
    case 'xor': {
      const masked = instruction.operands[1].constant === undefined ? undefined : assembly.masked.get(a);
      // The driver would not join two operations that both have a constant.
      if (masked) return assembly.compute(type, 'lop3.b32', ...masked, b, AND_THEN_XOR);
      break;
    }
    case 'or':
      return rejoined(assembly, a, b) ?? assembly.compute(type, OPCODES[type].or as string, a, b);
    case 'shiftLeft':
      return shiftLeft(assembly, a, immediate);
    case 'shiftRight':
      return assembly.compute(type, 'shr.s32', a, immediate);
    case 'swapThreads':
      return assembly.compute(type, 'shfl.sync.bfly.b32', a, immediate, LAST_WARP_LANE, WHOLE_WARP);
    case 'select':
      return assembly.compute(type, `selp.${type}`, b, c, a);
    case 'firstLanes':
      return assembly.compute(type, `setp.gt.${assembly.indexType}`, a, lane);
    case 'div':
    case 'rem': {
      const quick =
        from === 'index' ? divideIndex(assembly, instruction) : divideFloat(assembly, a, instruction.operands[1]);
      if (quick) return quick;
      break;
    }
    case 'min':
    case 'max': {
      if (!isFloat(instruction.type)) break;
      // The instructions of these names would drop a NaN.
      const takesFirst = assembly.compute('pred', `setp.${operation === 'min' ? 'lt' : 'gt'}.${type}`, a, b);
      return assembly.compute(type, `selp.${type}`, a, b, takesFirst);
    }
  }
  const opcode = OPCODES[assembly.typeOf(from)][operation];
  if (!opcode) throw new UnimplementedError(`the operation ${operation} on ${from} has no PTX instruction`);
  return assembly.compute(type, opcode, ...operands);
}
