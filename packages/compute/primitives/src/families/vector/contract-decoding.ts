// Contractions that decode their weights on the way: what that costs a tile, and how their memory arrives in time.
import { bitsOf } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import { nodesOf } from '../../problem/expression.js';
import type { ContractProblem } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import type { Vectorization } from '../tile.js';
import { prefetchRun } from './traffic.js';

/** The simple vector instructions that present-day cores finish in a cycle. */
const INSTRUCTIONS_PER_CYCLE = 3;

/** This many hide the latency of a multiply-add. More would leave no registers for the masks that take words apart. */
const MOST_VECTORS_OF_WORDS = 4;

/** This many repay the decoding. The rows of a language model lie a power of two apart, so more would share a cache set. */
const MOST_ROWS_OF_WORDS = 8;

export interface DecodingCost {
  /** For each vector of the right factor. Its word needs one; its scales serve as well from the stack. */
  readonly registers: number;
  /** For each vector, in each step of the sum. */
  readonly cycles: number;
  readonly mostRows: number;
  readonly mostVectors: number;
}

/** Whether the innermost axis goes through the elements of one word of the right factor. */
export function isInWords({ rightValue, right }: ContractProblem): boolean {
  return rightValue !== undefined && right.address.coefficients.at(-1) === 0;
}

export function decodingCostOf(problem: ContractProblem): DecodingCost {
  if (!problem.rightValue || !isInWords(problem))
    return { registers: 0, cycles: 0, mostRows: Infinity, mostVectors: Infinity };
  const nodes = nodesOf([problem.rightValue]);
  return {
    registers: 1,
    cycles: (nodes.filter(({ kind }) => kind === 'apply').length + 1) / INSTRUCTIONS_PER_CYCLE,
    mostRows: MOST_ROWS_OF_WORDS,
    mostVectors: MOST_VECTORS_OF_WORDS,
  };
}

/** Asks for the next tile's scales or zero points of the group at `origin`. Groups lie too far apart to be foreseen. */
export function prefetchParameter(
  context: KernelContext,
  access: Access,
  origin: readonly Value[],
  { axis, lanes }: Vectorization,
  vectors: number,
): void {
  if (access.address.coefficients[axis] !== 1) return;
  const { builder } = context;
  const next = builder.add(context.linear(access.address, origin), vectors * lanes);
  prefetchRun(
    context,
    access,
    bitsOf(access.dtype) === 4 ? builder.div(builder.max(next, 0), 2) : next,
    vectors * lanes,
  );
}
