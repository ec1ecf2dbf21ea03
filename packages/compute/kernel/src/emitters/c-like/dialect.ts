// What differs between the languages that the C-like printer writes.
import type { KernelBuffer, Value } from '../../ir/kernel-function.js';
import type { Operation, ScalarType, SpecialFloatOperation } from '../../ir/operations.js';

export interface ValueType {
  readonly type: ScalarType;
  readonly lanes: number;
}

export type MathFunction = Extract<Operation, 'fma' | 'abs' | 'sqrt' | 'floor' | 'round'>;
export type Parameter = Extract<Operation, 'scalar' | 'group' | 'thread'>;

/** The elements of one aligned access. Their position is the sum of `index`, `offset` and `laneOffset`. */
export interface Place {
  readonly buffer: KernelBuffer;
  readonly lanes: number;
  /** An `index`. Absent where the position is fixed. */
  readonly index?: string;
  readonly offset: number;
  /** The `s32` that a gather adds for this lane. */
  readonly laneOffset?: string;
}

export interface Guard {
  /** A scalar. */
  readonly condition: string;
  /** What the load gives where the condition fails. */
  readonly zero: string;
}

/**
 * Every expression that a dialect takes or gives can stand next to any operator, or before `.x`, as it is.
 * Statements come without their semicolon.
 */
export interface Dialect {
  readonly functions: Readonly<Record<MathFunction, string>>;
  readonly barrier: string;
  literal(type: ScalarType, value: number): string;
  parameter(kind: Parameter, position: number): string;
  declare(type: ValueType, name: string, initial: string, mutable: boolean): string;
  /** From a scalar for each lane, or from one for all. */
  vector(type: ValueType, scalars: readonly string[]): string;
  select(condition: string, a: string, b: string): string;
  convert(to: ValueType, from: ScalarType, operand: string): string;
  bitcast(to: ValueType, operand: string): string;
  /** Applies one of C's operators to operands of the given type. */
  binary(type: ValueType, operator: string, a: string, b: string): string;
  /** Applies `operator` to the operands' bits as unsigned integers, and gives the result in their own type. */
  unsigned(type: ValueType, operator: string, a: string, b: string): string;
  /** Absent where the language's devices do not offer it. */
  swapThreads?(value: string, distance: number, type: ValueType): string;
  /** On scalars. Absent where the language's devices do not offer them. */
  readonly special?: (operation: SpecialFloatOperation, operands: readonly string[]) => string;
  /**
   * For a cooperative operation: the expression of a `readFragment`, the declaration of a `fragment` called `name`, or
   * else a statement. The text of an address is its index.
   */
  cooperate(instruction: Value, operands: readonly string[], name: string): string;
  /** Given a `guard`, it touches memory only if the guard's condition holds. */
  load(place: Place, guard?: Guard): string;
  store(place: Place, value: string): string;
}
