// What the schedules assume of a GPU beyond its capabilities, and the group sizes that follow.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { WORD_BYTES } from '@tsdnn/kernel/lean';

/** Sixteen bytes of f32: the widest access that a thread makes in one instruction. */
export const WIDEST_LANES = 4;

/** The words in a cache line, which is also the number of banks in local memory. */
export const LINE_WORDS = 32;

/** Caches take stores in pieces of this size, and part of one costs as much as the whole. */
export const SECTOR_BYTES = 32;

/** With this many in flight for each thread, memory runs at full speed, and groups start as fast as they end. */
export const BYTES_PER_THREAD = 16;

/** A compute unit hides the latency of memory once it has about this many subgroups to switch between. */
const BUSY_SUBGROUPS = 32;

/** Small enough to spread short launches over the device, and large enough to fill a unit's slots for threads. */
const USUAL_GROUP_SIZE = 128;

/** Larger groups would leave each thread too few registers. */
const LARGEST_GROUP_SIZE = 512;

export function floorPowerOfTwo(value: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(value, 1)));
}

export function ceilPowerOfTwo(value: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(value, 1)));
}

/** Every group size is a power of two. Each thread can count on room for one vector in local memory. */
export function largestGroup(
  { maxGroupSize, localMemoryBytes }: WorkGroupCapabilities,
  needsFewRegisters = false,
): number {
  const size = needsFewRegisters ? 2 * LARGEST_GROUP_SIZE : LARGEST_GROUP_SIZE;
  return floorPowerOfTwo(Math.min(size, maxGroupSize, localMemoryBytes / (WIDEST_LANES * WORD_BYTES)));
}

export function usualGroup(capabilities: WorkGroupCapabilities): number {
  return Math.min(USUAL_GROUP_SIZE, largestGroup(capabilities));
}

/** The threads that keep the whole device busy. */
export function busyThreads({ computeUnits, subgroupSize }: WorkGroupCapabilities): number {
  return computeUnits * subgroupSize * BUSY_SUBGROUPS;
}
