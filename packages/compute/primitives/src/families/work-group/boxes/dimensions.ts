// An access as a tensor: dimensions with a size and a stride, whose coordinates are functions of the problem's own.
import { bitsOf } from '@tsdnn/core';
import type { Access } from '../../../problem/access.js';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { compose, type Linear, linear } from '../../../problem/linear.js';

/** No axis of the problem moves two dimensions. */
export interface Dimension {
  readonly position: Linear;
  readonly size: Extent;
  readonly stride: Extent;
  /** Whether points of the problem may lie outside it, as in padding. */
  readonly isBounded: boolean;
  /** Whether its coordinate is not its position, but counts through some axes as one. */
  readonly isFlat?: boolean;
}

export function movesWith({ position }: Dimension, axis: number): boolean {
  return position.coefficients[axis] !== 0;
}

/** Whether the dimension ends where `axis` does, so that a box finds nothing past that. */
export function endsWith(dimension: Dimension, axis: number, space: readonly Extent[]): boolean {
  const { offset, coefficients } = dimension.position;
  const isAxis = offset === 0 && coefficients.every((coefficient, at) => coefficient === Number(at === axis));
  return isAxis && extent.same(dimension.size, space[axis]);
}

/** Each bound becomes a dimension, and so does each other axis that moves the access or is among `needed`. */
export function dimensionsOf(
  access: Access,
  space: readonly Extent[],
  needed: readonly number[],
): Dimension[] | undefined {
  const { address, bounds } = access;
  const dimensions: Dimension[] = [];
  const isTaken = (axis: number): boolean => dimensions.some((dimension) => movesWith(dimension, axis));
  for (const { position, limit } of bounds) {
    const axes = [...space.keys()].filter((axis) => position.coefficients[axis] !== 0);
    // An empty tensor has no description, though the padding around it may have points.
    if (axes.length === 0 || axes.some(isTaken) || extent.range(limit)[0] === 0) return undefined;
    const stride = extent.divideExactly(address.coefficients[axes[0]], position.coefficients[axes[0]]);
    if (!stride || extent.range(stride)[0] < 0) return undefined;
    const follows = (axis: number): boolean =>
      extent.same(address.coefficients[axis], extent.multiply(position.coefficients[axis], stride));
    if (!axes.every(follows)) return undefined;
    dimensions.push({ position, size: limit, stride, isBounded: true });
  }
  for (const [axis, size] of space.entries()) {
    const stride = address.coefficients[axis];
    if (isTaken(axis) || (stride === 0 && !needed.includes(axis))) continue;
    const [least, most] = extent.range(stride);
    if ((stride === 0 && size !== 1) || (least < 0 && most > 0)) return undefined;
    // Strides are never negative, so an axis that runs backward is counted from its end.
    const sign = least < 0 ? -1 : 1;
    const position = linear(space.length, { [axis]: sign }, least < 0 ? extent.subtract(size, 1) : 0);
    dimensions.push({ position, size, stride: extent.multiply(stride, sign), isBounded: false });
  }
  return liesInBuffer(access, dimensions) ? dimensions : undefined;
}

/** The tensor may have elements that no point of the problem touches. */
function liesInBuffer(access: Access, dimensions: readonly Dimension[]): boolean {
  const first = extent.typical(originOf(access, dimensions));
  const last = dimensions.reduce(
    (end, { size, stride }) => end + (extent.typical(size) - 1) * extent.typical(stride),
    first,
  );
  return first >= 0 && (last + 1) * bitsOf(access.dtype) <= 8 * extent.typical(access.buffer.byteLength);
}

/** One dimension for the own `dimensions` of some `axes`, if each goes on where the next one ends. */
export function flattened(
  dimensions: readonly Dimension[],
  axes: readonly number[],
  space: readonly Extent[],
): Dimension | undefined {
  const isDense = (dimension: Dimension, at: number): boolean => {
    const next = dimensions[at + 1];
    return (
      endsWith(dimension, axes[at], space) &&
      (!next || extent.same(dimension.stride, extent.multiply(next.stride, next.size)))
    );
  };
  if (dimensions.length !== axes.length || !dimensions.every(isDense)) return undefined;
  const size = extent.product(dimensions.map((dimension) => dimension.size));
  return {
    position: linear(space.length, {}),
    size,
    stride: dimensions[dimensions.length - 1].stride,
    isBounded: true,
    isFlat: true,
  };
}

/** One dimension that reaches the places of both, if the stride of one is a multiple of the other's. */
export function merged(first: Dimension, second: Dimension): Dimension | undefined {
  const [fine, coarse] =
    extent.typical(first.stride) <= extent.typical(second.stride) ? [first, second] : [second, first];
  if (fine.isBounded || coarse.isBounded || fine.stride === 0) return undefined;
  const ratio = extent.divideExactly(coarse.stride, fine.stride);
  if (ratio === undefined) return undefined;
  const rank = fine.position.coefficients.length;
  return {
    position: compose({ offset: 0, coefficients: [1, ratio] }, [fine.position, coarse.position], rank),
    size: extent.add(fine.size, extent.multiply(ratio, extent.subtract(coarse.size, 1))),
    stride: fine.stride,
    isBounded: false,
  };
}

/** The element at which all coordinates of the dimensions are 0. */
export function originOf({ address }: Access, dimensions: readonly Dimension[]): Extent {
  return dimensions.reduce(
    (offset, { position, stride }) => extent.subtract(offset, extent.multiply(position.offset, stride)),
    address.offset,
  );
}
