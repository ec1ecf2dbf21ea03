// A GPU's matrix unit gets its factors fastest in aligned runs of channels. Where they fill no whole words, as in a
// picture, both factors are copied with channels of zeros added. Zeros meet only zeros, so no result changes.
import { bitsOf } from '@tsdnn/core';
import { busyThreads } from '../families/work-group/device.js';
import { locate, perWordOf } from '../problem/access.js';
import { load } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { identityIndices } from '../problem/linear.js';
import { channelsLast, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import type { Convolution } from './convolution.js';
import { lowerMap } from './elementwise.js';
import { packingOf } from './weights.js';

/** The runs that a thread copies at once. */
const RUN_BITS = [32, 64, 128];

/** With fewer for each thread of a busy device, the copies' launches take longer than they save. */
const LOADS_WORTH_COPIES = 64;

export function withPaddedChannels(program: ProgramBuilder, convolution: Convolution): Convolution {
  if (!suitsPadding(program, convolution)) return convolution;
  const { src, weights } = convolution;
  const [inputs, bits] = [extent.concrete(src.shape[1]), bitsOf(src.dtype)];
  const run = (RUN_BITS.find((length) => length >= inputs * bits) ?? Math.max(...RUN_BITS)) / bits;
  const channels = Math.ceil(inputs / run) * run;
  const order = [0, 1, ...[...weights.shape.keys()].slice(3), 2];
  return {
    ...convolution,
    src: paddedCopy(program, src, 1, channels, channelsLast(src.shape.length)),
    weights: paddedCopy(program, weights, 2, channels, order),
  };
}

function suitsPadding(
  { engine }: ProgramBuilder,
  { src, weights, window, dst, attributes = {} }: Convolution,
): boolean {
  const { capabilities } = engine;
  const [groups, , inputs] = weights.shape;
  if (capabilities.schedule === 'vector' || groups !== 1 || typeof inputs !== 'number') return false;
  const isNarrow = [8, 16].some((bits) => [src, weights].every(({ dtype }) => bitsOf(dtype) === bits));
  // The new channels would have no scales or zero points of their own, and their weights must stand for zeros.
  const counts = [
    attributes.src?.scales?.shape[1],
    attributes.src?.zeroPoints?.shape[1],
    attributes.weights?.scales?.shape[2],
  ];
  const taps = extent.typical(extent.product(window.kernel));
  const loads = taps * extent.typical(extent.product(dst.shape.with(1, inputs)));
  return (
    isNarrow &&
    inputs > 1 &&
    inputs % perWordOf(src.dtype) !== 0 &&
    weights.blocks.length === 0 &&
    packingOf(engine, src.dtype, weights.dtype).isInRuns === true &&
    !attributes.weights?.zeroPoints &&
    counts.every((count = 1) => count === 1) &&
    taps > 1 &&
    loads >= LOADS_WORTH_COPIES * busyThreads(capabilities)
  );
}

function paddedCopy(program: ProgramBuilder, view: View, axis: number, size: number, order: readonly number[]): View {
  const shape = view.shape.with(axis, size);
  const copy = program.temporary(view.dtype, shape, order);
  lowerMap(program, copy, load(locate(view, shape, identityIndices(shape.length))));
  return copy;
}
