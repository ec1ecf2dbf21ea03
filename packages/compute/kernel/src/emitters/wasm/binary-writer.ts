// WebAssembly's binary encodings of numbers, names and instructions.
import { ByteBuffer } from '../machine/byte-buffer.js';
import { CONSTANT, LOCAL, type ValueType } from './opcodes.js';

const OPCODE_BITS = 12;

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);

export function bitsOfFloat(value: number): number {
  float[0] = value;
  return floatBits[0];
}

export class BinaryWriter extends ByteBuffer {
  /** LEB128, of 32 bits at most. */
  unsigned(value: number): this {
    let rest = value >>> 0;
    for (; rest > 0x7f; rest >>>= 7) this.byte(rest | 0x80);
    this.byte(rest);
    return this;
  }

  /** LEB128, of any integer that a number holds exactly. */
  signed(value: number): this {
    let rest = value;
    while (rest < -0x40 || rest >= 0x40) {
      const higher = Math.floor(rest / 0x80);
      this.byte((rest - higher * 0x80) | 0x80);
      rest = higher;
    }
    this.byte(rest & 0x7f);
    return this;
  }

  append(values: Iterable<number>): this {
    for (const value of values) this.byte(value);
    return this;
  }

  /** The bytes, after their count. */
  sized(values: Uint8Array | readonly number[]): this {
    return this.unsigned(values.length).append(values);
  }

  instruction(opcode: number, immediate?: number): this {
    if (opcode <= 0xff) this.byte(opcode);
    else {
      this.byte(opcode >> OPCODE_BITS);
      this.unsigned(opcode % 2 ** OPCODE_BITS);
    }
    return immediate === undefined ? this : this.unsigned(immediate);
  }

  /** A load or store. It promises no alignment, which engines would not use anyway. */
  access(opcode: number, offset: number, lane?: number): this {
    this.instruction(opcode, 0).unsigned(offset);
    return lane === undefined ? this : this.unsigned(lane);
  }

  get(local: number): this {
    return this.instruction(LOCAL.get, local);
  }

  set(local: number): this {
    return this.instruction(LOCAL.set, local);
  }

  /** An `i32` keeps the low bits of `value`. */
  scalar(type: Exclude<ValueType, 'v128'>, value: number): this {
    this.instruction(CONSTANT[type]);
    if (type === 'f32') this.word(bitsOfFloat(value));
    else if (type === 'f64') this.append(new Uint8Array(Float64Array.of(value).buffer));
    else this.signed(type === 'i32' ? value | 0 : value);
    return this;
  }

  vector(laneBits: readonly number[]): this {
    this.instruction(CONSTANT.v128);
    for (const bits of laneBits) this.word(bits);
    return this;
  }
}
