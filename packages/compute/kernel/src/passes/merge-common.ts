// Common subexpression elimination, over pure instructions and loads from buffers that the kernel never writes.
import type { Block, Value } from '../ir/kernel-function.js';

/** Hashes stay small integers, which V8 does not box. */
const HASH_FACTOR = 37;
const HASH_MASK = 2 ** 20 - 1;

/** Ends a chain of the hash table, whose other links are ids plus one. */
const EMPTY = 0;

export function mergeCommonSubexpressions(body: Block, valueCount: number): Block {
  new Merger(valueCount).visit(body);
  return body;
}

class Merger {
  /** By id: the instruction itself, or the twin that replaces it. */
  private readonly survivors: (Value | undefined)[];
  /** A hash table of the instructions in scope, chained through `earlier`. The newest of a chain leaves scope first. */
  private readonly buckets: Int32Array;
  private readonly earlier: Int32Array;
  /** The bucket of each instruction in scope, from the oldest. */
  private readonly filled: Int32Array;
  private filledCount = 0;

  constructor(valueCount: number) {
    this.survivors = new Array(valueCount).fill(undefined);
    this.buckets = new Int32Array(2 << (32 - Math.clz32(valueCount)));
    this.earlier = new Int32Array(valueCount);
    this.filled = new Int32Array(valueCount);
  }

  visit(block: Block): void {
    const outerCount = this.filledCount;
    let kept = 0;
    for (let at = 0; at < block.length; at++) {
      const instruction = block[at];
      if (!this.survives(instruction)) continue;
      block[kept++] = instruction;
      if (instruction.body) this.visit(instruction.body);
      if (instruction.otherwise) this.visit(instruction.otherwise);
    }
    block.length = kept;
    const { buckets, earlier, filled } = this;
    while (this.filledCount > outerCount) {
      const bucket = filled[--this.filledCount];
      buckets[bucket] = earlier[buckets[bucket] - 1];
    }
  }

  /** Replaces the operands that have twins, and looks for one of the instruction itself. */
  private survives(instruction: Value): boolean {
    const { survivors, buckets, earlier } = this;
    const { id, operands } = instruction;
    let hash = (instruction.immediate + instruction.operation.length) & HASH_MASK;
    for (let at = operands.length - 1; at >= 0; at--) {
      const operand = survivors[operands[at].id] ?? operands[at];
      operands[at] = operand;
      hash = (hash * HASH_FACTOR + operand.id) & HASH_MASK;
    }
    if (!instruction.isPure && !isStableLoad(instruction)) return true;
    const bucket = hash & (buckets.length - 1);
    for (let link = buckets[bucket]; link !== EMPTY; link = earlier[link - 1]) {
      const twin = survivors[link - 1] as Value;
      if (!isSame(twin, instruction)) continue;
      survivors[id] = twin;
      return false;
    }
    survivors[id] = instruction;
    earlier[id] = buckets[bucket];
    buckets[bucket] = id + 1;
    this.filled[this.filledCount++] = bucket;
    return true;
  }
}

function isStableLoad({ operation, buffer }: Value): boolean {
  return (operation === 'load' || operation === 'gather') && buffer?.space === 'global' && !buffer.writable;
}

function isSame(a: Value, b: Value): boolean {
  const { operands } = a;
  if (a.immediate !== b.immediate || a.operation !== b.operation || operands.length !== b.operands.length) return false;
  for (let at = 0; at < operands.length; at++) if (operands[at] !== b.operands[at]) return false;
  return a.type === b.type && a.lanes === b.lanes && a.buffer === b.buffer;
}
