// Convolution: a contraction over taps and channels without im2col, or a window reduction when it is depthwise.
import { type Engine, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { locate } from '../problem/access.js';
import { apply, type Expression, load, RESULT, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import { type Axis, rewriteStores, spaceOf } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import { channelsLast, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { storeTo } from './elementwise.js';
import { lowerReorder, withoutBlocks } from './reorder.js';
import { packedLayout, readableWeights } from './weights.js';
import { type Window, windowIndices } from './window.js';

/** The leading axes of the problem's space. The outputs' positions and then the taps follow. */
const [BATCH, GROUP, OUTPUT_CHANNEL, INPUT_CHANNEL, SPATIAL] = [0, 1, 2, 3, 4];

/** Up to this many input channels, as in a picture, are read quickly enough from separate planes. */
const FEW_CHANNELS = 4;

/** `shape` is [G, O/G, I/G, ...kernel]. */
function isDepthwise(shape: readonly Extent[]): boolean {
  return shape[0] !== 1 && shape[1] === 1 && shape[2] === 1;
}

/** `shape` is [G, O/G, I/G, ...kernel]. */
export function convolutionWeightsLayout(engine: Engine, shape: Shape): MemoryDescriptor {
  const taps = [...shape.keys()].slice(3);
  if (!isDepthwise(shape)) return packedLayout(engine, shape, [0, 1, ...taps, 2], 1);
  return MemoryDescriptor.from({ shape, tag: formatTag({ order: [...taps, 1, 2, 0], blocks: [] }) });
}

/** `src` itself if its channels are contiguous, and otherwise a copy. */
export function withChannelsLast(program: ProgramBuilder, src: View): View {
  if (src.strides[1] === 1 || src.shape[1] === 1) return src;
  const copy = program.temporary(src.dtype, src.shape, channelsLast(src.shape.length));
  lowerReorder(program, src, copy);
  return copy;
}

/**
 * `given`, the source, is [N, I, ...], `weights` [G, O/G, I/G, ...kernel] and `dst` [N, O, ...]. Only `weights` may have blocks, and
 * the others are fastest with their channels last. `value` is an expression over the axes of `dst`, in which `RESULT`
 * is the convolution.
 */
export function lowerConvolution(
  program: ProgramBuilder,
  given: View,
  weights: View,
  window: Window,
  dst: View,
  value: Expression = RESULT,
): void {
  const [groups, outputChannels, inputChannels] = weights.shape;
  const src = extent.typical(inputChannels) > FEW_CHANNELS ? withChannelsLast(program, given) : given;
  const tap = SPATIAL + window.kernel.length;
  const axes: Axis[] = [
    { size: dst.shape[0], role: 'row' },
    { size: groups, role: 'kept' },
    { size: outputChannels, role: 'column' },
    { size: inputChannels, role: 'reduced' },
    ...dst.shape.slice(2).map((size): Axis => ({ size, role: 'row' })),
    ...window.kernel.map((size): Axis => ({ size, role: 'reduced' })),
  ];
  const rank = axes.length;
  const space = spaceOf({ axes });
  const own = identityIndices(rank);
  const inputChannel = linear(rank, { [GROUP]: inputChannels, [INPUT_CHANNEL]: 1 });
  const outputChannel = linear(rank, { [GROUP]: outputChannels, [OUTPUT_CHANNEL]: 1 });
  const left = locate(src, space, [own[BATCH], inputChannel, ...windowIndices(window, rank, SPATIAL, tap)]);
  const weightIndices = [own[GROUP], own[OUTPUT_CHANNEL], own[INPUT_CHANNEL], ...own.slice(tap)];
  const dstIndices = [own[BATCH], outputChannel, ...own.slice(SPATIAL, tap)];

  if (isDepthwise(weights.shape)) {
    const right = locate(withoutBlocks(program, weights), space, weightIndices);
    const sum = reduce('sum', apply('mul', [load(left), load(right)]), left.bounds);
    program.add({
      family: 'reduce',
      axes: axes.map(({ size, role }) => ({ size, role: role === 'reduced' ? role : 'kept' })),
      stores: rewriteStores([storeTo(dst, value)], Rewriter.into(rank, dstIndices, [[RESULT, sum]])),
    });
    return;
  }
  const { view, panels } = readableWeights(program, weights, 1);
  const stores = rewriteStores([storeTo(dst, value)], Rewriter.into(rank, dstIndices));
  const right = locate(view, space, weightIndices);
  program.add({ family: 'contract', axes, left, right, ...(panels && { panels }), stores });
}
