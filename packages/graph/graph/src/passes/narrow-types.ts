// Drops the roundings to 16 bits that gain nothing, and spells out the dequantisation that no contraction took.
import type { Capabilities, DataType } from '@tsdnn/core';
import { dotProductOf } from '@tsdnn/primitives/lowering';
import { createNode } from '../nodes/create.js';
import { isContraction, type Node } from '../nodes/node.js';
import { byGroups, isDecoder } from '../nodes/quantization.js';
import { isHalf } from '../nodes/types.js';
import { viewsOver, withViews } from '../nodes/views.js';
import { isAttentionWeights } from './attention-parts.js';
import type { PassContext, Rule } from './rewrite.js';

/** A CPU without dot products for the type would first copy the factor to f32. */
function multipliesIn(capabilities: Capabilities, dtype: DataType): boolean {
  return capabilities.schedule !== 'vector' || dotProductOf(capabilities, dtype, dtype) !== undefined;
}

/** What contractions multiply, apart from views. */
function factorsOf(contractions: readonly Node[]): Set<Node> {
  return new Set(contractions.flatMap(({ inputs }) => inputs.map((input) => viewsOver(input).source)));
}

/** A value that is rounded to 16 bits only to be widened again stays f32, unless a contraction can use it narrow. */
export function skipRoundings(nodes: readonly Node[], { capabilities }: PassContext): Rule {
  const factors = factorsOf(nodes.filter(isContraction));
  return (node, hasOneUse) => {
    if (node.op.kind !== 'cast' || node.dtype !== 'f32') return undefined;
    const { views, source: rounded } = viewsOver(node.inputs[0]);
    if (rounded.op.kind !== 'nearest' || !isHalf(rounded.dtype)) return undefined;
    const [exact] = rounded.inputs;
    const isUseful = factors.has(node) && multipliesIn(capabilities, rounded.dtype) && !isAttentionWeights(exact);
    const isStored = isUseful || ![...views, rounded].every(hasOneUse);
    return !isStored || isDecoder(viewsOver(exact).source) ? withViews(exact, views) : undefined;
  };
}

/** Kernels take parameters that broadcast, so each axis that has groups is cut in two. */
export function cutGroups(): Rule {
  return (node) => {
    const { op, inputs } = node;
    if (op.kind !== 'dequantize') return undefined;
    return byGroups(inputs, (cut) => (cut === inputs ? node : createNode(op, cut, 'f32', cut[0].shape)));
  };
}
