// Affine maps between the coordinates of tensors, and what they do to layouts.
import {
  alwaysHolds,
  compose,
  denseLayout,
  type Extent,
  extent,
  type Layout,
  type Linear,
  linear,
  orderOf,
} from '@tsdnn/primitives/lowering';
import { type Sizes, sameSizes } from './node.js';

/** Each coordinate as itself, in a space of `rank` axes. Along an axis of size 1 a coordinate is always just 0. */
export function ownCoordinates(shape: Sizes, rank: number = shape.length): Linear[] {
  return shape.map((size, axis) => linear(rank, size === 1 ? {} : { [axis]: 1 }));
}

/** The coordinates in an operand of `shape`, which is broadcast to a result that is read at `coordinates`. */
export function broadcastCoordinates(shape: Sizes, coordinates: readonly Linear[], rank: number): Linear[] {
  const skipped = coordinates.length - shape.length;
  return shape.map((size, axis) => (size === 1 ? linear(rank, {}) : coordinates[skipped + axis]));
}

/** `outer`, which is in terms of a view's coordinates, where the view is read at `inner`. */
export function composeAll(outer: readonly Linear[], inner: readonly Linear[], rank: number): Linear[] {
  return outer.map((coordinate) => compose(coordinate, inner, rank));
}

/** A space may have gained axes between the two, so missing coefficients count as 0. */
export function sameCoordinates(first: readonly Linear[], second: readonly Linear[]): boolean {
  const agrees = (a: Linear, b: Linear): boolean =>
    a.coefficients.every((coefficient, axis) => extent.same(coefficient, b.coefficients[axis] ?? 0));
  return first.every(
    (a, at) =>
      a === second[at] || (extent.same(a.offset, second[at].offset) && agrees(a, second[at]) && agrees(second[at], a)),
  );
}

/** The row-major position in `shape` of the element at `coordinates`. */
export function flatten(shape: Sizes, coordinates: readonly Linear[], rank: number): Linear {
  return compose({ offset: 0, coefficients: denseLayout('f32', shape).strides }, coordinates, rank);
}

/** The opposite of `flatten` over `space`, if it is affine: it is not where a coordinate would have to wrap. */
export function unflatten(flat: Linear, space: Sizes, shape: Sizes): Linear[] | undefined {
  const { strides } = denseLayout('f32', shape);
  let { offset } = flat;
  const pending = [...flat.coefficients];
  const coordinates = shape.map((size, axis): Linear => {
    if (size === 1) return linear(space.length, {});
    const stride = strides[axis];
    const start =
      typeof offset === 'number' && typeof stride === 'number'
        ? Math.floor(offset / stride)
        : (extent.divideExactly(offset, stride) ?? 0);
    offset = extent.subtract(offset, extent.multiply(start, stride));
    const coefficients = pending.map((coefficient, at) => {
      const quotient = extent.divideExactly(coefficient, stride);
      if (quotient !== undefined) pending[at] = 0;
      return quotient ?? 0;
    });
    return { offset: start, coefficients };
  });
  const fits = coordinates.every((position, axis) => alwaysHolds({ position, limit: shape[axis] }, space));
  return fits ? coordinates : undefined;
}

/** The layout of a view of `shape` that reads `source` at `coordinates`. */
export function remapLayout<Given extends Layout>(source: Given, shape: Sizes, coordinates: readonly Linear[]): Given {
  const address = compose({ offset: source.offset, coefficients: source.strides }, coordinates, shape.length);
  return { ...source, shape, strides: address.coefficients, offset: address.offset };
}

/** The layout that a source of `shape` must have for its view to have `layout`, if the view only moves elements. */
export function invertRemap<Given extends Layout>(
  layout: Given,
  shape: Sizes,
  coordinates: readonly Linear[],
): Given | undefined {
  if (!extent.same(extent.product(shape), extent.product(layout.shape))) return undefined;
  const strides = coordinates.map(({ coefficients }) => layout.strides[coefficients.indexOf(1)] ?? 0);
  const source = { ...layout, shape, strides };
  return sameLayout(remapLayout(source, layout.shape, coordinates), layout) ? source : undefined;
}

/** The same elements in row-major order under another shape, if strides can express that. */
export function reshapeLayout<Given extends Layout>(source: Given, shape: Sizes): Given | undefined {
  const sizes: Extent[] = [];
  const strides: Extent[] = [];
  source.shape.forEach((size, axis) => {
    if (size === 1) return;
    const stride = source.strides[axis];
    const continues = sizes.length > 0 && extent.same(strides[strides.length - 1], extent.multiply(stride, size));
    if (continues) strides.pop();
    sizes.push(continues ? extent.multiply(sizes.pop() as Extent, size) : size);
    strides.push(stride);
  });
  const coordinates = unflatten(flatten(shape, ownCoordinates(shape), shape.length), shape, sizes);
  return coordinates && remapLayout({ ...source, shape: sizes, strides }, shape, coordinates);
}

/** Whether every element has the same address in both. */
export function sameLayout(first: Layout, second: Layout): boolean {
  return (
    sameSizes(first.shape, second.shape) &&
    extent.same(first.offset, second.offset) &&
    first.shape.every((size, axis) => size === 1 || extent.same(first.strides[axis], second.strides[axis]))
  );
}

/** Whether the layout covers a buffer of `count` elements exactly once, in some order of its axes. */
export function coversBuffer(layout: Layout, count: number): boolean {
  const { dtype, shape } = layout;
  return extent.product(shape) === count && sameLayout(layout, denseLayout(dtype, shape, orderOf(layout)));
}
