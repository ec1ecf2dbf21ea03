// Loop-invariant hoisting: a pure instruction moves in front of the outermost loop that its operands allow.
import type { Block, Value } from '../ir/kernel-function.js';
import { isFloat } from '../ir/operations.js';

/** A block that is being rebuilt. Its open loop or branch is appended only after its contents were visited. */
interface Level {
  readonly rebuilt: Block;
  readonly isLoopBody: boolean;
}

export function hoistInvariants(body: Block, valueCount: number): Block {
  return hoist(body, [{ rebuilt: [], isLoopBody: false }], new Uint8Array(valueCount));
}

/** The last of `levels` is the block's own. `depths` has the level of each value, by id. */
function hoist(block: Block, levels: readonly Level[], depths: Uint8Array): Block {
  const depth = levels.length - 1;
  const { rebuilt } = levels[depth];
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
    if (instruction.body) hoistFromBodies(instruction, levels, depths);
    (target === depth ? rebuilt : levels[target].rebuilt).push(instruction);
  }
  return rebuilt;
}

function hoistFromBodies(control: Value, levels: readonly Level[], depths: Uint8Array): void {
  const inside = (block: Block): Block =>
    hoist(block, levels.concat({ rebuilt: [], isLoopBody: control.operation === 'loop' }), depths);
  // A loop's counter lives in its body.
  depths[control.id] = levels.length;
  control.body = inside(control.body as Block);
  control.otherwise = control.otherwise && inside(control.otherwise);
}

/** An integer division may be valid only where it stands. */
function canMove(pure: Value): boolean {
  const { operation } = pure;
  if ((operation !== 'div' && operation !== 'rem') || isFloat(pure.type)) return true;
  return pure.operands[0].minimum >= 0 && pure.operands[1].minimum >= 1;
}
