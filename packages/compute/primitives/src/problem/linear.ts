// Affine functions of a problem's coordinates. Addresses, window positions and bounds are all of this form.
import type { Extent } from './extent.js';
import * as extent from './extent.js';

/** `offset + Σ coefficients[axis] * coordinate[axis]`, with a coefficient for every axis of the space. */
export interface Linear {
  readonly offset: Extent;
  readonly coefficients: readonly Extent[];
}

/** Holds where `0 <= position < limit`. */
export interface Bound {
  readonly position: Linear;
  readonly limit: Extent;
}

/** `terms` gives the coefficients that are not zero, by axis. */
export function linear(rank: number, terms: Readonly<Record<number, Extent>>, offset: Extent = 0): Linear {
  const coefficients = new Array<Extent>(rank);
  for (let axis = 0; axis < rank; axis++) coefficients[axis] = terms[axis] ?? 0;
  return { offset, coefficients };
}

/** Each coordinate as itself. */
export function identityIndices(rank: number): Linear[] {
  return Array.from({ length: rank }, (_, axis) => linear(rank, { [axis]: 1 }));
}

/** `outer` with its coordinate `i` replaced by `inner[i]`, a function over a space of `rank` axes. */
export function compose(outer: Linear, inner: readonly Linear[], rank: number): Linear {
  let { offset } = outer;
  const coefficients = new Array<Extent>(rank).fill(0);
  for (let at = 0; at < outer.coefficients.length; at++) {
    const factor = outer.coefficients[at];
    if (factor === 0) continue;
    offset = extent.add(offset, extent.multiply(factor, inner[at].offset));
    const steps = inner[at].coefficients;
    for (let axis = 0; axis < steps.length; axis++) {
      if (steps[axis] !== 0) coefficients[axis] = extent.add(coefficients[axis], extent.multiply(factor, steps[axis]));
    }
  }
  return { offset, coefficients };
}

/** The least and greatest value over a space that is not empty. */
export function extremes({ offset, coefficients }: Linear, space: readonly Extent[]): [Extent, Extent] {
  const ends: [Extent, Extent] = [0, 0];
  for (let axis = 0; axis < coefficients.length; axis++) {
    const coefficient = coefficients[axis];
    if (coefficient === 0) continue;
    const end = extent.isAtMost(0, coefficient) ? 1 : 0;
    ends[end] = extent.add(ends[end], extent.multiply(coefficient, extent.subtract(space[axis], 1)));
  }
  return [extent.add(offset, ends[0]), extent.add(offset, ends[1])];
}

export function alwaysHolds({ position, limit }: Bound, space: readonly Extent[]): boolean {
  const ends = extremes(position, space);
  return extent.surelyAtMost(0, ends[0]) && extent.surelyAtMost(extent.add(ends[1], 1), limit);
}
