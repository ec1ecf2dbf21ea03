// The System V calling convention: where a kernel's parameters arrive, and how it enters and leaves its frame.
import type { Allocation } from '../machine/register-allocator.js';
import { alignUp } from '../machine/stack-slots.js';
import { type Encoder, memoryAt } from './encoder.js';
import { R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP } from './encoding.js';
import { INTEGER } from './opcodes.js';

export interface CallingConvention {
  /** The registers of a kernel's parameters. */
  readonly argumentArray: number;
  readonly group: readonly number[];
  readonly localMemory: number;
  /** The general registers that a function may destroy, and those that it must give back unchanged. */
  readonly volatile: readonly number[];
  readonly preserved: readonly number[];
  /** Leaves `rsp` at the stack slots, aligned for any vector. */
  enter(encoder: Encoder, allocation: Allocation): void;
  leave(encoder: Encoder, allocation: Allocation): void;
}

const PRESERVED = [RBX, RBP, R12, R13, R14, R15];
const FRAME_ALIGNMENT = 64;
const POINTER_BYTES = 8;
const PAGE_BYTES = 4096;
const VZEROUPPER = [0xc5, 0xf8, 0x77];
const RETURN = [0xc3];

function savedRegisters({ usedGeneral }: Allocation): number[] {
  return PRESERVED.filter((register) => (usedGeneral >> register) & 1);
}

/** No register is spent on a frame pointer: the caller's `rsp` is kept in memory, after the slots. */
function callerStackOffset({ spillBytes }: Allocation): number {
  return alignUp(spillBytes, POINTER_BYTES);
}

export const SYSTEM_V: CallingConvention = {
  argumentArray: RDI,
  group: [RSI, RDX, RCX],
  localMemory: R8,
  volatile: [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11],
  preserved: PRESERVED,

  enter(encoder, allocation) {
    for (const register of savedRegisters(allocation)) encoder.push(register);
    if (allocation.spillBytes === 0) return;
    const offset = callerStackOffset(allocation);
    encoder.encode(INTEGER.load.forms[0], RAX, 0, RSP);
    // Each step is touched, and stays within a page even when it is aligned, so that none skips a guard page.
    const step = PAGE_BYTES - FRAME_ALIGNMENT;
    for (let left = offset + POINTER_BYTES; left > 0; left -= step) {
      encoder.encode(INTEGER.subImmediate.forms[0], 0, 0, RSP, Math.min(left, step));
      if (left <= step) encoder.encode(INTEGER.andImmediate.forms[0], 0, 0, RSP, -FRAME_ALIGNMENT);
      encoder.encode(INTEGER.store.forms[0], RAX, 0, memoryAt(RSP, 0));
    }
    encoder.encode(INTEGER.store.forms[0], RAX, 0, memoryAt(RSP, offset));
  },

  leave(encoder, allocation) {
    if (allocation.spillBytes > 0) {
      encoder.encode(INTEGER.load.forms[0], RSP, 0, memoryAt(RSP, callerStackOffset(allocation)));
    }
    for (const register of savedRegisters(allocation).reverse()) encoder.pop(register);
    encoder.bytes(VZEROUPPER);
    encoder.bytes(RETURN);
  },
};
