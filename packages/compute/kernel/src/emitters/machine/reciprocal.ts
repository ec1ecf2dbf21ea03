// Division by a constant as a multiplication and a shift, after Granlund and Montgomery (1994).

export interface Reciprocal {
  /** It is below `2 ** (dividendBits + 1)`. */
  readonly multiplier: bigint;
  readonly shift: number;
}

/** `(n * multiplier) >> shift` is `n / divisor`, rounded down, for every `n` from 0 to `2 ** dividendBits - 1`. */
export function reciprocalOf(divisor: number, dividendBits: number): Reciprocal {
  const exact = BigInt(divisor);
  const shift = dividendBits + bitLength(exact - 1n);
  return { multiplier: ((1n << BigInt(shift)) + exact - 1n) / exact, shift };
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : value.toString(2).length;
}
