import { OPTIONAL_FEATURES, type Value } from '@tsdnn/kernel/lean';
import { FUNCTIONS } from '../math/functions.js';
import type { Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import type { Bound, Linear } from '../problem/linear.js';
import type { Store } from '../problem/problem.js';
import type { KernelContext } from './context.js';
import { centerPairs } from './nibbles.js';
import { Place, type PointLimits, type Shifts, stepOf } from './place.js';

/** Consecutive points along `axis` are the lanes of a vector. `canVectorize` says where that is allowed. */
export interface Vectorization {
  readonly axis: number;
  readonly lanes: number;
}

export const SCALAR: Vectorization = { axis: -1, lanes: 1 };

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

/** Values that are the same in all lanes stay scalars. */
export class Point extends Place {
  /** Many points only load. */
  private values: Map<Expression, Value> | undefined = undefined;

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
}

/** As a reorder does, which must keep subnormal numbers. */
function onlyMoves(value: Expression): boolean {
  return value.kind === 'load' || value.kind === 'convert' || (value.kind === 'apply' && value.name === 'select');
}

function isProduct(expression: Expression): expression is Extract<Expression, { kind: 'apply' }> {
  return expression.kind === 'apply' && (expression.name === 'mul' || expression.name === 'square');
}
