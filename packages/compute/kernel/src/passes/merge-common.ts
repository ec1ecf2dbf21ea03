// Common subexpression elimination, over pure instructions and loads from buffers that the kernel never writes.
import type { Block, Value } from '../ir/kernel-function.js';

/** Hashes stay small integers, which V8 does not box. */
const HASH_FACTOR = 37;
const HASH_MASK = 2 ** 20 - 1;

export function mergeCommonSubexpressions(body: Block, valueCount: number): Block {
  return new Merger(valueCount).visit(body);
}

class Merger {
  private readonly replacements: (Value | undefined)[];
  /** A hash table of the instructions in scope, chained through `earlier`. The newest of a chain leaves scope first. */
  private readonly buckets: (Value | undefined)[];
  private readonly earlier: (Value | undefined)[];

  constructor(valueCount: number) {
    this.replacements = new Array(valueCount).fill(undefined);
    this.buckets = new Array(2 << (32 - Math.clz32(valueCount))).fill(undefined);
    this.earlier = new Array(valueCount).fill(undefined);
  }

  visit(block: Block): Block {
    const { replacements, buckets, earlier } = this;
    const bucketMask = buckets.length - 1;
    const kept: Block = [];
    const filled: number[] = [];
    for (let at = 0; at < block.length; at++) {
      const instruction = block[at];
      const { operands } = instruction;
      let hash = (instruction.immediate + instruction.operation.length) & HASH_MASK;
      for (let next = operands.length - 1; next >= 0; next--) {
        const replacement = replacements[operands[next].id];
        if (replacement !== undefined) operands[next] = replacement;
        hash = (hash * HASH_FACTOR + operands[next].id) & HASH_MASK;
      }
      if (instruction.isPure || isStableLoad(instruction)) {
        const bucket = hash & bucketMask;
        let twin = buckets[bucket];
        while (twin !== undefined && !isSame(twin, instruction)) twin = earlier[twin.id];
        if (twin !== undefined) {
          replacements[instruction.id] = twin;
          continue;
        }
        earlier[instruction.id] = buckets[bucket];
        buckets[bucket] = instruction;
        filled.push(bucket);
      } else if (instruction.body) {
        instruction.body = this.visit(instruction.body);
        if (instruction.otherwise) instruction.otherwise = this.visit(instruction.otherwise);
      }
      kept.push(instruction);
    }
    for (let at = 0; at < filled.length; at++) buckets[filled[at]] = earlier[(buckets[filled[at]] as Value).id];
    return kept;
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
