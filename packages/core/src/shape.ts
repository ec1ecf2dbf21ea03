// Shapes: the sizes of a tensor's axes, in logical order.
import { checkIntegers, describeValue } from './checks.js';
import { InvalidArgumentError } from './errors.js';

export type Shape = readonly number[];

/** The same as oneDNN's limit: tags name axes with the letters a to l. */
export const MAX_RANK = 12;

/** Far above any device's memory, and low enough that byte counts stay exact in a JavaScript number. */
export const MAX_ELEMENTS: number = 2 ** 48;

export function elementCount(shape: Shape): number {
  // Here and below, a callback would be slow on the frozen shapes that each call of a primitive compares.
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) count *= shape[axis];
  return count;
}

export function sameShape(first: Shape, second: Shape): boolean {
  if (first.length !== second.length) return false;
  for (let axis = 0; axis < first.length; axis++) if (first[axis] !== second[axis]) return false;
  return true;
}

export function formatShape(shape: readonly unknown[]): string {
  return shape.length === 0 ? 'scalar' : shape.join('x');
}

/** Returns a copy, so that the caller cannot change a shape after it was checked. */
export function checkShape(argument: string, shape: unknown): number[] {
  if (!Array.isArray(shape) || shape.length > MAX_RANK) {
    throw new InvalidArgumentError(
      argument,
      `expected an array of at most ${MAX_RANK} sizes, got ${describeValue(shape)}`,
    );
  }
  const sizes = checkIntegers(argument, shape, shape.length);
  // Empty axes count as 1, because the strides of an empty tensor must be exact too.
  if (elementCount(sizes.map((size) => size || 1)) > MAX_ELEMENTS) {
    throw new InvalidArgumentError(argument, `${formatShape(sizes)} is over the limit of 2^48 elements`);
  }
  return sizes;
}

export function checkPermutation(argument: string, order: unknown, rank: number): number[] {
  const axes = checkIntegers(argument, order, rank, 0, rank - 1);
  if (new Set(axes).size !== rank) {
    throw new InvalidArgumentError(argument, `expected each of the ${rank} axes once, got [${axes.join(', ')}]`);
  }
  return axes;
}
