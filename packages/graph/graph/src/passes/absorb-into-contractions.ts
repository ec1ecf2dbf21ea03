// Moves work from around a matmul or convolution to where it is free: into its window, or its epilogue.
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { multipliesInPairs } from '../compile/paired-weights.js';
import { createNode, literalOf, map, scalar } from '../nodes/create.js';
import { isMap, isView, type Node, sameSizes, typicalCount } from '../nodes/node.js';
import { dequantize } from '../nodes/quantization.js';
import { keepsOrder, reshape, transpose, viewsOver, withViews } from '../nodes/views.js';
import { matmul } from '../ops/contractions.js';
import { withFactors } from './absorb-decoding.js';
import { isAttentionWeights } from './attention-parts.js';
import { isSafeFactor } from './cheapen-arithmetic.js';
import type { PassContext, Rule } from './rewrite.js';

/** A narrower group of columns would leave lanes of a vector idle. */
const LEAST_GROUP_WIDTH = 16;

/** Attention's scale for heads of up to 256 channels, whose queries other libraries also keep unscaled in f16. */
const LEAST_MOVED_FACTOR = 1 / 16;

type HasOneUse = Parameters<Rule>[1];

/** An operand without the scalar that it, or what it is a view of, was multiplied by; and that scalar. */
function withoutFactor(operand: Node, hasOneUse: HasOneUse): [Node, number] {
  const { views, source: node } = viewsOver(operand);
  const at =
    isMap(node, 'mul') && [...views, node].every(hasOneUse)
      ? node.inputs.findIndex((input) => literalOf(input) !== undefined)
      : -1;
  if (at < 0 || !sameSizes(node.inputs[1 - at].shape, node.shape)) return [operand, 1];
  return [withViews(node.inputs[1 - at], views), literalOf(node.inputs[at]) as number];
}

/** Without its scalar a factor may leave the range of f16, as a mean does without its division. */
function mayOverflow(source: Node, factor: number): boolean {
  return Math.abs(factor) < LEAST_MOVED_FACTOR || (factor !== 1 && viewsOver(source).source.op.kind === 'reduce');
}

/** (a·X)(b·Y) is XY·ab. */
export function moveFactorsPastMatmul(_: readonly Node[], { fpmath }: PassContext): Rule {
  const mayBeHalves = fpmath === 'f16' || fpmath === 'any';
  return (node, hasOneUse) => {
    if (node.op.kind !== 'matmul') return undefined;
    const [[src, a], [weights, b]] = node.inputs.map((operand) => withoutFactor(operand, hasOneUse));
    if ((src === node.inputs[0] && weights === node.inputs[1]) || !isSafeFactor(scalar(a * b))) return undefined;
    if (mayBeHalves && (mayOverflow(src, a) || mayOverflow(weights, b))) return undefined;
    const product = Object.assign(matmul(src, weights), { label: node.label });
    return map('mul', [product, a * b]);
  };
}

/** A reshape of the rows of X·W + bias is made on X instead, so that what follows can join the epilogue. */
export function moveReshapesBeforeMatmul(): Rule {
  return (node, hasOneUse) => {
    const [source] = node.inputs;
    if (!isView(node) || node.shape.length < 2 || !hasOneUse(source)) return undefined;
    const [product, bias] = isMap(source, 'add') ? source.inputs : [source];
    if (product.op.kind !== 'matmul' || !hasOneUse(product) || !sameSizes(product.shape, source.shape))
      return undefined;
    const [src, weights] = product.inputs;
    const keepsColumns = weights.shape.length === 2 && sameSizes(node.shape.slice(-1), weights.shape.slice(-1));
    if (!keepsColumns || (bias && bias.shape.length > 1) || !keepsOrder(node)) return undefined;
    const rows = reshape(src, node.shape.with(-1, weights.shape[0]));
    const moved = Object.assign(matmul(rows, weights), { label: product.label });
    return bias ? map('add', [moved, bias]) : moved;
  };
}

/**
 * (X·s) * W is X * (s·W), for a factor on each input channel, as in squeeze-and-excite. That saves a pass over X if X
 * is stored anyway. A GPU gains where W is the smaller. A CPU would scale W again for every tile of rows, so it gains
 * only from products in pairs, which scale a copy of X in any case.
 */
export function moveChannelFactorsToWeights(_: readonly Node[], { capabilities, varyingSizes }: PassContext): Rule {
  return (node, hasOneUse) => {
    const [product, weights, ...parameters] = node.inputs;
    if (node.op.kind !== 'convolution' || parameters.length > 0 || !isMap(product, 'mul')) return undefined;
    const [groups, outputs, channels, ...kernel] = weights.shape;
    const isPointwise = groups === 1 && extent.product(kernel) === 1;
    if (!isPointwise || !hasOneUse(product)) return undefined;
    const isWorthIt =
      capabilities.schedule === 'vector'
        ? multipliesInPairs(node, capabilities, varyingSizes ?? false)
        : typicalCount(weights.shape) < typicalCount(product.shape);
    if (!isWorthIt) return undefined;
    const ones = kernel.map(() => 1);
    const at = product.inputs.findIndex(
      ({ shape }) =>
        extent.product(shape) === channels && sameSizes(shape.slice(-1 - kernel.length), [channels, ...ones]),
    );
    const src = product.inputs[1 - at];
    if (at < 0 || outputs === 1 || hasOneUse(src) || !sameSizes(src.shape, product.shape)) return undefined;
    return withFactors(node, [
      { elements: src },
      { elements: weights, scales: reshape(product.inputs[at], [1, 1, channels, ...ones]) },
    ]);
  };
}

/**
 * Weights with a scale for each group of columns become a batch of narrow matrices, each with a scale for each row.
 * Otherwise a contraction would first repeat the scales for every element. Attention must keep its shape to be fused.
 */
export function batchColumnGroups(): Rule {
  return (node) => {
    const [src, weights] = node.inputs;
    if (node.op.kind !== 'matmul' || weights.op.kind !== 'dequantize' || weights.shape.length !== 2) return undefined;
    const [depth, columns] = weights.shape;
    const groups = weights.inputs[1].shape[1];
    const isAlike = weights.inputs.slice(2).every(({ shape }) => shape[1] === 1 || shape[1] === groups);
    const width = extent.divideExactly(columns, groups) ?? 1;
    if (groups === 1 || !isAlike || extent.typical(width) < LEAST_GROUP_WIDTH || isAttentionWeights(src))
      return undefined;
    const [elements, scales, zeroPoints] = weights.inputs.map((input) => {
      const [rows, count] = input.shape;
      const cut = count === 1 ? [1, 1] : [groups, extent.divideExactly(count, groups) as Extent];
      return transpose(reshape(input, [rows, ...cut]), [1, 0, 2]);
    });
    const rows = reshape(src, [extent.product(src.shape.slice(0, -1)), depth]);
    return reshape(transpose(matmul(rows, dequantize(elements, scales, zeroPoints)), [1, 0, 2]), node.shape);
  };
}

/** Zeros that were joined to the borders of a convolution's source become its padding. */
export function absorbPadding(): Rule {
  return (node) => {
    if (node.op.kind !== 'convolution') return undefined;
    let [src] = node.inputs;
    const [padding, paddingEnd] = [[...node.op.window.padding], [...node.op.window.paddingEnd]];
    while (src.op.kind === 'concat' && src.op.axis >= 2) {
      const { axis } = src.op;
      const pieces = src.inputs;
      const inner = pieces.filter((piece) => literalOf(piece) !== 0);
      if (inner.length !== 1) break;
      [src] = inner;
      pieces.forEach((piece, at) => {
        const side = at < pieces.indexOf(src) ? padding : paddingEnd;
        if (piece !== src) side[axis - 2] = extent.add(side[axis - 2], piece.shape[axis]);
      });
    }
    if (src === node.inputs[0]) return undefined;
    const window = { ...node.op.window, padding, paddingEnd };
    return createNode({ kind: 'convolution', window }, [src, node.inputs[1]], node.dtype, node.shape);
  };
}
