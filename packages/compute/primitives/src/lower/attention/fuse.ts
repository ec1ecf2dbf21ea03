// Replaces each chain of attention in a program by one kernel, whose memory is linear in the sequence length.
import type { Problem } from '../../problem/problem.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { findUsers } from '../../program/users.js';
import { addBlockedAttention, chooseQueryBlock } from './blocked.js';
import { chainOf, findSequence } from './chains.js';
import { asAttention } from './running.js';

/** For a whole program in which each tensor is written once, so that a kernel may move later, up to its first reader. */
export function fuseAttention(program: ProgramBuilder): void {
  const usersOf = findUsers(program);
  const replacements = new Map<Problem, (() => void) | undefined>();
  for (const origin of new Set(program.entries.map((entry) => entry.origin))) {
    const sequence = origin && !replacements.has(origin) && findSequence(origin, usersOf);
    const add = sequence && adderOf(program, sequence);
    if (!sequence || !add) continue;
    for (const problem of sequence) replacements.set(problem, problem === sequence.at(-1) ? add : undefined);
  }
  program.replace(replacements);
}

function adderOf(program: ProgramBuilder, sequence: readonly Problem[]): (() => void) | undefined {
  const { capabilities } = program.engine;
  // A CPU's contraction is quick only with its columns side by side in the result.
  const chain = chainOf(sequence, capabilities.schedule !== 'vector');
  if (!chain) return undefined;
  if (capabilities.schedule === 'vector') {
    const block = chooseQueryBlock(chain, capabilities);
    return block && ((): void => addBlockedAttention(program, chain, block));
  }
  const attention = asAttention(chain);
  const parts = attention && program.schedule.splitAttention?.(attention, program.temporary.bind(program));
  return parts?.length
    ? (): void => {
        for (const part of parts) part.family === 'attention' ? program.addAttention(part) : program.add(part);
      }
    : undefined;
}
