// Describes the launches of a program in the graph's own terms.
import { costsOf, type LaunchCosts, type Program } from '@tsdnn/primitives/lowering';
import type { Op } from '../description.js';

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

/** An op of either kind of graph. Its tensors are told apart by identity. */
export interface NamedOp {
  readonly label: string;
  readonly merged?: readonly string[];
  /** Those whose elements it needs. */
  readonly operands: readonly unknown[];
  readonly results: readonly unknown[];
}

export function nameOp({ definition, operands, results, label, merged }: Op): NamedOp {
  const read = operands.filter((_, at) => !definition.ignoresElements && !definition.operands[at]?.known);
  return { label, merged, operands: read, results };
}

export interface Naming {
  /** Of the program's arguments, in order. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** Each comes after those that it uses. */
  readonly ops: readonly NamedOp[];
}

/** For each launch, its own ops and those that left no node but feed them. */
function attributeOps({ launches }: Program, ops: readonly NamedOp[]): string[][] {
  const byLabel = new Map<string, number[]>();
  for (const [at, { parts }] of launches.entries()) {
    for (const part of parts) byLabel.set(part, [...(byLabel.get(part) ?? []), at]);
  }
  const readers = new Map<unknown, readonly number[]>();
  const found = launches.map((): string[] => []);
  for (const { operands, results, label, merged = [label] } of ops.toReversed()) {
    const owners = byLabel.get(label) ?? results.map((result) => readers.get(result)).find(Boolean);
    if (!owners) continue;
    for (const owner of owners) found[owner].push(...merged.toReversed());
    for (const operand of operands) readers.set(operand, owners);
  }
  return found.map((labels) => [...new Set(labels.reverse())]);
}

/** `sizes` are the values of the program's symbols. */
export function describeKernels(
  program: Program,
  sizes: readonly number[],
  { inputs, outputs, ops }: Naming,
): KernelInfo[] {
  const attributed = attributeOps(program, ops);
  return costsOf(program.launches, sizes).map(({ sources, slots, ...costs }, at) => {
    const { kernel, label } = program.launches[at];
    return {
      name: kernel,
      label,
      ops: attributed[at],
      ...costs,
      after: sources.map((source) => at - source),
      inputs: slots.flatMap((slot) => inputs[slot] ?? []),
      outputs: slots.flatMap((slot) => outputs[slot - inputs.length] ?? []),
    };
  });
}
