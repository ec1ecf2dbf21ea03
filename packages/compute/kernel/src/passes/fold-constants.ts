// Constant folding and algebraic simplification. The builder applies it to each instruction as it is made, so that
// generators can branch on what is known, and dead tiles are never built.
import type { Value } from '../ir/kernel-function.js';
import { isFloat, type Operation, type ScalarType } from '../ir/operations.js';

/** How a rule makes its replacement. What it makes is folded in turn. */
export interface Folder {
  constant(type: ScalarType, value: number, lanes?: number): Value;
  instruction(operation: Operation, type: ScalarType, lanes: number, operands: Value[], immediate?: number): Value;
}

type Evaluator = (a: number, b: number) => number | boolean;

const EVALUATORS: Partial<Record<Operation, Evaluator>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  rem: (a, b) => a % b,
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  abs: Math.abs,
  sqrt: Math.sqrt,
  floor: Math.floor,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  not: (a) => !a,
  splat: (a) => a,
  extract: (a) => a,
  swapLanes: (a) => a,
  convert: (a) => a,
};

/** Returns a simpler value with the same result, if there is one. Float rules keep NaN, infinity and signed zero. */
export function fold(
  folder: Folder,
  operation: Operation,
  type: ScalarType,
  lanes: number,
  operands: Value[],
): Value | undefined {
  // Destructuring would make an iterator, and reading past the end would deoptimise.
  if (operands.length === 0) return undefined;
  const a = operands[0];
  const b = operands.length > 1 ? operands[1] : undefined;
  if (a.constant !== undefined && (b === undefined || b.constant !== undefined)) {
    const evaluate = EVALUATORS[operation];
    if (evaluate) {
      const exact = Number(evaluate(a.immediate, b?.immediate ?? 0));
      if (isFloat(type) || Number.isSafeInteger(Math.trunc(exact))) return folder.constant(type, exact, lanes);
    }
  }
  switch (operation) {
    case 'select':
      if (a.constant !== undefined) return a.constant ? b : operands[2];
      return b === operands[2] ? b : undefined;
    case 'firstLanes':
      if (a.minimum >= lanes || a.maximum <= 0) return folder.constant('bool', Number(a.minimum >= lanes), lanes);
      if (a.constant === undefined) return undefined;
      return folder.instruction('lanePattern', 'bool', lanes, [], 2 ** a.constant - 1);
    case 'extract':
      return a.operation === 'splat' ? a.operands[0] : undefined;
  }
  if (b === undefined) return undefined;
  if (operation === 'and' && a.operation === 'lanePattern' && b.operation === 'lanePattern') {
    return folder.instruction('lanePattern', 'bool', lanes, [], a.immediate & b.immediate);
  }
  if (a.type === 'bool') return foldLogic(operation, a, b);
  if (a.type === 'index') return foldIndex(folder, operation, a, b);
  if (operation === 'mul' && a.constant === 1) return b;
  if ((operation !== 'mul' && operation !== 'div') || b.constant === undefined) return undefined;
  if (b.constant === 1) return a;
  if (operation === 'mul' || !isFloat(type) || !isPowerOfTwo(b.constant)) return undefined;
  return folder.instruction('mul', type, lanes, [a, folder.constant(type, 1 / b.constant, lanes)]);
}

/** Of 32 bits, so that its reciprocal is exact. */
function isPowerOfTwo(value: number): boolean {
  return value > 0 && value === (value & -value);
}

function foldLogic(operation: Operation, a: Value, b: Value): Value | undefined {
  if (operation !== 'and' && operation !== 'or') return undefined;
  const neutral = Number(operation === 'and');
  if (a.constant !== undefined) return a.constant === neutral ? b : a;
  if (b.constant !== undefined) return b.constant === neutral ? a : b;
  return a === b ? a : undefined;
}

/** An index less its constant term. Nothing for a constant. */
export function varyingPartOf(index: Value): Value | undefined {
  if (index.operation !== 'add') return index.constant === undefined ? index : undefined;
  return index.operands[1].constant === undefined ? index : index.operands[0];
}

export function constantTermOf(index: Value): number {
  return (index.operation === 'add' ? index.operands[1] : index).constant ?? 0;
}

function make(folder: Folder, operation: Operation, first: Value, second: Value | number): Value {
  const operand = typeof second === 'number' ? folder.constant('index', second) : second;
  return folder.instruction(operation, 'index', 1, [first, operand]);
}

/** Moves constant terms outward, where they end up in an access's offset and cost nothing. */
function foldIndex(folder: Folder, operation: Operation, a: Value, b: Value): Value | undefined {
  const left = varyingPartOf(a);
  const right = varyingPartOf(b);
  const leftOffset = constantTermOf(a);
  const rightOffset = constantTermOf(b);
  // Two constants whose result a JavaScript number cannot hold exactly.
  if (!left && !right) return undefined;
  switch (operation) {
    case 'add':
      if (!left) return make(folder, 'add', b, a);
      if (!right && rightOffset === 0) return a;
      if (leftOffset === 0 && (!right || rightOffset === 0)) return undefined;
      return make(folder, 'add', right ? make(folder, 'add', left, right) : left, leftOffset + rightOffset);
    case 'sub':
      if (!right) return make(folder, 'add', a, 0 - rightOffset);
      return left === right ? folder.constant('index', leftOffset - rightOffset) : undefined;
    case 'mul':
      if (!left) return make(folder, 'mul', b, a);
      if (right) return undefined;
      if (rightOffset === 0 || rightOffset === 1) return rightOffset ? a : b;
      if (leftOffset !== 0) return make(folder, 'add', make(folder, 'mul', left, b), leftOffset * rightOffset);
      if (a.operation !== 'mul' || a.operands[1].constant === undefined) return undefined;
      return make(folder, 'mul', a.operands[0], a.operands[1].immediate * rightOffset);
    default:
      return foldByRanges(folder, operation, a, b);
  }
}

function foldByRanges(folder: Folder, operation: Operation, a: Value, b: Value): Value | undefined {
  const isBelow = a.maximum < b.minimum;
  const isAtMost = a.maximum <= b.minimum;
  const isAbove = a.minimum > b.maximum;
  const isAtLeast = a.minimum >= b.maximum;
  switch (operation) {
    case 'div':
      if (b.constant === 1) return a;
      return isBelow ? folder.constant('index', 0) : undefined;
    case 'rem':
      if (b.constant === 1) return folder.constant('index', 0);
      return isBelow ? a : undefined;
    case 'min':
      return isAtMost ? a : isAtLeast ? b : undefined;
    case 'max':
      return isAtLeast ? a : isAtMost ? b : undefined;
    case 'lt':
      return isBelow || isAtLeast ? folder.constant('bool', Number(isBelow)) : undefined;
    case 'le':
      return isAtMost || isAbove ? folder.constant('bool', Number(isAtMost)) : undefined;
    case 'eq':
    case 'ne':
      return isBelow || isAbove ? folder.constant('bool', Number(operation === 'ne')) : undefined;
    default:
      return undefined;
  }
}
