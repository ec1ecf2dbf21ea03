// A kernel's arguments, blocks, loops and branches.
import type { Block, Value } from '../../ir/kernel-function.js';
import { writeLoad, writeStore } from './accesses.js';
import { opcodeOf, writeExpression } from './expressions.js';
import type { FunctionWriter } from './function-writer.js';
import { PARAMETERS } from './module.js';
import { CONTROL, CONVERSIONS, ELEMENTS, LOCAL, NO_RESULT } from './opcodes.js';

const ARGUMENT_BYTES = 8;

export function writeKernel(writer: FunctionWriter): void {
  const { code, kernel, bufferLocals } = writer;
  // The code format lets an adapter call a kernel without arguments, and it then does nothing.
  code.get(PARAMETERS.arguments).instruction(CONTROL.if, NO_RESULT);
  for (const [position, local] of bufferLocals.entries()) {
    code.get(PARAMETERS.arguments).access(ELEMENTS.s32.load, position * ARGUMENT_BYTES);
    code.set(local);
  }
  writeBlock(writer, kernel.body);
  code.instruction(CONTROL.end).instruction(CONTROL.end);
}

function writeBlock(writer: FunctionWriter, block: Block): void {
  const { analysis } = writer;
  const dying = new Map<Value, Value[]>();
  for (const instruction of block) {
    if (!analysis.isNeeded(instruction)) continue;
    writeInstruction(writer, instruction);
    for (const value of dying.get(instruction) ?? []) writer.release(writer.homeOf(value));
    const lastUser = analysis.lastUserOf(instruction);
    if (lastUser && !instruction.body) dying.set(lastUser, [...(dying.get(lastUser) ?? []), instruction]);
  }
}

function writeInstruction(writer: FunctionWriter, instruction: Value): void {
  const { code } = writer;
  const { operation, operands, immediate } = instruction;
  const isWide = writer.shapeOf(instruction) === 'i64';
  switch (operation) {
    case 'loop':
      writeLoop(writer, instruction);
      return;
    case 'if':
      writeBranch(writer, instruction);
      return;
    case 'write':
      writer.push(operands[1]).set(writer.homeOf(operands[0]));
      return;
    case 'load':
    case 'gather':
      writeLoad(writer, instruction);
      return;
    case 'store':
      writeStore(writer, instruction);
      return;
    case 'scalar':
      code.get(PARAMETERS.arguments);
      code.access(ELEMENTS[isWide ? 's64' : 's32'].load, (writer.bufferLocals.length + immediate) * ARGUMENT_BYTES);
      break;
    case 'group':
      code.get(PARAMETERS.firstGroupAxis + immediate);
      if (isWide) code.instruction(CONVERSIONS.i32.i64 as number);
      break;
    default:
      writeExpression(writer, instruction);
  }
  writer.define(instruction);
}

/** The test is at the bottom. That saves a jump, and runtimes hoist only from code that every iteration runs. */
function writeLoop(writer: FunctionWriter, loop: Value): void {
  const { code } = writer;
  const [start, end] = loop.operands;
  const shape = writer.scalarShapeOf('index');
  const less = opcodeOf('lt', shape);
  const mayBeEmpty = start.maximum >= end.minimum;
  if (mayBeEmpty) writer.push(start, end).instruction(less).instruction(CONTROL.if, NO_RESULT);
  writer.push(start);
  writer.define(loop);
  code.instruction(CONTROL.loop, NO_RESULT);
  writeBlock(writer, loop.body as Block);
  writer.push(loop).scalar(shape, loop.immediate).instruction(opcodeOf('add', shape));
  code.instruction(LOCAL.tee, writer.homeOf(loop));
  writer.push(end).instruction(less).instruction(CONTROL.branchIf, 0).instruction(CONTROL.end);
  if (mayBeEmpty) code.instruction(CONTROL.end);
  writer.release(writer.homeOf(loop));
}

function writeBranch(writer: FunctionWriter, { operands, body, otherwise }: Value): void {
  writer.push(operands[0]).instruction(CONTROL.if, NO_RESULT);
  writeBlock(writer, body as Block);
  if (otherwise) {
    writer.code.instruction(CONTROL.else);
    writeBlock(writer, otherwise);
  }
  writer.code.instruction(CONTROL.end);
}
