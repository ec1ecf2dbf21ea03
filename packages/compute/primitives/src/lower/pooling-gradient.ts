// The gradient of pooling. Each element gathers from the windows that hold it, phase by phase as in a deconvolution.
import { locate } from '../problem/access.js';
import { apply, convert, type Expression, load, loadFloat, position, RESULT, reduce } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { compose, identityIndices } from '../problem/linear.js';
import { channelsLast, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { walkPositions, withChannelsLast } from './convolution.js';
import { forEachPhaseGroup } from './deconvolution.js';
import { axesOf, storeAt } from './elementwise.js';
import { divisorOf, type PoolingAlgorithm, tapNumber } from './pooling.js';
import { lowerReorder } from './reorder.js';
import type { Window } from './window.js';

/** The walks' axes follow the batch and the channels. */
const SPATIAL = 2;

/** With fewer channels, copies that put them last gain nothing. */
const CHANNELS_WORTH_MOVING = 4;

/** All are [N, C, ...], without blocks. `workspace` is from `lowerPooling`, and only for `max`. */
export function lowerPoolingGradient(
  program: ProgramBuilder,
  algorithm: PoolingAlgorithm,
  diffDst: View,
  workspace: View | undefined,
  window: Window,
  diffSrc: View,
): void {
  const { dtype, shape, strides } = diffSrc;
  // A phase is a stride apart in memory, so then only the channels can fill a vector.
  if (window.strides.at(-1) !== 1 && strides[1] !== 1 && extent.typical(shape[1]) >= CHANNELS_WORTH_MOVING) {
    const moved = program.temporary(dtype, shape, channelsLast(shape.length));
    const winners = workspace && withChannelsLast(program, workspace);
    lowerPoolingGradient(program, algorithm, withChannelsLast(program, diffDst), winners, window, moved);
    lowerReorder(program, moved, diffSrc);
    return;
  }
  const shares = workspace ? undefined : sharesOf(program, algorithm, diffSrc, window, diffDst);
  forEachPhaseGroup(window, shape.slice(2), (walks) => {
    const space = [...shape.slice(0, SPATIAL), ...walks.flatMap(({ sizes }) => sizes)];
    const leading = identityIndices(space.length).slice(0, SPATIAL);
    const [windows, taps, elements] = (['src', 'weights', 'dst'] as const).map((tensor) =>
      walkPositions(walks, tensor, SPATIAL),
    );
    const gradient = locate(diffDst, space, [...leading, ...windows]);
    // Other tensors of the windows share its bounds, which the schedules see to once.
    const beside = (view: View, indices: typeof windows): Expression =>
      load({ ...locate(view, space, indices), bounds: gradient.bounds });
    let term = loadFloat(gradient);
    if (workspace) {
      const tap = convert(position(compose(tapNumber(window), taps, space.length)), 's32');
      term = apply('select', [apply('eq', [beside(workspace, [...leading, ...windows]), tap]), term, 0]);
    } else if (shares) {
      term = apply('mul', [term, 'kind' in shares ? shares : beside(shares, windows)]);
    }
    const store = storeAt(diffSrc, RESULT, space, [...leading, ...elements], reduce('sum', term, gradient.bounds));
    const tapAxes = walks.map((_, axis) => SPATIAL + 3 * axis + 1);
    program.add({ family: 'reduce', axes: axesOf(space, tapAxes), stores: [store] });
  });
}

/** One over the divisor of an average: a constant, or a tensor with an element for each window of a channel. */
function sharesOf(
  program: ProgramBuilder,
  algorithm: PoolingAlgorithm,
  src: View,
  window: Window,
  dst: View,
): Expression | View {
  const sizes = dst.shape.slice(SPATIAL);
  const space = [...sizes, ...window.kernel];
  const divisor = divisorOf(algorithm, src, window, space);
  const share = apply('div', [1, divisor]);
  if (divisor.kind === 'constant') return share;
  const table = program.temporary('f32', sizes);
  const stores = [storeAt(table, RESULT, space, identityIndices(space.length).slice(0, sizes.length), share)];
  program.add({ family: 'reduce', axes: axesOf(space, [...space.keys()].slice(sizes.length)), stores });
  return table;
}
