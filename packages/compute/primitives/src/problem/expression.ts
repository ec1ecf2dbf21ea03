// What a kernel computes at each point of its space, as plain data: it can be fused, remapped and used as a key.
import { type DataType, InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import type { ElementType, ScalarType } from '@tsdnn/kernel';
import { INTEGER_RANGES } from '../math/formats.js';
import { FUNCTIONS, type FunctionName } from '../math/functions.js';
import type { Access } from './access.js';
import type { Bound, Linear } from './linear.js';

export type Combiner = 'sum' | 'mul' | 'max' | 'min';

/** Expressions form a graph, in which a shared node is computed once. */
export type Expression = { readonly type: ScalarType } & (
  | { readonly kind: 'constant'; readonly value: number }
  /** A function of the coordinates, or just an extent: an `index`, or an `s32`, which may vary along a vector. */
  | { readonly kind: 'position'; readonly position: Linear }
  | { readonly kind: 'inside'; readonly bounds: readonly Bound[] }
  | { readonly kind: 'load'; readonly access: Access }
  | { readonly kind: 'convert'; readonly operand: Expression }
  | {
      readonly kind: 'apply';
      readonly name: FunctionName;
      readonly operands: readonly Expression[];
      readonly alpha: number;
      readonly beta: number;
      /** For the functions on the bits of elements: their type. */
      readonly format?: DataType;
    }
  /** `operand` combined over all of the problem's reduced axes, leaving out the points where a bound fails. */
  | {
      readonly kind: 'reduce';
      readonly combiner: Combiner;
      readonly operand: Expression;
      readonly bounds: readonly Bound[];
    }
  /** The result of the op that the expression is fused behind: in a contraction, the sum of products. */
  | { readonly kind: 'result' }
);

export type Reduction = Extract<Expression, { kind: 'reduce' }>;

export const RESULT: Expression = { kind: 'result', type: 'f32' };
export const INTEGER_RESULT: Expression = { kind: 'result', type: 's32' };

export function resultOf(type: ScalarType): Expression {
  return type === 'f32' ? RESULT : INTEGER_RESULT;
}

const ELEMENT_TYPES: Readonly<Record<DataType, ElementType>> = {
  f64: 'f64',
  f32: 'f32',
  s32: 's32',
  s64: 's64',
  s8: 's8',
  u8: 'u8',
  boolean: 'u8',
  f16: 'u16',
  bf16: 'u16',
  f8_e5m2: 'u8',
  f8_e4m3: 'u8',
  e8m0: 'u8',
  f4_e2m1: 'u8',
  s4: 'u8',
  u4: 'u8',
};

/** The elements of a buffer that holds `dtype`, on any device. */
export function elementTypeOf(dtype: DataType): ElementType {
  return ELEMENT_TYPES[dtype];
}

/** The type in which elements of `dtype` are computed. A kernel with an f64 tensor computes every `f32` as an f64. */
export function scalarTypeOf(dtype: DataType): ScalarType {
  if (dtype === 'boolean') return 'bool';
  return elementTypeOf(dtype) === 's64' ? 's64' : dtype in INTEGER_RANGES ? 's32' : 'f32';
}

/** An `s64` constant must be a safe integer. */
export function constant(value: number, type: ScalarType = 'f32'): Expression {
  return { kind: 'constant', type, value };
}

export function position(of: Linear): Expression {
  return { kind: 'position', type: 'index', position: of };
}

export function inside(bounds: readonly Bound[]): Expression {
  return { kind: 'inside', type: 'bool', bounds };
}

export function load(access: Access): Expression {
  return { kind: 'load', type: access.isRaw ? 's32' : scalarTypeOf(access.dtype), access };
}

export function loadFloat(access: Access): Expression {
  return convert(load(access), 'f32');
}

/** Floats go to integers toward zero, integers wrap, and a number is true unless it is zero. */
export function convert(operand: Expression, type: ScalarType): Expression {
  return operand.type === type ? operand : { kind: 'convert', type, operand };
}

/** The operands have one type, apart from the condition of `select`. Plain numbers take that type. */
export function apply(name: FunctionName, inputs: readonly (Expression | number)[], alpha = 0, beta = 0): Expression {
  const { types, givesBool } = FUNCTIONS[name];
  const values = name === 'select' ? inputs.slice(1) : inputs;
  const type = values.find((input) => typeof input !== 'number')?.type ?? 'f32';
  if (!types.includes(type)) throw new UnimplementedError(`${name} takes ${types.join(' or ')}, not ${type}`);
  if (values.some((input) => typeof input !== 'number' && input.type !== type)) {
    throw new InvalidArgumentError(name, `expected all operands to be ${type}`);
  }
  const operands = inputs.map((input) => (typeof input === 'number' ? constant(input, type) : input));
  return { kind: 'apply', type: givesBool ? 'bool' : type, name, operands, alpha, beta };
}

/** It works in f32. */
export function reduce(combiner: Combiner, operand: Expression, bounds: readonly Bound[] = []): Expression {
  return { kind: 'reduce', type: 'f32', combiner, operand: convert(operand, 'f32'), bounds };
}

/** The sum of an f32 or s32 operand, in its own type. Integers wrap around. */
export function sumOf(operand: Expression, bounds: readonly Bound[] = []): Reduction {
  return { kind: 'reduce', type: operand.type, combiner: 'sum', operand, bounds };
}

/** An s32 with the element of `format` for `value` in its low bits. An f32 is rounded, and an s32 wraps around. */
export function encoded(value: Expression, format: DataType): Expression {
  return value.type === 's32' ? value : ({ ...apply('encode', [value]), type: 's32', format } as Expression);
}

/** The low `bits` of `code` as element number `field` of a word, whose other bits are zero. */
export function placed(code: Expression, field: number, bits: number): Expression {
  return apply('place', [code], field * bits, bits);
}

/** The value of element number `field` in a word that holds elements of `format`. */
export function unpacked(word: Expression, field: Expression | number, format: DataType): Expression {
  return { ...apply('unpack', [word, field]), type: scalarTypeOf(format), format } as Expression;
}

/** The same for a format of integers, less the s32 `zeroPoint`, as an f32. */
export function unpackedCentered(
  word: Expression,
  field: Expression,
  zeroPoint: Expression | number,
  format: DataType,
): Expression {
  return { ...apply('unpackCentered', [word, field, zeroPoint]), type: 'f32', format } as Expression;
}

export function childrenOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'apply':
      return expression.operands;
    case 'convert':
    case 'reduce':
      return [expression.operand];
    case 'load':
      return expression.access.lookups.map((lookup) => lookup.index);
    default:
      return [];
  }
}

/** Every node under `roots` once, children first. The walk does not go below a node for which `stopAt` holds. */
export function nodesOf(roots: readonly Expression[], stopAt?: (node: Expression) => boolean): Expression[] {
  const seen = new Set<Expression>();
  addNodes(seen, roots, stopAt);
  return Array.from(seen);
}

function addNodes(seen: Set<Expression>, nodes: readonly Expression[], stopAt?: (node: Expression) => boolean): void {
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    if (seen.has(node)) continue;
    if (!stopAt?.(node)) addNodes(seen, childrenOf(node), stopAt);
    seen.add(node);
  }
}

export function linearsOfAccess({ address, bounds }: Access): Linear[] {
  return [address, ...bounds.map((bound) => bound.position)];
}

/** The functions of the coordinates in this node alone. */
export function linearsOf(node: Expression): Linear[] {
  if (node.kind === 'load') return linearsOfAccess(node.access);
  if (node.kind === 'position') return [node.position];
  return 'bounds' in node ? node.bounds.map((bound) => bound.position) : [];
}
