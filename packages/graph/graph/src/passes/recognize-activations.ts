// Finds GELU, hardswish and swish in any spelling. Each is x times a gate: a function of a polynomial in x.
import { literalOf, map } from '../nodes/create.js';
import { isMap, type Node, sameSizes } from '../nodes/node.js';
import type { Rule } from './rewrite.js';

/** Coefficients, from the constant term up. */
type Polynomial = readonly number[];

/** The longest spelling, of GELU's tanh form, is this deep. */
const MAX_DEPTH = 5;
const MAX_DEGREE = 3;

/** Exporters write constants such as √2 with about seven digits. */
const TOLERANCE = 2e-6;

const TANH_SCALE = Math.sqrt(2 / Math.PI);
const GELU_ERF_ARGUMENT: Polynomial = [0, Math.SQRT1_2];
const GELU_TANH_ARGUMENT: Polynomial = [0, TANH_SCALE, 0, TANH_SCALE * 0.044715];

function sum(a: Polynomial, b: Polynomial): Polynomial {
  return Array.from({ length: Math.max(a.length, b.length) }, (_, at) => (a[at] ?? 0) + (b[at] ?? 0));
}

function product(a: Polynomial, b: Polynomial): Polynomial {
  return a
    .map((factor, at): Polynomial => [...new Array<number>(at).fill(0), ...b.map((other) => factor * other)])
    .reduce(sum);
}

function isClose(a: Polynomial, b: Polynomial): boolean {
  return a.length === b.length && a.every((value, at) => Math.abs(value - b[at]) <= TOLERANCE * Math.abs(b[at]));
}

function polynomialIn(x: Node, node: Node, depth = 0): Polynomial | undefined {
  if (node === x) return [0, 1];
  const literal = literalOf(node);
  if (literal !== undefined) return Number.isFinite(literal) ? [literal] : undefined;
  const { op } = node;
  if (op.kind !== 'map' || depth === MAX_DEPTH) return undefined;
  const operands = node.inputs.map((input) => polynomialIn(x, input, depth + 1));
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  const [a, b = a] = operands;
  let result: Polynomial | undefined;
  if (op.name === 'add') result = sum(a, b);
  if (op.name === 'mul' || op.name === 'square') result = product(a, b);
  if (op.name === 'power' && b.length === 1 && b[0] === 3) result = product(a, product(a, a));
  return result && result.length <= MAX_DEGREE + 1 ? result : undefined;
}

/** The operand of a sum or product whose other operand is a literal. */
function variableOperand(node: Node): Node | undefined {
  if (!isMap(node, 'add') && !isMap(node, 'mul')) return undefined;
  const at = node.inputs.findIndex((input) => literalOf(input) !== undefined);
  return at < 0 ? undefined : node.inputs[1 - at];
}

/** `x * (shift + scale * gate)` as a function of x alone, and the factor that is left. */
function activation(x: Node, gate: Node, [shift, scale]: Polynomial): [Node, number] | undefined {
  const { op } = gate;
  const argument = op.kind === 'map' && gate.inputs.length === 1 && polynomialIn(x, gate.inputs[0]);
  if (!argument) return undefined;
  if (shift === scale) {
    if (op.name === 'erf' && isClose(argument, GELU_ERF_ARGUMENT)) return [map('gelu_erf', [x]), 2 * scale];
    if (op.name === 'tanh' && isClose(argument, GELU_TANH_ARGUMENT)) return [map('gelu_tanh', [x]), 2 * scale];
  }
  if (shift !== 0 || argument.length !== 2) return undefined;
  const [offset, slope] = argument;
  const { name, alpha, beta } = op;
  if (name === 'logistic' && offset === 0) return [map('swish', [x], slope), scale];
  if (name === 'hardsigmoid') return [map('hardswish', [x], alpha * slope, alpha * offset + beta), scale];
  const isRamp = name === 'clip' && alpha === 0 && beta > 0 && Number.isFinite(beta);
  return isRamp ? [map('hardswish', [x], slope / beta, offset / beta), scale * beta] : undefined;
}

function gatedProduct(value: Node, gating: Node): Node | undefined {
  let gate = gating;
  for (let depth = 0; depth < 2; depth++) gate = variableOperand(gate) ?? gate;
  const outer = gate.op.kind === 'map' && gate.inputs.length === 1 && polynomialIn(gate, gating);
  if (!outer) return undefined;
  for (const x of [value, variableOperand(value)]) {
    const [offset, slope] = (x && polynomialIn(x, value)) ?? [];
    const found = x && offset === 0 && activation(x, gate, outer);
    if (found) return map('mul', [found[0], found[1] * slope]);
  }
  return undefined;
}

export function recognizeActivations(): Rule {
  return (node) => {
    if (!isMap(node, 'mul') || node.dtype !== 'f32') return undefined;
    const [a, b] = node.inputs;
    const found = gatedProduct(a, b) ?? gatedProduct(b, a);
    return found && sameSizes(found.shape, node.shape) ? found : undefined;
  };
}
