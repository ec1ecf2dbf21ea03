// Lays out the spilled values on the stack. Values that are never alive together share a slot.
import type { VirtualRegister } from './machine-function.js';
import type { BankDescription } from './register-file.js';

export function alignUp(bytes: number, alignment: number): number {
  return Math.ceil(bytes / alignment) * alignment;
}

/** Sets each register's `offset`, which is a multiple of its size, and returns the bytes that all of them take. */
export function assignStackSlots(spilled: readonly VirtualRegister[], banks: readonly BankDescription[]): number {
  let bytes = 0;
  banks.forEach(({ slotBytes }, bank) => {
    const byStart = spilled.filter((register) => register.bank === bank).sort((a, b) => a.start - b.start);
    const byEnd = byStart.toSorted((a, b) => a.end - b.end);
    let ended = 0;
    for (const register of byStart) {
      if (byEnd[ended].end < register.start) register.offset = byEnd[ended++].offset;
      else {
        register.offset = alignUp(bytes, slotBytes);
        bytes = register.offset + slotBytes;
      }
    }
  });
  return bytes;
}
