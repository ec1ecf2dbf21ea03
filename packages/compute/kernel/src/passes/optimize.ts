// The pipeline of passes that every kernel goes through. A model's kernels are made before V8 has optimised any of this
// code, and until then an iterator or a callback costs more than the work on one instruction. So the passes, like the
// builder and the emitters of machine code, go through instructions and operands by index.
import type { Block } from '../ir/kernel-function.js';
import { hoistInvariants } from './hoist-invariants.js';
import { mergeCommonSubexpressions } from './merge-common.js';
import { removeDeadCode } from './remove-dead-code.js';

/** A pass may change the instructions of the block that it is given. */
export type Pass = (body: Block, valueCount: number) => Block;

/** Hoisting comes first, because it brings the twins from sibling loops into one block. */
export const PASSES: readonly Pass[] = [hoistInvariants, mergeCommonSubexpressions, removeDeadCode];
