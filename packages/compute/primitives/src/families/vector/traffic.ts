// What a problem's size means for the caches: whether to fetch ahead, and whether to store past them.
import { bitsOf, type DataType, type VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { accessesOf, type BufferUse } from '../../problem/pipeline.js';
import { axesWith, type Problem, sourcesOf } from '../../problem/problem.js';
import { footprintOf, typicalStep } from '../analysis.js';
import type { KernelContext } from '../context.js';
import { isAligned } from '../lanes.js';
import type { Vectorization } from '../tile.js';
import { PipelineContext } from './pipeline.js';

export const CACHE_LINE_BYTES = 64;
const PAGE_BYTES = 4096;

/** From this many times the shared cache on, little of a result would still be there when the kernel ends. */
const CACHES_WORTH_STREAMING = 1.5;

/** Enough lines to cover the wait for memory. A tile that asked for more at once would only stall. */
export const LINES_AHEAD = 64;

/** Enough to cover the wait for the shared cache. */
export const CLOSE_LINES = 12;

/** Kept by problem, since each of its accesses asks for the same total. */
const totals = new WeakMap<Problem, number>();

function bytesMoved(problem: Problem): number {
  const known = totals.get(problem);
  if (known !== undefined) return known;
  const all = [...sourcesOf(problem), ...problem.stores.map((store) => store.target)];
  const accesses = all.filter(({ buffer }) => buffer.kind !== 'local');
  const byBuffer = new Map(accesses.map((access) => [access.buffer, footprintOf(problem, access)]));
  const total = [...byBuffer.values()].reduce((sum, bytes) => sum + bytes, 0);
  totals.set(problem, total);
  return total;
}

/** Whether an access is to data that the threads' own caches do not hold, at addresses that are known beforehand. */
export function comesFromAfar(
  problem: Problem,
  access: Access,
  { level2Bytes, computeUnits }: VectorCapabilities,
): boolean {
  const isLarge = footprintOf(problem, access) >= level2Bytes / 2 && bytesMoved(problem) > level2Bytes * computeUnits;
  return isLarge && access.lookups.length === 0;
}

/** Those of `accesses` that come from afar in runs along the lanes, one for each buffer. Streamed ones are left out. */
export function distantRuns(
  context: KernelContext,
  problem: Problem,
  accesses: readonly Access[],
  capabilities: VectorCapabilities,
  { axis }: Vectorization,
): Access[] {
  const runs = accesses.filter((access) => {
    if (access.address.coefficients[axis] !== 1 || !comesFromAfar(problem, access, capabilities)) return false;
    const buffer = context.buffer(access);
    return buffer.space === 'global' && !buffer.isStreamed;
  });
  return oneForEachBuffer(runs);
}

function oneForEachBuffer(accesses: readonly Access[]): Access[] {
  return [...new Map(accesses.map((access) => [access.buffer, access])).values()];
}

/** Asks for `count` elements some lines after where the access is at `origin`, in the first cache. */
export function prefetchClosely(
  context: KernelContext,
  access: Access,
  origin: readonly Value[],
  count: number,
  lines: number = CLOSE_LINES,
): void {
  const ahead = lines * lineElementsOf(access.dtype);
  prefetchRun(context, access, context.builder.add(context.linear(access.address, origin), ahead), count, 1);
}

export function lineElementsOf(dtype: DataType): number {
  return (8 * CACHE_LINE_BYTES) / bitsOf(dtype);
}

/** Over how many sets of a first cache the steps along `axis` spread. Addresses a page apart share a set. */
export function setsReached(access: Access, axis: number): number {
  const bytes = Math.ceil((typicalStep(access, axis) * bitsOf(access.dtype)) / 8);
  return PAGE_BYTES / Math.max(CACHE_LINE_BYTES, extent.greatestCommonDivisor(bytes, PAGE_BYTES));
}

/** Asks for `count` elements of the access's buffer. */
export function prefetchRun(
  context: KernelContext,
  access: BufferUse,
  start: Value,
  count: number,
  level: 1 | 2 = 2,
): void {
  if (bitsOf(access.dtype) < 8) return;
  for (let at = 0; at < count; at += lineElementsOf(access.dtype)) {
    context.builder.prefetch(context.buffer(access), start, at, level);
  }
}

/** The sources that no cache holds, and whose addresses are known beforehand. */
export function sourcesInMemory(problem: Problem, { level3Bytes = Infinity }: VectorCapabilities): Access[] {
  const large = sourcesOf(problem).filter(
    (source) => source.lookups.length === 0 && footprintOf(problem, source) > level3Bytes / 2,
  );
  return oneForEachBuffer(large);
}

/**
 * Windows pass through their source at an even pace, but in zigzags that processors fail to foresee. This gives a
 * function that asks, for the tile of some number, for its share of what comes next.
 */
export function sweepAhead(
  context: KernelContext,
  problem: Problem,
  source: Access,
  tiles: Extent,
  capabilities: VectorCapabilities,
): ((tile: Value) => void) | undefined {
  const { offset, coefficients } = source.address;
  const stepOf = (axis: number): number => extent.typical(coefficients[axis]);
  const reachOf = (axis: number): number => stepOf(axis) * (extent.typical(problem.axes[axis].size) - 1);
  const total = extent.multiply(coefficients[0], problem.axes[0].size);
  const isInOrder = axesWith(problem, 'kept').every(
    (axis) => stepOf(axis) > 0 && (axis === 0 || stepOf(axis) < stepOf(axis - 1)),
  );
  if (
    source.lookups.length > 0 ||
    !isInOrder ||
    typeof total !== 'number' ||
    typeof tiles !== 'number' ||
    total * tiles > Number.MAX_SAFE_INTEGER
  )
    return undefined;
  const ahead = LINES_AHEAD * lineElementsOf(source.dtype);
  const count = Math.ceil(total / tiles);
  if (count > ahead) return undefined;
  const lead = axesWith(problem, 'reduced').reduce((sum, axis) => sum + reachOf(axis), ahead);
  // From the shared cache, it pays only if taps skip lines, and those can wait in the first.
  const skipsLines = stepOf(problem.axes.length - 1) > lineElementsOf(source.dtype);
  const fitsLevel1 = (lead * bitsOf(source.dtype)) / 8 <= capabilities.level1Bytes / 2;
  const isInMemory = sourcesInMemory(problem, capabilities).includes(source);
  if (!isInMemory && !(skipsLines && fitsLevel1 && comesFromAfar(problem, source, capabilities))) return undefined;
  const { builder } = context;
  return (tile) => {
    const passed = total % tiles === 0 ? builder.mul(tile, count) : builder.div(builder.mul(tile, total), tiles);
    prefetchRun(
      context,
      source,
      builder.add(passed, context.extent(extent.add(offset, lead))),
      count,
      isInMemory ? 2 : 1,
    );
  };
}

/**
 * Lets large results go straight to memory, which spares reading their lines first. The kernel must start its vectors
 * at multiples of the lanes. `run` is how many of them it stores in sequence, which must fill whole lines unless they
 * are a whole row.
 */
export function streamLargeTargets(
  context: KernelContext,
  problem: Problem,
  { level3Bytes = Infinity }: VectorCapabilities,
  vector: Vectorization,
  run = Infinity,
): void {
  const pipeline = context instanceof PipelineContext ? context.pipeline : undefined;
  const blocks = pipeline ? extent.typical(extent.product(pipeline.blocks)) : 1;
  if (vector.lanes === 1 || blocks * bytesMoved(problem) < CACHES_WORTH_STREAMING * level3Bytes) return;
  const targets = problem.stores.map((store) => store.target);
  const otherStages = (pipeline?.stages ?? []).filter((stage) => stage !== problem).map(accessesOf);
  const others = [...targets, ...sourcesOf(problem), ...otherStages.flatMap((of) => [...of.sources, ...of.targets])];
  for (const target of targets) {
    const buffer = context.buffer(target);
    if (buffer.space !== 'global' || blocks * footprintOf(problem, target) < level3Bytes / 2) continue;
    const isAlone = others.every((other) => other === target || other.buffer !== target.buffer);
    const isWhole = target.bounds.length === 0 && target.address.coefficients[vector.axis] === 1;
    const perLine = lineElementsOf(target.dtype);
    const fillsLines =
      run * vector.lanes >= extent.typical(problem.axes[vector.axis].size) ||
      ((run * vector.lanes) % perLine === 0 && isAligned(target, { ...vector, lanes: perLine }));
    buffer.isStreamed = isAlone && isWhole && fillsLines && isAligned(target, vector);
  }
}
