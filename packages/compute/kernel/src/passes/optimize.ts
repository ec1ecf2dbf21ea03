// The pipeline of passes that every kernel goes through.
import type { Block } from '../ir/kernel-function.js';
import { hoistInvariants } from './hoist-invariants.js';
import { mergeCommonSubexpressions } from './merge-common.js';
import { removeDeadCode } from './remove-dead-code.js';

/** A pass may change the instructions of the block that it is given. */
export type Pass = (body: Block, valueCount: number) => Block;

/** Hoisting comes first, because it brings the twins from sibling loops into one block. */
export const PASSES: readonly Pass[] = [hoistInvariants, mergeCommonSubexpressions, removeDeadCode];
