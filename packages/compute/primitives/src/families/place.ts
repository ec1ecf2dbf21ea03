// The memory at one point of a tile: its addresses and bounds, and the loads and stores that suit its lanes.
import { bitsOf } from '@tsdnn/core';
import { isFloat, loadedType, type Value } from '@tsdnn/kernel/lean';
import { decode, encode } from '../math/formats.js';
import type { Access, Lookup } from '../problem/access.js';
import { type Expression, scalarTypeOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Bound, Linear } from '../problem/linear.js';
import { isAligned, lanesWhere, startsVectors } from './lanes.js';
import { loadNibblePairs, loadNibbles, splitPairs } from './nibbles.js';
import type { Tile } from './tile.js';

/** Steps from a tile's origin, by axis. */
export type Shifts = Readonly<Record<number, number>>;

export interface PointLimits {
  /** A scalar: where it is false, the whole point lies outside the space, and touches no memory. */
  readonly guard?: Value;
  /** The lanes that lie inside the space. Where the guard holds, the first one does. */
  readonly mask?: Value;
}

/** How far `linear` moves over `shifts`. */
export function stepOf({ coefficients }: Linear, shifts: Shifts): Extent {
  let step: Extent = 0;
  for (let axis = 0; axis < coefficients.length; axis++) {
    if (shifts[axis]) step = extent.add(step, extent.multiply(coefficients[axis], shifts[axis]));
  }
  return step;
}

export abstract class Place {
  constructor(
    protected readonly tile: Tile,
    protected readonly shifts: Shifts,
    private readonly limits: PointLimits,
  ) {}

  /** For the indices that come from data. */
  abstract evaluate(expression: Expression): Value;

  /** Whether the point is within `bounds`. It folds to a constant where the ranges of the origin tell. */
  inside(bounds: readonly Bound[]): Value {
    const { builder } = this.tile.context;
    let holds = builder.constant('bool', 1);
    for (let at = 0; at < bounds.length; at++) {
      if (!this.tile.assumed.has(bounds[at])) holds = builder.and(holds, this.check(bounds[at]));
    }
    return holds;
  }

  /** The elements' values, except that a `boolean` comes as an `s32`. */
  load(access: Access): Value {
    const { dtype, isRaw } = access;
    const stored = this.loadStored(access);
    const isCode = bitsOf(dtype) === 4 || (stored.type === 's32' && scalarTypeOf(dtype) === 'f32');
    return isCode && !isRaw ? decode(this.tile.context.builder, dtype, stored) : stored;
  }

  private loadStored(access: Access): Value {
    const { context, vector } = this.tile;
    const { builder } = context;
    const step = this.tile.laneStep(access.address);
    const offset = this.fixedOffset(access);
    if (offset !== undefined && (step === 0 || this.isContiguous(access)) && bitsOf(access.dtype) !== 4) {
      const options = { lanes: step === 0 ? 1 : vector.lanes, offset, mask: step === 0 ? undefined : this.limits.mask };
      return builder.load(context.buffer(access), this.tile.base(access.address), options);
    }
    const pairs = this.nibblePairs(access);
    if (pairs) return splitPairs(builder, pairs);
    const scattered = this.scatteredOffsets(access);
    const isUniform =
      !scattered && step === 0 && access.bounds.every((bound) => this.tile.laneStep(bound.position) === 0);
    const { index, mask } = this.locate(access, isUniform);
    if (scattered) {
      return builder.gather(context.buffer(access), index, builder.add(scattered, this.laneOffsets(step)), { mask });
    }
    if (bitsOf(access.dtype) === 4) {
      return loadNibbles(context, context.buffer(access), index, { lanes: isUniform ? 1 : vector.lanes, step, mask });
    }
    if (isUniform) return builder.load(context.buffer(access), index, { mask });
    if (this.isContiguous(access)) return builder.load(context.buffer(access), index, { mask, lanes: vector.lanes });
    return builder.gather(context.buffer(access), index, this.laneOffsets(step), { mask });
  }

  /** The bytes of a vector of 4-bit elements, if a GPU loads them at once. */
  protected nibblePairs(access: Access): Value[] | undefined {
    const { context, vector } = this.tile;
    const isWhole = bitsOf(access.dtype) === 4 && access.lookups.length === 0 && this.isContiguous(access);
    if (!isWhole || context.capabilities.schedule === 'vector') return undefined;
    const { index, mask } = this.locate(access);
    return mask.lanes === 1
      ? loadNibblePairs(context.builder, context.buffer(access), index, vector.lanes, mask)
      : undefined;
  }

  /** Under the vector schedule, a vector's target must be contiguous along the lanes. */
  write(target: Access, given: Value): void {
    const { context, vector } = this.tile;
    const { builder } = context;
    const type = loadedType(context.buffer(target).element);
    const value =
      isFloat(given.type) && type === 's32' ? encode(builder, target.dtype, given) : builder.convert(given, type);
    const { index, mask } = this.locate(target, false);
    if (vector.lanes === 1 || this.isContiguous(target)) {
      builder.store(context.buffer(target), index, value, { mask, lanes: vector.lanes });
      return;
    }
    const step = context.extent(this.tile.laneStep(target.address));
    for (let lane = 0; lane < vector.lanes; lane++) {
      const active = mask.lanes === 1 ? mask : builder.ne(builder.extract(builder.convert(mask, 's32'), lane), 0);
      const laneIndex = builder.add(index, builder.mul(step, lane));
      builder.store(context.buffer(target), laneIndex, builder.extract(value, lane), { mask: active });
    }
  }

  private check({ position, limit }: Bound): Value {
    const { context, vector } = this.tile;
    const { builder } = context;
    const first = this.tile.position(position, this.shifts);
    const end = context.extent(limit);
    const step = this.tile.laneStep(position);
    // A GPU checks vectors lane by lane, so it pays to see that none of them straddles an end.
    const isWhole =
      step === 1 && context.capabilities.schedule === 'work-group' && startsVectors(position, vector, limit);
    if (step === 0 && first.minimum >= 0 && first.maximum < end.minimum) return builder.constant('bool', 1);
    if (step === 0 || isWhole) return builder.and(builder.le(0, first), builder.lt(first, end));
    if (step === 1) {
      const before = builder.firstLanes(builder.mul(first, -1), vector.lanes);
      return builder.and(builder.not(before), builder.firstLanes(builder.sub(end, first), vector.lanes));
    }
    const last = builder.add(first, builder.mul(context.extent(step), vector.lanes - 1));
    if (Math.min(first.minimum, last.minimum) >= 0 && Math.max(first.maximum, last.maximum) < end.minimum) {
      return builder.constant('bool', 1);
    }
    const [start, size] = [first.constant, end.constant];
    if (
      context.capabilities.schedule === 'vector' &&
      typeof step === 'number' &&
      start !== undefined &&
      size !== undefined
    ) {
      return lanesWhere(builder, vector.lanes, (lane) => start + lane * step >= 0 && start + lane * step < size);
    }
    const positions = builder.add(builder.convert(first, 's32'), this.laneOffsets(step));
    return builder.and(builder.le(0, positions), builder.lt(positions, builder.convert(end, 's32')));
  }

  protected laneOffsets(step: Extent): Value {
    const { context, vector } = this.tile;
    const { builder } = context;
    return builder.mul(builder.laneNumbers(vector.lanes), builder.convert(context.extent(step), 's32'));
  }

  private clamped({ index, limit }: Lookup, type: 's32' | 'index'): Value {
    const { context } = this.tile;
    const { builder } = context;
    const last = builder.convert(context.extent(extent.subtract(limit, 1)), type);
    return builder.max(builder.min(builder.convert(this.evaluate(index), type), last), 0);
  }

  /** What the lookups that differ from lane to lane add to the address, if there are any. */
  private scatteredOffsets({ lookups }: Access): Value | undefined {
    if (lookups.length === 0) return undefined;
    const { context } = this.tile;
    const { builder } = context;
    const offsets = lookups
      .filter((lookup) => lookup.clamps && this.evaluate(lookup.index).lanes > 1)
      .map((lookup) => builder.mul(this.clamped(lookup, 's32'), builder.convert(context.extent(lookup.stride), 's32')));
    return offsets.length === 0 ? undefined : offsets.reduce((sum, offset) => builder.add(sum, offset));
  }

  /** How far an access that needs no check lies from the tile's first. Most do, and are spared all other work. */
  private fixedOffset({ address, bounds, lookups }: Access): number | undefined {
    if (lookups.length > 0 || this.limits.guard) return undefined;
    for (let at = 0; at < bounds.length; at++) {
      if (!this.tile.assumed.has(bounds[at]) || this.tile.laneStep(bounds[at].position) !== 0) return undefined;
    }
    const step = stepOf(address, this.shifts);
    return typeof step === 'number' ? step : undefined;
  }

  /** The first lane's element in its buffer, and which lanes may be touched. */
  locate(access: Access, isUniform = false): { index: Value; mask: Value } {
    const { context } = this.tile;
    const { builder } = context;
    let index = this.tile.position(access.address, this.shifts);
    let mask = this.inside(access.bounds);
    const guard = this.limits.guard ?? builder.constant('bool', 1);
    // Outside the bounds, an index is computed from zeros, and may be anything.
    const isVisited = mask.lanes === 1 ? builder.and(guard, mask) : guard;
    for (let at = 0; at < access.lookups.length; at++) {
      const lookup = access.lookups[at];
      if (lookup.clamps) {
        if (this.evaluate(lookup.index).lanes > 1) continue;
        index = builder.add(builder.mul(this.clamped(lookup, 'index'), context.extent(lookup.stride)), index);
        continue;
      }
      const given = builder.convert(this.evaluate(lookup.index), 's64');
      const limit = builder.convert(context.extent(lookup.limit), 's64');
      const wrapped = builder.select(builder.lt(given, 0), builder.add(given, limit), given);
      const isValid = builder.and(builder.le(0, wrapped), builder.lt(wrapped, limit));
      context.reportFault(builder.and(isVisited, builder.not(isValid)));
      // The clamp gives range analysis its bounds. It is the mask that keeps a bad index from memory.
      const clamped = builder.convert(builder.min(builder.max(wrapped, 0), limit), 'index');
      index = builder.add(builder.mul(clamped, context.extent(lookup.stride)), index);
      mask = builder.and(mask, isValid);
    }
    mask = builder.and(mask, guard);
    return { index, mask: this.limits.mask && !isUniform ? builder.and(mask, this.limits.mask) : mask };
  }

  private isContiguous(access: Access): boolean {
    const { context, vector } = this.tile;
    if (this.tile.laneStep(access.address) !== 1) return false;
    return context.capabilities.schedule === 'vector' || isAligned(access, vector);
  }
}
