// The pure operations of the IR as expressions of a C-like language.
import { UnimplementedError } from '@tsdnn/core';
import { laneList, patternHasLane, type Value } from '../../ir/kernel-function.js';
import { isSpecialFloat, type Operation } from '../../ir/operations.js';
import type { Dialect, ValueType } from './dialect.js';

const LANE_NAMES = 'xyzw';

/** Nine decimal digits tell any two `f32` apart. */
const F32_DIGITS = 9;

const OPERATORS: Partial<Record<Operation, string>> = {
  add: '+',
  sub: '-',
  mul: '*',
  div: '/',
  rem: '%',
  and: '&',
  or: '|',
  xor: '^',
  lt: '<',
  le: '<=',
  eq: '==',
  ne: '!=',
};

export function printConstant(dialect: Dialect, type: ValueType, value: number): string {
  const scalar = dialect.literal(type.type, value);
  return type.lanes === 1 ? scalar : dialect.vector(type, [scalar]);
}

export function printFloatDigits(value: number): string {
  return String(Number(value.toPrecision(F32_DIGITS)));
}

export function printLane(vector: string, lane: number): string {
  // Only OpenCL has wider vectors than these names serve.
  return `${vector}.${LANE_NAMES[lane] ?? `s${lane.toString(16)}`}`;
}

/** `operands` holds the text of each of the instruction's operands. */
export function printExpression(dialect: Dialect, instruction: Value, operands: readonly string[]): string {
  const { operation, type, lanes, immediate } = instruction;
  const [a, b, c] = operands;
  const byLane = (print: (lane: number) => string): string => dialect.vector(instruction, laneList(lanes).map(print));
  if (isSpecialFloat(operation) && dialect.special) {
    const { special } = dialect;
    if (lanes === 1) return special(operation, operands);
    return byLane((lane) =>
      special(
        operation,
        operands.map((operand) => printLane(operand, lane)),
      ),
    );
  }
  switch (operation) {
    case 'scalar':
    case 'group':
    case 'thread':
      return dialect.parameter(operation, immediate);
    case 'add':
    case 'sub':
    case 'mul':
      // Data wraps, which signed arithmetic may not. An index stays signed, so that compilers can split addresses.
      return printOperator(dialect, instruction, a, b, type === 's32' || type === 's64');
    case 'div':
    case 'rem':
      // An index dividend is never negative, and unsigned division is the shorter.
      return printOperator(dialect, instruction, a, b, type === 'index');
    // The built-in functions of these names treat NaN and signed zero in their own ways.
    case 'min':
      return dialect.select(dialect.binary(instruction, '<', a, b), a, b);
    case 'max':
      return dialect.select(dialect.binary(instruction, '>', a, b), a, b);
    case 'fma':
    case 'abs':
    case 'sqrt':
    case 'floor':
    case 'round':
      return `${dialect.functions[operation]}(${operands.join(', ')})`;
    case 'not':
      return `(!${a})`;
    case 'shiftLeft':
      return dialect.unsigned(instruction, '<<', a, printConstant(dialect, instruction, immediate));
    case 'shiftRight':
      return dialect.binary(instruction, '>>', a, printConstant(dialect, instruction, immediate));
    case 'select':
      return dialect.select(a, b, c);
    case 'convert':
      return dialect.convert(instruction, instruction.operands[0].type, a);
    case 'bitcast':
      return dialect.bitcast(instruction, a);
    case 'splat':
    case 'pack':
      return dialect.vector(instruction, operands);
    case 'extract':
      return printLane(a, immediate);
    case 'swapLanes':
      if (lanes > LANE_NAMES.length) return byLane((lane) => printLane(a, lane ^ immediate));
      return `${a}.${Array.from(laneList(lanes), (lane) => LANE_NAMES[lane ^ immediate]).join('')}`;
    case 'swapThreads':
      if (dialect.swapThreads) return dialect.swapThreads(a, immediate, instruction);
      throw new UnimplementedError('this code format cannot swap values between threads');
    case 'laneNumbers':
      return byLane((lane) => dialect.literal('s32', lane));
    case 'firstLanes':
      return byLane((lane) => dialect.binary(instruction.operands[0], '<', dialect.literal('index', lane), a));
    case 'lanePattern':
      return byLane((lane) => dialect.literal('bool', Number(patternHasLane(instruction, lane))));
    case 'address':
      return immediate === 0 ? a : dialect.binary(instruction, '+', a, dialect.literal('index', immediate));
    case 'read':
      return a;
    default:
      return printOperator(dialect, instruction, a, b, false);
  }
}

function printOperator(dialect: Dialect, instruction: Value, a: string, b: string, unsigned: boolean): string {
  const operator = OPERATORS[instruction.operation];
  if (!operator) throw new UnimplementedError(`the operation ${instruction.operation} has no C-like expression`);
  return dialect[unsigned ? 'unsigned' : 'binary'](instruction.operands[0], operator, a, b);
}
