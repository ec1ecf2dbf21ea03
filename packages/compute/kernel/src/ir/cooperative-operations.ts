// The operations of the IR for matrix units, for copies that run beside the threads, and for the barriers between them.
// They belong to the work-group schedule, in groups that are one line of threads.
import type { Fragment } from './fragments.js';
import type { TileLayout } from './local-tiles.js';

/** The features that these operations need. Those on fragments need a matrix unit instead. */
export const COOPERATIVE_FEATURES = {
  /** `copy`, `commitCopies` and `awaitCopies`. */
  asyncCopies: 'async-copies',
  /** Tensor maps and boxes, staged and named barriers, `storeBlocks`, `publish` and `setRegisters`. */
  bulkCopies: 'bulk-copies',
  /** A launch starts while the one before it still runs. */
  earlyStarts: 'early-starts',
} as const;

/** What the groups on one compute unit share out. */
export const GROUP_REGISTERS = 65_536;

/** All threads of a unit reach an operation on fragments together, and give the same operands unless it says otherwise. */
const MATRIX_EFFECTS = [
  /** `(fragment, value)`: sets register `immediate` of this thread: to a sum, or to an `s32` of packed factors. */
  'writeFragment',
  /** `(fragment, address)`: fills a factor of the `opaque` layout from a local tile. `detail` is its `TileLayout`. */
  'loadFragment',
  /** `(fragment, address)`: the reverse, for sums. The tile's lines are their rows. */
  'storeFragment',
  /**
   * `(fragment, address)`, with the `quads` layout: loads `detail.count` blocks of 8 lines of 16 bytes into the
   * registers from `immediate` on. Thread `8b + l` of each 32 gives the address of line `l` of block `b`. Thread `t`
   * gets word `t % 4` of line `t / 4`, after the block's 16-bit elements were transposed if `detail.transposes`.
   */
  'loadBlocks',
  /** `(address, ...words)`: the reverse, from one `s32` for each block. */
  'storeBlocks',
  /**
   * `(sums, left, right, keeps)`: `sums = left · right + (keeps ? sums : 0)`, in some fixed order. Only an asynchronous
   * unit takes a `keeps` that is not the constant true. Its factors may be the addresses of their first elements before
   * swizzling, with their layouts in `detail`, and the right one must be. It may read lines that were never written, which
   * leaves the sums of just those rows or columns undefined.
   */
  'multiplyFragments',
  /** Stands between any other access to a fragment and an asynchronous product that uses it. */
  'beginProducts',
  /** Makes one batch of the asynchronous products since the last. */
  'commitProducts',
  /** Waits until at most the latest `immediate` batches are in flight. Until then their fragments and tiles are busy. */
  'awaitProducts',
] as const;

const COPY_EFFECTS = [
  /**
   * `(target, source, mask)`: starts to copy `immediate` bytes, 4, 8 or 16, from global to local memory. Both addresses
   * are multiples of that. Where the mask is false, it writes zeros and reads nothing. `detail` has its `CopyHints`.
   */
  'copy',
  /** Makes one batch of the thread's copies since the last. */
  'commitCopies',
  /** Waits until at most the latest `immediate` batches are in flight. Other threads need a barrier after that. */
  'awaitCopies',
] as const;

const BULK_EFFECTS = [
  /**
   * `(target, barrier, ...coordinates, ...shifts)`: starts to copy a box of tensor map `immediate` to local memory, and
   * counts its bytes at the staged barrier. Only a map with a window takes shifts, one for each axis of space.
   */
  'loadBox',
  /** `(source, ...coordinates)`: starts the reverse. What lies outside the tensor is left out. */
  'storeBox',
  /** Makes one batch of the thread's `storeBox` since the last. */
  'commitBoxes',
  /** Waits until at most the latest `immediate` batches still read local memory. None may when the thread ends. */
  'awaitBoxes',
  /**
   * All threads reach it, in the outermost block, and before it none touches global memory that a launch of the same plan
   * writes. What comes before may overlap those launches. A kernel without it waits at its start.
   */
  'awaitEarlierLaunches',
  /** Asks for tensor map `immediate` ahead of its first use. */
  'prefetchTensorMap',
  /** Shows what the thread has written to local memory, or seen written, to later boxes and asynchronous products. */
  'publish',
  /**
   * `(barrier)`: makes an `s64` of local memory a staged barrier. Each of its phases ends after `immediate` arrivals and
   * all the bytes that they have announced.
   */
  'initializeBarrier',
  /** `(barrier, bytes)`: arrives, and announces bytes. Those who await the phase see what the thread has done. */
  'arrive',
  /** `(barrier, parity)`: waits while the number of the current phase, from 0, has that `index` as its lowest bit. */
  'awaitPhase',
  /** `(name)`: a barrier among `immediate` threads, in whole subgroups. Its name is an `index` from 1 to 15. */
  'meet',
  /** `(name)`: counts toward such a barrier, without waiting. */
  'signal',
  /** Asks for so few registers that `immediate` groups fit a compute unit. Default: 1. */
  'shareUnit',
  /** Gives each of 128 threads `immediate` registers, a multiple of 8. It comes first in a branch that they all take. */
  'setRegisters',
] as const;

export const COOPERATIVE_EFFECTS = [
  ...MATRIX_EFFECTS,
  ...COPY_EFFECTS,
  ...BULK_EFFECTS,
  /** A `barrier` among the threads of one subgroup, on a device with a matrix unit of the `quads` layout. */
  'subgroupBarrier',
] as const;

/** These give values, but never move or merge. */
export const COOPERATIVE_STATE = ['fragment', 'readFragment', 'subgroup', 'isLeader'] as const;

export type CooperativeOperation =
  /** `(index)`: the place `index + immediate` in `buffer`, which is also its value. */
  | 'address'
  /** A mutable matrix of zeros, spread over a unit's threads and alive to the end of its block. `detail` describes it. */
  | 'fragment'
  /** `(fragment)`: what `writeFragment` sets. Both need a known layout. */
  | 'readFragment'
  /** With bulk copies, for a whole subgroup: its number, in a form that compilers know to be the same in its threads. */
  | 'subgroup'
  /** Likewise: true in one of its threads, and always the same one. */
  | 'isLeader'
  | (typeof COOPERATIVE_EFFECTS)[number];

export interface CopyHints {
  /** Whether the group will read the same lines again, so that they are worth a place in the first cache. */
  readonly isRepeated?: boolean;
}

export interface BlockMove {
  /** 1, 2 or 4. */
  readonly count: number;
  readonly transposes: boolean;
}

/** Of those factors that are addresses. */
export interface FactorLayouts {
  readonly left?: TileLayout;
  readonly right?: TileLayout;
}

export type Detail = Fragment | TileLayout | BlockMove | CopyHints | FactorLayouts;

const ALL: ReadonlySet<string> = new Set(['address', ...COOPERATIVE_STATE, ...COOPERATIVE_EFFECTS]);

const FEATURES: ReadonlyMap<string, string> = new Map([
  ...COPY_EFFECTS.map((operation) => [operation, COOPERATIVE_FEATURES.asyncCopies] as const),
  ...[...BULK_EFFECTS, 'storeBlocks', 'subgroup', 'isLeader'].map(
    (operation) => [operation, COOPERATIVE_FEATURES.bulkCopies] as const,
  ),
]);

export function isCooperative(operation: string): operation is CooperativeOperation {
  return ALL.has(operation);
}

export function cooperativeFeatureOf(operation: string): string | undefined {
  return FEATURES.get(operation);
}
