// Common subexpression elimination, over pure instructions and loads from buffers that the kernel never writes.
import type { Block, Value } from '../ir/kernel-function.js';
import { isPure } from '../ir/operations.js';

export function mergeCommonSubexpressions(body: Block, valueCount: number): Block {
  const replacements = new Array<Value | undefined>(valueCount).fill(undefined);
  // A hash table of the instructions in scope, chained through `earlier`. The newest of a chain leaves scope first.
  const bucketMask = 2 ** Math.ceil(Math.log2(valueCount + 1)) - 1;
  const buckets = new Array<Value | undefined>(bucketMask + 1).fill(undefined);
  const earlier = new Array<Value | undefined>(valueCount).fill(undefined);

  const visit = (block: Block): Block => {
    const kept: Block = [];
    const filled: number[] = [];
    for (const instruction of block) {
      const { operands } = instruction;
      for (let at = 0; at < operands.length; at++) operands[at] = replacements[operands[at].id] ?? operands[at];
      if (isMergeable(instruction)) {
        const bucket = hash(instruction) & bucketMask;
        let twin = buckets[bucket];
        while (twin && !isSame(twin, instruction)) twin = earlier[twin.id];
        if (twin) {
          replacements[instruction.id] = twin;
          continue;
        }
        earlier[instruction.id] = buckets[bucket];
        buckets[bucket] = instruction;
        filled.push(bucket);
      }
      if (instruction.body) instruction.body = visit(instruction.body);
      if (instruction.otherwise) instruction.otherwise = visit(instruction.otherwise);
      kept.push(instruction);
    }
    for (const bucket of filled) buckets[bucket] = earlier[(buckets[bucket] as Value).id];
    return kept;
  };
  return visit(body);
}

function isMergeable({ operation, buffer }: Value): boolean {
  if (operation === 'load' || operation === 'gather') return buffer?.space === 'global' && !buffer.writable;
  return isPure(operation);
}

function hash({ operation, immediate, operands }: Value): number {
  let mixed = Math.imul(immediate, 0x9e3779b1) + operation.length;
  for (const operand of operands) mixed = Math.imul(mixed ^ operand.id, 0x85ebca6b);
  return mixed ^ (mixed >>> 15);
}

function isSame(a: Value, b: Value): boolean {
  return (
    a.operation === b.operation &&
    a.immediate === b.immediate &&
    a.type === b.type &&
    a.lanes === b.lanes &&
    a.buffer === b.buffer &&
    a.operands.length === b.operands.length &&
    a.operands.every((operand, at) => operand === b.operands[at])
  );
}
