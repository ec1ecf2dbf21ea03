// The fields of an f32, for the functions that work on its bits.

export const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;
export const SMALLEST_NORMAL = 2 ** -126;

export const FRACTION_BITS = 23;
export const EXPONENT_BIAS = 127;
export const SIGN_BIT = 1 << 31;
/** These bits alone are also infinity. */
export const EXPONENT_MASK = 0x7f800000;

/** Adding this to a much smaller number rounds it to an integer, which is then in the low bits of the sum. */
export const ROUNDER = 1.5 * 2 ** FRACTION_BITS;
