// What the emitter works out before it writes: the sum that each address is, and how long each value is needed.
import { type Block, type KernelFunction, type Value, walk } from '../../ir/kernel-function.js';
import { hasEffect } from '../../ir/operations.js';
import { type IndexTerms, splitIndex } from '../machine/index-terms.js';

export class Analysis {
  /** By access. The terms that its innermost loop does not change are apart, so that the runtime hoists their sum. */
  private readonly indices: IndexTerms[];
  /** By value: how many blocks enclose it, and the instruction of its own block in which it is used last. */
  private readonly depths: Uint16Array;
  private readonly lastUsers: (Value | undefined)[];
  private readonly hasScalarUse: Uint8Array;

  constructor({ body, valueCount }: KernelFunction) {
    this.indices = new Array(valueCount);
    this.depths = new Uint16Array(valueCount);
    this.lastUsers = new Array(valueCount);
    this.hasScalarUse = new Uint8Array(valueCount);
    this.splitIndices(body, 0, 0);
    this.findUses(body, []);
    walk(body, (instruction) => this.noteScalarUses(instruction));
  }

  indexOf(access: Value): IndexTerms {
    return this.indices[access.id];
  }

  /** Whether code is written for it. The parts of an index that was taken apart need none. */
  isNeeded(instruction: Value): boolean {
    const { operation, id } = instruction;
    if (operation === 'prefetch' || operation === 'barrier') return false;
    return hasEffect(operation) || this.lastUsers[id] !== undefined;
  }

  /** The instruction after which `value` is dead. */
  lastUserOf(value: Value): Value | undefined {
    return this.lastUsers[value.id];
  }

  /** Whether it is a load that is only ever spread over a vector, which one instruction does from memory. */
  isBroadcast({ operation, lanes, buffer, id }: Value): boolean {
    const isWord = buffer?.element === 'f32' || buffer?.element === 's32';
    return operation === 'load' && lanes === 1 && isWord && !this.hasScalarUse[id];
  }

  private inputsOf(instruction: Value): readonly Value[] {
    if (!instruction.buffer) return instruction.operands;
    const { invariant, varying } = this.indexOf(instruction);
    return [...invariant, ...varying].map((term) => term.value).concat(instruction.operands.slice(1));
  }

  private splitIndices(block: Block, depth: number, loopDepth: number): void {
    const varies = (value: Value): boolean => this.depths[value.id] >= loopDepth;
    for (const instruction of block) {
      const { id, operation, operands, buffer, body, otherwise } = instruction;
      const isLoop = operation === 'loop';
      // A loop's counter lives in its body.
      this.depths[id] = isLoop ? depth + 1 : depth;
      if (buffer) this.indices[id] = splitIndex(operands[0], varies);
      if (body) this.splitIndices(body, depth + 1, isLoop ? depth + 1 : loopDepth);
      if (otherwise) this.splitIndices(otherwise, depth + 1, loopDepth);
    }
  }

  /** Goes backward, so that the first use it meets is the last. `path` holds the open instruction at each depth. */
  private findUses(block: Block, path: Value[]): void {
    for (const instruction of block.toReversed()) {
      if (!this.isNeeded(instruction)) continue;
      path.push(instruction);
      if (instruction.otherwise) this.findUses(instruction.otherwise, path);
      if (instruction.body) this.findUses(instruction.body, path);
      for (const { id } of this.inputsOf(instruction)) this.lastUsers[id] ??= path[this.depths[id]];
      path.pop();
    }
  }

  private noteScalarUses({ operation, operands }: Value): void {
    if (operation !== 'splat') for (const { id } of operands) this.hasScalarUse[id] = 1;
  }
}
