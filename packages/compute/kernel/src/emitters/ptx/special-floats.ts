// The instructions behind the feature `special-floats`, which NVIDIA's OpenCL compiler takes inline too.
import type { SpecialFloatOperation } from '../../ir/operations.js';

/** `b16` is the low half of an `s32`. */
export type SpecialOperand = 'f32' | 's32' | 'b16';

export interface SpecialInstruction {
  readonly opcode: string;
  readonly result: SpecialOperand;
  readonly operands: readonly SpecialOperand[];
}

export const SPECIAL_INSTRUCTIONS: Readonly<Record<SpecialFloatOperation, SpecialInstruction>> = {
  exp2: { opcode: 'ex2.approx.ftz.f32', result: 'f32', operands: ['f32'] },
  reciprocal: { opcode: 'rcp.approx.ftz.f32', result: 'f32', operands: ['f32'] },
  greatest: { opcode: 'max.NaN.f32', result: 'f32', operands: ['f32', 'f32'] },
  least: { opcode: 'min.NaN.f32', result: 'f32', operands: ['f32', 'f32'] },
  widenHalf: { opcode: 'cvt.f32.f16', result: 'f32', operands: ['b16'] },
  narrowHalf: { opcode: 'cvt.rn.f16.f32', result: 'b16', operands: ['f32'] },
  narrowBfloat: { opcode: 'cvt.rn.bf16.f32', result: 'b16', operands: ['f32'] },
  packHalves: { opcode: 'cvt.rn.f16x2.f32', result: 's32', operands: ['f32', 'f32'] },
  packBfloats: { opcode: 'cvt.rn.bf16x2.f32', result: 's32', operands: ['f32', 'f32'] },
};
