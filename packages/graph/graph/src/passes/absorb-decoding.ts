// Lets contractions and pooling read narrow and quantised tensors as they are stored, in place of f32 copies.
import { extent, mapQuantization, type Quantization } from '@tsdnn/primitives/lowering';
import { cast, createNode, literalOf, map } from '../nodes/create.js';
import { isContraction, type Node, type Operation } from '../nodes/node.js';
import { isDecoder, parameterOfView, parametersOf } from '../nodes/quantization.js';
import { isHalf, isNarrowNumber } from '../nodes/types.js';
import { viewsOver, withViews } from '../nodes/views.js';
import { findScoreProducts, isAttentionWeights } from './attention-parts.js';
import type { PassContext, Rule } from './rewrite.js';

/** Fewer queries have few scores, and are better served by separate kernels that split the keys. */
const MANY_QUERIES = 8;

/** Elements, with the parameters that say what they stand for. */
export interface Factor extends Quantization<Node> {
  readonly elements: Node;
}

/** The stored form of an operand that is decoded, and then perhaps viewed. */
function encodedForm(operand: Node): Factor | undefined {
  const { views, source } = viewsOver(operand);
  if (!isDecoder(source) || !isNarrowNumber(source.inputs[0].dtype)) return undefined;
  const given = parametersOf(source);
  const { scales, zeroPoints } = views.reduce(
    (parameters, view) => mapQuantization(parameters, (parameter) => parameterOfView(view, parameter) as Node),
    given,
  );
  const isLost = (given.scales && !scales) || (given.zeroPoints && !zeroPoints);
  if (isLost) return undefined;
  // Without scales, a sum of integers stays one.
  return {
    elements: withViews(source.inputs[0], views),
    scales: scales && literalOf(scales) === 1 ? undefined : scales,
    zeroPoints,
  };
}

/** The same contraction of other factors. Their parameters follow them among its inputs. */
export function withFactors({ op, dtype, shape }: Node, factors: readonly Factor[]): Node {
  const inputs = factors.map(({ elements }) => elements);
  const parameters = factors.map((factor) => mapQuantization(factor, (parameter) => inputs.push(parameter) - 1));
  return createNode({ ...op, parameters } as Operation, inputs, dtype, shape);
}

function hasGroupsAlongSum({ elements, scales, zeroPoints }: Factor): boolean {
  const counts = [scales, zeroPoints].map((parameter) => parameter?.shape.at(-2) ?? 1);
  return counts.some((count) => count !== 1 && !extent.same(count, elements.shape[elements.shape.length - 2]));
}

/** `givesGpuScores` is for the first product of a GPU's attention, which takes float queries, and keys without groups. */
function absorbIntoContraction(node: Node, givesGpuScores: boolean): Node | undefined {
  const [src, weights] = node.inputs;
  const isFused = givesGpuScores && extent.typical(src.shape[src.shape.length - 2]) >= MANY_QUERIES;
  const isAttention = isFused || (node.op.kind === 'matmul' && isAttentionWeights(src));
  const right = encodedForm(weights);
  const left = encodedForm(src);
  const isPlainQuery = isFused && left && isHalf(left.elements.dtype) && !left.scales && !left.zeroPoints;
  const encoded = [
    isAttention && !isPlainQuery ? undefined : left,
    isFused && right && hasGroupsAlongSum(right) ? undefined : right,
  ];
  if (!encoded.some(Boolean)) return undefined;
  return withFactors(
    node,
    node.inputs.map((elements, at) => encoded[at] ?? { elements }),
  );
}

/** The elements are pooled first, if that gives the same: each channel must be mapped by one rising line. */
function absorbIntoPooling({ op, inputs, dtype, shape }: Node): Node | undefined {
  const encoded = encodedForm(inputs[0]);
  if (op.kind !== 'pooling' || !encoded) return undefined;
  const { elements, scales, zeroPoints } = encoded;
  const isUniform = (parameter?: Node): boolean =>
    !parameter?.shape.some((count, axis) => count !== 1 && (axis > 1 || count !== shape[axis]));
  const rises = !scales || Array.from(scales.entries ?? [0]).every((scale) => (scale as number) > 0);
  const isPadded = [...op.window.padding, ...op.window.paddingEnd].some((size) => size !== 0);
  const commutes = op.algorithm === 'max' ? rises : !(zeroPoints && isPadded && op.algorithm === 'avg_include_padding');
  if (!commutes || !isUniform(scales) || !isUniform(zeroPoints)) return undefined;
  const pooled = createNode(op, [elements], dtype, shape);
  const centered = zeroPoints ? map('sub', [pooled, cast(zeroPoints, 'f32')]) : pooled;
  return scales ? map('mul', [centered, cast(scales, 'f32')]) : centered;
}

export function absorbDecoding(nodes: readonly Node[], { capabilities }: PassContext): Rule {
  const gpuScores = capabilities.schedule === 'vector' ? undefined : findScoreProducts(nodes);
  return (node) => {
    if (isContraction(node)) return absorbIntoContraction(node, gpuScores?.has(node) ?? false);
    return node.op.kind === 'pooling' ? absorbIntoPooling(node) : undefined;
  };
}
