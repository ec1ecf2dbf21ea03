// The values that one pass over a row leaves in local memory, so that later passes need not compute them again.
import type { KernelBuilder, LocalBuffer } from '@tsdnn/kernel';
import { type Expression, nodesOf, type Reduction } from '../../problem/expression.js';
import type { Store } from '../../problem/problem.js';
import { costOf } from '../analysis.js';

/** What costs more than this is kept, and so is what was converted from another type. */
const WORTH_KEEPING_COST = 8;

export type KeptValues = Map<Expression, LocalBuffer>;

export function isReduction(node: Expression): boolean {
  return node.kind === 'reduce';
}

export function operandsOf(stage: readonly Reduction[]): Expression[] {
  return stage.map((reduction) => reduction.operand);
}

/** For each stage. Each value takes `length` elements, for as long as there is room in `bytes`. */
export function allocateKept(
  builder: KernelBuilder,
  stages: readonly Reduction[][],
  stores: readonly Store[],
  length: number,
  bytes: number,
): KeptValues[] {
  const kept = new Set<Expression>();
  return stages.map((stage, pass) => {
    const later = [...stages.slice(pass + 1).flatMap(operandsOf), ...stores.map((store) => store.value)];
    const buffers: KeptValues = new Map();
    for (const node of worthKeeping(stage, later, kept)) {
      if ((kept.size + 1) * length * Float32Array.BYTES_PER_ELEMENT > bytes) break;
      buffers.set(node, builder.local('f32', length));
      kept.add(node);
    }
    return buffers;
  });
}

/** The outermost costly values that both the stage and the `later` expressions compute, beside those `kept` already. */
function worthKeeping(
  stage: readonly Reduction[],
  later: readonly Expression[],
  kept: ReadonlySet<Expression>,
): Expression[] {
  // A pass skips the terms outside its bounds, so it would keep only a part of the row.
  if (stage.some((reduction) => reduction.bounds.length > 0)) return [];
  const isGiven = (node: Expression): boolean => isReduction(node) || kept.has(node);
  const computed = new Set(nodesOf(operandsOf(stage), isGiven));
  return nodesOf(later, (node) => isGiven(node) || computed.has(node)).filter(
    (node) =>
      computed.has(node) &&
      !kept.has(node) &&
      node.type === 'f32' &&
      nodesOf([node], isReduction).some((part) => part.kind === 'load') &&
      (node.kind === 'convert' || costOf([node], isGiven) > WORTH_KEEPING_COST),
  );
}
