// Walks a kernel's blocks, and turns its loops and branches into labels and jumps.
import { isCooperative } from '../../ir/cooperative-operations.js';
import type { Block, Value } from '../../ir/kernel-function.js';
import { emitLoad, emitStore } from './accesses.js';
import { emitArithmetic } from './arithmetic.js';
import type { Assembly } from './assembly.js';
import { emitCopyInstruction } from './copies.js';
import { emitMatrixInstruction } from './matrices.js';

export function emitBlock(assembly: Assembly, block: Block = []): void {
  for (const instruction of block) emitInstruction(assembly, instruction);
}

function emitInstruction(assembly: Assembly, instruction: Value): void {
  switch (instruction.operation) {
    case 'load':
    case 'gather':
      emitLoad(assembly, instruction);
      break;
    case 'store':
      emitStore(assembly, instruction);
      break;
    case 'prefetch':
      // A GPU hides latency behind other threads.
      break;
    case 'write':
      emitWrite(assembly, instruction);
      break;
    case 'loop':
      emitLoop(assembly, instruction);
      break;
    case 'if':
      emitBranch(assembly, instruction);
      break;
    case 'barrier':
      assembly.append('bar.sync', 0);
      break;
    case 'address':
      // Those who take it fold it into their own instruction.
      break;
    default:
      if (!isCooperative(instruction.operation)) emitArithmetic(assembly, instruction);
      else if (!emitMatrixInstruction(assembly, instruction)) emitCopyInstruction(assembly, instruction);
  }
}

function emitWrite(assembly: Assembly, { type, operands }: Value): void {
  const [variable, value] = operands.map((operand) => assembly.lanesOf(operand));
  for (const [lane, register] of variable.entries()) {
    assembly.append(`mov.${assembly.typeOf(type)}`, register, value[lane]);
  }
}

/** The test is at the bottom, which is the form that the driver unrolls and pipelines. */
function emitLoop(assembly: Assembly, loop: Value): void {
  const type = assembly.indexType;
  const [start, end] = loop.operands;
  const [top, after] = [`$loop${loop.id}`, `$end${loop.id}`];
  const counter = assembly.compute(type, `mov.${type}`, assembly.lanesOf(start)[0]);
  const isBelowEnd = (): string => assembly.compute('pred', `setp.lt.${type}`, counter, assembly.lanesOf(end)[0]);
  assembly.define(loop, [counter]);
  if (start.maximum >= end.minimum) assembly.append(`@!${isBelowEnd()} bra`, after);
  assembly.label(top);
  emitBlock(assembly, loop.body);
  assembly.append(`add.${type}`, counter, counter, loop.immediate);
  assembly.append(`@${isBelowEnd()} bra`, top);
  assembly.label(after);
}

function emitBranch(assembly: Assembly, { id, operands, body, otherwise }: Value): void {
  const [alternative, after] = [`$else${id}`, `$end${id}`];
  assembly.append(`@!${assembly.lanesOf(operands[0])[0]} bra`, otherwise ? alternative : after);
  emitBlock(assembly, body);
  if (otherwise) {
    assembly.append('bra', after);
    assembly.label(alternative);
    emitBlock(assembly, otherwise);
  }
  assembly.label(after);
}
