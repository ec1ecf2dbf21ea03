// Dead code elimination: what no store depends on goes, with the variables and loops that only fed it.
import type { Block } from '../ir/kernel-function.js';
import { hasEffect } from '../ir/operations.js';

export function removeDeadCode(body: Block, valueCount: number): Block {
  return new DeadCode(valueCount).remove(body);
}

/** Users come after what they use, so one walk backward finds all that is needed, but for the writes in loops. */
class DeadCode {
  private readonly live: Uint8Array;
  /** The variables of which the walk has passed a write, before it knew of any read. */
  private readonly skippedWrites: number[] = [];

  constructor(valueCount: number) {
    this.live = new Uint8Array(valueCount);
  }

  remove(body: Block): Block {
    // Everything that a write needs may have been skipped with it, so the walk is then repeated.
    do {
      this.skippedWrites.length = 0;
      this.mark(body);
    } while (this.skippedWrites.some((variable) => this.live[variable] === 1));
    this.sweep(body);
    return body;
  }

  /** Returns whether the block has anything that is needed. */
  private mark(block: Block): boolean {
    const { live } = this;
    let isNeeded = false;
    for (let at = block.length - 1; at >= 0; at--) {
      const instruction = block[at];
      const { id, operands } = instruction;
      if (instruction.body) {
        if (instruction.otherwise && this.mark(instruction.otherwise)) live[id] = 1;
        if (this.mark(instruction.body)) live[id] = 1;
      } else if (live[id] === 0 && !instruction.isPure) {
        if (instruction.operation !== 'write') live[id] = hasEffect(instruction.operation) ? 1 : 0;
        else if (live[operands[0].id] === 1) live[id] = 1;
        else this.skippedWrites.push(operands[0].id);
      }
      if (live[id] === 0) continue;
      isNeeded = true;
      for (let next = operands.length - 1; next >= 0; next--) live[operands[next].id] = 1;
    }
    return isNeeded;
  }

  private sweep(block: Block): void {
    const { live } = this;
    let kept = 0;
    for (let at = 0; at < block.length; at++) {
      const instruction = block[at];
      if (live[instruction.id] === 0) continue;
      block[kept++] = instruction;
      if (instruction.body) this.sweep(instruction.body);
      if (instruction.otherwise) this.sweep(instruction.otherwise);
    }
    block.length = kept;
  }
}
