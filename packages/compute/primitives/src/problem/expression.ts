// What a kernel computes at each point of its space, as plain data: it can be fused, remapped and used as a key.
import { type DataType, InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { type ElementType, loadedType, type ScalarType } from '@tsdnn/kernel';
import { FUNCTIONS, type FunctionName } from '../math/functions.js';
import type { Access } from './access.js';
import type { Bound, Linear } from './linear.js';

export type Combiner = 'sum' | 'mul' | 'max' | 'min';

/** Expressions form a graph, in which a shared node is computed once. */
export type Expression = { readonly type: ScalarType } & (
  | { readonly kind: 'constant'; readonly value: number }
  /** A function of the coordinates, or just an extent. */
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

const ELEMENT_TYPES: Partial<Record<DataType, ElementType>> = {
  f32: 'f32',
  s32: 's32',
  s64: 's64',
  s8: 's8',
  u8: 'u8',
  boolean: 'u8',
};

export function elementTypeOf(dtype: DataType): ElementType {
  const element = ELEMENT_TYPES[dtype];
  if (element) return element;
  throw new UnimplementedError(`kernels do not handle ${dtype}; they take ${Object.keys(ELEMENT_TYPES).join(', ')}`);
}

/** The type in which elements of `dtype` are computed. */
export function scalarTypeOf(dtype: DataType): ScalarType {
  return dtype === 'boolean' ? 'bool' : loadedType(elementTypeOf(dtype));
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
  return { kind: 'load', type: scalarTypeOf(access.dtype), access };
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

export function reduce(combiner: Combiner, operand: Expression, bounds: readonly Bound[] = []): Expression {
  if (operand.type !== 'f32') throw new UnimplementedError(`reductions take f32, not ${operand.type}`);
  return { kind: 'reduce', type: 'f32', combiner, operand, bounds };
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
  const visit = (node: Expression): void => {
    if (seen.has(node)) return;
    if (!stopAt?.(node)) childrenOf(node).forEach(visit);
    seen.add(node);
  };
  roots.forEach(visit);
  return [...seen];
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
