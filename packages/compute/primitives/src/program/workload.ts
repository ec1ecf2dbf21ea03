// How much each launch of a program computes and moves, for people who want to know where the time goes.
import { bitsOf } from '@tsdnn/core';
import type { Access } from '../problem/access.js';
import { type Expression, nodesOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { accessesOf, type Work } from '../problem/pipeline.js';
import {
  type Arithmetic,
  axesWith,
  expressionsOf,
  isPerPoint,
  type Problem,
  pointsAlong,
  sizeOf,
  sourcesOf,
  spaceOf,
} from '../problem/problem.js';
import type { ProgramBuffer } from '../problem/view.js';

/** The multiply-adds in one step of a contraction. */
const TERMS: Readonly<Record<Arithmetic, number>> = {
  integers: 1,
  bfloats: 2,
  shorts: 2,
  signedBytes: 4,
  unsignedBytes: 4,
};

/** By buffer, the bits that all accesses together touch. */
type Traffic = ReadonlyMap<ProgramBuffer, Extent>;

export interface Workload {
  readonly operations: Extent;
  readonly reads: Traffic;
  readonly writes: Traffic;
}

export interface LaunchInfo {
  /** The family, and the variant of its schedule. */
  readonly kernel: string;
  /** What it belongs to. */
  readonly label: string;
  /** All that it does a part of. */
  readonly parts: readonly string[];
  readonly workload: Workload;
}

export interface LaunchCosts {
  /** A multiply-add counts as two, and an element-wise function as one. */
  readonly operations: number;
  /** Each element counts once, however often it is loaded. */
  readonly bytesRead: number;
  readonly bytesWritten: number;
  /** The part of `bytesRead` that is constant. */
  readonly constantBytes: number;
  /** Of the temporaries that are alive during the launch. */
  readonly scratchBytes: number;
  /** The positions of the launches that wrote what it reads. */
  readonly sources: readonly number[];
  /** The slots of the program's arguments that it is the first to read, or that it writes. */
  readonly slots: readonly number[];
}

function operationsOf(problem: Problem): Extent {
  const points = extent.product(spaceOf(problem));
  if (problem.family === 'contract') return extent.multiply(points, 2 * TERMS[problem.arithmetic ?? 'integers']);
  const count = (nodes: readonly Expression[]): number =>
    nodes.filter(({ kind }) => kind === 'apply' || kind === 'reduce').length;
  const nodes = expressionsOf(problem);
  if (problem.stores.some((store) => isPerPoint(problem, store))) return extent.multiply(points, count(nodes));
  // What follows a reduction is done once for all its terms.
  const inner = count(nodesOf(nodes.filter(({ kind }) => kind === 'reduce')));
  const results = sizeOf(problem, axesWith(problem, 'kept'));
  return extent.add(extent.multiply(points, inner), extent.multiply(results, count(nodes) - inner));
}

function bitsTouched(problem: Problem, { address, lookups, dtype }: Access): Extent {
  const points = lookups.length > 0 ? extent.product(spaceOf(problem)) : pointsAlong(problem, address);
  return extent.multiply(points, bitsOf(dtype));
}

function trafficOf(touches: readonly (readonly [ProgramBuffer, Extent])[]): Traffic {
  const traffic = new Map<ProgramBuffer, Extent>();
  for (const [buffer, bits] of touches) {
    if (buffer.kind !== 'local') traffic.set(buffer, extent.add(traffic.get(buffer) ?? 0, bits));
  }
  return traffic;
}

export function workloadOf(work: Work): Workload {
  if (work.family === 'routine' || work.family === 'attention') {
    const { sources, targets } = accessesOf(work);
    const [reads, writes] = [sources, targets].map((uses) =>
      trafficOf(uses.map(({ buffer }) => [buffer, extent.multiply(buffer.byteLength, 8)])),
    );
    if (work.family === 'routine') return { operations: 0, reads, writes };
    const space = spaceOf(work);
    const terms = extent.multiply(space.slice(-2).reduce(extent.add), 2);
    return { operations: extent.multiply(extent.product(space.slice(0, -2)), terms), reads, writes };
  }
  const problems = work.family === 'pipeline' ? work.stages : [work];
  const repeatsOf = (at: number): Extent =>
    work.family === 'pipeline' && at >= work.prologue ? extent.product(work.blocks) : 1;
  const touching = (accesses: (problem: Problem) => readonly Access[]): Traffic =>
    trafficOf(
      problems.flatMap((problem, at) =>
        accesses(problem).map(
          (access) => [access.buffer, extent.multiply(bitsTouched(problem, access), repeatsOf(at))] as const,
        ),
      ),
    );
  return {
    operations: problems
      .map((problem, at) => extent.multiply(operationsOf(problem), repeatsOf(at)))
      .reduce(extent.add, 0),
    reads: touching(sourcesOf),
    writes: touching(({ stores }) => stores.map(({ target }) => target)),
  };
}

/** `sizes` are the values of the symbols by id. */
export function costsOf(launches: readonly LaunchInfo[], sizes: readonly number[]): LaunchCosts[] {
  const bytesOf = (traffic: Traffic, counts = (_: ProgramBuffer): boolean => true): number =>
    [...traffic].reduce((sum, [buffer, touched]) => {
      const bits = extent.evaluate(touched, sizes);
      return sum + (counts(buffer) ? Math.min(Math.ceil(bits / 8), extent.evaluate(buffer.byteLength, sizes)) : 0);
    }, 0);
  const buffersOf = ({ workload: { reads, writes } }: LaunchInfo): ProgramBuffer[] => [
    ...new Set([...reads.keys(), ...writes.keys()]),
  ];
  const lastUses = new Map(launches.flatMap((launch, at) => buffersOf(launch).map((buffer) => [buffer, at])));
  const writers = new Map<ProgramBuffer, Set<number>>();
  const alive = new Set<ProgramBuffer>();
  let scratchBytes = 0;
  return launches.map((launch, at) => {
    const { operations, reads, writes } = launch.workload;
    const sources = [...new Set([...reads.keys()].flatMap((buffer) => [...(writers.get(buffer) ?? [])]))];
    const slots = buffersOf(launch).flatMap((buffer) =>
      buffer.kind === 'argument' && (writes.has(buffer) || !writers.has(buffer)) ? buffer.slot : [],
    );
    for (const buffer of writes.keys()) writers.set(buffer, (writers.get(buffer) ?? new Set<number>()).add(at));
    const temporaries = buffersOf(launch).filter(({ kind }) => kind === 'temporary');
    for (const buffer of temporaries) {
      if (!alive.has(buffer)) scratchBytes += extent.evaluate(buffer.byteLength, sizes);
      alive.add(buffer);
    }
    const costs = {
      operations: extent.evaluate(operations, sizes),
      bytesRead: bytesOf(reads),
      bytesWritten: bytesOf(writes),
      constantBytes: bytesOf(reads, ({ kind }) => kind === 'constant' || kind === 'table'),
      scratchBytes,
      sources,
      slots,
    };
    for (const buffer of temporaries) {
      if (lastUses.get(buffer) === at) scratchBytes -= extent.evaluate(buffer.byteLength, sizes);
    }
    return costs;
  });
}
