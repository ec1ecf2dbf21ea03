// Turns expressions into IR at the points of a tile. All schedules load, compute and store through here.
import { bitsOf } from '@tsdnn/core';
import { isFloat, loadedType, OPTIONAL_FEATURES, type Value } from '@tsdnn/kernel/lean';
import { decode, encode } from '../math/formats.js';
import { FUNCTIONS } from '../math/functions.js';
import type { Access, Lookup } from '../problem/access.js';
import { type Expression, scalarTypeOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Bound, Linear } from '../problem/linear.js';
import type { Store } from '../problem/problem.js';
import type { KernelContext } from './context.js';
import { lanesWhere } from './lanes.js';
import { centerPairs, loadNibblePairs, loadNibbles, splitPairs } from './nibbles.js';

/** Consecutive points along `axis` are the lanes of a vector. `canVectorize` says where that is allowed. */
export interface Vectorization {
  readonly axis: number;
  readonly lanes: number;
}

export const SCALAR: Vectorization = { axis: -1, lanes: 1 };

/** Steps from a tile's origin, by axis. */
export type Shifts = Readonly<Record<number, number>>;

interface PointLimits {
  /** A scalar: where it is false, the whole point lies outside the space, and touches no memory. */
  readonly guard?: Value;
  /** The lanes that lie inside the space. Where the guard holds, the first one does. */
  readonly mask?: Value;
}

/**
 * Points at fixed steps from one origin, which share their address arithmetic. A tile remembers values, so it must
 * not be used after the loop or branch in which it was first used has ended.
 */
export class Tile {
  private readonly bases = new Map<Linear, Value>();

  /**
   * Under the work-group schedule, the origin and the shifts along the vector axis are multiples of the lanes.
   * `assumed` are bounds that the schedule has seen to, and that are not checked again.
   */
  constructor(
    readonly context: KernelContext,
    readonly origin: readonly Value[],
    readonly vector: Vectorization = SCALAR,
    readonly assumed: ReadonlySet<Bound> = new Set(),
  ) {}

  at(shifts: Shifts = {}, limits: PointLimits = {}): Point {
    return new Point(this, shifts, limits);
  }

  /** The value of `linear` in the first lane of a point. */
  position(linear: Linear, shifts: Shifts): Value {
    const step = stepOf(linear, shifts);
    return step === 0 ? this.base(linear) : this.context.builder.add(this.base(linear), this.context.extent(step));
  }

  /** The same at the origin. */
  base(linear: Linear): Value {
    let base = this.bases.get(linear);
    if (!base) {
      base = this.context.linear(linear, this.origin);
      this.bases.set(linear, base);
    }
    return base;
  }

  /** How far `linear` moves from one lane to the next. */
  laneStep(linear: Linear): Extent {
    return this.vector.lanes === 1 ? 0 : linear.coefficients[this.vector.axis];
  }
}

/** How far `linear` moves over `shifts`. */
export function stepOf({ coefficients }: Linear, shifts: Shifts): Extent {
  let step: Extent = 0;
  for (let axis = 0; axis < coefficients.length; axis++) {
    if (shifts[axis]) step = extent.add(step, extent.multiply(coefficients[axis], shifts[axis]));
  }
  return step;
}

/** Values that are the same in all lanes stay scalars. */
export class Point {
  /** Many points only load. */
  private values: Map<Expression, Value> | undefined = undefined;

  constructor(
    private readonly tile: Tile,
    private readonly shifts: Shifts,
    private readonly limits: PointLimits,
  ) {}

  /** Supplies what the schedule has computed itself: `RESULT`, a reduction, or a load. */
  define(expression: Expression, value: Value): this {
    this.keep(expression, value);
    return this;
  }

  evaluate(expression: Expression): Value {
    const { context } = this.tile;
    if (expression.kind === 'constant') return context.builder.constant(context.typeOf(expression), expression.value);
    return this.values?.get(expression) ?? this.keep(expression, this.compute(expression));
  }

  private keep(expression: Expression, value: Value): Value {
    const { context } = this.tile;
    const typed =
      value.type === expression.type && context.float === 'f32'
        ? value
        : context.builder.convert(value, context.typeOf(expression));
    this.values ??= new Map();
    this.values.set(expression, typed);
    return typed;
  }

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
  private nibblePairs(access: Access): Value[] | undefined {
    const { context, vector } = this.tile;
    const isWhole = bitsOf(access.dtype) === 4 && access.lookups.length === 0 && this.isContiguous(access);
    if (!isWhole || context.capabilities.schedule === 'vector') return undefined;
    const { index, mask } = this.locate(access);
    return mask.lanes === 1
      ? loadNibblePairs(context.builder, context.buffer(access), index, vector.lanes, mask)
      : undefined;
  }

  /** An `s32` as a float, if it is a vector of 4-bit weights with or without a zero point. */
  private centeredNibbles(integer: Expression): Value | undefined {
    const [element, zeroPoint] = integer.kind === 'apply' && integer.name === 'sub' ? integer.operands : [integer];
    if (element.kind !== 'load' || element.type !== 's32' || element.access.isRaw || this.values?.has(element))
      return undefined;
    const { builder } = this.tile.context;
    const pairs = this.nibblePairs(element.access);
    const center = (): Value => (zeroPoint ? this.evaluate(zeroPoint) : builder.constant('s32', 0));
    return pairs && centerPairs(builder, pairs, element.access.dtype === 's4', center());
  }

  store({ value, target }: Store): void {
    const { builder, capabilities } = this.tile.context;
    const computed = this.evaluate(value);
    const roundsAtOnce =
      target.dtype === 'bf16' &&
      computed.type === 'f32' &&
      capabilities.features.includes(OPTIONAL_FEATURES.dotBfloats) &&
      !onlyMoves(value);
    if (roundsAtOnce) this.write(target, builder.roundBfloat(computed));
    else this.write(target, computed.type === 'bool' ? builder.convert(computed, 's32') : computed);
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

  /** `keep` gives the result its type. */
  private compute(expression: Expression): Value {
    const { builder } = this.tile.context;
    switch (expression.kind) {
      case 'position': {
        const first = builder.convert(this.tile.position(expression.position, this.shifts), expression.type);
        const step = this.tile.laneStep(expression.position);
        return step === 0 ? first : builder.add(first, this.laneOffsets(step));
      }
      case 'inside':
        return this.inside(expression.bounds);
      case 'load':
        return this.load(expression.access);
      case 'convert':
        return (
          (expression.type === 'f32' && this.centeredNibbles(expression.operand)) || this.evaluate(expression.operand)
        );
      case 'apply': {
        const { name, operands, alpha, beta, format } = expression;
        if (name === 'add' && expression.type === 'f32') {
          const product = isProduct(operands[0]) ? 0 : 1;
          return this.addTo(this.evaluate(operands[1 - product]), operands[product]);
        }
        const values = operands.map((operand) => this.evaluate(operand));
        return FUNCTIONS[name].build(builder, values, alpha, beta, format);
      }
      default:
        throw new Error(`the schedule did not define the ${expression.kind} at this point`);
    }
  }

  /** `sum + term` in one instruction if the term is a product of floats, or a dot product of bytes. */
  addTo(sum: Value, term: Expression): Value {
    const { builder } = this.tile.context;
    if (term.kind === 'apply' && term.name === 'dotBytes') {
      const [first, second] = term.operands.map((operand) => this.evaluate(operand));
      return builder.dot('dotBytes', first, second, builder.splat(sum, Math.max(sum.lanes, first.lanes, second.lanes)));
    }
    if (!isProduct(term) || term.type !== 'f32' || this.values?.has(term)) return builder.add(sum, this.evaluate(term));
    const { operands } = term;
    return builder.fma(this.evaluate(operands[0]), this.evaluate(operands[operands.length - 1]), sum);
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

  private laneOffsets(step: Extent): Value {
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

/** Whether every vector of an access that is contiguous along the lanes starts at a multiple of them. */
export function isAligned({ address, lookups }: Access, vector: Vectorization): boolean {
  return startsVectors(address, vector, ...lookups.map((lookup) => lookup.stride));
}

/** Whether `linear` is a multiple of the lanes at the start of every vector, and `others` are too. */
export function startsVectors(linear: Linear, { axis, lanes }: Vectorization, ...others: Extent[]): boolean {
  return [linear.offset, ...linear.coefficients.with(axis, 0), ...others].every((step) =>
    extent.isMultiple(step, lanes),
  );
}

/** As a reorder does, which must keep subnormal numbers. */
function onlyMoves(value: Expression): boolean {
  return value.kind === 'load' || value.kind === 'convert' || (value.kind === 'apply' && value.name === 'select');
}

function isProduct(expression: Expression): expression is Extract<Expression, { kind: 'apply' }> {
  return expression.kind === 'apply' && (expression.name === 'mul' || expression.name === 'square');
}
