// Describes the launches of a program in the graph's own terms.
import { costsOf, type LaunchCosts, type Program } from '@tsdnn/primitives/lowering';
import type { Op, Value } from '../description.js';

export interface KernelInfo extends Omit<LaunchCosts, 'sources' | 'slots'> {
  /** The family, and the variant of its schedule. */
  readonly name: string;
  /** The op at its heart. */
  readonly label: string;
  /** The ops that it does, in their order. A view is listed with the kernel that reads through it. */
  readonly ops: readonly string[];
  /** For each launch whose result it reads, how many places earlier that comes. */
  readonly after: readonly number[];
  /** The names of the inputs that it reads, and of the outputs that it writes. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
}

export interface Naming {
  /** Of the program's arguments, in order. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** With these, an op that rewriting has dissolved is listed too. */
  readonly ops?: readonly Op[];
}

/** For each launch, its own ops and those that left no node but feed them. */
function attributeOps({ launches }: Program, ops: readonly Op[]): string[][] {
  const byLabel = new Map<string, number[]>();
  for (const [at, { parts }] of launches.entries()) {
    for (const part of parts) byLabel.set(part, [...(byLabel.get(part) ?? []), at]);
  }
  const readers = new Map<Value | undefined, readonly number[]>();
  const found = launches.map((): string[] => []);
  for (const { definition, operands, results, label, merged = [label] } of ops.toReversed()) {
    const owners = byLabel.get(label) ?? results.map((result) => readers.get(result)).find(Boolean);
    if (!owners) continue;
    for (const owner of owners) found[owner].push(...merged.toReversed());
    const isRead = (at: number): boolean => !definition.ignoresElements && !definition.operands[at]?.known;
    for (const [at, operand] of operands.entries()) if (isRead(at)) readers.set(operand, owners);
  }
  return found.map((labels) => [...new Set(labels.reverse())]);
}

/** `sizes` are the values of the program's symbols. */
export function describeKernels(
  program: Program,
  sizes: readonly number[],
  { inputs, outputs, ops }: Naming,
): KernelInfo[] {
  const attributed = ops && attributeOps(program, ops);
  return costsOf(program.launches, sizes).map(({ sources, slots, ...costs }, at) => {
    const { kernel, label, parts } = program.launches[at];
    return {
      name: kernel,
      label,
      ops: attributed?.[at] ?? parts,
      ...costs,
      after: sources.map((source) => at - source),
      inputs: slots.flatMap((slot) => inputs[slot] ?? []),
      outputs: slots.flatMap((slot) => outputs[slot - inputs.length] ?? []),
    };
  });
}
