// Writes an allocated function: its frame, its control flow, the allocator's transfers and the constant pool.
import {
  Address,
  BASE_SLOT,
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
  VECTOR,
  type VirtualRegister,
} from '../machine/machine-function.js';
import type { Allocation } from '../machine/register-allocator.js';
import { CONSTANT_POOL, Encoder, type Memory, memoryAt } from './encoder.js';
import { type Form, RAX, RSP, type X64Opcode } from './encoding.js';
import { type InstructionSet, LANE_BYTES } from './instruction-set.js';
import { AVX512, INTEGER, LANES } from './opcodes.js';
import type { CallingConvention } from './system-v.js';

/** A loop that starts a fetch window takes the fewest of them. */
const LOOP_ALIGNMENT = 32;

/** `cdq` and `cqo`, by the width of the instruction that follows. */
const SIGN_EXTEND_RAX = [[0x99], [0x48, 0x99]];

/** `sfence`. Without it, another core could see the end of the launch before the stores that went past the caches. */
const FENCE_STORES = [0x0f, 0xae, 0xf8];

/** By bank. */
const MOVES = [INTEGER.load, LANES.move, AVX512.loadMask];
const LOADS = [INTEGER.load, LANES.load, AVX512.loadMask];
const STORES = [INTEGER.store, LANES.store, AVX512.storeMask];

export function assemble(
  machineFunction: MachineFunction,
  allocation: Allocation,
  instructionSet: InstructionSet,
  convention: CallingConvention,
  hasStreams: boolean,
): Uint8Array {
  return new Assembler(allocation, instructionSet).run(machineFunction, convention, hasStreams);
}

class Assembler {
  private readonly encoder: Encoder;
  private readonly pool: number[] = [];
  private nextTransfer = 0;

  constructor(
    private readonly allocation: Allocation,
    private readonly instructionSet: InstructionSet,
  ) {
    this.encoder = new Encoder(instructionSet);
  }

  run({ parameters, body }: MachineFunction, convention: CallingConvention, hasStreams: boolean): Uint8Array {
    convention.enter(this.encoder, this.allocation);
    for (const { register, arrivesIn } of parameters)
      if (register.spilled) this.transfer(register, arrivesIn, IN_MEMORY);
    this.writeBlock(body);
    if (hasStreams) this.encoder.bytes(FENCE_STORES);
    convention.leave(this.encoder, this.allocation);
    return this.encoder.finish(this.pool);
  }

  private writeBlock({ instructions, end }: MachineBlock): void {
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      const { position, opcode, body, immediate } = instruction;
      if (position === NONE) continue;
      this.writeTransfers(position);
      if (!body) this.writeInstruction(instruction);
      else if (opcode.kind === 'loop') this.writeLoop(immediate, body);
      else this.writeBranch(immediate, body, instruction.otherwise);
    }
    this.writeTransfers(end);
  }

  private writeLoop(condition: number, body: MachineBlock): void {
    const { encoder } = this;
    encoder.align(LOOP_ALIGNMENT);
    const start = encoder.code.length;
    this.writeBlock(body);
    encoder.jumpBack(condition, start);
  }

  private writeBranch(condition: number, body: MachineBlock, otherwise: MachineBlock | undefined): void {
    const { encoder } = this;
    let pending = encoder.jumpForward(condition ^ 1);
    this.writeBlock(body);
    if (otherwise) {
      const toEnd = encoder.jumpForward(NONE);
      encoder.land(pending);
      pending = toEnd;
      this.writeBlock(otherwise);
    }
    encoder.land(pending);
  }

  private writeInstruction(instruction: Instruction): void {
    const { physical } = this.allocation;
    const { result, sources } = instruction;
    const row = instruction.position * SLOT_COUNT;
    const target = physical[row + RESULT_SLOT];
    const opcode = instruction.opcode as X64Opcode;
    if (opcode.kind === 'move') this.transfer(sources[0] as VirtualRegister, physical[row + FIRST_SOURCE_SLOT], target);
    else if (opcode.implicitResult === NONE) this.encode(instruction, this.chooseForm(opcode, instruction, row), row);
    else {
      const [form] = opcode.forms;
      this.encoder.encode(INTEGER.load.forms[0], RAX, 0, physical[row + FIRST_SOURCE_SLOT]);
      this.encoder.bytes(SIGN_EXTEND_RAX[form.wide]);
      this.encode(instruction, form, row);
      this.transfer(result as VirtualRegister, opcode.implicitResult, target);
    }
    if (result?.spilled && !result.mutable) this.transfer(result, target, IN_MEMORY);
  }

  private chooseForm({ forms }: X64Opcode, { memorySlot }: Instruction, row: number): Form {
    const { physical } = this.allocation;
    for (let at = 0; at < forms.length - 1; at++) {
      const { tiedSlot, rmSlot } = forms[at];
      if (memorySlot !== NONE && memorySlot !== rmSlot) continue;
      if (tiedSlot === NONE || physical[row + tiedSlot] === physical[row + RESULT_SLOT]) return forms[at];
    }
    return forms[forms.length - 1];
  }

  private encode(instruction: Instruction, form: Form, row: number): void {
    const { physical } = this.allocation;
    const { regSlot, vvvvSlot, rmSlot, maskSlot, immediateSlot } = form;
    this.encoder.encode(
      form,
      regSlot === NONE ? 0 : physical[row + regSlot],
      vvvvSlot === NONE ? 0 : physical[row + vvvvSlot],
      instruction.memorySlot === NONE ? physical[row + rmSlot] : this.memoryOperand(instruction, row),
      immediateSlot === NONE ? instruction.immediate : physical[row + immediateSlot] << 4,
      maskSlot === NONE ? 0 : physical[row + maskSlot],
    );
  }

  private memoryOperand({ sources, memorySlot }: Instruction, row: number): Memory {
    const source = sources[memorySlot - FIRST_SOURCE_SLOT];
    if (!(source instanceof Address)) return this.homeOf(source);
    const { physical } = this.allocation;
    const { scale, displacement, broadcast } = source;
    const index = source.index ? physical[row + INDEX_SLOT] : NONE;
    return { base: physical[row + BASE_SLOT], index, scale, displacement, broadcast };
  }

  private writeTransfers(position: number): void {
    const { transfers } = this.allocation;
    while (this.nextTransfer < transfers.length && transfers[this.nextTransfer].position <= position) {
      const { register, from, to } = transfers[this.nextTransfer++];
      this.transfer(register, from, to);
    }
  }

  private transfer(register: VirtualRegister, from: number, to: number): void {
    const { encoder } = this;
    const { bank, constant } = register;
    if (from === to) return;
    if (to === IN_MEMORY) encoder.encode(STORES[bank].forms[0], from, 0, this.homeOf(register));
    else if (bank === VECTOR && constant?.length === 1 && constant[0] === 0) {
      encoder.encode(LANES.zero.forms[0], to, to, to);
    } else if (from !== IN_MEMORY) encoder.encode(MOVES[bank].forms[0], to, 0, from);
    else if (bank === GENERAL && constant && constant[1] === constant[0] >> 31) {
      encoder.encode(INTEGER.moveImmediate.forms[0], 0, 0, to, constant[0]);
    } else {
      const home = this.homeOf(register);
      encoder.encode((home.broadcast ? LANES.broadcast : LOADS[bank]).forms[0], to, 0, home);
    }
  }

  /** Where a value is when it is in no register. A constant enters the pool when it is first needed there. */
  private homeOf(register: VirtualRegister): Memory {
    const { bank, constant } = register;
    if (!constant) return memoryAt(RSP, register.offset);
    const { avx512, lanes } = this.instructionSet;
    const isUniform = bank === VECTOR && constant.length === 1;
    if (register.offset === NONE) {
      // Only EVEX can broadcast an operand.
      const words = isUniform && !avx512 ? new Array<number>(lanes).fill(constant[0]) : constant;
      while (this.pool.length % words.length !== 0) this.pool.push(0);
      register.offset = this.pool.length * LANE_BYTES;
      this.pool.push(...words);
    }
    return memoryAt(CONSTANT_POOL, register.offset, isUniform && avx512);
  }
}
