// What the algebra leaves of decomposed activations and of chains of scales and shifts.
import { expect, it } from 'vitest';
import { REWRITES } from '../src/compile/pipeline.js';
import { constantNode, createNode, map } from '../src/nodes/create.js';
import type { Node } from '../src/nodes/node.js';
import { transpose } from '../src/nodes/views.js';
import { rewrite } from '../src/passes/rewrite.js';
import { useEngine, vectorInterpreter } from './support.js';

const engine = useEngine(vectorInterpreter);

type Build = (x: Node) => Node;

const vector = (...values: number[]) => constantNode('f32', [values.length], Float32Array.from(values));
const erfGate: Build = (x) => map('add', [map('erf', [map('div', [x, Math.SQRT2])]), 1]);
const tanhGate = (x: Node, cubic: number) => {
  const inner = map('add', [x, map('mul', [map('power', [x, 3]), cubic])]);
  return map('add', [1, map('tanh', [map('mul', [inner, 0.7978845608])])]);
};

/** Each function that is left, with its parameters or its known operand. */
async function functionsOf(build: Build): Promise<string> {
  const target = { capabilities: engine().capabilities };
  const { nodes } = await rewrite([build(createNode({ kind: 'input', slot: 0 }, [], 'f32', [3, 2]))], REWRITES, target);
  const steps = nodes.flatMap(({ op, inputs }) => {
    if (op.kind !== 'map') return [];
    const numbers = [op.alpha, op.beta]
      .filter(Boolean)
      .concat(inputs.flatMap(({ entries }) => Array.from(entries ?? [], Number)));
    return `${op.name}(${numbers.map((number) => Number(number.toPrecision(4)))})`;
  });
  return steps.join(' ');
}

it.each<[string, Build]>([
  ['gelu_erf()', (x) => map('mul', [map('mul', [x, erfGate(x)]), 0.5])],
  ['gelu_erf()', (x) => map('mul', [map('mul', [x, 0.5]), erfGate(x)])],
  ['gelu_erf()', (x) => map('mul', [x, map('mul', [0.5, erfGate(x)])])],
  ['gelu_tanh()', (x) => map('mul', [map('mul', [0.5, x]), tanhGate(x, 0.044715)])],
  ['power(3) mul(0.05) add() mul(0.7979) tanh() add(1) mul()', (x) => map('mul', [x, tanhGate(x, 0.05)])],
  ['swish(1.702)', (x) => map('mul', [map('logistic', [map('mul', [x, 1.702])]), x])],
  ['add(1) logistic() mul()', (x) => map('mul', [x, map('logistic', [map('add', [x, 1])])])],
  ['hardswish(0.2,0.5)', (x) => map('mul', [x, map('hardsigmoid', [x], 0.2, 0.5)])],
  ['hardswish(0.1667,0.5)', (x) => map('div', [map('mul', [x, map('clip', [map('add', [x, 3])], 0, 6)]), 6])],
  ['hardswish(0.1667,0.5)', (x) => map('mul', [x, map('div', [map('clip', [map('add', [x, 3])], 0, 6), 6])])],
  [
    'mul(-2,-3) add(3,-1)',
    (x) => map('sub', [5, map('div', [map('mul', [map('add', [x, vector(1, 2)]), vector(4, 6)]), 2])]),
  ],
  ['div(41) add(1) floor()', (x) => map('floor', [map('add', [transpose(map('div', [x, 41]), [1, 0]), 1])])],
  ['div(41) round()', (x) => map('round', [transpose(map('div', [x, 41]), [1, 0])])],
  ['div(0,2)', (x) => map('div', [x, vector(0, 2)])],
])('leaves %s (case %#)', async (expected, build) => {
  expect(await functionsOf(build)).toBe(expected);
});
