// What instruction selection must know about the later uses of each value of a kernel.
import type { Block, KernelFunction, Value } from '../../ir/kernel-function.js';

export interface ValueUses {
  /** By value id: how many operands are the value, directly or through views. */
  readonly counts: Int32Array;
  /**
   * By value id: whether a `load` or `read` needs no copy, since its users may go to the memory or the variable
   * itself. Such a load has one user, an arithmetic operation in its own block.
   */
  readonly inPlace: Uint8Array;
}

/** Whether a value is the same register as its operand. A scalar `f32` or `s32` is kept in all lanes of a vector. */
export function isView({ operation, type }: Value): boolean {
  return operation === 'bitcast' || (operation === 'splat' && type !== 'bool');
}

export function throughViews(value: Value): Value {
  return isView(value) ? throughViews(value.operands[0]) : value;
}

/** Such an operation reads each operand once, exactly where it stands: selection never moves or repeats it. */
function isVectorArithmetic({ operation, type }: Value): boolean {
  if (type !== 'f32' && type !== 's32') return false;
  switch (operation) {
    case 'fma':
    case 'dotBytes':
    case 'dotShorts':
    case 'dotHalves':
    case 'dotBfloats':
    case 'add':
    case 'sub':
    case 'mul':
    case 'div':
    case 'min':
    case 'max':
      return true;
    default:
      return false;
  }
}

export function analyzeUses({ body, valueCount }: KernelFunction): ValueUses {
  const counts = new Int32Array(valueCount);
  const inPlace = new Uint8Array(valueCount);
  // The walk goes backward, so a higher time is earlier in the program. A block is known by the time of its end.
  const userTimes = new Int32Array(valueCount);
  const arithmeticUserBlocks = new Int32Array(valueCount);
  const writeTimes = new Int32Array(valueCount);
  let storeTime = 0;
  let time = 0;

  const visit = (block: Block): void => {
    const blockEnd = ++time;
    for (let at = block.length - 1; at >= 0; at--) {
      const instruction = block[at];
      const { id, operation, operands } = instruction;
      if (instruction.otherwise) visit(instruction.otherwise);
      if (instruction.body) visit(instruction.body);
      time++;
      if (operation === 'store') storeTime = time;
      else if (operation === 'write') writeTimes[operands[0].id] = time;
      else if (operation === 'load' || operation === 'read') {
        // Any store counts: an operation in place gets the same memory as two buffers.
        const changeTime = operation === 'load' ? storeTime : writeTimes[operands[0].id];
        const isUsedInTime = counts[id] === 1 && arithmeticUserBlocks[id] === blockEnd && userTimes[id] > changeTime;
        inPlace[id] = Number(isUsedInTime || (operation === 'read' && changeTime < blockEnd));
      }

      const passesOn = isView(instruction);
      const arithmeticBlock = isVectorArithmetic(instruction) ? blockEnd : 0;
      for (let next = 0; next < operands.length; next++) {
        const operand = operands[next].id;
        // Without the passes a view may have no user, and must not hide the users of its operand.
        counts[operand] += passesOn ? counts[id] || 1 : 1;
        userTimes[operand] = passesOn ? userTimes[id] : time;
        arithmeticUserBlocks[operand] = passesOn ? arithmeticUserBlocks[id] : arithmeticBlock;
      }
    }
  };
  visit(body);
  return { counts, inPlace };
}
