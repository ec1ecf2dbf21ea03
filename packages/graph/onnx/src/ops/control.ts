// Importers of If, Loop and Scan.
import { checkArrayLength } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import { checkAxis, type Node, tensor, transpose } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { GraphProto } from '../file/proto.js';
import type { Importers, OnnxNode } from '../node.js';
import { misfit, ofOwnType, reversed, sizeAs } from './nodes.js';
import { withDirectories, withoutDirectories } from './sequences.js';

/** A loop with a constant count of at most this is written out, so that it fuses with what is around it. */
const MAX_UNROLLED_ITERATIONS = 16;

function integer(node: OnnxNode, value: number): Value {
  return node.scope.constant({ shape: [], data: BigInt64Array.of(BigInt(value)) });
}

export function truth(node: OnnxNode): Value {
  return node.scope.constant({ shape: [], dtype: 'boolean', data: Uint8Array.of(1) });
}

function branch(node: OnnxNode): Value[] {
  const [then, otherwise] = ['then_branch', 'else_branch'].map((name) => {
    const graph = node.subgraph(name);
    return (): Value[] => node.scope.importSubgraph(node.label, graph, []);
  });
  const decided = node.scope.scalarOf(node.input(0));
  if (decided !== undefined) return decided ? then() : otherwise();
  let results: readonly Value[] = [];
  const carrying = (add: () => Value[]) => (): Value[] => {
    results = add();
    return withDirectories(results);
  };
  const carried = node.scope.graph.branch(node.input(0), carrying(then), carrying(otherwise), node.label);
  return withoutDirectories(results, carried);
}

/** Whether the body hands its condition on as it came. */
function keepsCondition({ input, output, node }: GraphProto): boolean {
  const [from, to] = [input[1]?.name, output[0]?.name];
  return from === to || node.some((own) => own.opType === 'Identity' && own.input[0] === from && own.output[0] === to);
}

/** The last state, and the stacked slices, of `count` copies of the body. */
function unrolled(node: OnnxNode, body: GraphProto, count: number, initial: readonly Value[]): Value[] {
  let state = initial;
  const slices = Array.from({ length: count }, (_, at) => {
    const results = node.scope.importSubgraph(node.label, body, [integer(node, at), ...state]);
    state = results.slice(0, state.length);
    return results.slice(state.length).map((slice) => node.op('unsqueeze', [slice, [0]]));
  });
  const stacks = slices[0].map((_, output) => slices.map((own) => own[output]));
  return [...state.slice(1), ...stacks.map((stack) => node.op('concat', stack, { axis: 0 }))];
}

function loop(node: OnnxNode): Value[] {
  const { scope, label } = node;
  const body = node.subgraph('body');
  const count = node.inputs[0] ?? integer(node, Number.MAX_SAFE_INTEGER);
  const [condition, state] = [node.inputs[1] ?? truth(node), node.inputs.slice(2).map((_, at) => node.input(at + 2))];
  const fixedCount = scope.scalarOf(condition) && keepsCondition(body) ? (scope.scalarOf(count) ?? 0) : 0;
  if (count.dtype === 's64' && fixedCount >= 1 && fixedCount <= MAX_UNROLLED_ITERATIONS) {
    return unrolled(node, body, fixedCount, [condition, ...state]);
  }
  const initial = [count, condition, ...state];
  const iterate = (parameters: readonly Value[]): Value[] =>
    withDirectories(scope.importSubgraph(label, body, withoutDirectories(initial, parameters)));
  return withoutDirectories(state, scope.graph.loop(withDirectories(initial), iterate, label));
}

/** A loop over the slices of its inputs. */
function scan(node: OnnxNode): Value[] {
  if (node.opset < 9) node.refuse('the form of opset 8');
  const { scope, label } = node;
  const [body, scanned] = [node.subgraph('body'), node.size('num_scan_inputs')];
  const inputs = checkArrayLength(`${label}: inputs`, node.inputs, scanned, Infinity).map((_, at) => node.input(at));
  const [state, sequences] = [inputs.slice(0, -scanned), inputs.slice(-scanned)];
  const [inputAxes, inputTurns, outputAxes, outputTurns] = [
    'input_axes',
    'input_directions',
    'output_axes',
    'output_directions',
  ].map((name) => node.integers(`scan_${name}`) ?? []);
  const lengthOf = (given: readonly Node[]): Node => {
    const lengths = given.map(({ shape }, at) => shape[checkAxis('scan_input_axes', inputAxes[at] ?? 0, shape.length)]);
    const odd = lengths.findIndex((length) => !extent.same(length, lengths[0]));
    if (odd >= 0) throw misfit('inputs', given[odd], `${lengths[0]} steps`);
    return sizeAs('s64', lengths[0]);
  };
  const schema = sequences.map(() => ofOwnType(tensor('inputs')));
  const [count] = node.lower(schema, lengthOf, {
    operands: sequences,
    types: ['s64'],
    keepsTypes: true,
    ignoresElements: true,
  });
  const iterate = ([step, condition, ...current]: readonly Value[]): Value[] => {
    const slices = sequences.map((sequence, at) =>
      node.op('gather', [sequence, inputTurns[at] ? node.op('sub', [-1, step]) : step], { axis: inputAxes[at] }),
    );
    return [condition, ...scope.importSubgraph(label, body, [...current, ...slices])];
  };
  return scope.graph.loop([count, truth(node), ...state], iterate, label).map((result, output) => {
    const at = output - state.length;
    if (at < 0) return result;
    const arrange = ([stacked]: readonly Node[]): Node => {
      const axis = checkAxis('scan_output_axes', outputAxes[at] ?? 0, stacked.shape.length);
      return transpose(
        outputTurns[at] ? reversed(stacked, 0) : stacked,
        [...stacked.shape.keys()].slice(1).toSpliced(axis, 0, 0),
      );
    };
    return node.lower([tensor('output')], arrange, { operands: [result], keepsTypes: true })[0];
  });
}

export const CONTROL_IMPORTERS: Importers = { If: branch, Loop: loop, Scan: scan };
