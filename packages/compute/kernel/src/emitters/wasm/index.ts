// The WebAssembly emitter. It is thin: the runtime's compiler chooses registers and instructions.
import { type Capabilities, InvalidArgumentError, type KernelCode } from '@tsdnn/core';
import type { KernelFunction } from '../../ir/kernel-function.js';
import { FunctionWriter } from './function-writer.js';
import { encodeModule } from './module.js';
import { writeKernel } from './statements.js';

export function emitWasm(kernel: KernelFunction, { features }: Capabilities): KernelCode {
  const { name, groupSize } = kernel.signature;
  if (groupSize.some((threads) => threads !== 1)) {
    throw new InvalidArgumentError('kernel', `expected groups of one thread, got ${groupSize.join('x')}`);
  }
  const writer = new FunctionWriter(kernel, features.includes('relaxed-simd'));
  writeKernel(writer);
  const code = { name, locals: writer.locals, instructions: writer.code.finish() };
  return { format: 'wasm', kernels: [kernel.signature], bytes: encodeModule(code, features.includes('shared-memory')) };
}
