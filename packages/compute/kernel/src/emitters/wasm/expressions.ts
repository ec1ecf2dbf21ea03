// The operations that compute a value from their operands. Each leaves its result on the stack.
import { UnimplementedError } from '@tsdnn/core';
import { laneList, patternHasLane, type Value } from '../../ir/kernel-function.js';
import type { Operation } from '../../ir/operations.js';
import type { BinaryWriter } from './binary-writer.js';
import type { FunctionWriter } from './function-writer.js';
import { CONTROL, DIRECT, LANE_BYTES, LANES, REINTERPRET_AS, RELAXED, type Shape, VECTOR } from './opcodes.js';

export function opcodeOf(operation: Operation, shape: Shape): number {
  const opcode = DIRECT[shape][operation];
  if (opcode === undefined) throw new UnimplementedError(`WebAssembly kernels have no ${operation} on ${shape}`);
  return opcode;
}

export function writeExpression(writer: FunctionWriter, value: Value): BinaryWriter {
  const { code } = writer;
  const { operation, operands, immediate } = value;
  const [a] = operands;
  const shape = writer.shapeOf(value);
  switch (operation) {
    case 'variable':
    case 'read':
      return writer.push(a);
    case 'min':
    case 'max':
      return writeExtreme(writer, value, shape);
    case 'fma':
      return writeMultiplyAdd(writer, value, shape);
    case 'shiftLeft':
    case 'shiftRight':
      return writer.push(a).scalar('i32', immediate).instruction(opcodeOf(operation, shape));
    case 'select':
      return writeSelect(writer, value);
    case 'convert':
      if (shape === 'i32x4' && writer.hasRelaxedSimd) return writer.push(a).instruction(RELAXED.truncate);
      return writer.pushAs(a, shape);
    case 'bitcast':
      writer.push(a);
      return shape === 'i32' || shape === 'f32' ? code.instruction(REINTERPRET_AS[shape]) : code;
    case 'splat':
      return writeSplat(writer, a);
    case 'extract':
      return writer.push(a).instruction(shape === 'f32' ? VECTOR.extractFloat : VECTOR.extractInteger, immediate);
    case 'swapLanes':
      return shuffle(writer.push(a, a), (lane) => lane ^ immediate);
    case 'laneNumbers':
      return writer.pushLanes((lane) => lane);
    case 'lanePattern':
      return writer.pushLanes((lane) => -patternHasLane(value, lane));
    case 'firstLanes':
      return writeFirstLanes(writer, a);
    default:
      return writer.push(...operands).instruction(opcodeOf(operation, writer.shapeOf(a ?? value)));
  }
}

/** Takes two vectors from the stack. Their lanes are numbered through. */
function shuffle(code: BinaryWriter, sourceOf: (lane: number) => number): BinaryWriter {
  const bytes = laneList(LANES).flatMap((lane) => laneList(LANE_BYTES).map((at) => sourceOf(lane) * LANE_BYTES + at));
  return code.instruction(VECTOR.shuffle).append(bytes);
}

function writeExtreme(writer: FunctionWriter, { operation, operands: [a, b] }: Value, shape: Shape): BinaryWriter {
  const isMinimum = operation === 'min';
  if (shape === 'i32x4') return writer.push(a, b).instruction(opcodeOf(operation, shape));
  if (shape === 'f32x4') return writer.push(b, a).instruction(isMinimum ? VECTOR.pseudoMinimum : VECTOR.pseudoMaximum);
  const compared = isMinimum ? [a, b] : [b, a];
  return writer
    .push(a, b, ...compared)
    .instruction(opcodeOf('lt', shape))
    .instruction(CONTROL.select);
}

function writeMultiplyAdd(writer: FunctionWriter, { operands }: Value, shape: Shape): BinaryWriter {
  const [a, b, c] = operands;
  if (!writer.hasRelaxedSimd || shape === 'f64') {
    writer.push(a, b).instruction(opcodeOf('mul', shape));
    return writer.push(c).instruction(opcodeOf('add', shape));
  }
  if (shape === 'f32x4') return writer.push(a, b, c).instruction(RELAXED.multiplyAdd);
  // There is no scalar form, and a scalar must round as a lane does.
  for (const operand of operands) writeSplat(writer, operand);
  return writer.code.instruction(RELAXED.multiplyAdd).instruction(VECTOR.extractFloat, 0);
}

function writeSelect(writer: FunctionWriter, { lanes, operands: [condition, a, b] }: Value): BinaryWriter {
  if (lanes === 1) return writer.push(a, b, condition).instruction(CONTROL.select);
  if (condition.operation === 'lanePattern') {
    return shuffle(writer.push(a, b), (lane) => (patternHasLane(condition, lane) ? lane : LANES + lane));
  }
  return writer.push(a, b, condition).instruction(writer.hasRelaxedSimd ? RELAXED.laneSelect : VECTOR.bitSelect);
}

function writeSplat(writer: FunctionWriter, scalar: Value): BinaryWriter {
  const code = writer.push(scalar);
  if (writer.analysis.isBroadcast(scalar)) return code;
  if (scalar.type === 'bool') code.scalar('i32', -1).instruction(opcodeOf('mul', 'i32'));
  return code.instruction(scalar.type === 'f32' ? VECTOR.splatFloat : VECTOR.splatInteger);
}

function writeFirstLanes(writer: FunctionWriter, count: Value): BinaryWriter {
  const code = writer.pushLanes((lane) => lane);
  if (writer.shapeOf(count) === 'i32') writer.push(count);
  else {
    // The low half of the count serves only between none and all of the lanes.
    const less = opcodeOf('lt', 'i64');
    code.scalar('i32', 0);
    writer.pushAs(count, 'i32').scalar('i32', LANES);
    writer.push(count).scalar('i64', LANES).instruction(less).instruction(CONTROL.select);
    writer.push(count).scalar('i64', 0).instruction(less).instruction(CONTROL.select);
  }
  return code.instruction(VECTOR.splatInteger).instruction(opcodeOf('lt', 'i32x4'));
}
