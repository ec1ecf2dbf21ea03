// The importer of Einsum. Operands are contracted from left to right, each pair by one batched matmul.
import { describeValue, InvalidModelError } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  broadcastShapes,
  expand,
  matmul,
  type Node,
  reduce,
  remap,
  removeAxes,
  reshape,
  transpose,
} from '@tsdnn/graph/lowering';
import { type Extent, extent, linear } from '@tsdnn/primitives/lowering';
import type { OnnxNode } from '../node.js';
import { misfit, mul, numbers } from './nodes.js';

const TERM = /^[a-zA-Z]*(\.\.\.)?[a-zA-Z]*$/;
const ELLIPSIS = '...';

/** Each axis has a label of its own. Those under an ellipsis are numbered from the last. */
interface Labelled {
  readonly node: Node;
  readonly labels: readonly string[];
}

function labelsOf(term: string, unnamed: number): string[] {
  const [before, after = ''] = term.split(ELLIPSIS);
  return [...before, ...Array.from({ length: unnamed }, (_, at) => `.${unnamed - at}`), ...after];
}

/** A repeated label takes the diagonal. */
function labelled(node: Node, term: string): Labelled {
  const unnamed = node.shape.length - term.replace(ELLIPSIS, '').length;
  const given = labelsOf(term, term.includes(ELLIPSIS) ? Math.max(unnamed, 0) : 0);
  const labels = [...new Set(given)];
  const sizeOf = (label: string): Extent => node.shape[given.indexOf(label)];
  if (
    given.length !== node.shape.length ||
    !given.every((label, axis) => extent.same(sizeOf(label), node.shape[axis]))
  ) {
    throw misfit('inputs', node, `the axes ${describeValue(term)}`);
  }
  const coordinates = given.map((label) => linear(labels.length, { [labels.indexOf(label)]: 1 }));
  return { node: remap(node, labels.map(sizeOf), coordinates), labels };
}

/** Sums over the labels that are not `wanted`, and orders the rest. One that it lacks gets size 1. */
function arrange({ node, labels }: Labelled, wanted: readonly string[]): Node {
  const dropped = [...labels.keys()].filter((axis) => !wanted.includes(labels[axis]));
  const kept = labels.filter((label) => wanted.includes(label));
  const order = wanted.filter((label) => kept.includes(label)).map((label) => kept.indexOf(label));
  return reshape(
    transpose(removeAxes(reduce('sum', node, dropped), dropped), order),
    wanted.map((label) => node.shape[labels.indexOf(label)] ?? 1),
  );
}

function contract(a: Labelled, b: Labelled, needed: readonly string[]): Labelled {
  const shared = a.labels.filter((label) => b.labels.includes(label));
  const [batch, summed] = [true, false].map((isKept) => shared.filter((label) => needed.includes(label) === isKept));
  const [rows, columns] = [a, b].map(({ labels }) =>
    labels.filter((own) => !shared.includes(own) && needed.includes(own)),
  );
  const labels = [...batch, ...rows, ...columns];
  if (summed.length === 0 || a.node.dtype !== 'f32') {
    const all = [...labels, ...summed];
    return { node: arrange({ node: mul(arrange(a, all), arrange(b, all)), labels: all }, labels), labels };
  }
  const depth = broadcastShapes([a, b].map((factor) => arrange(factor, summed).shape));
  const [left, right] = [arrange(a, [...batch, ...rows, ...summed]), arrange(b, [...batch, ...columns, ...summed])];
  const [rowSizes, columnSizes] = [left, right].map(({ shape }) => shape.slice(batch.length, -depth.length));
  const matrices = (factor: Node, sizes: readonly Extent[]): Node => {
    const outer = factor.shape.slice(0, batch.length);
    return reshape(expand(factor, [...outer, ...sizes, ...depth]), [
      ...outer,
      extent.product(sizes),
      extent.product(depth),
    ]);
  };
  const swap = [...batch.keys(), batch.length + 1, batch.length];
  const product = matmul(matrices(left, rowSizes), transpose(matrices(right, columnSizes), swap));
  return { node: reshape(product, [...product.shape.slice(0, -2), ...rowSizes, ...columnSizes]), labels };
}

function evaluate(operands: readonly Node[], terms: readonly string[], output: string): Node {
  const factors = operands.map((operand, at) => labelled(operand, terms[at]));
  const unnamed = Math.max(...factors.map(({ labels }) => labels.filter((label) => label[0] === '.').length));
  const wanted = labelsOf(output, output.includes(ELLIPSIS) ? unnamed : 0);
  const laterThan = (at: number): string[] => [...wanted, ...factors.slice(at + 1).flatMap(({ labels }) => labels)];
  const product = factors.reduce((earlier, factor, at) => contract(earlier, factor, laterThan(at)));
  return arrange(product, wanted);
}

export function einsum(node: OnnxNode): Value[] {
  const equation = (node.text('equation') ?? node.lack('the attribute equation')).replace(/\s/g, '');
  const [inputs, explicit, ...others] = equation.split('->');
  const terms = inputs.split(',');
  const letters = [...inputs.replace(/[.,]/g, '')];
  const once = [...new Set(letters)].filter((letter) => letters.indexOf(letter) === letters.lastIndexOf(letter));
  const output = explicit ?? ELLIPSIS + once.sort().join('');
  const named = labelsOf(output, 0);
  const isWellFormed = others.length === 0 && [...terms, output].every((term) => TERM.test(term));
  const fits =
    terms.length === node.inputs.length && named.every((own, at) => letters.includes(own) && named.indexOf(own) === at);
  if (!isWellFormed || !fits) {
    throw new InvalidModelError(
      `${node.label}: ${describeValue(equation)} is no equation of ${node.inputs.length} inputs`,
    );
  }
  return node.lower(
    terms.map(() => numbers('inputs')),
    (operands) => evaluate(operands, terms, output),
  );
}

/** MatMul of integers, which is exact. */
export function integerProduct(node: OnnxNode): Value[] {
  return node.lower([numbers('A'), numbers('B')], (factors) => {
    const [a, b] = factors.map(({ shape }) => shape);
    // Einsum would broadcast a size of 1 along the sum.
    if (!extent.same(a.at(-1) ?? 0, b.at(-2) ?? b[0] ?? 0)) throw misfit('B', factors[1], `${a.at(-1)} rows`);
    const [row, column] = ['i', 'k'].map((label, at) => (factors[at].shape.length > 1 ? label : ''));
    return evaluate(factors, [`${ELLIPSIS}${row}j`, `${ELLIPSIS}j${column}`], ELLIPSIS + row + column);
  });
}
