// One backward pass that numbers the instructions, drops the dead ones, and finds where each value is next used.
// A value is alive from its first write to its last reference in program order, or to the end of a loop that it enters
// from outside. A mutable value is also dead between a use and a write that follow each other in one block.
import {
  Address,
  BANK_COUNT,
  BASE_SLOT,
  type Bank,
  type Demand,
  FIRST_SOURCE_SLOT,
  INDEX_SLOT,
  type Instruction,
  type MachineBlock,
  type MachineFunction,
  NONE,
  RESULT_SLOT,
  SLOT_COUNT,
  type VirtualRegister,
} from './machine-function.js';

/** A guess at how often a loop repeats. */
const LOOP_WEIGHT = 8;
/** A use that can read memory directly gains little from a register, and a copy of a constant gains nothing. */
const FOLDABLE_WEIGHT = 1;
const USE_WEIGHT = 4;
/** A store and a load on the path from one iteration to the next are the dearest kind of spill. */
const WRITE_WEIGHT = 16;

export class Liveness {
  /** By position and slot: where the operand is next referred to, or `NONE` if it dies. */
  readonly nextUses: Int32Array;
  /** By position and bank: the values that are born there, less those that die. */
  private readonly births: Int32Array;
  private readonly loops: MachineBlock[] = [];
  private position: number;

  constructor({ body, positionCount }: MachineFunction) {
    this.nextUses = new Int32Array(positionCount * SLOT_COUNT);
    this.births = new Int32Array(positionCount * BANK_COUNT);
    this.position = positionCount;
    this.visitBlock(body);
  }

  /** The most registers that are needed between two positions, beyond those for the values alive at the first. */
  growth(bank: Bank, from: number, to: number): number {
    const { births } = this;
    let alive = 0;
    let most = 0;
    for (let position = from; position < to; position++) {
      alive += births[position * BANK_COUNT + bank];
      if (alive > most) most = alive;
    }
    return most;
  }

  private visitBlock(block: MachineBlock): void {
    const { instructions } = block;
    block.end = --this.position;
    let isNextDead = false;
    for (let at = instructions.length - 1; at >= 0; at--) {
      const instruction = instructions[at];
      const { opcode, result, body, otherwise } = instruction;
      if (body) {
        if (otherwise) this.visitBlock(otherwise);
        if (opcode.kind === 'loop') this.visitLoop(body);
        else this.visitBlock(body);
        instruction.position = --this.position;
        isNextDead = false;
        continue;
      }
      const nextUse = result ? this.findNextUse(result, block) : NONE;
      isNextDead = result ? nextUse === NONE : opcode.kind === 'compare' && isNextDead;
      if (!isNextDead) this.visitInstruction(instruction, block, nextUse);
    }
  }

  private visitLoop(body: MachineBlock): void {
    const demands: Demand[] = [];
    body.demands = demands;
    this.loops.push(body);
    this.visitBlock(body);
    this.loops.pop();
    for (const { register, outer, weight } of demands) {
      register.demand = outer;
      this.addDemand(register, weight * LOOP_WEIGHT);
    }
  }

  private visitInstruction(instruction: Instruction, block: MachineBlock, resultNextUse: number): void {
    const { opcode, result, sources } = instruction;
    const position = --this.position;
    instruction.position = position;
    if (result) {
      this.nextUses[position * SLOT_COUNT + RESULT_SLOT] = resultNextUse;
      this.births[position * BANK_COUNT + result.bank]++;
      result.start = position;
      result.nextUse = position;
      result.overwrittenIn = block;
      this.addDemand(result, WRITE_WEIGHT);
    }
    // In this order, the last slot that holds a register says what becomes of it after the instruction.
    for (let at = sources.length - 1; at >= 0; at--) {
      const source = sources[at];
      const slot = FIRST_SOURCE_SLOT + at;
      if (source instanceof Address) {
        instruction.memorySlot = slot;
        if (source.index) this.use(source.index, INDEX_SLOT, block, USE_WEIGHT);
        this.use(source.base, BASE_SLOT, block, USE_WEIGHT);
      } else if (opcode.kind === 'move' && source.constant) this.use(source, slot, block, 0);
      else this.use(source, slot, block, (opcode.memorySlots >> slot) & 1 ? FOLDABLE_WEIGHT : USE_WEIGHT);
    }
  }

  private use(register: VirtualRegister, slot: number, block: MachineBlock, weight: number): void {
    const { position } = this;
    const nextUse = this.findNextUse(register, block);
    if (nextUse === NONE) this.recordDeath(register, position);
    this.nextUses[position * SLOT_COUNT + slot] = nextUse;
    register.nextUse = position;
    register.overwrittenIn = undefined;
    this.addDemand(register, weight);
  }

  private findNextUse(register: VirtualRegister, block: MachineBlock): number {
    if (register.overwrittenIn === block) return NONE;
    if (register.overwrittenIn) {
      // A write in another block may not run, so the value stays alive through it.
      this.births[register.nextUse * BANK_COUNT + register.bank]--;
      register.overwrittenIn = undefined;
    } else if (register.nextUse === NONE && register.loopDepth < this.loops.length) {
      register.nextUse = this.loops[register.loopDepth].end;
      this.recordDeath(register, register.nextUse);
    }
    return register.nextUse;
  }

  private recordDeath(register: VirtualRegister, position: number): void {
    if (position > register.end) register.end = position;
    if (!register.constant) this.births[position * BANK_COUNT + register.bank]--;
  }

  private addDemand(register: VirtualRegister, weight: number): void {
    if (weight === 0 || register.loopDepth >= this.loops.length) return;
    const loop = this.loops[this.loops.length - 1];
    if (register.demand?.loop === loop) {
      register.demand.weight += weight;
      return;
    }
    register.demand = { register, loop, outer: register.demand, weight };
    loop.demands?.push(register.demand);
  }
}
