// Contractions that multiply one element at a time, and decode their weights on the way.
import { bitsOf, type DataType } from '@tsdnn/core';
import { canVectorize } from '../../families/analysis.js';
import { locate, perWordOf } from '../../problem/access.js';
import {
  convert,
  type Expression,
  position,
  RESULT,
  resultOf,
  scalarTypeOf,
  unpacked,
  unpackedCentered,
} from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { compose, identityIndices, type Linear, linear } from '../../problem/linear.js';
import { type Axis, axesWith, type MapProblem, rewriteStores, type Store, spaceOf } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { denseByteLength, slice, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { inBlock } from '../blocks.js';
import { dequantize, mapQuantization, parameterAt, type Quantization, regroup } from '../quantization.js';
import { readableWeights, wordsOf } from '../weights.js';
import { axisOf, type Contraction, type Operand, packedCopy, storesOf, typicalRows } from './operands.js';

/** With fewer rows, decoding in every tile costs less than storing the panels. */
const ROWS_WORTH_PANELS = 288;

/** As wide as a register tile. */
const DECODED_PANELS = 4;

/**
 * The source has no scales or zero points. Where the weights have them by groups, or lie several to a word, the depth
 * becomes three axes: the group, the word within the group, and the element within the word.
 */
export function addDecoded(program: ProgramBuilder, contraction: Contraction, sumType: 'f32' | 's32'): void {
  const { depth, src, weights } = contraction;
  const { dtype, shape } = weights.view;
  const along = axisOf(weights, depth);
  const words = interleavedWords(program, contraction, along);
  const perWord = words ? perWordOf(dtype) : 1;
  const groupSize = groupSizeOf(contraction, along, perWord);

  const [group, field] = [contraction.axes.length, contraction.axes.length + 1];
  const isCut = perWord > 1 || groupSize > 1;
  const groups = groupSize > 1 ? extent.floorDivide(shape[along], groupSize) : 1;
  const steps = extent.ceilDivide(groupSize > 1 ? groupSize : shape[along], perWord);
  const part = (size: extent.Extent): Axis => ({ size, role: contraction.axes[depth].role });
  const axes = isCut ? [...contraction.axes.with(depth, part(steps)), part(groups), part(perWord)] : contraction.axes;
  const [rank, space] = [axes.length, spaceOf({ axes })];
  const groupStep = groupSize > 1 ? groupSize : 0;
  const term = linear(rank, { [group]: groupStep, [depth]: perWord, [field]: 1 });
  const coordinates = identityIndices(rank).slice(0, group).with(depth, term);
  const moved = (indices: readonly Linear[]): readonly Linear[] =>
    isCut ? indices.map((index) => compose(index, coordinates, rank)) : indices;

  const indices = moved(weights.indices);
  const column = axisOf(weights, axesWith(contraction, 'column')[0]);
  const { view, panels } = readableWeights(program, words ?? weights.view, column);
  const word = linear(rank, { [group]: groupStep / perWord, [depth]: 1 });
  const right = locate(view, space, words ? indices.with(along, word) : indices);

  const loaded = resultOf(scalarTypeOf(view.dtype));
  const parameters = mapQuantization(weights, (parameter) => {
    const wanted = groupSize > 1 ? shape.with(along, groups) : shape;
    const counts = parameter.shape.map((count, axis) => (count === 1 ? 1 : wanted[axis]));
    const own = groupSize > 1 ? indices.with(along, linear(rank, { [group]: 1 })) : indices;
    return parameterAt(regroup(program, parameter, counts), space, own);
  });
  const place = convert(position(linear(rank, { [field]: 1 })), 's32');
  const rightValue = words ? decodeField(loaded, place, dtype, parameters, sumType) : dequantize(loaded, parameters);

  // The last word may hold fewer terms, and past them a convolution's source has the channels of its next group.
  const left = locate(src.view, space, moved(src.indices));
  const isGrouped = src.view.shape[axisOf(src, depth)] !== shape[along];
  const ends = isGrouped && !extent.isMultiple(shape[along], perWord) ? [{ position: term, limit: shape[along] }] : [];
  const stores = storesOf(contraction, resultOf(sumType));
  program.add({
    family: 'contract',
    axes,
    left: { ...left, bounds: [...left.bounds, ...ends] },
    right,
    ...(panels && { panels }),
    ...(sumType === 's32' && { arithmetic: 'integers' }),
    ...(rightValue !== loaded && { rightValue }),
    stores: isCut ? rewriteStores(stores, Rewriter.into(rank, coordinates)) : stores,
  });
}

/** What element number `field` of a word stands for. */
function decodeField(
  word: Expression,
  field: Expression,
  dtype: DataType,
  { scales, zeroPoints }: Quantization<Expression>,
  sumType: 'f32' | 's32',
): Expression {
  const isInteger = scalarTypeOf(dtype) === 's32';
  if (sumType === 's32' || !isInteger) return dequantize(unpacked(word, field, dtype), { scales, zeroPoints });
  return dequantize(unpackedCentered(word, field, zeroPoints ? convert(zeroPoints, 's32') : 0, dtype), { scales });
}

/** What the weights stand for, with their columns contiguous. It is their product with 1, in which nothing is summed. */
export function decodedCopy(program: ProgramBuilder, contraction: Contraction, dtype: DataType): Operand {
  const { view, indices } = contraction.weights;
  const column = axisOf(contraction.weights, axesWith(contraction, 'column')[0]);
  const copy = program.temporary(dtype, view.shape, [...[...indices.keys()].filter((axis) => axis !== column), column]);
  const axes = contraction.axes.map(
    ({ size, role }): Axis => ({ size: role === 'row' ? 1 : size, role: role === 'reduced' ? 'kept' : role }),
  );
  const one = { view: program.table(Float32Array.of(1)), indices: [linear(axes.length, {})] };
  const stores = [{ value: RESULT, target: locate(copy, spaceOf({ axes }), indices) }];
  addDecoded(program, { ...contraction, axes, src: one, stores }, 'f32');
  return { view: copy, indices };
}

/**
 * For a CPU's product of many rows with packed 4-bit weights: a thread decodes a few panels into local memory, and
 * takes all the rows through them. Gives whether the weights were of that kind.
 */
export function addDecodedByPanels(program: ProgramBuilder, contraction: Contraction): boolean {
  const { weights } = contraction;
  const { shape, strides, blocks, offset, dtype } = weights.view;
  const [column] = axesWith(contraction, 'column');
  const along = axisOf(weights, column);
  const width = DECODED_PANELS * program.schedule.panelWidth;
  const byteLength = extent.typical(denseByteLength('f32', shape.with(along, width)));
  const fits =
    typicalRows(contraction) >= ROWS_WORTH_PANELS &&
    program.float === 'f32' &&
    bitsOf(dtype) === 4 &&
    offset === 0 &&
    blocks[0]?.axis === along &&
    blocks[0].size === program.schedule.panelWidth &&
    extent.isMultiple(shape[along], width) &&
    byteLength <= program.engine.capabilities.localMemoryBytes / 2 &&
    [weights.scales, weights.zeroPoints].every(
      (of) => !of || of.shape[along] === 1 || of.shape[along] === shape[along],
    );
  // Any other stores would be split off, through a temporary of all the rows.
  const results: MapProblem = { family: 'map', axes: contraction.axes, stores: contraction.stores };
  const storesVectors = ({ target }: Store): boolean =>
    target.address.coefficients[column] === 1 && bitsOf(target.dtype) >= 8;
  if (!fits || !extent.areConcrete(shape) || !results.stores.every(storesVectors) || !canVectorize(results, column))
    return false;
  program.addPipeline([extent.floorDivide(shape[along], width)], ([position]) => {
    const start = extent.multiply(position, width);
    const skipped = extent.product([position, DECODED_PANELS, strides[along]]);
    const view = { ...weights.view, shape: shape.with(along, width), offset: skipped };
    const parameters = mapQuantization(weights, (of) => (of.shape[along] === 1 ? of : slice(of, along, start, width)));
    const { axes, stores } = inBlock(results, [{ axis: column, start, size: width }]);
    const part = { ...contraction, axes, stores, weights: { ...weights, ...parameters, view } };
    addDecoded(program, { ...part, weights: decodedCopy(program, part, 'f32') }, 'f32');
  });
  return true;
}

/** On a CPU, weights that are interleaved. 4-bit ones that run along the depth are quicker to pack than to gather. */
function interleavedWords(program: ProgramBuilder, contraction: Contraction, along: number): View | undefined {
  const { view } = contraction.weights;
  const words = program.engine.capabilities.schedule === 'vector' ? wordsOf(view, along) : undefined;
  if (!words || view.blocks.length > 1) return words;
  const isWide = contraction.axes[axesWith(contraction, 'column')[0]].size !== 1;
  const packs = bitsOf(view.dtype) === 4 && isWide && extent.areConcrete(view.shape);
  return packs ? wordsOf(packedCopy(program, contraction), along) : undefined;
}

/** The most steps along the depth, in whole words, over which all parameters stay the same. 1 if none has groups. */
function groupSizeOf({ weights }: Contraction, along: number, perWord: number): number {
  const depth = weights.view.shape[along];
  const sizes = [weights.scales, weights.zeroPoints]
    .filter((parameter): parameter is View => parameter !== undefined && parameter.shape[along] !== 1)
    .map(({ shape }) =>
      extent.same(depth, shape[along]) ? 1 : extent.concrete(depth) / extent.concrete(shape[along]),
    );
  const common = sizes.reduce(extent.greatestCommonDivisor, 0);
  return common > 0 && common % perWord === 0 ? common : 1;
}
