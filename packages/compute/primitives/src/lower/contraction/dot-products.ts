// Contractions of bytes or bf16 on a CPU's dot products. Both factors are read as words, so the kernel is that of f32.
import type { Capabilities } from '@tsdnn/core';
import { type Access, locate, perWordOf } from '../../problem/access.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { linear } from '../../problem/linear.js';
import { axesWith, type ContractProblem, sourcesOf, spaceOf } from '../../problem/problem.js';
import { denseLayout, orderOf, type View, viewOf } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerReorder } from '../reorder.js';
import { dotProductOf, readableWeights, wordsOf } from '../weights.js';
import { addByteProducts } from './byte-products.js';
import {
  axisOf,
  type Contraction,
  type Operand,
  packedCopy,
  typicalRows,
  variesAlongSum,
  withOwnDepth,
} from './operands.js';

/** With fewer rows, packing the weights for one run takes longer than the dot products save. */
const ROWS_WORTH_PACKING = 6;

/** Columns that lie further apart, in words, cannot be the lanes of a vector. */
const LARGEST_COLUMN_STEP = 2 ** 22;

export function suitsDotProducts(capabilities: Capabilities, contraction: Contraction): boolean {
  const { axes, src, weights } = contraction;
  const product = dotProductOf(capabilities, src.view.dtype, weights.view.dtype);
  if (!product || axes[axesWith(contraction, 'column')[0]].size === 1) return false;
  const fits = (operand: Operand): boolean =>
    !operand.scales &&
    (product === 'bytes' ? !variesAlongSum(contraction, operand, operand.zeroPoints) : !operand.zeroPoints);
  const canPack = extent.areConcrete(weights.view.shape) && typicalRows(contraction) >= ROWS_WORTH_PACKING;
  // One row is multiplied along the runs of unpacked bf16, which need no turning then.
  const staysPlain = product !== 'bytes' && weights.view.blocks.length === 0 && typicalRows(contraction) === 1;
  return fits(src) && fits(weights) && !staysPlain && (canPack || weightsInWords(contraction) !== undefined);
}

export function addDotProducts(program: ProgramBuilder, contraction: Contraction): void {
  const { depth, weights } = contraction;
  const { dtype } = weights.view;
  const perWord = perWordOf(dtype);
  const steps = extent.ceilDivide(contraction.axes[depth].size, perWord);
  const axes = contraction.axes.with(depth, { size: steps, role: 'reduced' });
  const space = spaceOf({ axes });

  const words =
    weightsInWords(contraction) ?? (wordsOf(packedCopy(program, contraction), axisOf(weights, depth)) as View);
  const { view, panels } = readableWeights(program, words, axisOf(weights, axesWith(contraction, 'column')[0]));
  const right = locate(view, space, weights.indices);
  const problem: ContractProblem = {
    family: 'contract',
    axes,
    left:
      (panels && unalignedWords(contraction, space, right)) ||
      locateOperand(sourceInWords(program, contraction), space),
    right,
    ...(panels && { panels }),
    stores: contraction.stores,
  };
  if (dtype === 'bf16') program.add({ ...problem, arithmetic: 'bfloats' });
  else addByteProducts(program, contraction, problem);
}

function weightsInWords(contraction: Contraction): View | undefined {
  const { weights } = contraction;
  const words = wordsOf(weights.view, axisOf(weights, contraction.depth));
  if (!words || words.blocks.length > 0) return words;
  const step = words.strides[axisOf(weights, axesWith(contraction, 'column')[0])];
  return extent.range(step).every((end) => Math.abs(end) < LARGEST_COLUMN_STEP) ? words : undefined;
}

function locateOperand({ view, indices }: Operand, space: readonly Extent[]): Access {
  return locate(view, space, indices);
}

/** The source in place, if its rows are contiguous but no whole words, and nothing else needs them as such. */
function unalignedWords(contraction: Contraction, space: readonly Extent[], right: Access): Access | undefined {
  const { axes, depth, weights } = contraction;
  const { view, indices } = withOwnDepth(contraction);
  const [along, length, perWord] = [indices.length - 1, axes[depth].size, perWordOf(view.dtype)];
  const sumsSource = weights.zeroPoints || (view.dtype !== 'bf16' && view.dtype === weights.view.dtype);
  if (
    sumsSource ||
    typeof length !== 'number' ||
    length <= perWord ||
    view.strides[along] !== 1 ||
    wordsOf(view, along)
  )
    return undefined;
  const access = locate(view, space, indices.with(along, linear(axes.length, { [depth]: perWord })));
  // The depth must stay the innermost axis, and apart from the taps, when the problem is simplified.
  const isInnermost = axesWith(contraction, 'reduced').every((axis) => {
    if (axis === depth || space[axis] === 1) return true;
    const [own, packed] = [access, right].map(({ address }) => Math.abs(extent.typical(address.coefficients[axis])));
    return own !== perWord * extent.typical(space[depth]) && packed > extent.typical(right.address.coefficients[depth]);
  });
  return isInnermost ? { ...access, lacking: (perWord - (length % perWord)) % perWord } : undefined;
}

/** The source itself if it can be read in words, and otherwise a copy, in which zeros fill the last word. */
function sourceInWords(program: ProgramBuilder, contraction: Contraction): Operand {
  const { view, indices } = withOwnDepth(contraction);
  const along = indices.length - 1;
  const { axes, stores } = contraction;
  // A kernel sees each buffer as one type.
  const others = [...sourcesOf({ family: 'map', axes, stores }), ...stores.map(({ target }) => target)];
  const own = others.some(({ buffer }) => buffer === view.buffer) ? undefined : wordsOf(view, along);
  if (own) return { view: own, indices };

  const perWord = perWordOf(view.dtype);
  const shape = view.shape.with(along, extent.ceilDivide(view.shape[along], perWord));
  const order = [...orderOf(view).filter((axis) => axis !== along), along];
  const words = program.temporary('s32', shape, order);
  const strides = denseLayout('s32', shape, order).strides.map((stride) => extent.multiply(stride, perWord));
  lowerReorder(
    program,
    view,
    viewOf(words.buffer, { ...view, strides, offset: 0, blocks: [{ axis: along, size: perWord }] }),
  );
  return { view: words, indices };
}
