// A convolution of bytes or bf16 whose channels fill no whole words, such as a picture's, on a CPU's dot products.
// With the channels last, a row of taps is one run of elements, but it starts anywhere in a word. So a pipeline copies
// a band of rows to a word for each element, with those that follow it, and convolves these words.
import { bitsOf, type Capabilities, type VectorCapabilities } from '@tsdnn/core';
import { WORD_BYTES } from '../families/products.js';
import { scheduleFor } from '../families/schedule.js';
import { locate, perWordOf } from '../problem/access.js';
import { apply, type Expression, load, placed } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, type Linear, linear } from '../problem/linear.js';
import { Rewriter } from '../problem/rewriter.js';
import { slice, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { bandRows } from './blocks.js';
import { type Convolution, convolutionWeightsLayout, lowerConvolution } from './convolution.js';
import { axesOf } from './elementwise.js';
import { scalesOnlyResults } from './quantization.js';
import { temporaryIn, unblock } from './reorder.js';
import { dotProductOf, wordsOf } from './weights.js';
import { type Window, windowReach } from './window.js';

/** With more, filling each pixel's last word with zeros wastes little. */
const MOST_CHANNELS = 7;

/** On a shorter row, the ends of the copy cost more than it saves. */
const SHORTEST_ROW = 64;

/**
 * The last word of a run may end in an element beyond the window, times zero. That changes no integer, but it passes
 * on a NaN or an infinity, so floats need `maySpread`.
 */
export function suitsRuns(
  capabilities: Capabilities,
  { src, weights, window, attributes = {} }: Convolution,
  maySpread: boolean,
): boolean {
  const product = dotProductOf(capabilities, src.dtype, weights.dtype);
  if (!product || src.shape.length !== 4 || !extent.areConcrete(src.shape) || src.shape.includes(0)) return false;
  const [groups, , channels, , width] = weights.shape.map(extent.concrete);
  const perWord = perWordOf(src.dtype);
  const length = channels * extent.concrete(src.shape[3]);
  const paddedLength = length + channels * extent.typical(extent.add(window.padding[1], window.paddingEnd[1]));
  // The copy pads with zeros, and its channels are no longer those of the source.
  const isCentered =
    product === 'bytes' &&
    [...window.padding, ...window.paddingEnd].every((size) => size === 0) &&
    attributes.src?.zeroPoints?.shape.every((size) => size === 1);
  return (
    groups === 1 &&
    channels <= MOST_CHANNELS &&
    channels % perWord !== 0 &&
    width > 1 &&
    window.dilations[1] === 1 &&
    (product === 'bytes' || maySpread || (channels * width) % perWord === 0) &&
    (channels === 1 || src.strides[1] === 1) &&
    src.strides[3] === channels &&
    length >= SHORTEST_ROW &&
    (windowReach(window, 0) * paddedLength + extent.typical(weights.buffer.byteLength)) * WORD_BYTES <=
      capabilities.localMemoryBytes / 4 &&
    weights.blocks.length === 2 &&
    wordsOf(weights, 2)?.blocks[0]?.axis === 1 &&
    weights.blocks[0].size === scheduleFor(capabilities).panelWidth &&
    scalesOnlyResults(isCentered ? { ...attributes, src: { scales: attributes.src?.scales } } : attributes)
  );
}

/** For a convolution that `suitsRuns`. */
export function lowerInRuns(program: ProgramBuilder, convolution: Convolution): void {
  const { src, weights, window, dst, value } = convolution;
  const [batch, , height, width] = dst.shape.map(extent.concrete);
  const channels = extent.concrete(src.shape[1]);
  const perWord = perWordOf(src.dtype);
  const words = Math.ceil((channels * window.kernel[1]) / perWord);
  const [stride, step] = [window.strides[0], window.strides[1] * channels];
  const length = (width - 1) * step + (words - 1) * perWord + 1;
  const { level1Bytes, computeUnits } = program.engine.capabilities as VectorCapabilities;
  const rows = bandRows(batch, height, level1Bytes / (stride * length * WORD_BYTES), computeUnits);
  const reach = (rows - 1) * stride + windowReach(window, 0);
  const inWords: Window = {
    kernel: [window.kernel[0], words],
    strides: [stride, step],
    dilations: [window.dilations[0], perWord],
    padding: [0, 0],
    paddingEnd: [0, 0],
  };
  program.addPipeline([batch, height / rows], ([image, band]) => {
    const firstRow = extent.multiply(band, rows);
    const corner = [
      extent.subtract(extent.multiply(firstRow, stride), window.padding[0]),
      extent.multiply(window.padding[1], -channels),
    ];
    const copy = slidingWords(program, slice(src, 0, image, 1), corner, [reach, length]);
    const moved = identityIndices(4).map((index, axis) => ({ ...index, offset: [image, 0, firstRow, 0][axis] }));
    lowerConvolution(program, {
      ...convolution,
      src: copy,
      weights: weightsInRuns(program, weights, words),
      window: inWords,
      dst: slice(slice(dst, 0, image, 1), 2, firstRow, rows),
      value: Rewriter.into(4, moved).expression(value),
    });
  });
}

function wordOf(fields: readonly Expression[]): Expression {
  return fields.reduce((word, field) => apply('bitOr', [word, field]));
}

/** From `corner` of one image on, with rows as runs of elements: a [1, elements of a word, rows, length] copy. */
function slidingWords(
  program: ProgramBuilder,
  image: View,
  corner: readonly Extent[],
  [rows, length]: readonly number[],
): View {
  const { dtype } = image;
  const [bits, perWord] = [bitsOf(dtype), perWordOf(dtype)];
  const elements = extent.concrete(extent.multiply(image.shape[1], image.shape[3]));
  const lines = { ...image, shape: [image.shape[2], elements], strides: [image.strides[2], 1] };
  const copy = program.temporary('s32', [rows, length]);
  // The middle part needs no checks.
  const before = -extent.concrete(corner[1]);
  const cuts = [0, before, before + elements - perWord + 1, length].map((cut) => Math.max(0, Math.min(cut, length)));
  for (const [part, first] of cuts.slice(0, -1).entries()) {
    const space = [rows, cuts[part + 1] - first];
    if (space[1] <= 0) continue;
    const fields = Array.from({ length: perWord }, (_, field) => {
      const indices = [linear(2, { 0: 1 }, corner[0]), linear(2, { 1: 1 }, first - before + field)];
      const code = load({ ...locate(lines, space, indices), isRaw: true });
      if (dtype === 's8') return placed(code, field, bits);
      return field === 0 ? code : apply('shift', [code], field * bits);
    });
    const target = locate(copy, space, [linear(2, { 0: 1 }), linear(2, { 1: 1 }, first)]);
    program.add({ family: 'map', axes: axesOf(space), stores: [{ value: wordOf(fields), target }] });
  }
  return { ...copy, dtype, shape: [1, perWord, rows, length], strides: [0, 1, length * perWord, perWord] };
}

/** Packed weights whose taps along a row are the `words` of the run, and whose channels the elements of a word. */
function weightsInRuns(program: ProgramBuilder, weights: View, words: number): View {
  const { dtype } = weights;
  const [bits, perWord] = [bitsOf(dtype), perWordOf(dtype)];
  const [, outputs, channels, height, width] = weights.shape.map(extent.concrete);
  const layout = convolutionWeightsLayout(program.engine, [1, outputs, perWord, height, words], {
    dtype,
    interleaved: perWord,
  });
  const copy = temporaryIn(program, layout);
  const [source, target] = [weights, copy].map((view) => unblock(wordsOf(view, 2) as View).physical);
  const space = [target.shape[1], height, target.shape[5]];
  const [panel, row, lane] = identityIndices(space.length);
  const fixed = (at: number): Linear => linear(space.length, {}, at);
  const stores = Array.from({ length: words }, (_, word) => {
    const count = Math.min(perWord, channels * width - word * perWord);
    const fields = Array.from({ length: count }, (_, field) => {
      const [tap, channel] = [Math.floor((word * perWord + field) / channels), (word * perWord + field) % channels];
      const given = load(
        locate(source, space, [fixed(0), panel, fixed(Math.floor(channel / perWord)), row, fixed(tap), lane]),
      );
      return placed(apply('shift', [given], -bits * (channel % perWord)), field, bits);
    });
    return {
      value: wordOf(fields),
      target: locate(target, space, [fixed(0), panel, fixed(0), row, fixed(word), lane]),
    };
  });
  program.add({ family: 'map', axes: axesOf(space), stores });
  return copy;
}
