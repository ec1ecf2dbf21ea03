// The gradient of pooling. Each element gathers from the windows that cover it.
import { apply, convert, type Expression, load, loadFloat, position, RESULT } from '../problem/expression.js';
import { identityIndices } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, storeAt } from './elementwise.js';
import { lowerCoverSums } from './phases.js';
import { divisorOf, type PoolingAlgorithm } from './pooling.js';
import type { Window } from './window.js';

/** All are [N, C, ...], without blocks. `workspace` is from `lowerPooling`, and only for `max`. */
export function lowerPoolingGradient(
  program: ProgramBuilder,
  algorithm: PoolingAlgorithm,
  diffDst: View,
  workspace: View | undefined,
  window: Window,
  diffSrc: View,
): void {
  const counts = diffDst.shape.slice(2);
  if (workspace) {
    lowerCoverSums(program, window, counts, diffSrc, RESULT, ({ tap, at }) => {
      const wins = apply('eq', [load(at(workspace)), convert(position(tap), 's32')]);
      return apply('select', [wins, loadFloat(at(diffDst)), 0]);
    });
    return;
  }
  const shares = sharesOf(program, algorithm, diffSrc, window, diffDst);
  lowerCoverSums(program, window, counts, diffSrc, RESULT, ({ at }) =>
    apply('mul', [loadFloat(at(diffDst)), 'kind' in shares ? shares : load(at(shares))]),
  );
}

/** One over the divisor of an average: a constant, or a tensor like `dst` that repeats one channel. */
function sharesOf(
  program: ProgramBuilder,
  algorithm: PoolingAlgorithm,
  src: View,
  window: Window,
  dst: View,
): Expression | View {
  const sizes = dst.shape.slice(2);
  const space = [...sizes, ...window.kernel];
  const divisor = divisorOf(algorithm, src, window, space);
  const share = apply('div', [1, divisor]);
  if (divisor.kind === 'constant') return share;
  const table = program.temporary('f32', sizes);
  const stores = [storeAt(table, RESULT, space, identityIndices(space.length).slice(0, sizes.length), share)];
  const taps = [...space.keys()].slice(sizes.length);
  if (divisor.kind === 'reduce') program.add({ family: 'reduce', axes: axesOf(space, taps), stores });
  else
    program.add({ family: 'map', axes: axesOf(space.map((size, axis) => (taps.includes(axis) ? 1 : size))), stores });
  return { ...table, shape: dst.shape, strides: [0, 0, ...table.strides] };
}
