// How far a correct f32 computation may be from the exact result.

export interface Expected {
  readonly value: number;
  /** The largest absolute error to accept. Infinity where rounding decides whether the result is a number at all. */
  readonly tolerance: number;
}

/** The largest relative error of one f32 operation. */
const UNIT_ROUNDOFF = 2 ** -24;

/** The smallest normal f32. Devices may flush anything below it to zero. */
const UNDERFLOW = 2 ** -126;

/** What a polynomial for exp, log or erf may lose. It is benchdnn's threshold for f32 eltwise. */
export const APPROXIMATION_ERROR = 4e-6;

/** Roundings charged to every term of a sum. This alone is the worst case of a sum of up to eight products. */
const ROUNDINGS_PER_TERM = 8;

/** The additions' errors are a random walk. This many of its largest steps, times √n, is over nine deviations. */
const WALK_WIDTH = 4;

/** The error of `count` roundings of a number as large as `value`. Zero and infinity are exact. */
export function roundingError(value: number, count = 1): number {
  return value !== 0 && Number.isFinite(value) ? count * UNIT_ROUNDOFF * Math.abs(value) + UNDERFLOW : 0;
}

/**
 * An f64 sum that also bounds the error of an f32 sum of the same terms, in any order that is blind to their signs.
 * The worst case, n·u·Σ|term|, would accept a dropped term or tf32 inputs once n is in the thousands. So past eight
 * terms the bound relies on roundings being independent, as they are on random data.
 */
export class Sum {
  private count = 0;
  private total = 0;
  private magnitude = 0;
  private peak = 0;

  add(term: number): void {
    this.count++;
    this.total += term;
    this.magnitude += Math.abs(term);
    this.peak = Math.max(this.peak, Math.abs(this.total));
  }

  get result(): Expected {
    const walk = WALK_WIDTH * Math.sqrt(this.count) * this.peak;
    return { value: this.total, tolerance: roundingError(ROUNDINGS_PER_TERM * this.magnitude + walk) };
  }
}

/**
 * Applies `compute`, and carries the input's tolerance through it and through one more rounding. The function is
 * probed at both ends of the input's range, and at `turningPoint`, where it may jump or turn, if that lies between.
 */
export function propagate(input: Expected, compute: (x: number) => number, turningPoint = 0): Expected {
  const value = compute(input.value);
  if (input.tolerance === Infinity) return { value, tolerance: Infinity };
  const probes = [input.value - input.tolerance, input.value + input.tolerance];
  if (probes[0] < turningPoint && turningPoint < probes[1]) probes.push(turningPoint);
  const spread = Math.max(...probes.map((probe) => distance(compute(probe), value)));
  return { value, tolerance: spread + roundingError(value) };
}

/** The absolute difference. NaN is at no distance from NaN, and infinitely far from any number. */
export function distance(first: number, second: number): number {
  if (first === second || Object.is(first, second)) return 0;
  const difference = Math.abs(first - second);
  return Number.isNaN(difference) ? Infinity : difference;
}

export function roundHalfToEven(x: number): number {
  const nearest = Math.round(x);
  return nearest - x === 0.5 ? 2 * Math.round(x / 2) : nearest;
}
