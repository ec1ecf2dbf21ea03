// Loop-invariant hoisting: a pure instruction moves in front of the outermost loop that its operands allow.
import type { Block, Value } from '../ir/kernel-function.js';
import { isFloat } from '../ir/operations.js';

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
    for (let at = 0; at < block.length; at++) {
      const instruction = block[at];
      let target = depth;
      if (instruction.isPure && canMove(instruction)) {
        const { operands } = instruction;
        target = 0;
        for (let next = operands.length - 1; next >= 0 && target < depth; next--) {
          const needed = depths[operands[next].id];
          if (needed > target) target = needed;
        }
        // Leaving a branch without leaving a loop would only add work.
        while (target < depth && !levels[target + 1].isLoopBody) target++;
      }
      depths[instruction.id] = target;
      if (instruction.body) {
        // A loop's counter lives in its body.
        depths[instruction.id] = depth + 1;
        instruction.body = visit(instruction.body, instruction.operation === 'loop');
        if (instruction.otherwise) instruction.otherwise = visit(instruction.otherwise, false);
      }
      (target === depth ? rebuilt : levels[target].rebuilt).push(instruction);
    }
    levels.pop();
    return rebuilt;
  };
  return visit(body, false);
}

/** An integer division may be valid only where it stands. */
function canMove(pure: Value): boolean {
  const { operation } = pure;
  if ((operation !== 'div' && operation !== 'rem') || isFloat(pure.type)) return true;
  return pure.operands[0].minimum >= 0 && pure.operands[1].minimum >= 1;
}
