// Scales and zero points: an element stands for `scale * (element - zeroPoint)`.
import { locate } from '../problem/access.js';
import { apply, convert, type Expression, load, scalarTypeOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { type Linear, linear } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { lowerMap, read } from './elementwise.js';

/** That of the least `e8m0`, which is a subnormal number, and so is zero to some devices. */
const LARGEST_INVERSE = 2 ** 127;

/** As views they have their tensor's rank, and along each axis a size that divides the tensor's: one for each group. */
export interface Quantization<Parameter = View> {
  readonly scales?: Parameter;
  readonly zeroPoints?: Parameter;
}

export function mapQuantization<From, To>(
  { scales, zeroPoints }: Quantization<From> = {},
  change: (parameter: From) => To,
): Quantization<To> {
  return { scales: scales && change(scales), zeroPoints: zeroPoints && change(zeroPoints) };
}

/** Without scales, an integer stays an integer. */
export function dequantize(element: Expression, { scales, zeroPoints }: Quantization<Expression>): Expression {
  const centered = zeroPoints ? apply('sub', [element, convert(zeroPoints, element.type)]) : element;
  return scales ? apply('mul', [convert(centered, 'f32'), scales]) : centered;
}

/** The reverse, before rounding. Where a scale `mayVanish`, it still leaves zeros as they are, and not NaN. */
export function quantize(
  value: Expression,
  { scales, zeroPoints }: Quantization<Expression>,
  mayVanish = false,
): Expression {
  const inverse = scales && apply('div', [1, scales]);
  const scaled = inverse
    ? apply('mul', [value, mayVanish ? apply('min', [inverse, LARGEST_INVERSE]) : inverse])
    : value;
  return zeroPoints ? apply('add', [scaled, convert(zeroPoints, 'f32')]) : scaled;
}

/** `view` with each axis as two: its groups, of which there are `counts`, and the elements of one. */
export function inGroups(view: View, counts: readonly Extent[]): View {
  const members = view.shape.map((size, axis) => {
    const count = counts[axis];
    if (extent.same(size, count)) return 1;
    return extent.floorDivide(size, extent.concrete(count));
  });
  return {
    ...view,
    shape: members.flatMap((size, axis) => [counts[axis], size]),
    strides: members.flatMap((size, axis) => [extent.multiply(view.strides[axis], size), view.strides[axis]]),
  };
}

/** A parameter for smaller groups, of which there are `counts`: a copy, unless it has those already. */
export function regroup(program: ProgramBuilder, parameter: View, counts: readonly Extent[]): View {
  if (counts.every((count, axis) => extent.same(count, parameter.shape[axis]))) return parameter;
  const copy = program.temporary(scalarTypeOf(parameter.dtype) === 's32' ? 's32' : 'f32', counts);
  if (counts.includes(0)) return copy;
  const target = inGroups(copy, parameter.shape);
  lowerMap(program, target, read(inGroups(parameter, parameter.shape), target.shape));
  return copy;
}

/** A parameter that broadcasts to its tensor's `shape`. */
export function ungroup(program: ProgramBuilder, parameter: View, shape: readonly Extent[]): View {
  return regroup(
    program,
    parameter,
    parameter.shape.map((count, axis) => (count === 1 ? 1 : shape[axis])),
  );
}

/** A parameter at the points of `space`, where `indices` tell the group along each axis that has several. */
export function parameterAt(parameter: View, space: readonly Extent[], indices: readonly Linear[]): Expression {
  const own = indices.map((index, axis) => (parameter.shape[axis] === 1 ? linear(space.length, {}) : index));
  return load(locate(parameter, space, own));
}

/** Whether a convolution's factors have no zero points, and no scales but one for each channel of the result. */
export function scalesOnlyResults({
  src,
  weights,
}: Readonly<Partial<Record<'src' | 'weights', Quantization>>>): boolean {
  const isSame = (scales: View | undefined, except?: number): boolean =>
    scales?.shape.every((size, axis) => size === 1 || axis === except) ?? true;
  return !src?.zeroPoints && !weights?.zeroPoints && isSame(src?.scales) && isSame(weights?.scales, 1);
}
