// Loop-invariant hoisting: a pure instruction moves in front of the outermost loop that its operands allow.
import type { Block, Value } from '../ir/kernel-function.js';
import { isFloat, isPure } from '../ir/operations.js';

/** A block that is being rebuilt. Its open loop or branch is appended only after its contents were visited. */
interface Level {
  readonly rebuilt: Block;
  readonly isLoopBody: boolean;
}

export function hoistInvariants(body: Block, valueCount: number): Block {
  const depths = new Uint8Array(valueCount);
  const levels: Level[] = [];

  const visit = (block: Block, isLoopBody: boolean): Block => {
    const depth = levels.length;
    const rebuilt: Block = [];
    levels.push({ rebuilt, isLoopBody });
    for (const instruction of block) {
      let target = depth;
      if (canMove(instruction)) {
        target = 0;
        for (const operand of instruction.operands) target = Math.max(target, depths[operand.id]);
        // Leaving a branch without leaving a loop would only add work.
        while (target < depth && !levels[target + 1].isLoopBody) target++;
      }
      // A loop's counter lives in its body.
      depths[instruction.id] = instruction.body ? depth + 1 : target;
      if (instruction.body) instruction.body = visit(instruction.body, instruction.operation === 'loop');
      if (instruction.otherwise) instruction.otherwise = visit(instruction.otherwise, false);
      levels[target].rebuilt.push(instruction);
    }
    levels.pop();
    return rebuilt;
  };
  return visit(body, false);
}

/** An integer division may be valid only where it stands. */
function canMove({ operation, type, operands }: Value): boolean {
  if ((operation === 'div' || operation === 'rem') && !isFloat(type)) {
    return operands[0].minimum >= 0 && operands[1].minimum >= 1;
  }
  return isPure(operation);
}
