// Orders the ops of a logical graph, and divides them among partitions.
import { InvalidArgumentError } from '@tsdnn/core';
import { type LogicalOp, labelOf, whyUnsupported } from './op.js';
import type { LogicalTensor } from './tensor.js';

export const partitionPolicies = ['fusion', 'debug'] as const;

/** `fusion` joins all the supported ops that it can, and `debug` gives each op a partition of its own. */
export type PartitionPolicy = (typeof partitionPolicies)[number];

const SHOWN_CYCLE_OPS = 8;

export interface OpGroup {
  readonly ops: readonly LogicalOp[];
  readonly inputs: readonly LogicalTensor[];
  readonly outputs: readonly LogicalTensor[];
}

/** Each op after those that it reads from, and otherwise in the given order. `producers` is by tensor. */
export function sortOps(ops: readonly LogicalOp[], producers: ReadonlyMap<number, LogicalOp>): LogicalOp[] {
  const sorted = new Set<LogicalOp>();
  const path: LogicalOp[] = [];
  /** For each op on the path, its next input. */
  const progress = new Map<LogicalOp, number>();
  const enter = (op: LogicalOp | undefined): void => {
    if (!op || sorted.has(op)) return;
    if (progress.has(op)) {
      const cycle = path.slice(path.indexOf(op)).reverse();
      const shown = cycle.slice(0, SHOWN_CYCLE_OPS).map(labelOf).join(' → ');
      const more = cycle.length > SHOWN_CYCLE_OPS ? ' → …' : '';
      throw new InvalidArgumentError(labelOf(op), `reads its own result, through the cycle ${shown}${more}`);
    }
    progress.set(op, 0);
    path.push(op);
  };
  for (const root of ops) {
    enter(root);
    for (let op = path.at(-1); op; op = path.at(-1)) {
      const next = progress.get(op) as number;
      progress.set(op, next + 1);
      if (next < op.inputs.length) enter(producers.get(op.inputs[next].id));
      else sorted.add(path.pop() as LogicalOp);
    }
  }
  return [...sorted];
}

/**
 * An op's stage grows with each unsupported op on the way to it. Supported ops that share a tensor join only within
 * a stage, so no path can leave a partition and come back.
 */
function joinOps(ops: readonly LogicalOp[]): LogicalOp[][] {
  const leaders = [...ops.keys()];
  const leaderOf = (given: number): number => {
    let at = given;
    for (; leaders[at] !== at; at = leaders[at]) leaders[at] = leaders[leaders[at]];
    return at;
  };
  /** By tensor: the first stage that can read it. The unsupported ops have the odd ones. */
  const available = new Map<number, number>();
  const firstUsers = new Map<string, number>();
  const stages = ops.map((op, at) => {
    const stage = op.inputs.reduce((latest, { id }) => Math.max(latest, available.get(id) ?? 0), 0);
    const isSupported = whyUnsupported(op) === undefined;
    for (const { id } of op.outputs) available.set(id, isSupported ? stage : stage + 2);
    if (!isSupported) return stage + 1;
    for (const { id } of [...op.inputs, ...op.outputs]) {
      const first = firstUsers.get(`${stage} ${id}`) ?? at;
      firstUsers.set(`${stage} ${id}`, first);
      leaders[leaderOf(at)] = leaderOf(first);
    }
    return stage;
  });
  const groups = new Map<number, LogicalOp[]>();
  for (const at of [...ops.keys()].sort((a, b) => stages[a] - stages[b])) {
    const group = groups.get(leaderOf(at)) ?? [];
    groups.set(leaderOf(at), group);
    group.push(ops[at]);
  }
  return [...groups.values()];
}

/** `ops` are sorted. A group gives out the tensors that others read, that End marks, and that nothing reads. */
export function groupOps(ops: readonly LogicalOp[], policy: PartitionPolicy): OpGroup[] {
  const countReads = (readers: readonly LogicalOp[]): Map<number, number> => {
    const counts = new Map<number, number>();
    for (const { inputs } of readers) for (const { id } of inputs) counts.set(id, (counts.get(id) ?? 0) + 1);
    return counts;
  };
  const allReads = countReads(ops);
  const working = ops.filter(({ kind }) => kind !== 'End');
  return (policy === 'debug' ? working.map((op) => [op]) : joinOps(working)).map((members) => {
    const ownReads = countReads(members);
    const made = members.flatMap(({ outputs }) => outputs);
    const inputs = new Map(members.flatMap((op) => op.inputs.map((tensor) => [tensor.id, tensor])));
    for (const { id } of made) inputs.delete(id);
    const outputs = made.filter(({ id }) => !ownReads.has(id) || ownReads.get(id) !== allReads.get(id));
    return { ops: members, inputs: [...inputs.values()], outputs };
  });
}
