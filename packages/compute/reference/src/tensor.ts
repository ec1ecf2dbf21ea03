// What references take and give. A result is lazy, so that a large problem can be checked on a sample.
import { elementCount, formatShape, InvalidArgumentError, type Shape } from '@tsdnn/core';
import type { Expected } from './rounding.js';

/** Dense and row-major. */
export interface Tensor<Data extends ArrayLike<number> = ArrayLike<number>> {
  readonly shape: Shape;
  readonly data: Data;
}

/** An output, of which a reference needs only the shape. */
export interface Shaped {
  readonly shape: Shape;
}

export interface Reference {
  readonly shape: Shape;
  /** Whether its values are those of the result's own type. Otherwise the result may be their nearest f32. */
  readonly isStored?: boolean;
  /** Computes the one element at a row-major index. */
  at(index: number): Expected;
}

/** Computes every element. */
export function evaluate(reference: Reference): Tensor<Float64Array> {
  const data = new Float64Array(elementCount(reference.shape));
  for (let index = 0; index < data.length; index++) data[index] = reference.at(index).value;
  return { shape: reference.shape, data };
}

/** The tensor itself: what a reorder or a copy must give. */
export function exactly(tensor: Tensor): Reference {
  checkTensors({ tensor });
  return { shape: tensor.shape, at: (index) => ({ value: tensor.data[index], tolerance: 0 }) };
}

/** A short array would read as NaN, which could then agree with a poisoned output. */
export function checkTensors(tensors: Readonly<Record<string, Tensor | undefined>>): void {
  for (const [name, tensor] of Object.entries(tensors)) {
    if (tensor && tensor.data.length !== elementCount(tensor.shape)) {
      const expected = `${elementCount(tensor.shape)} elements for the shape ${formatShape(tensor.shape)}`;
      throw new InvalidArgumentError(`${name}.data`, `expected ${expected}, got ${tensor.data.length}`);
    }
  }
}

export function coordinatesOf(shape: Shape, index: number): number[] {
  const coordinates = [...shape];
  let rest = index;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    coordinates[axis] = rest % shape[axis];
    rest = Math.floor(rest / shape[axis]);
  }
  return coordinates;
}

/** The row-major index, with NumPy's broadcasting: axes align at the end, and one of size 1 ignores its coordinate. */
export function indexOf(shape: Shape, coordinates: readonly number[]): number {
  const skipped = coordinates.length - shape.length;
  return shape.reduce((index, size, axis) => index * size + (size === 1 ? 0 : coordinates[skipped + axis]), 0);
}

export function valueAt(tensor: Tensor, coordinates: readonly number[]): number {
  return tensor.data[indexOf(tensor.shape, coordinates)];
}

export function broadcastShapes(argument: string, first: Shape, second: Shape): number[] {
  const rank = Math.max(first.length, second.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [one, other] = [first.at(axis - rank) ?? 1, second.at(axis - rank) ?? 1];
    if (one === other || other === 1) return one;
    if (one === 1) return other;
    throw new InvalidArgumentError(argument, `${formatShape(second)} does not broadcast with ${formatShape(first)}`);
  });
}
