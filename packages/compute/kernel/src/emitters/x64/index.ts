// The x64 emitter: it selects instructions, allocates registers, and assembles the result.
import { type Capabilities, InvalidArgumentError, type KernelCode, UnimplementedError } from '@tsdnn/core';
import type { KernelFunction } from '../../ir/kernel-function.js';
import { allocateRegisters } from '../machine/register-allocator.js';
import type { BankDescription } from '../machine/register-file.js';
import { assemble } from './assembler.js';
import { RAX, RDX, registerSet } from './encoding.js';
import { type InstructionSet, instructionSetOf } from './instruction-set.js';
import { selectKernel } from './selection/kernel.js';
import { type CallingConvention, SYSTEM_V } from './system-v.js';

/** Half of the smallest stack that a thread commonly has, the 512 KiB of macOS. It holds 4,096 wide vectors. */
const MAX_SPILL_BYTES = 256 * 1024;

/** `k0` cannot mask an instruction. */
const MASK_REGISTERS = 0b1111_1110;

export function emitX64(kernel: KernelFunction, capabilities: Capabilities): KernelCode {
  const { name, groupSize } = kernel.signature;
  if (groupSize.some((threads) => threads !== 1)) {
    throw new InvalidArgumentError('kernel', `expected groups of one thread, got ${groupSize.join('x')}`);
  }
  const instructionSet = instructionSetOf(capabilities.features);
  const machineFunction = selectKernel(kernel, instructionSet, SYSTEM_V);
  const allocation = allocateRegisters(machineFunction, describeBanks(instructionSet, SYSTEM_V));
  if (allocation.spillBytes > MAX_SPILL_BYTES) {
    throw new UnimplementedError(
      `kernel ${name} keeps ${allocation.spillBytes} bytes of values alive at once; the limit is ${MAX_SPILL_BYTES}`,
    );
  }
  const hasStreams = kernel.buffers.some((buffer) => buffer.isStreamed);
  const bytes = assemble(machineFunction, allocation, instructionSet, SYSTEM_V, hasStreams);
  return { format: 'x64', kernels: [kernel.signature], bytes };
}

function describeBanks(instructionSet: InstructionSet, convention: CallingConvention): BankDescription[] {
  const { avx512, vectorRegisters, vectorBytes } = instructionSet;
  // A division destroys these two, so they are used last.
  const dividing = registerSet(RAX, RDX);
  const generalTiers = [
    registerSet(...convention.volatile) & ~dividing,
    registerSet(...convention.preserved),
    dividing,
  ];
  const banks: BankDescription[] = [
    { tiers: generalTiers, reloadRegisters: 2, slotBytes: 8 },
    { tiers: [(-1 >>> (32 - vectorRegisters)) | 0], reloadRegisters: 1, slotBytes: vectorBytes },
  ];
  if (avx512) banks.push({ tiers: [MASK_REGISTERS], reloadRegisters: 1, slotBytes: 2 });
  return banks;
}
