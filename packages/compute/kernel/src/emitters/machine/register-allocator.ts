// Gives each operand a physical register, in one forward pass over the structured code. Straight-line code evicts the
// value that is needed latest; a loop fixes its residents beforehand; paths that meet are made to agree by transfers.
// No register is set aside for spilling.
import { Liveness } from './liveness.js';
import { enterLoop } from './loop-residents.js';
import {
  Address,
  BASE_SLOT,
  type Bank,
  FIRST_SOURCE_SLOT,
  GENERAL,
  IN_MEMORY,
  INDEX_SLOT,
  type Instruction,
  type MachineBlock,
  type MachineFunction,
  NONE,
  RESULT_SLOT,
  SLOT_COUNT,
  type VirtualRegister,
} from './machine-function.js';
import { type BankDescription, type Journal, RegisterFile, type Transfer } from './register-file.js';
import { assignStackSlots } from './stack-slots.js';

export interface Allocation {
  /** By position and slot: the operand's physical register, or `IN_MEMORY`. */
  readonly physical: Int8Array;
  /** In program order. */
  readonly transfers: readonly Transfer[];
  /** A bit for each general register that is written. */
  readonly usedGeneral: number;
  /** The size of all stack slots. Each spilled register has its `offset` among them. */
  readonly spillBytes: number;
}

/** `banks` is indexed by `Bank`. */
export function allocateRegisters(machineFunction: MachineFunction, banks: readonly BankDescription[]): Allocation {
  return new Allocator(machineFunction, banks).run();
}

class Allocator {
  private readonly journal: Journal = { position: 0, transfers: [], spilled: [] };
  private readonly files: RegisterFile[];
  private readonly liveness: Liveness;
  private readonly physical: Int8Array;
  /** The registers that the current instruction reads, and their slots. */
  private readonly inputs: VirtualRegister[] = [];
  private readonly inputSlots: number[] = [];
  private inputCount = 0;

  constructor(
    private readonly machineFunction: MachineFunction,
    private readonly banks: readonly BankDescription[],
  ) {
    this.files = banks.map((bank) => new RegisterFile(bank, this.journal));
    this.liveness = new Liveness(machineFunction);
    this.physical = new Int8Array(machineFunction.positionCount * SLOT_COUNT);
  }

  run(): Allocation {
    const general = this.files[GENERAL];
    for (const { register, arrivesIn } of this.machineFunction.parameters) general.assign(register, arrivesIn);
    general.releaseDead();
    this.visitBlock(this.machineFunction.body);
    const { transfers, spilled } = this.journal;
    const spillBytes = assignStackSlots(spilled, this.banks);
    return { physical: this.physical, transfers, usedGeneral: general.used, spillBytes };
  }

  private visitBlock({ instructions, end }: MachineBlock): void {
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      const { position, opcode, body } = instruction;
      if (position === NONE) continue;
      this.journal.position = position;
      if (!body) this.visitInstruction(instruction);
      else if (opcode.kind === 'loop') this.visitLoop(body, position);
      else this.visitBranch(body, instruction.otherwise);
    }
    this.journal.position = end;
  }

  private visitLoop(body: MachineBlock, position: number): void {
    const outerResidents = this.files.map((file, bank) => {
      const { residents } = file;
      const demands = (body.demands ?? []).filter(({ register }) => register.bank === bank);
      enterLoop(file, demands, this.liveness.growth(bank as Bank, position, body.end));
      file.residents = file.holders.slice();
      return residents;
    });
    this.visitBlock(body);
    this.files.forEach((file, bank) => {
      file.conform(file.residents);
      file.releaseDead();
      file.residents = outerResidents[bank];
    });
  }

  private visitBranch(body: MachineBlock, otherwise: MachineBlock | undefined): void {
    const { files } = this;
    const states = files.map((file) => file.holders.slice());
    this.visitBlock(body);
    if (otherwise) {
      files.forEach((file, bank) => {
        const before = states[bank];
        states[bank] = file.holders.slice();
        file.rewind(before);
      });
      this.visitBlock(otherwise);
    }
    for (let bank = 0; bank < files.length; bank++) files[bank].merge(states[bank]);
  }

  private visitInstruction(instruction: Instruction): void {
    const { files, inputs, inputSlots, physical } = this;
    const { opcode, result } = instruction;
    const row = instruction.position * SLOT_COUNT;
    if (opcode.clobbers !== 0) this.vacate(opcode.clobbers);
    this.collectInputs(instruction, row);
    const tied = opcode.tiedSlots === 0 ? NONE : this.chooseTied(instruction);

    for (let at = 0; at < this.inputCount; at++) {
      const input = inputs[at];
      const slot = inputSlots[at];
      if (input.physical === IN_MEMORY && at !== tied && opcode.kind !== 'move') {
        if (instruction.memorySlot === NONE && (opcode.memorySlots >> slot) & 1) instruction.memorySlot = slot;
        else this.reload(input);
      }
      physical[row + slot] = input.physical;
    }

    if (result) {
      const file = files[result.bank];
      const target = tied === NONE ? this.placeResult(result) : this.placeTiedResult(result, inputs[tied]);
      if (tied !== NONE) physical[row + inputSlots[tied]] = target;
      physical[row + RESULT_SLOT] = target;
      file.assign(result, target);
      result.nextUse = this.liveness.nextUses[row + RESULT_SLOT];
      result.dirty = result.mutable;
      if (result.mutable && result.hint === NONE) result.hint = target;
    } else this.releaseInputs();
  }

  /** Lists the registers that the instruction reads, locks them, and advances their next uses. */
  private collectInputs({ sources }: Instruction, row: number): void {
    this.inputCount = 0;
    for (let at = 0; at < sources.length; at++) {
      const source = sources[at];
      if (source instanceof Address) {
        this.addInput(source.base, BASE_SLOT, row);
        if (source.index) this.addInput(source.index, INDEX_SLOT, row);
      } else this.addInput(source, FIRST_SOURCE_SLOT + at, row);
    }
  }

  private addInput(input: VirtualRegister, slot: number, row: number): void {
    this.inputs[this.inputCount] = input;
    this.inputSlots[this.inputCount++] = slot;
    input.nextUse = this.liveness.nextUses[row + slot];
    if (input.physical !== IN_MEMORY) this.files[input.bank].locked |= 1 << input.physical;
  }

  private reload(input: VirtualRegister): void {
    const file = this.files[input.bank];
    file.place(input, file.take(input.hint));
    file.locked |= 1 << input.physical;
  }

  /** Frees the registers of the inputs that die, and unlocks all. */
  private releaseInputs(): void {
    const { files, inputs } = this;
    for (let at = 0; at < this.inputCount; at++) {
      if (inputs[at].nextUse === NONE) files[inputs[at].bank].release(inputs[at]);
    }
    for (let bank = 0; bank < files.length; bank++) files[bank].locked = 0;
  }

  /** The input to overwrite: at best the result's old value, then one that dies, then one that needs a load anyway. */
  private chooseTied({ opcode, result }: Instruction): number {
    let best = NONE;
    let bestScore = 0;
    for (let at = 0; at < this.inputCount; at++) {
      if (!((opcode.tiedSlots >> this.inputSlots[at]) & 1)) continue;
      const input = this.inputs[at];
      let score = 0;
      if (input === result) score = 4;
      else if (input.physical === IN_MEMORY) score = 1;
      else if (input.nextUse === NONE) score = input.hint === NONE ? 2 : 3;
      if (score >= bestScore) {
        best = at;
        bestScore = score;
      }
    }
    return best;
  }

  /** A result follows the hint of an input that dies, which keeps a chain of updates in its variable's register. */
  private placeResult(result: VirtualRegister): number {
    const file = this.files[result.bank];
    let vacated = NONE;
    for (let at = 0; at < this.inputCount; at++) {
      const input = this.inputs[at];
      if (input.nextUse !== NONE || input.bank !== result.bank) continue;
      vacated = input.physical;
      if (result.hint === NONE && !result.mutable) result.hint = input.hint;
    }
    this.releaseInputs();
    file.release(result);
    return file.take(file.isAvailable(result.hint) ? result.hint : vacated);
  }

  private placeTiedResult(result: VirtualRegister, tied: VirtualRegister): number {
    const file = this.files[result.bank];
    let target = tied.physical;
    if (tied.nextUse !== NONE || target === IN_MEMORY) {
      // If the result's old value is an input, its register stays locked.
      if (result !== tied) file.release(result);
      target = file.take(result.hint);
      file.copy(tied, target);
    } else if (result.hint === NONE && !result.mutable) result.hint = tied.hint;
    this.releaseInputs();
    file.release(result);
    return target;
  }

  private vacate(clobbers: number): void {
    const file = this.files[GENERAL];
    file.holders.forEach((holder, physical) => {
      if (holder && (clobbers >> physical) & 1) file.evict(holder);
    });
    file.locked = clobbers;
    file.used |= clobbers;
  }
}
