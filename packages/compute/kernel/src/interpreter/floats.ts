// Floats as their bits, and the conversions of `f16`, which older runtimes lack.

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);

const HALF_SIGN = 0x8000;
const HALF_INFINITY = 0x7c00;
const HALF_NAN = 0x7e00;
const BFLOAT_NAN = 0x7fc0;
const LEAST_NORMAL = 2 ** -126;

/** The numbers of `f16` from one power of two to the next, and the exponent of the least normal one. */
const HALF_STEPS = 1024;
const HALF_LEAST_EXPONENT = -14;

export function floatOfBits(bits: number): number {
  floatBits[0] = bits;
  return float[0];
}

export function bitsOfFloat(value: number): number {
  float[0] = value;
  return floatBits[0];
}

export function withoutSubnormals(value: number): number {
  return Math.abs(value) < LEAST_NORMAL ? value * 0 : value;
}

/** From the bits of an `f32` to those of the nearest `bf16`. */
export function narrowToBfloat(bits: number): number {
  return Number.isNaN(floatOfBits(bits)) ? BFLOAT_NAN : (bits + 0x7fff + ((bits >> 16) & 1)) >>> 16;
}

export function roundToEven(a: number): number {
  const isTie = Math.abs(a % 1) === 0.5;
  return isTie ? 2 * Math.round(a / 2) : Math.round(a);
}

/** From the bits of an `f16` to those of an `f32`. */
export function widenHalf(half: number): number {
  const magnitude = half & ~HALF_SIGN;
  const octave = Math.max(0, Math.floor(magnitude / HALF_STEPS) - 1);
  const finite = (magnitude / HALF_STEPS - octave) * 2 ** (octave + HALF_LEAST_EXPONENT);
  const value = magnitude < HALF_INFINITY ? finite : magnitude === HALF_INFINITY ? Infinity : Number.NaN;
  float[0] = half & HALF_SIGN ? -value : value;
  return floatBits[0];
}

/** From the bits of an `f32` to those of the nearest `f16`. */
export function narrowToHalf(bits: number): number {
  const value = Math.abs(floatOfBits(bits));
  if (Number.isNaN(value)) return HALF_NAN;
  const exponent = Math.max(HALF_LEAST_EXPONENT, ((bits >> 23) & 0xff) - 127);
  const magnitude = (exponent - HALF_LEAST_EXPONENT) * HALF_STEPS + roundToEven((value / 2 ** exponent) * HALF_STEPS);
  return Math.min(magnitude, HALF_INFINITY) | (bits < 0 ? HALF_SIGN : 0);
}

/** From the bits of an `f32` to those of the nearest `tf32`, whose low 13 bits are zeros. */
export function narrowToTensorFloat(bits: number): number {
  return Number.isNaN(floatOfBits(bits)) ? BFLOAT_NAN << 16 : (bits + 0xfff + ((bits >> 13) & 1)) & ~0x1fff;
}
