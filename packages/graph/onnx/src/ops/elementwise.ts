// Importers of element-wise ops.
import type { OpKind, Value } from '@tsdnn/graph';
import { FLOAT_TYPES } from '@tsdnn/graph/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';

type FunctionKind = Exclude<OpKind, 'split'>;

/** An op that is one function of its inputs. */
function direct(kind: FunctionKind, parameters?: (node: OnnxNode) => { alpha?: number; beta?: number }): Importer {
  return (node) => node.op(kind, node.inputs, parameters?.(node));
}

function folded(node: OnnxNode, kind: 'add' | 'min' | 'max'): Value {
  return node.inputs.slice(1).reduce((total: Value, input) => node.op(kind, [total, input]), node.input(0));
}

function clip(node: OnnxNode): Value {
  const [x, low, high] = [node.input(0), node.inputs[1], node.inputs[2]];
  const alpha = low ? node.scope.scalarOf(low) : (node.float('min') ?? -Infinity);
  const beta = high ? node.scope.scalarOf(high) : (node.float('max') ?? Infinity);
  if (alpha !== undefined && beta !== undefined && FLOAT_TYPES.includes(x.dtype))
    return node.op('clip', [x], { alpha, beta });
  const raised = low ? node.op('max', [x, low]) : x;
  return high ? node.op('min', [raised, high]) : raised;
}

/** With the sign of the divisor, unless it is C's. */
function remainder(node: OnnxNode): Value {
  const [rest, b] = [node.op('remainder', node.inputs), node.input(1)];
  if (node.flag('fmod')) return rest;
  const differsInSign = node.op('xor', [node.op('lt', [rest, 0]), node.op('lt', [b, 0])]);
  return node.op('select', [
    node.op('and', [differsInSign, node.op('ne', [rest, 0])]),
    node.op('add', [rest, b]),
    rest,
  ]);
}

/** The largest finite numbers of the types that overflow unless they are told to saturate. */
const SATURATION: Partial<Record<Value['dtype'], number>> = { f8_e4m3: 448, f8_e5m2: 57344 };

export function saturated(node: OnnxNode, x: Value, dtype: Value['dtype']): Value {
  const limit = node.flag('saturate', true) ? SATURATION[dtype] : undefined;
  const bounded = limit ? node.op('clip', [node.op('cast', [x], { dtype: 'f32' })], { alpha: -limit, beta: limit }) : x;
  return node.op('cast', [bounded], { dtype });
}

function cast(node: OnnxNode, dtype: Value['dtype']): Value {
  node.ignore('round_mode');
  return saturated(node, node.input(0), dtype);
}

function shrink(node: OnnxNode): Value {
  const [x, bias, limit] = [node.floatInput(0), node.float('bias') ?? 0, node.float('lambd') ?? 0.5];
  const above = node.op('select', [node.op('gt', [x, limit]), node.op('sub', [x, bias]), 0]);
  return node.op('select', [node.op('lt', [x, -limit]), node.op('add', [x, bias]), above]);
}

export const ELEMENTWISE_IMPORTERS: Importers = {
  Abs: direct('abs'),
  Acos: direct('acos'),
  Acosh: direct('acosh'),
  Add: direct('add'),
  And: direct('and'),
  Asin: direct('asin'),
  Asinh: direct('asinh'),
  Atan: direct('atan'),
  Atanh: direct('atanh'),
  Cast: (node) => cast(node, node.dataType('to')),
  CastLike: (node) => cast(node, node.input(1).dtype),
  Ceil: direct('ceil'),
  Celu: (node) => {
    const alpha = node.float('alpha') ?? 1;
    return node.op('mul', [node.op('elu', [node.op('div', [node.input(0), alpha])], { alpha: 1 }), alpha]);
  },
  Clip: clip,
  Cos: direct('cos'),
  Cosh: direct('cosh'),
  Div: direct('div'),
  Dropout: (node) => {
    node.ignore('ratio', 'seed');
    const [x, training] = [node.input(0), node.inputs[2]];
    if (training && node.scope.scalarOf(training) !== 0) node.refuse('training mode');
    const kept = node.op('cast', [1], { dtype: node.opset < 10 ? x.dtype : 'boolean' });
    return [x, node.op('expand', [kept, node.op('shape', [x])])];
  },
  Elu: direct('elu', (node) => ({ alpha: node.float('alpha') ?? 1 })),
  Equal: (node) =>
    node.input(0).dtype === 'boolean' ? node.op('not', [node.op('xor', node.inputs)]) : node.op('eq', node.inputs),
  Erf: direct('erf'),
  Exp: direct('exp'),
  Floor: direct('floor'),
  Gelu: (node) =>
    node.op(node.choice('approximate', ['none', 'tanh']) === 'none' ? 'gelu_erf' : 'gelu_tanh', node.inputs),
  Greater: direct('gt'),
  GreaterOrEqual: direct('ge'),
  HardSigmoid: direct('hardsigmoid', (node) => ({
    alpha: node.float('alpha') ?? 0.2,
    beta: node.float('beta') ?? 0.5,
  })),
  HardSwish: direct('hardswish', () => ({ alpha: 1 / 6, beta: 0.5 })),
  Identity: (node) => node.input(0),
  IsInf: (node) => {
    const [x, below, above] = [node.input(0), node.flag('detect_negative', true), node.flag('detect_positive', true)];
    // Nothing equals NaN.
    const limits = [below ? -Infinity : Number.NaN, above ? Infinity : Number.NaN];
    return node.op(
      'or',
      limits.map((limit) => node.op('eq', [x, limit])),
    );
  },
  IsNaN: (node) => node.op('ne', [node.input(0), node.input(0)]),
  LeakyRelu: direct('relu', (node) => ({ alpha: node.float('alpha') ?? 0.01 })),
  Less: direct('lt'),
  LessOrEqual: direct('le'),
  Log: direct('log'),
  Max: (node) => folded(node, 'max'),
  Mean: (node) => node.op('div', [folded(node, 'add'), node.inputs.length]),
  Min: (node) => folded(node, 'min'),
  Mish: direct('mish'),
  Mod: remainder,
  Mul: direct('mul'),
  Neg: (node) => node.op('mul', [node.input(0), -1]),
  Not: direct('not'),
  Or: direct('or'),
  PRelu: direct('prelu'),
  Reciprocal: (node) => node.op('div', [1, node.input(0)]),
  Relu: direct('relu'),
  Round: direct('round'),
  Selu: (node) => {
    const curved = node.op('elu', node.inputs, { alpha: node.float('alpha') ?? 1.6732632423543772 });
    return node.op('mul', [curved, node.float('gamma') ?? 1.0507009873554805]);
  },
  Shrink: shrink,
  Sigmoid: direct('logistic'),
  Sign: (node) => {
    const x = node.input(0);
    const negative = x.dtype === 'u8' ? x : node.op('select', [node.op('lt', [x, 0]), -1, x]);
    return node.op('select', [node.op('gt', [x, 0]), 1, negative]);
  },
  Sin: direct('sin'),
  Sinh: direct('sinh'),
  Softplus: direct('soft_relu', () => ({ alpha: 1 })),
  Softsign: (node) => node.op('div', [node.input(0), node.op('add', [node.op('abs', node.inputs), 1])]),
  Sqrt: direct('sqrt'),
  Sub: direct('sub'),
  Sum: (node) => folded(node, 'add'),
  Swish: direct('swish', (node) => ({ alpha: node.float('alpha') ?? 1 })),
  Tan: direct('tan'),
  Tanh: direct('tanh'),
  ThresholdedRelu: (node) => {
    const x = node.input(0);
    return node.op('select', [node.op('gt', [x, node.float('alpha') ?? 1]), x, 0]);
  },
  Where: direct('select'),
  Xor: direct('xor'),
};
