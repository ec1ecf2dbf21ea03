// Chooses how a contraction is computed, from the types of its factors and their scales and zero points.
import { bitsOf, type Capabilities, type DataType } from '@tsdnn/core';
import { OPTIONAL_FEATURES } from '@tsdnn/kernel/lean';
import { INTEGER_RANGES, SMALL_FLOATS } from '../../math/formats.js';
import { locate } from '../../problem/access.js';
import { apply, convert, type Expression, load, RESULT, sumOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, sizeOf, spaceOf } from '../../problem/problem.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { addPairedProducts } from '../paired/products.js';
import { dequantize } from '../quantization.js';
import { withoutBlocks } from '../reorder.js';
import { dotProductOf, isByte } from '../weights.js';
import { addDecoded, addDecodedByPanels, decodedCopy } from './decoded.js';
import { addDotProducts, suitsDotProducts } from './dot-products.js';
import {
  type Contraction,
  denseCopy,
  type Operand,
  parametersOf,
  storesOf,
  typicalRows,
  variesAlongSum,
} from './operands.js';
import { addShortProducts, suitsShortProducts } from './short-products.js';
import { addUnitProducts, suitsByteUnits } from './unit-products.js';

/** With this many rows, weights that are costly to decode are better decoded once, into a copy. */
const ROWS_WORTH_A_COPY = 192;

/** The same for floats that take many instructions to widen, and have no table. */
const ROWS_WORTH_WIDENING = 24;

/** An f32 sum of this many products of bytes is exact. */
const MOST_EXACT_TERMS = 256;

export function addContraction(program: ProgramBuilder, given: Contraction): void {
  if (isEmpty(given)) return;
  const contraction = withScalesBehind(program, given);
  const { src } = contraction;
  if (given.weights.isBalanced) addPairedProducts(program, given);
  else if (program.float === 'f64') addFloatSums(program, contraction);
  else if (suitsDotProducts(program.engine.capabilities, contraction)) addDotProducts(program, contraction);
  else if (suitsByteUnits(program.engine.capabilities, contraction)) addUnitProducts(program, contraction);
  else if (suitsShortProducts(program.engine.capabilities, contraction)) addShortProducts(program, contraction);
  else if (hasIntegerSums(contraction)) {
    const centered = src.zeroPoints ? denseCopy(program, src, 's32') : src;
    addDecoded(program, { ...contraction, src: centered }, 's32');
  } else addFloatSums(program, contraction);
}

function addFloatSums(program: ProgramBuilder, contraction: Contraction): void {
  const { axes, src, weights } = contraction;
  const { capabilities } = program.engine;
  // A CPU would convert each element of the source once for every panel, and each weight for every tile of rows.
  const repeats = capabilities.schedule === 'vector' && axes[axesWith(contraction, 'column')[0]].size !== 1;
  const isLarge = repeats && typicalRows(contraction) >= ROWS_WORTH_A_COPY;
  const sourceIn = (dtype: DataType): Operand =>
    isQuantized(src) || (repeats && src.view.dtype !== dtype && program.float === 'f32')
      ? denseCopy(program, src, dtype)
      : src;
  const allowsBfloats = program.float === 'f32' && (program.fpmath === 'bf16' || program.fpmath === 'any');
  if (isLarge && allowsBfloats && dotProductOf(capabilities, 'bf16', 'bf16')) {
    const rounded = decodedCopy(program, contraction, 'bf16');
    addContraction(program, { ...contraction, src: sourceIn('bf16'), weights: rounded });
    return;
  }
  const isCopied = repeats && typicalRows(contraction) >= rowsWorthDecoding(capabilities, weights.view.dtype);
  const right = isCopied ? decodedCopy(program, contraction, 'f32') : weights;
  const floats = { ...contraction, src: sourceIn('f32'), weights: right };
  if (!isLarge || !addDecodedByPanels(program, floats)) addDecoded(program, floats, 'f32');
}

function rowsWorthDecoding({ features }: Capabilities, dtype: DataType): number {
  if (!(dtype in SMALL_FLOATS) && dtype !== 'e8m0') return Infinity;
  if (dtype === 'f16' && features.includes(OPTIONAL_FEATURES.f16)) return Infinity;
  return bitsOf(dtype) === 4 ? ROWS_WORTH_A_COPY : ROWS_WORTH_WIDENING;
}

/** The same sums on the reduce family, for a contraction with one column and a few terms for each output. */
export function addWindowSums(program: ProgramBuilder, given: Contraction): void {
  if (isEmpty(given)) return;
  const contraction = withScalesBehind(program, given);
  const { axes, src, weights } = contraction;
  const terms = extent.range(sizeOf(contraction, axesWith(contraction, 'reduced')))[1];
  const needsIntegers = src.zeroPoints || weights.zeroPoints || terms > MOST_EXACT_TERMS;
  // An unsigned byte is a word with one term, whose dot product needs no conversion.
  const isDot =
    dotProductOf(program.engine.capabilities, src.view.dtype, weights.view.dtype) === 'bytes' &&
    src.view.dtype === 'u8' &&
    weights.view.dtype === 's8' &&
    ![src, weights].some(isQuantized);
  const type = isDot || (needsIntegers && hasIntegerSums(contraction)) ? 's32' : 'f32';
  const accesses = [src, weights].map(({ view, indices }) =>
    locate(withoutBlocks(program, view), spaceOf(contraction), indices),
  );
  const factors = [src, weights].map((operand, at) =>
    convert(dequantize(load(accesses[at]), parametersOf(program, contraction, operand)), type),
  );
  program.add({
    family: 'reduce',
    axes: axes.map(({ size, role }) => ({ size, role: role === 'reduced' ? role : 'kept' })),
    stores: storesOf(contraction, sumOf(apply(isDot ? 'dotBytes' : 'mul', factors), accesses[0].bounds)),
  });
}

function isEmpty({ axes }: Contraction): boolean {
  return axes.some(({ size, role }) => size === 0 && role !== 'reduced');
}

function isQuantized({ scales, zeroPoints }: Operand): boolean {
  return scales !== undefined || zeroPoints !== undefined;
}

function hasIntegerSums({ src, weights }: Contraction): boolean {
  return isByte(src.view.dtype) && weights.view.dtype in INTEGER_RANGES && !src.scales && !weights.scales;
}

/** Moves the scales that are the same for all terms of a sum into the stores. */
function withScalesBehind(program: ProgramBuilder, contraction: Contraction): Contraction {
  const hasTerms = !spaceOf(contraction).includes(0);
  const factors: Expression[] = [];
  const [src, weights] = [contraction.src, contraction.weights].map((operand): Operand => {
    const { view, indices, scales, zeroPoints } = operand;
    if (!hasTerms) return { view, indices };
    if (!scales || variesAlongSum(contraction, operand, scales)) return operand;
    factors.push(parametersOf(program, contraction, { view, indices, scales }).scales as Expression);
    return { view, indices, zeroPoints };
  });
  if (factors.length === 0) return { ...contraction, src, weights };
  const scale = factors.reduce((product, factor) => apply('mul', [product, factor]));
  return { ...contraction, src, weights, stores: storesOf(contraction, apply('mul', [RESULT, scale])) };
}
