// Machine instructions on virtual registers, in structured blocks: what a target selects and the allocator reads.

/** A kind of register. A target without mask registers keeps its masks in the vector bank. */
export type Bank = 0 | 1 | 2;
export const GENERAL: Bank = 0;
export const VECTOR: Bank = 1;
export const MASK: Bank = 2;
export const BANK_COUNT = 3;

/** Stands for a physical register when a value is only in its stack slot, or is a constant that is not loaded. */
export const IN_MEMORY = -1;
/** Stands for a position or an operand slot when there is none. It is below every real one. */
export const NONE = -1;

/** An instruction's operands by slot: the result, up to five sources, and the two registers of an address. */
export const RESULT_SLOT = 0;
export const FIRST_SOURCE_SLOT = 1;
export const BASE_SLOT = 6;
export const INDEX_SLOT = 7;
export const SLOT_COUNT = 8;

/** All that the target-independent parts know of an instruction. */
export interface Opcode {
  /**
   * - `compare` sets the flags for the instruction right after it, or for the loop whose body it ends.
   * - `move` copies a register.
   * - `branch` runs `body` if the condition in its `immediate` holds, or else `otherwise`.
   * - `loop` runs `body`, and again for as long as that condition then holds.
   */
  readonly kind: 'plain' | 'compare' | 'move' | 'branch' | 'loop';
  /** A bit for each slot. The result overwrites the register of one of these sources. */
  readonly tiedSlots: number;
  /** A bit for each slot. One of these sources may be read from memory. */
  readonly memorySlots: number;
  /** A bit for each general register that the instruction destroys, and that no operand may be in. */
  readonly clobbers: number;
}

/** How much a loop gains from having a value from outside it in a register. */
export interface Demand {
  readonly register: VirtualRegister;
  readonly loop: MachineBlock;
  /** The same value's demand in a loop further out. */
  readonly outer: Demand | undefined;
  weight: number;
}

/** It is written once, unless it is mutable. It lives within the block that first writes it. */
export class VirtualRegister {
  /** The positions between which it is alive. */
  start = 0;
  end: number = NONE;
  /** Where it is next referred to, as seen from the place that a pass has reached. */
  nextUse: number = NONE;
  /** During liveness analysis: the block of that next reference, if it is a write. */
  overwrittenIn: MachineBlock | undefined = undefined;
  demand: Demand | undefined = undefined;
  physical: number = IN_MEMORY;
  /** The physical register in which it would save a move. */
  hint: number = NONE;
  /** Whether a mutable value is newer than its stack slot. */
  dirty = false;
  /** Whether it needs a stack slot. An immutable value is then stored once, as soon as it is made. */
  spilled = false;
  /** The offset of that slot, or of a constant in the target's pool. */
  offset: number = NONE;

  constructor(
    readonly bank: Bank,
    readonly loopDepth: number,
    readonly mutable: boolean,
    /** The 32-bit words of a constant, which no instruction writes. A vector of one word has it in every lane. */
    readonly constant: readonly number[] | undefined,
  ) {}
}

/** `base + index * scale + displacement`, in bytes. */
export class Address {
  constructor(
    readonly base: VirtualRegister,
    readonly index: VirtualRegister | undefined,
    readonly scale: number,
    readonly displacement: number,
    /** Whether a vector operation reads one element here, for all of its lanes. */
    readonly broadcast: boolean,
  ) {}

  plus(bytes: number): Address {
    return new Address(this.base, this.index, this.scale, this.displacement + bytes, this.broadcast);
  }
}

export type Source = VirtualRegister | Address;

export class Instruction {
  /** It grows in program order. An instruction that nothing needs has none. */
  position: number = NONE;
  /** The slot that is an address, or that the allocator left in memory. */
  memorySlot: number = NONE;
  body: MachineBlock | undefined = undefined;
  otherwise: MachineBlock | undefined = undefined;

  constructor(
    readonly opcode: Opcode,
    public result: VirtualRegister | undefined,
    readonly sources: readonly Source[],
    readonly immediate: number,
  ) {}
}

// As for the IR's values, these fields change before V8 has optimised anything that relies on their being constant.
Object.assign(new Instruction({} as Opcode, undefined, [], 0), { result: null, body: null, otherwise: null });

export class MachineBlock {
  readonly instructions: Instruction[] = [];
  /** The position after its last instruction. */
  end: number = NONE;
  /** For the body of a loop: the values from outside that it refers to. */
  demands: Demand[] | undefined = undefined;

  constructor(
    /** How many blocks, and how many bodies of loops, lie around its instructions. */
    readonly depth: number,
    readonly loopDepth: number,
  ) {}
}

export interface Parameter {
  readonly register: VirtualRegister;
  readonly arrivesIn: number;
}

export interface MachineFunction {
  readonly parameters: readonly Parameter[];
  readonly body: MachineBlock;
  /** Above the position of every instruction and of the end of every block. */
  readonly positionCount: number;
}
