// The two instruction sets that kernels are written for.

export interface InstructionSet {
  /** With it, vectors are encoded with EVEX and masks have registers of their own. */
  readonly avx512: boolean;
  readonly lanes: number;
  readonly vectorBytes: number;
  readonly vectorRegisters: number;
}

export const LANE_BYTES = 4;

export function instructionSetOf(features: readonly string[]): InstructionSet {
  return features.includes('avx512')
    ? { avx512: true, lanes: 16, vectorBytes: 64, vectorRegisters: 32 }
    : { avx512: false, lanes: 8, vectorBytes: 32, vectorRegisters: 16 };
}

export function fitsInt32(value: number): boolean {
  return (value | 0) === value;
}
