// The arithmetic half of the builder: it checks types, widens scalars to vectors, and folds as it goes.
import { InvalidArgumentError } from '@tsdnn/core';
import { type Folder, fold } from '../passes/fold-constants.js';
import { inferRange } from '../passes/ranges.js';
import { type Block, Value } from './kernel-function.js';
import {
  isFloat,
  LIMIT_64,
  OPTIONAL_FEATURES,
  type Operation,
  type ScalarType,
  type SpecialFloatOperation,
} from './operations.js';

/** A plain number takes the type of the other operands, or is an `index` if there are none. */
export type Input = Value | number;

/** Map keys treat -0 as 0. */
const NEGATIVE_ZERO = '-0';

function findConstant(known: readonly Value[], type: ScalarType, lanes: number): Value | undefined {
  for (let at = 0; at < known.length; at++) if (known[at].type === type && known[at].lanes === lanes) return known[at];
  return undefined;
}

function lanesOf(input: Input): number {
  return typeof input === 'number' ? 1 : input.lanes;
}

function isFloatVector(input: Input): input is Value {
  return typeof input !== 'number' && input.lanes > 1 && input.type === 'f32' && input.operation !== 'variable';
}

export class ValueBuilder implements Folder {
  protected block: Block = [];
  protected valueCount = 0;
  private readonly constants = new Map<number | string, Value[]>();
  private readonly tables: (readonly number[])[] = [];

  /** `features` are those of the device. */
  constructor(private readonly features: readonly string[] = []) {}

  /** Whether `special` may take values of this type. */
  hasSpecialFloats(type: ScalarType = 'f32'): boolean {
    return type === 'f32' && this.features.includes(OPTIONAL_FEATURES.specialFloats);
  }

  canLookUp(type: ScalarType): boolean {
    return type === 'f32' && this.features.includes(OPTIONAL_FEATURES.permutes);
  }

  /** `table` has `TABLE_LENGTH` numbers. */
  lookUp(table: readonly number[], index: Value): Value {
    if (!this.tables.includes(table)) this.tables.push(table);
    const entry = this.append('lookUp', 'f32', index.lanes, [index], this.tables.indexOf(table));
    entry.detail = table;
    return entry;
  }

  special(operation: SpecialFloatOperation, ...inputs: Input[]): Value {
    const givesBits = operation.startsWith('narrow') || operation.startsWith('pack');
    return this.apply(operation, inputs, givesBits ? 's32' : 'f32');
  }

  constant(type: ScalarType, value: number, lanes = 1): Value {
    // Most are asked for many times, and as they were kept. The key 0 also stands for -0.
    const known = value !== 0 || !isFloat(type) ? this.constants.get(value) : undefined;
    return (known && findConstant(known, type, lanes)) ?? this.normalConstant(type, value, lanes);
  }

  private normalConstant(type: ScalarType, value: number, lanes: number): Value {
    const float = type === 'f32' ? Math.fround(value) : value;
    const exact = isFloat(type) ? float : type === 's32' ? value | 0 : Math.trunc(value) + 0;
    if (!isFloat(type) && !(exact >= -LIMIT_64 && exact < LIMIT_64)) {
      throw new InvalidArgumentError('value', `expected a constant that fits ${type}, got ${value}`);
    }
    const key = Object.is(exact, -0) ? NEGATIVE_ZERO : exact;
    const known = this.constants.get(key) ?? [];
    const found = findConstant(known, type, lanes);
    if (found) return found;
    const constant = this.create('constant', type, lanes, [], exact);
    known.push(constant);
    this.constants.set(key, known);
    return constant;
  }

  /** Appends an instruction, unless it folds to a simpler value. The operands' types are not checked. */
  instruction(operation: Operation, type: ScalarType, lanes: number, operands: Value[], immediate = 0): Value {
    return fold(this, operation, type, lanes, operands) ?? this.append(operation, type, lanes, operands, immediate);
  }

  /** `input` as a value of the given type, widened to `lanes`. */
  coerce(input: Input, type: ScalarType, lanes = 1): Value {
    if (typeof input === 'number') return this.constant(type, input, lanes);
    if (input.type !== type || (input.lanes !== lanes && input.lanes !== 1) || input.operation === 'variable') {
      throw new InvalidArgumentError(
        'operand',
        `expected ${type}x${lanes}, got ${input.type}x${input.lanes} (${input.operation})`,
      );
    }
    return input.lanes === lanes ? input : this.instruction('splat', type, lanes, [input]);
  }

  /** An operation whose operands all have one type. */
  apply(operation: Operation, inputs: readonly Input[], resultType?: ScalarType, immediate = 0): Value {
    let type: ScalarType = 'index';
    let lanes = 1;
    for (let at = 0; at < inputs.length; at++) {
      const input = inputs[at];
      if (typeof input === 'number') continue;
      type = input.type;
      if (input.lanes > lanes) lanes = input.lanes;
    }
    // An array that grew would have room for 17.
    const operands = new Array<Value>(inputs.length);
    for (let at = 0; at < inputs.length; at++) operands[at] = this.coerce(inputs[at], type, lanes);
    return this.instruction(operation, resultType ?? type, lanes, operands, immediate);
  }

  /** `apply` for two operands, which most have, without its lists. */
  private binary(operation: Operation, a: Input, b: Input, resultType?: ScalarType): Value {
    const type = typeof b !== 'number' ? b.type : typeof a !== 'number' ? a.type : 'index';
    const lanes = Math.max(lanesOf(a), lanesOf(b));
    const operands = [this.coerce(a, type, lanes), this.coerce(b, type, lanes)];
    return this.instruction(operation, resultType ?? type, lanes, operands);
  }

  add(a: Input, b: Input): Value {
    return this.binary('add', a, b);
  }

  sub(a: Input, b: Input): Value {
    return this.binary('sub', a, b);
  }

  mul(a: Input, b: Input): Value {
    return this.binary('mul', a, b);
  }

  div(a: Input, b: Input): Value {
    return this.binary('div', a, b);
  }

  rem(a: Input, b: Input): Value {
    return this.binary('rem', a, b);
  }

  /** With a NaN, gives `b`. */
  min(a: Input, b: Input): Value {
    return this.binary('min', a, b);
  }

  /** With a NaN, gives `b`. */
  max(a: Input, b: Input): Value {
    return this.binary('max', a, b);
  }

  fma(a: Input, b: Input, c: Input): Value {
    // The bulk of a contraction needs no widening, and nothing folds.
    const isReady =
      isFloatVector(a) && isFloatVector(b) && isFloatVector(c) && a.lanes === c.lanes && b.lanes === c.lanes;
    return isReady ? this.append('fma', 'f32', c.lanes, [a, b, c]) : this.apply('fma', [a, b, c]);
  }

  /** A dot product within each lane, with the lanes of `sum`. Any CPU takes `dotShorts` on vectors, if need be in two steps. */
  dot(operation: 'dotBytes' | 'dotShorts' | 'dotBfloats', a: Input, b: Input, sum: Value): Value {
    const type = operation === 'dotBfloats' ? 'f32' : 's32';
    const words = [a, b].map((word) => this.coerce(word, 's32', sum.lanes));
    if (operation === 'dotShorts' && !this.features.includes(OPTIONAL_FEATURES.dotBytes)) {
      return this.add(this.instruction('dotHalves', type, sum.lanes, words), sum);
    }
    return this.instruction(operation, type, sum.lanes, [...words, this.coerce(sum, type, sum.lanes)]);
  }

  roundBfloat(a: Value): Value {
    return this.apply('roundBfloat', [a], 's32');
  }

  abs(a: Value): Value {
    return this.apply('abs', [a]);
  }

  sqrt(a: Value): Value {
    return this.apply('sqrt', [a]);
  }

  floor(a: Value): Value {
    return this.apply('floor', [a]);
  }

  round(a: Value): Value {
    return this.apply('round', [a]);
  }

  and(a: Input, b: Input): Value {
    return this.binary('and', a, b);
  }

  or(a: Input, b: Input): Value {
    return this.binary('or', a, b);
  }

  xor(a: Input, b: Input): Value {
    return this.binary('xor', a, b);
  }

  not(a: Value): Value {
    return this.apply('not', [a]);
  }

  shiftLeft(a: Value, bits: number): Value {
    return this.apply('shiftLeft', [a], 's32', bits);
  }

  shiftRight(a: Value, bits: number): Value {
    return this.apply('shiftRight', [a], 's32', bits);
  }

  lt(a: Input, b: Input): Value {
    return this.binary('lt', a, b, 'bool');
  }

  le(a: Input, b: Input): Value {
    return this.binary('le', a, b, 'bool');
  }

  eq(a: Input, b: Input): Value {
    return this.binary('eq', a, b, 'bool');
  }

  ne(a: Input, b: Input): Value {
    return this.binary('ne', a, b, 'bool');
  }

  select(condition: Value, a: Input, b: Input): Value {
    const type = typeof a !== 'number' ? a.type : typeof b !== 'number' ? b.type : 'index';
    const lanes = Math.max(condition.lanes, lanesOf(a), lanesOf(b));
    const operands = [this.coerce(condition, 'bool', lanes), this.coerce(a, type, lanes), this.coerce(b, type, lanes)];
    return this.instruction('select', type, lanes, operands);
  }

  /** A `bool` becomes 0 or 1, and a number becomes true unless it is zero. */
  convert(a: Value, type: ScalarType): Value {
    if (a.type === type) return a;
    if (type === 'bool') return this.ne(a, 0);
    if (a.type === 'bool') return this.select(a, this.constant(type, 1), 0);
    return this.instruction('convert', type, a.lanes, [a]);
  }

  bitcast(a: Value, type: 'f32' | 's32'): Value {
    return a.type === type ? a : this.instruction('bitcast', type, a.lanes, [a]);
  }

  splat(a: Value, lanes: number): Value {
    return this.coerce(a, a.type, lanes);
  }

  extract(a: Value, lane: number): Value {
    return a.lanes === 1 ? a : this.instruction('extract', a.type, 1, [a], lane);
  }

  pack(scalars: readonly Value[]): Value {
    if (scalars.length === 1) return scalars[0];
    const operands = scalars.map((scalar) => this.coerce(scalar, scalars[0].type));
    return this.instruction('pack', scalars[0].type, scalars.length, operands);
  }

  swapLanes(a: Value, distance: number): Value {
    return this.instruction('swapLanes', a.type, a.lanes, [a], distance);
  }

  laneNumbers(lanes: number): Value {
    return lanes === 1 ? this.constant('s32', 0) : this.instruction('laneNumbers', 's32', lanes, []);
  }

  firstLanes(count: Input, lanes: number): Value {
    if (lanes === 1) return this.lt(0, this.coerce(count, 'index'));
    return this.instruction('firstLanes', 'bool', lanes, [this.coerce(count, 'index')]);
  }

  lanePattern(bits: number, lanes: number): Value {
    return this.instruction('lanePattern', 'bool', lanes, [], bits);
  }

  protected create(operation: Operation, type: ScalarType, lanes: number, operands: Value[], immediate: number): Value {
    const isWide = type === 'index' || type === 's64';
    if (lanes > 1 && (isWide || type === 'f64'))
      throw new InvalidArgumentError('operand', `${type} does not form vectors`);
    const value = new Value(this.valueCount++, operation, type, lanes, operands, immediate);
    if (isWide) inferRange(value);
    return value;
  }

  protected append(operation: Operation, type: ScalarType, lanes: number, operands: Value[], immediate = 0): Value {
    const value = this.create(operation, type, lanes, operands, immediate);
    this.block.push(value);
    return value;
  }
}
