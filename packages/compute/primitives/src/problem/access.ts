// Index mappings: which element of a view each point of a problem's space touches.
import { bitsOf, type DataType, InvalidArgumentError } from '@tsdnn/core';
import type { Expression } from './expression.js';
import type { Extent } from './extent.js';
import * as extent from './extent.js';
import { alwaysHolds, type Bound, compose, extremes, type Linear, linear } from './linear.js';
import type { ProgramBuffer, View } from './view.js';

/**
 * An index that comes from data. A negative one counts from the end. One outside the axis reads nothing, and fails
 * the run through its status word.
 */
export interface Lookup {
  readonly index: Expression;
  readonly limit: Extent;
  readonly stride: Extent;
  /** Then the index is an s32 that is moved into the axis. It never fails, and may differ from lane to lane. */
  readonly clamps?: boolean;
}

export interface Access {
  readonly buffer: ProgramBuffer;
  readonly dtype: DataType;
  /** Whether it moves the bits of elements, as an s32, and converts nothing. */
  readonly isRaw?: boolean;
  /**
   * For the left factor of a dot product, whose innermost steps are words that may start at any element: how many
   * elements the last of them lacks.
   */
  readonly lacking?: number;
  /** In elements. Lookups add to it. */
  readonly address: Linear;
  /** Where one fails, a load gives zero and a store does nothing. */
  readonly bounds: readonly Bound[];
  readonly lookups: readonly Lookup[];
}

/**
 * Maps `space` onto a view without blocks, with one index for each of the view's axes: a function of the coordinates,
 * or an integer expression. Every index that may leave its axis gets a check, so no access can leave the view.
 */
export function locate(view: View, space: readonly Extent[], indices: readonly (Linear | Expression)[]): Access {
  checkFit(view);
  const bounds: Bound[] = [];
  const lookups: Lookup[] = [];
  const positions = indices.map((index, axis) => {
    if ('kind' in index) {
      lookups.push({ index, limit: view.shape[axis], stride: view.strides[axis] });
      return linear(space.length, {});
    }
    const bound = { position: index, limit: view.shape[axis] };
    if (!alwaysHolds(bound, space)) bounds.push(bound);
    return index;
  });
  const address = compose({ offset: view.offset, coefficients: view.strides }, positions, space.length);
  return { buffer: view.buffer, dtype: view.dtype, address, bounds, lookups };
}

/** For indices that the library made itself. */
export function clampingLookups(access: Access): Access {
  return { ...access, lookups: access.lookups.map((lookup) => ({ ...lookup, clamps: true })) };
}

/** Maps `space` onto a view by NumPy's rule: axes align from the right, and those of size 1 repeat. */
export function broadcast(view: View, space: readonly Extent[]): Access {
  const skipped = space.length - view.shape.length;
  const indices = view.shape.map((size, axis) => linear(space.length, size === 1 ? {} : { [skipped + axis]: 1 }));
  return locate(view, space, indices);
}

/** The elements that a 32-bit word holds. */
export function perWordOf(dtype: DataType): number {
  return 32 / bitsOf(dtype);
}

/** The access to the word in which `access` runs along `axis`, if each such run starts a word and has no checks. */
export function inWords({ buffer, dtype, address, bounds, lookups }: Access, axis: number): Access | undefined {
  const perWord = perWordOf(dtype);
  const steps = [address.offset, ...address.coefficients.with(axis, 0)];
  const isChecked = lookups.length > 0 || bounds.some(({ position }) => position.coefficients[axis] !== 0);
  if (isChecked || address.coefficients[axis] !== 1) return undefined;
  if (!steps.every((step) => extent.isMultiple(step, perWord))) return undefined;
  const [offset, ...coefficients] = steps.map((step) => extent.floorDivide(step, perWord));
  return { buffer, dtype: 's32', address: { offset, coefficients }, bounds, lookups };
}

/** A last line of defence: the callers have checked their users' shapes, with better messages. */
function checkFit({ buffer, dtype, shape, strides, offset, blocks }: View): void {
  if (blocks.length > 0) throw new InvalidArgumentError('view', 'expected a layout without blocks');
  if (shape.includes(0)) return;
  const [first, last] = extremes({ offset: extent.typical(offset), coefficients: strides }, shape).map(extent.typical);
  const available = extent.typical(buffer.byteLength);
  if (first < 0 || ((last + 1) * bitsOf(dtype)) / 8 > available) {
    throw new InvalidArgumentError('view', `elements ${first} to ${last} are outside a buffer of ${available} bytes`);
  }
}
