// Builds a machine function: registers, instructions, branches and loops.
import {
  type Bank,
  GENERAL,
  Instruction,
  MachineBlock,
  type MachineFunction,
  type Opcode,
  type Parameter,
  type Source,
  VirtualRegister,
} from './machine-function.js';

const MOVE: Opcode = { kind: 'move', tiedSlots: 0, memorySlots: 0, clobbers: 0 };
const BRANCH: Opcode = { ...MOVE, kind: 'branch' };
const LOOP: Opcode = { ...MOVE, kind: 'loop' };

export class MachineBuilder {
  /** Where instructions go. */
  block: MachineBlock = new MachineBlock(0, 0);
  /** The blocks that are still being built, from the outermost. */
  private readonly open: MachineBlock[] = [this.block];
  private readonly parameters: Parameter[] = [];
  private readonly constants = new Map<number | string, VirtualRegister>();
  /** The entry and the end of the function have one each. */
  private positionCount = 2;

  parameter(arrivesIn: number): VirtualRegister {
    const register = new VirtualRegister(GENERAL, 0, false, undefined);
    this.parameters.push({ register, arrivesIn });
    return register;
  }

  constant(bank: Bank, words: readonly number[]): VirtualRegister {
    const key = words.length === 1 ? bank * 2 ** 32 + (words[0] >>> 0) : `${bank}:${words}`;
    const register = this.constants.get(key) ?? new VirtualRegister(bank, 0, false, words);
    this.constants.set(key, register);
    return register;
  }

  /** A register that may be written again. */
  variable(initial: VirtualRegister): VirtualRegister {
    const variable = new VirtualRegister(initial.bank, this.block.loopDepth, true, undefined);
    this.assign(variable, initial);
    return variable;
  }

  assign(variable: VirtualRegister, value: VirtualRegister): void {
    this.emit(MOVE, variable, [value]);
  }

  copy(value: VirtualRegister): VirtualRegister {
    return this.compute(MOVE, value.bank, [value]);
  }

  compute(opcode: Opcode, bank: Bank, sources: readonly Source[], immediate = 0): VirtualRegister {
    const result = new VirtualRegister(bank, this.block.loopDepth, false, undefined);
    this.emit(opcode, result, sources, immediate);
    return result;
  }

  emit(opcode: Opcode, result: VirtualRegister | undefined, sources: readonly Source[], immediate = 0): Instruction {
    const instruction = new Instruction(opcode, result, sources, immediate);
    this.block.instructions.push(instruction);
    this.positionCount++;
    return instruction;
  }

  /** Assigns a value that has no other use. If the last instruction made it, that one writes the variable instead. */
  assignOnlyUse(variable: VirtualRegister, value: VirtualRegister): void {
    const last = this.block.instructions.at(-1);
    if (last?.result === value && !value.mutable) last.result = variable;
    else this.assign(variable, value);
  }

  /** `condition` is the target's own code for a test of the flags, which the last instruction has set. */
  branch(condition: number, then: () => void, otherwise?: () => void): void {
    const branch = this.emit(BRANCH, undefined, [], condition);
    branch.body = this.nested(this.block.loopDepth, then);
    if (otherwise) branch.otherwise = this.nested(this.block.loopDepth, otherwise);
  }

  /** `build` ends the body with a comparison. What it hoists comes before the loop. */
  loop(condition: number, build: () => void): void {
    const body = this.nested(this.block.loopDepth + 1, build);
    this.emit(LOOP, undefined, [], condition).body = body;
  }

  /** Whether what was put in `block` can be used here. */
  isOpen(block: MachineBlock): boolean {
    return this.open[block.depth] === block;
  }

  /** Runs `build` in front of the outermost loop that starts inside the open block at `depth`, or else here. */
  hoist<Result>(depth: number, build: () => Result): Result {
    const { open, block } = this;
    let target = depth;
    while (target < block.depth && open[target + 1].loopDepth === open[target].loopDepth) target++;
    this.block = open[target];
    const result = build();
    this.block = block;
    return result;
  }

  finish(): MachineFunction {
    return { parameters: this.parameters, body: this.block, positionCount: this.positionCount };
  }

  private nested(loopDepth: number, build: () => void): MachineBlock {
    const outer = this.block;
    const inner = new MachineBlock(outer.depth + 1, loopDepth);
    this.positionCount++;
    this.open.push(inner);
    this.block = inner;
    build();
    this.open.pop();
    this.block = outer;
    return inner;
  }
}
