// Makes each store's value one that its target takes, without the detour through f32 where that would lose bits or time.
import { isFloat } from '@tsdnn/kernel/lean';
import { INTEGER_RANGES } from '../math/formats.js';
import { apply, constant, convert, type Expression, elementTypeOf, load, scalarTypeOf } from './expression.js';
import type { Problem, Store } from './problem.js';

const [LEAST_S32, MOST_S32] = INTEGER_RANGES.s32 as readonly [number, number];

/** A result that wrapped around is 2³² or more from the true one, and an f32 estimate of that is far nearer. */
const WRAPPED_DISTANCE = 2 ** 30;

/** After it, a value is an f32 that the store rounds, or has the type that its target loads as. */
export function withStorableValues<Given extends Problem>(problem: Given): Given {
  const copy = problem.stores.length === 1 && problem.family === 'map' ? asCopy(problem.stores[0]) : undefined;
  const stored = { ...problem, stores: copy ? [copy] : problem.stores.map(storable) };
  if (problem.family !== 'map' || !problem.recourse) return stored;
  return { ...stored, recourse: { ...problem.recourse, stores: problem.recourse.stores.map(storable) } };
}

function storable({ value, target }: Store): Store {
  const range = INTEGER_RANGES[target.dtype];
  if (target.isRaw) return { value, target };
  if (!range || value.type !== 'f32') return { value: convert(value, scalarTypeOf(target.dtype)), target };
  const exact = saturatingForm(value);
  if (!exact) return { value, target };
  return { value: target.dtype === 's32' ? exact : apply('clip', [exact], ...range), target };
}

/** A store that only moves elements, or zeros in their place, as one that moves their bits. */
function asCopy({ value, target }: Store): Store | undefined {
  if (target.isRaw || isFloat(elementTypeOf(target.dtype)) || !['f32', 's32'].includes(scalarTypeOf(target.dtype)))
    return undefined;
  const bitsOf = (node: Expression): Expression | undefined => {
    if (node.kind === 'convert' && node.type === 'f32') return bitsOf(node.operand);
    if (node.kind === 'load') {
      const { access } = node;
      return access.dtype === target.dtype && access.lookups.every((lookup) => lookup.clamps)
        ? load({ ...access, isRaw: true })
        : undefined;
    }
    if (node.kind !== 'apply' || node.name !== 'select') return undefined;
    const [condition, chosen, other] = node.operands;
    const bits = condition.kind === 'inside' && other.kind === 'constant' && other.value === 0 && bitsOf(chosen);
    return bits ? apply('select', [condition, bits, 0]) : undefined;
  };
  const bits = bitsOf(value);
  return bits && { value: bits, target: { ...target, isRaw: true } };
}

/** The f32 `value` as an s32 expression that saturates, if it is a function of integers that has one. */
function saturatingForm(value: Expression): Expression | undefined {
  if (value.kind !== 'apply') return exactForm(value);
  const { name, operands } = value;
  if (name === 'select') return rebuilt(value, saturatingForm);
  if (name !== 'add' && name !== 'sub' && name !== 'mul') return exactForm(value);
  const wrapped = rebuilt(value, exactForm);
  if (!wrapped || operands.every(isNarrowInteger)) return wrapped;
  const distance = apply('abs', [apply('sub', [value, convert(wrapped, 'f32')])]);
  const end = apply('select', [apply('lt', [value, 0]), constant(LEAST_S32, 's32'), MOST_S32]);
  return apply('select', [apply('lt', [distance, WRAPPED_DISTANCE]), wrapped, end]);
}

/** The same for functions that never leave the range of s32. */
function exactForm(value: Expression): Expression | undefined {
  switch (value.kind) {
    case 'convert':
      return value.operand.type === 's32' || value.operand.type === 'bool' ? convert(value.operand, 's32') : undefined;
    case 'constant':
      return (value.value | 0) === value.value ? constant(value.value, 's32') : undefined;
    case 'reduce': {
      const operand = value.combiner === 'max' || value.combiner === 'min' ? exactForm(value.operand) : undefined;
      return operand && { ...value, type: 's32', operand };
    }
    case 'apply': {
      const { name, alpha } = value;
      const chooses = name === 'max' || name === 'min' || name === 'select' || (name === 'relu' && alpha === 0);
      return chooses ? rebuilt(value, exactForm) : undefined;
    }
    default:
      return undefined;
  }
}

function rebuilt(
  { name, operands }: Extract<Expression, { kind: 'apply' }>,
  formOf: (operand: Expression) => Expression | undefined,
): Expression | undefined {
  const forms = operands.map((operand) => (operand.type === 'bool' ? operand : formOf(operand)));
  return forms.every((form) => form !== undefined) ? apply(name, forms) : undefined;
}

function isNarrowInteger(value: Expression): boolean {
  return value.kind === 'convert' && value.operand.kind === 'load' && value.operand.access.dtype !== 's32';
}
