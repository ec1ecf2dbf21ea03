// Addresses: a sum on the stack that wraps at 32 bits, and a constant offset in the instruction, which does not.
import { WASM_RESERVED_BYTES } from '@tsdnn/core';
import type { KernelBuffer, Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { opcodeOf } from './expressions.js';
import type { FunctionWriter } from './function-writer.js';
import { PARAMETERS } from './module.js';
import { VECTOR } from './opcodes.js';

/**
 * Pushes the varying part of the address of an access's `lane`, and returns the offset for its instruction.
 * No buffer lies in the reserved bytes. So an offset below their count leaves a part that is not negative, even
 * where the index is.
 */
export function pushAddress(writer: FunctionWriter, access: Value, lane = 0): number {
  const { code } = writer;
  const buffer = access.buffer as KernelBuffer;
  const elementBytes = ELEMENT_BYTES[buffer.element];
  const { invariant, varying, constant } = writer.analysis.indexOf(access);
  const isGather = access.operation === 'gather';
  const [add, multiply] = [opcodeOf('add', 'i32'), opcodeOf('mul', 'i32')];

  const start = buffer.space === 'local' ? buffer.byteOffset : 0;
  const bytes = start + (constant + access.immediate + (isGather ? 0 : lane)) * elementBytes;
  const excess = Math.floor(bytes / WASM_RESERVED_BYTES) * WASM_RESERVED_BYTES;
  code.get(buffer.space === 'local' ? PARAMETERS.localMemory : writer.bufferLocals[buffer.position]);
  if (excess !== 0) code.scalar('i32', excess).instruction(add);
  for (const { value, factor } of [...invariant, ...varying]) {
    writer.pushAs(value, 'i32').scalar('i32', factor * elementBytes);
    code.instruction(multiply).instruction(add);
  }
  if (isGather) {
    writer.push(access.operands[1]).instruction(VECTOR.extractInteger, lane).scalar('i32', elementBytes);
    code.instruction(multiply).instruction(add);
  }
  return bytes - excess;
}
