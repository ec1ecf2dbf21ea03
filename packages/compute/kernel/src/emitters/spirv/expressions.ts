// The pure operations of the IR as SPIR-V instructions.
import { UnimplementedError } from '@tsdnn/core';
import { laneList, patternHasLane, type Value } from '../../ir/kernel-function.js';
import { isFloat, type Operation, type ScalarType } from '../../ir/operations.js';
import { Decoration, Op, OpenClStd } from './enumerants.js';
import { type FunctionWriter, scalarOf, type ValueType } from './function-writer.js';
import type { Id } from './module-writer.js';

/** By the type of the first operand. `f32` serves `f64` too, and `otherwise` the types that are not named. */
type Opcodes = Partial<Record<ScalarType | 'otherwise', number>>;

const OPCODES: Partial<Record<Operation, Opcodes>> = {
  add: { f32: Op.FAdd, otherwise: Op.IAdd },
  sub: { f32: Op.FSub, otherwise: Op.ISub },
  mul: { f32: Op.FMul, otherwise: Op.IMul },
  // An index dividend is never negative, and unsigned division is the shorter.
  div: { f32: Op.FDiv, index: Op.UDiv, s64: Op.SDiv },
  rem: { index: Op.UMod, s64: Op.SRem },
  and: { bool: Op.LogicalAnd, otherwise: Op.BitwiseAnd },
  or: { bool: Op.LogicalOr, otherwise: Op.BitwiseOr },
  xor: { otherwise: Op.BitwiseXor },
  shiftLeft: { s32: Op.ShiftLeftLogical },
  shiftRight: { s32: Op.ShiftRightArithmetic },
  lt: { f32: Op.FOrdLessThan, otherwise: Op.SLessThan },
  le: { f32: Op.FOrdLessThanEqual, otherwise: Op.SLessThanEqual },
  eq: { f32: Op.FOrdEqual, otherwise: Op.IEqual },
  ne: { f32: Op.FUnordNotEqual, otherwise: Op.INotEqual },
  select: { bool: Op.Select },
  bitcast: { otherwise: Op.Bitcast },
  pack: { otherwise: Op.CompositeConstruct },
  read: { otherwise: Op.Load },
};

const LIBRARY_CALLS: Partial<Record<Operation, number>> = {
  fma: OpenClStd.fma,
  abs: OpenClStd.fabs,
  sqrt: OpenClStd.sqrt,
  floor: OpenClStd.floor,
  round: OpenClStd.rint,
};

export function writeExpression(writer: FunctionWriter, instruction: Value): Id {
  const { operation, type, lanes, immediate } = instruction;
  const operands = instruction.operands.map((operand) => writer.idOf(operand));
  const [a, b] = operands;
  const [first] = instruction.operands;
  const byLane = (part: (lane: number) => Id): Id =>
    writer.compute(Op.CompositeConstruct, instruction, ...laneList(lanes).map(part));
  const call = LIBRARY_CALLS[operation];
  if (call !== undefined) return writer.compute(Op.ExtInst, instruction, writer.library, call, ...operands);
  switch (operation) {
    case 'min':
    case 'max': {
      // The library's functions of these names treat NaN and signed zero in their own ways.
      const ordered = operation === 'min' ? [a, b] : [b, a];
      const takesFirst = writer.compute(opcodeOf('lt', type), { type: 'bool', lanes }, ...ordered);
      return writer.compute(Op.Select, instruction, takesFirst, a, b);
    }
    case 'not':
      return writeNot(writer, instruction, a);
    case 'xor':
      if (type !== 'bool') return writer.compute(opcodeOf(operation, type), instruction, a, b);
      return writer.compute(Op.Select, instruction, a, writeNot(writer, instruction, b), b);
    case 'shiftLeft':
    case 'shiftRight':
      return writer.compute(opcodeOf(operation, type), instruction, a, writer.constant(instruction, immediate));
    case 'convert':
      return writeConversion(writer, a, first.type, instruction);
    case 'splat':
      return byLane(() => a);
    case 'extract':
      return writer.extract(first, immediate);
    case 'swapLanes':
      return writer.compute(Op.VectorShuffle, instruction, a, a, ...laneList(lanes).map((lane) => lane ^ immediate));
    case 'laneNumbers':
      return writer.constant(instruction, (lane) => lane);
    case 'firstLanes':
      return byLane((lane) => writer.compute(Op.SLessThan, scalarOf('bool'), writer.constant(first, lane), a));
    case 'lanePattern':
      return writer.constant(instruction, (lane) => Number(patternHasLane(instruction, lane)));
    default:
      return writer.compute(opcodeOf(operation, first.type), instruction, ...operands);
  }
}

function opcodeOf(operation: Operation, type: ScalarType): number {
  const opcode = OPCODES[operation]?.[type === 'f64' ? 'f32' : type] ?? OPCODES[operation]?.otherwise;
  if (opcode === undefined) throw new UnimplementedError(`SPIR-V has no instruction for ${operation} on ${type}`);
  return opcode;
}

/** Intel's GPU compiler of 2022, which Debian 12 ships, crashes on OpLogicalNot, and on OpLogicalNotEqual of vectors. */
function writeNot(writer: FunctionWriter, type: ValueType, operand: Id): Id {
  return writer.compute(Op.Select, type, operand, writer.constant(type, 0), writer.constant(type, 1));
}

function writeConversion(writer: FunctionWriter, operand: Id, from: ScalarType, to: ValueType): Id {
  if (isFloat(to.type)) return writer.compute(isFloat(from) ? Op.FConvert : Op.ConvertSToF, to, operand);
  if (!isFloat(from)) return writer.resize(operand, from, to);
  const result = writer.compute(Op.ConvertFToS, to, operand);
  // A plain conversion out of range is undefined, which would let the compiler drop a clamp that follows it.
  writer.module.decorate(result, Decoration.SaturatedConversion);
  return result;
}
