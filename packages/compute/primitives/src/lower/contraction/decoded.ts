// Contractions that multiply one element at a time, and decode their weights on the way.
import { bitsOf, type DataType } from '@tsdnn/core';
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
import { type Axis, axesWith, rewriteStores, spaceOf } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { dequantize, mapQuantization, parameterAt, type Quantization, regroup } from '../quantization.js';
import { readableWeights, wordsOf } from '../weights.js';
import { axisOf, type Contraction, isConcrete, type Operand, packedCopy, storesOf } from './operands.js';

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

/** On a CPU, weights that are interleaved. 4-bit ones that run along the depth are quicker to pack than to gather. */
function interleavedWords(program: ProgramBuilder, contraction: Contraction, along: number): View | undefined {
  const { view } = contraction.weights;
  const words = program.engine.capabilities.schedule === 'vector' ? wordsOf(view, along) : undefined;
  if (!words || view.blocks.length > 1) return words;
  const isWide = contraction.axes[axesWith(contraction, 'column')[0]].size !== 1;
  const packs = bitsOf(view.dtype) === 4 && isWide && isConcrete(view.shape);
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
