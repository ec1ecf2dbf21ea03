// Turns one instruction on physical registers into bytes: prefixes, ModRM, SIB, displacement and immediate.
import { ByteBuffer } from '../machine/byte-buffer.js';
import { NONE } from '../machine/machine-function.js';
import { alignUp } from '../machine/stack-slots.js';
import { type Form, RBP, RSP } from './encoding.js';
import { type InstructionSet, LANE_BYTES } from './instruction-set.js';

/** As the base of a memory operand: the constants that follow the code. */
export const CONSTANT_POOL = -2;

export interface Memory {
  readonly base: number;
  /** A general register, a vector register for a gather, or `NONE`. */
  readonly index: number;
  readonly scale: number;
  readonly displacement: number;
  readonly broadcast: boolean;
}

export function memoryAt(base: number, displacement: number, broadcast = false): Memory {
  return { base, index: NONE, scale: 1, displacement, broadcast };
}

/** The recommended no-operation of each length, from one byte up. */
const NO_OPERATIONS = [
  [0x90],
  [0x66, 0x90],
  [0x0f, 0x1f, 0x00],
  [0x0f, 0x1f, 0x40, 0x00],
  [0x0f, 0x1f, 0x44, 0x00, 0x00],
  [0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
  [0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
  [0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

const CACHE_LINE_BYTES = 64;
const BREAKPOINT = 0xcc;

function fitsInt8(value: number): boolean {
  return (value << 24) >> 24 === value;
}

export class Encoder {
  readonly code: ByteBuffer = new ByteBuffer();
  /** Pairs: where a displacement into the pool stands, and its value if the pool began at byte 0. */
  private readonly poolReferences: number[] = [];

  constructor(private readonly instructionSet: InstructionSet) {}

  /** A field that the form does not use takes 0. */
  encode(form: Form, reg: number, vvvv: number, rm: number | Memory, immediate = 0, mask = 0): void {
    const { code } = this;
    const memory = typeof rm === 'number' ? undefined : rm;
    const base = typeof rm === 'number' ? rm : Math.max(rm.base, 0);
    const index = memory ? Math.max(memory.index, 0) : 0;
    // The fourth bits of the three register numbers, in the order R, X, B that every prefix has them in.
    const extensions = ((reg & 8) >> 1) | ((index & 8) >> 2) | ((base & 8) >> 3);
    let unit = 1;
    if (form.scheme === 'legacy') this.legacyPrefix(form, extensions);
    else if (form.scheme === 'vex' || !this.instructionSet.avx512) this.vexPrefix(form, extensions, vvvv);
    else {
      const broadcast = memory?.broadcast === true && form.memoryBytes === NONE;
      // EVEX keeps the fifth bit of `rm` in X, and that of a gather's index beside that of `vvvv`.
      this.evexPrefix(form, extensions | ((base & 16) >> 3), reg, vvvv | (index & 16), mask, broadcast);
      unit = broadcast ? LANE_BYTES : form.memoryBytes === NONE ? this.instructionSet.vectorBytes : form.memoryBytes;
    }

    const isShort = form.immediate === 'i' && fitsInt8(immediate);
    const hasByte = isShort || form.immediate === 'ib' || form.immediateSlot !== NONE;
    const immediateBytes = hasByte ? 1 : form.immediate === 'i' || form.immediate === 'id' ? 4 : 0;
    code.byte(form.code + (isShort ? 2 : form.immediate === 'cc' ? immediate : 0));
    const regField = ((form.digit === NONE ? reg : form.digit) & 7) << 3;
    if (memory) this.memoryOperand(regField, memory, unit, immediateBytes);
    else code.byte(0xc0 | regField | (base & 7));
    if (immediateBytes === 1) code.byte(immediate);
    else if (immediateBytes === 4) code.word(immediate);
  }

  bytes(values: readonly number[]): void {
    for (const value of values) this.code.byte(value);
  }

  push(register: number): void {
    this.withRegisterInCode(0x50, register);
  }

  pop(register: number): void {
    this.withRegisterInCode(0x58, register);
  }

  /** Jumps, if `condition` holds or is `NONE`, to the place where `land` is called with the result. */
  jumpForward(condition: number): number {
    if (condition !== NONE) this.code.byte(0x0f);
    this.code.byte(condition === NONE ? 0xe9 : 0x80 + condition);
    this.code.word(0);
    return this.code.length;
  }

  land(jump: number): void {
    this.code.setWord(jump - 4, this.code.length - jump);
  }

  jumpBack(condition: number, target: number): void {
    const shortDistance = target - (this.code.length + 2);
    if (fitsInt8(shortDistance)) this.bytes([0x70 + condition, shortDistance]);
    else {
      const end = this.jumpForward(condition);
      this.code.setWord(end - 4, target - end);
    }
  }

  /** Pads with instructions that do nothing. */
  align(alignment: number): void {
    const end = alignUp(this.code.length, alignment);
    while (this.code.length < end) {
      this.bytes(NO_OPERATIONS[Math.min(end - this.code.length, NO_OPERATIONS.length) - 1]);
    }
  }

  /** Appends the words of the constant pool, and returns everything. */
  finish(pool: readonly number[]): Uint8Array {
    const { code, poolReferences } = this;
    if (pool.length > 0) while (code.length % CACHE_LINE_BYTES !== 0) code.byte(BREAKPOINT);
    for (let at = 0; at < poolReferences.length; at += 2) {
      code.setWord(poolReferences[at], poolReferences[at + 1] + code.length);
    }
    for (const word of pool) code.word(word);
    return code.finish();
  }

  private withRegisterInCode(code: number, register: number): void {
    if (register >= 8) this.code.byte(0x41);
    this.code.byte(code + (register & 7));
  }

  private legacyPrefix({ wide, map, immediate }: Form, extensions: number): void {
    // Without a REX prefix, `setcc` would take four of the register numbers to mean `ah` to `bh`.
    if (wide || extensions || immediate === 'cc') this.code.byte(0x40 | (wide << 3) | extensions);
    if (map !== 0) this.code.byte(0x0f);
  }

  private vexPrefix({ wide, map, prefix, length }: Form, extensions: number, vvvv: number): void {
    const { code } = this;
    const last = ((~vvvv & 15) << 3) | ((length === NONE ? 1 : length) << 2) | prefix;
    if (map === 1 && !wide && (extensions & 3) === 0) {
      code.byte(0xc5);
      code.byte(((~extensions & 4) << 5) | last);
    } else {
      code.byte(0xc4);
      code.byte(((~extensions & 7) << 5) | map);
      code.byte((wide << 7) | last);
    }
  }

  private evexPrefix(
    form: Form,
    extensions: number,
    reg: number,
    vvvv: number,
    mask: number,
    broadcast: boolean,
  ): void {
    const { code } = this;
    const length = form.length === NONE ? 2 : form.length;
    code.byte(0x62);
    code.byte(((~extensions & 7) << 5) | (~reg & 16) | form.map);
    code.byte((form.wide << 7) | ((~vvvv & 15) << 3) | 4 | form.prefix);
    code.byte((form.zeroing ? 0x80 : 0) | (length << 5) | (broadcast ? 0x10 : 0) | ((~vvvv & 16) >> 1) | mask);
  }

  /** A displacement of one byte counts in `unit`s. */
  private memoryOperand(regField: number, memory: Memory, unit: number, immediateBytes: number): void {
    const { code } = this;
    const { base, index, scale, displacement } = memory;
    if (base === CONSTANT_POOL) {
      // The encoding of `rbp` without a displacement means an address relative to the end of the instruction.
      code.byte(regField | RBP);
      this.poolReferences.push(code.length, displacement - (code.length + 4 + immediateBytes));
      code.word(0);
      return;
    }
    const isShort = (displacement & (unit - 1)) === 0 && fitsInt8(displacement / unit);
    const mode = displacement === 0 && (base & 7) !== RBP ? 0 : isShort ? 0x40 : 0x80;
    if (index === NONE && (base & 7) !== RSP) code.byte(mode | regField | (base & 7));
    else {
      // The encoding of `rsp` means that a SIB byte follows, and there that it has no index.
      code.byte(mode | regField | RSP);
      code.byte(((31 - Math.clz32(scale)) << 6) | ((index === NONE ? RSP : index & 7) << 3) | (base & 7));
    }
    if (mode === 0x40) code.byte(displacement / unit);
    else if (mode === 0x80) code.word(displacement);
  }
}
