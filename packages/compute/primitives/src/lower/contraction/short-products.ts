// Contractions of bytes on a CPU that has no dot product for them. Every CPU has one for 16-bit integers, so both
// factors are copied as those, less their zero points. A word holds a step from each half of the depth, since both of
// those load as whole vectors.
import type { Capabilities } from '@tsdnn/core';
import { type Access, locate } from '../../problem/access.js';
import { apply, type Expression, INTEGER_RESULT, inside, load, placed } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../problem/linear.js';
import { axesWith, type ContractProblem, spaceOf } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { orderOf } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerMap, read } from '../elementwise.js';
import { dequantize } from '../quantization.js';
import { isByte, readableWeights } from '../weights.js';
import {
  axisOf,
  type Contraction,
  denseCopy,
  type Operand,
  parametersOf,
  storesOf,
  typicalRows,
  withOwnDepth,
} from './operands.js';
import { packRight } from './packed-right.js';

/** With fewer rows or terms, the copies take longer than the products save. */
const FEWEST_ROWS = 16;
const FEWEST_TERMS = 8;

const SHORT_BITS = 16;

/** A zero point of a wider type might take an element out of the range of 16 bits. */
export function suitsShortProducts(capabilities: Capabilities, contraction: Contraction): boolean {
  const { axes, depth, src, weights } = contraction;
  const fits = ({ view, scales, zeroPoints }: Operand): boolean =>
    isByte(view.dtype) && !scales && (!zeroPoints || isByte(zeroPoints.dtype));
  const [columns, terms] = [axes[axesWith(contraction, 'column')[0]].size, axes[depth].size];
  const isLarge = typicalRows(contraction) >= FEWEST_ROWS && extent.typical(terms) >= FEWEST_TERMS && columns !== 1;
  return (
    capabilities.schedule === 'vector' &&
    fits(src) &&
    fits(weights) &&
    isLarge &&
    extent.areConcrete(weights.view.shape)
  );
}

export function addShortProducts(program: ProgramBuilder, contraction: Contraction): void {
  const { depth, weights } = contraction;
  const terms = extent.concrete(contraction.axes[depth].size);
  const half = Math.ceil(terms / 2);
  const axes = contraction.axes.with(depth, { size: half, role: 'reduced' });
  const { view, panels } = readableWeights(program, weights.view, axisOf(weights, axesWith(contraction, 'column')[0]));
  const right = locate(view, spaceOf(contraction), weights.indices);
  const problem: ContractProblem = {
    family: 'contract',
    axes,
    left: sourceInShorts(program, contraction, half),
    right,
    panels,
    arithmetic: 'shorts',
    stores: storesOf(contraction, INTEGER_RESULT),
  };
  const centered = dequantize(load(right), parametersOf(program, contraction, weights));
  const taps = axesWith(contraction, 'reduced').filter((axis) => axis !== depth);
  program.add(packRight(program, problem, wordOf(centered, axes.length, depth, terms), [...taps, depth]));
}

function sourceInShorts(program: ProgramBuilder, contraction: Contraction, half: number): Access {
  const { axes, depth, src } = contraction;
  const isUniform = src.zeroPoints?.shape.every((count) => count === 1) ?? true;
  const source = isUniform ? src : denseCopy(program, src, 's32');
  const { view, indices } = withOwnDepth({ ...contraction, src: source });
  const along = indices.length - 1;
  const order = [...orderOf(view).filter((axis) => axis !== along), along];
  const words = program.temporary('s32', view.shape.with(along, half), order);
  const zeroPoints = source.zeroPoints && read({ ...source.zeroPoints, shape: [], strides: [] }, view.shape);
  const element = dequantize(read(view, view.shape), { zeroPoints });
  lowerMap(program, words, wordOf(element, indices.length, along, extent.concrete(axes[depth].size)));
  return locate(words, spaceOf(contraction).with(depth, half), indices);
}

/** `element` at a point of the first half of `axis`, and half its `length` further. Past the end it is 0. */
function wordOf(element: Expression, rank: number, axis: number, length: number): Expression {
  const later: Linear = linear(rank, { [axis]: 1 }, Math.ceil(length / 2));
  const ends = length % 2 === 0 ? [] : [{ position: later, limit: length }];
  const moved = Rewriter.into(rank, identityIndices(rank).with(axis, later), [], ends).expression(element);
  const high = apply('shift', [ends.length > 0 ? apply('select', [inside(ends), moved, 0]) : moved], SHORT_BITS);
  return apply('add', [placed(element, 0, SHORT_BITS), high]);
}
