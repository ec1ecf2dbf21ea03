// The gradient of a bias: the sum of each channel.
import { reduce } from '../../problem/expression.js';
import { type View, withUnitAxes } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerReduce, read } from '../elementwise.js';

/** `diffDst` is [N, O, ...] and `diffBias` [O], without blocks. */
export function lowerBiasGradient(program: ProgramBuilder, diffDst: View, diffBias: View): void {
  const { shape } = diffDst;
  const others = [...shape.keys()].toSpliced(1, 1);
  lowerReduce(program, shape, others, withUnitAxes(diffBias, 0, shape.length - 2), reduce('sum', read(diffDst, shape)));
}
