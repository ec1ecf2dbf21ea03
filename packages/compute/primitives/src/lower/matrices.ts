// Tensors as matrices: the first axis gives the rows, and the others, in the order of `features`, the columns.
import * as extent from '../problem/extent.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { lowerReorder } from './reorder.js';

/** Nothing, where no single stride leads from each column to the next. */
function asMatrix(view: View, features: readonly number[]): View | undefined {
  const { shape, strides, blocks } = view;
  if (shape.length === 2) return view;
  const moving = features.filter((axis) => shape[axis] !== 1);
  const innermost = moving.at(-1) ?? 1;
  // Packed weights may interleave the innermost feature.
  const interleaved = blocks.at(-1)?.axis === innermost ? blocks[blocks.length - 1].size : 1;
  const isEven = moving.slice(1).every((axis, at) => {
    const step = extent.multiply(strides[moving[at]], axis === innermost ? interleaved : 1);
    return (
      extent.isMultiple(shape[innermost], interleaved) && extent.same(step, extent.multiply(strides[axis], shape[axis]))
    );
  });
  const columns = extent.product(shape.slice(1));
  const hasBlockedFeatures = blocks.some(({ axis }, at) => axis !== 0 && (interleaved === 1 || at < blocks.length - 1));
  if ((!isEven && columns !== 0) || hasBlockedFeatures) return undefined;
  return {
    ...view,
    shape: [shape[0], columns],
    strides: [strides[0], strides[innermost]],
    blocks: blocks.map(({ axis, size }) => ({ axis: Math.min(axis, 1), size })),
  };
}

function denseLike(program: ProgramBuilder, { dtype, shape }: View, features: readonly number[]): [View, View] {
  const tensor = program.temporary(dtype, shape, [0, ...features]);
  return [tensor, asMatrix(tensor, features) as View];
}

/** By way of a copy if need be. */
export function readAsMatrix(program: ProgramBuilder, view: View, features: readonly number[]): View {
  const own = asMatrix(view, features);
  if (own) return own;
  const [copy, matrix] = denseLike(program, view, features);
  lowerReorder(program, view, copy);
  return matrix;
}

/** Fills `view`, which has no blocks, with what `write` puts into a matrix. */
export function writeAsMatrix(
  program: ProgramBuilder,
  view: View,
  features: readonly number[],
  write: (matrix: View) => void,
): void {
  const own = asMatrix(view, features);
  const [tensor, matrix] = own ? [view, own] : denseLike(program, view, features);
  write(matrix);
  if (!own) lowerReorder(program, tensor, view);
}
