// Matrix products with one sparse factor.
import { constant, type Expression, RESULT } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { Rewriter } from '../../problem/rewriter.js';
import { permute, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerMap, readFloat } from '../elementwise.js';
import { lowerReorder } from '../reorder.js';
import { generateGathering, generatePointers, generateScattering, type Product } from './kernels.js';

/** What a core does in a microsecond: entries by themselves, and their products with a dense row's elements. */
const ENTRIES_PER_MICROSECOND = 1000;
const PRODUCTS_PER_MICROSECOND = 20_000;

/** Vectors without blocks. Entries are sorted by row: CSR has the `pointers` to each row's first, and COO their `rows`. */
export interface SparseMatrix {
  readonly shape: readonly number[];
  readonly values: View;
  readonly indices: View;
  readonly pointers?: View;
  readonly rows?: View;
}

/** `value` is an expression over the axes of `dst`, in which `RESULT` is the product. No view has blocks. */
export function lowerSparseMatmul(
  program: ProgramBuilder,
  factors: readonly [SparseMatrix, View] | readonly [View, SparseMatrix],
  dst: View,
  value: Expression = RESULT,
): void {
  const finish = (product: Expression): void =>
    lowerMap(program, dst, new Rewriter((same) => same, [[RESULT, product]]).expression(value));
  const [src, weights] = factors;
  if (dst.shape.includes(0) || src.shape[1] === 0) finish(constant(0));
  else if ('values' in src) {
    const result = value === RESULT && hasFloatRows(dst) ? dst : program.temporary('f32', dst.shape);
    addProduct(program, generateGathering, src, weights as View, result);
    if (result !== dst) finish(readFloat(result, dst.shape));
  } else {
    // The transposed product has the rows of `src` as its vectors' lanes.
    const result = program.temporary('f32', dst.shape.toReversed());
    lowerMap(program, result, constant(0));
    addProduct(program, generateScattering, weights as SparseMatrix, permute(src, [1, 0]), result);
    finish(readFloat(permute(result, [1, 0]), dst.shape));
  }
}

function hasFloatRows({ dtype, shape, strides }: View): boolean {
  return dtype === 'f32' && (strides.at(-1) === 1 || shape.at(-1) === 1);
}

function withFloatRows(program: ProgramBuilder, view: View): View {
  if (hasFloatRows(view)) return view;
  const copy = program.temporary('f32', view.shape);
  lowerReorder(program, view, copy);
  return copy;
}

function addProduct(
  program: ProgramBuilder,
  generate: Product['generate'],
  { shape, values, indices, pointers: given, rows }: SparseMatrix,
  dense: View,
  result: View,
): void {
  const visits = extent.typical(values.shape[0]) + shape[0];
  const walking = visits / ENTRIES_PER_MICROSECOND;
  const pointers = given ?? program.temporary('s32', [shape[0] + 1]);
  if (rows) {
    const [sources, targets] = [{ rows }, { pointers }];
    program.addRoutine({ family: 'routine', sources, targets, microseconds: walking, generate: generatePointers });
  }
  program.addRoutine({
    family: 'routine',
    sources: { values: withFloatRows(program, values), indices, pointers, dense: withFloatRows(program, dense) },
    targets: { result },
    microseconds: walking + (visits * extent.typical(result.shape[1])) / PRODUCTS_PER_MICROSECOND,
    generate,
  });
}
