// Makes the nodes of quantisation, where an element stands for `scale * (element - zeroPoint)`.
import type { DataType } from '@tsdnn/core';
import { type Extent, extent, linear, type Quantization } from '@tsdnn/primitives/lowering';
import { cast, createNode, map, nearest } from './create.js';
import type { Node, Sizes } from './node.js';
import { isNarrowNumber } from './types.js';
import { remap, reshape } from './views.js';

/** Whether the node only gives the f32 values of narrower elements, which its readers can do for themselves. */
export function isDecoder({ op, dtype, inputs }: Node): boolean {
  return op.kind === 'dequantize' || (op.kind === 'cast' && dtype === 'f32' && isNarrowNumber(inputs[0].dtype));
}

export function parametersOf({ inputs: [, scales, zeroPoints] }: Node): Quantization<Node> {
  return { scales, zeroPoints };
}

/** The parameters have the source's rank, and along each axis a size that divides its own. The result is f32. */
export function dequantize(src: Node, scales: Node, zeroPoints?: Node): Node {
  const offsets = zeroPoints && !isAllZero(zeroPoints) ? [zeroPoints] : [];
  return createNode({ kind: 'dequantize' }, [src, scales, ...offsets], 'f32', src.shape);
}

/** The reverse, from f32. With `roundFirst`, the quotient is exact, and is rounded before the zero point is added. */
export function quantize(
  src: Node,
  scales: Node,
  zeroPoints: Node | undefined,
  dtype: DataType,
  roundFirst = false,
): Node {
  const offsets = zeroPoints && !isAllZero(zeroPoints) ? [cast(zeroPoints, 'f32')] : [];
  return byGroups([src, cast(scales, 'f32'), ...offsets], ([value, scale, offset]) => {
    const scaled = roundFirst ? map('div', [value, scale]) : map('mul', [value, map('div', [1, scale])]);
    return nearest(offset ? map('add', [roundFirst ? map('round', [scaled]) : scaled, offset]) : scaled, dtype);
  });
}

function isAllZero({ entries }: Node): boolean {
  return entries !== undefined && Array.from(entries).every((entry) => entry === 0);
}

function isGrouped(parameter: Node, shape: Sizes, axis: number): boolean {
  return parameter.shape[axis] !== 1 && !extent.same(parameter.shape[axis], shape[axis]);
}

/** Calls `compute` with a tensor and its parameters, whose axes are cut so that the parameters broadcast. */
export function byGroups(operands: readonly Node[], compute: (broadcasting: readonly Node[]) => Node): Node {
  const [{ shape }] = operands;
  const axis = shape.findIndex((_, at) => operands.some((operand) => isGrouped(operand, shape, at)));
  if (axis < 0) return compute(operands);
  const groups = operands.find((operand) => isGrouped(operand, shape, axis))?.shape[axis] as Extent;
  const cut = operands.map((operand) => {
    const size = operand.shape[axis];
    if (size === 1) return reshape(operand, operand.shape.toSpliced(axis, 0, 1));
    const fine = extent.divideExactly(size, groups) === undefined ? repeatGroups(operand, axis, shape[axis]) : operand;
    return reshape(fine, fine.shape.toSpliced(axis, 1, groups, membersOf(fine.shape[axis], groups)));
  });
  return reshape(byGroups(cut, compute), shape);
}

function membersOf(size: Extent, groups: Extent): Extent {
  return extent.divideExactly(size, groups) as Extent;
}

/** A parameter with an entry for each of the `size` elements along `axis`. */
function repeatGroups(parameter: Node, axis: number, size: Extent): Node {
  const { shape } = parameter;
  const repeated = shape.toSpliced(axis + 1, 0, membersOf(size, shape[axis]));
  const coordinates = shape.map((_, at) => linear(repeated.length, { [at > axis ? at + 1 : at]: 1 }));
  return reshape(remap(parameter, repeated, coordinates), shape.with(axis, size));
}

/** The parameter that a view of a tensor has, if the view keeps the tensor's groups whole. */
export function parameterOfView({ op, inputs: [source], shape }: Node, parameter: Node): Node | undefined {
  const sizes = shape.map((): Extent => 1);
  if (parameter.shape.every((count) => count === 1)) return reshape(parameter, sizes);
  if (op.kind !== 'remap') return undefined;
  for (const [axis, { offset, coefficients }] of op.coordinates.entries()) {
    if (parameter.shape[axis] === 1) continue;
    const moving = [...shape.keys()].filter((at) => coefficients[at] !== 0);
    const [first] = moving;
    const isWhole = moving.length === 1 && offset === 0 && extent.same(shape[first], source.shape[axis]);
    if (!isGrouped(parameter, source.shape, axis)) for (const at of moving) sizes[at] = shape[at];
    else if (isWhole) sizes[first] = parameter.shape[axis];
    else return undefined;
  }
  const coordinates = op.coordinates.map((own, axis) => (parameter.shape[axis] === 1 ? linear(shape.length, {}) : own));
  return remap(parameter, sizes, coordinates);
}
