// Dead code elimination: what no store depends on goes, with the variables and loops that only fed it.
import { type Block, type Value, walk } from '../ir/kernel-function.js';
import { hasEffect } from '../ir/operations.js';

export function removeDeadCode(body: Block, valueCount: number): Block {
  const live = new Uint8Array(valueCount);
  const parents = new Array<Value | undefined>(valueCount).fill(undefined);
  const writes = new Map<Value, Value[]>();
  const pending: Value[] = [];
  const keep = (value: Value | undefined): void => {
    if (!value || live[value.id]) return;
    live[value.id] = 1;
    pending.push(value);
  };

  walk(body, (instruction) => {
    const { operation } = instruction;
    if (instruction.body) {
      for (const child of instruction.body) parents[child.id] = instruction;
      for (const child of instruction.otherwise ?? []) parents[child.id] = instruction;
    } else if (operation === 'variable') writes.set(instruction, []);
    else if (operation === 'write') writes.get(instruction.operands[0])?.push(instruction);
    else if (hasEffect(operation)) keep(instruction);
  });
  for (let value = pending.pop(); value; value = pending.pop()) {
    keep(parents[value.id]);
    for (const operand of value.operands) keep(operand);
    if (value.operation === 'variable') writes.get(value)?.forEach(keep);
  }

  const sweep = (block: Block): Block =>
    block.filter((instruction) => {
      if (instruction.body) instruction.body = sweep(instruction.body);
      if (instruction.otherwise) instruction.otherwise = sweep(instruction.otherwise);
      return live[instruction.id];
    });
  return sweep(body);
}
