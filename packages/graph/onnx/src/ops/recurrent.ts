// Importers of RNN, GRU and LSTM: their attributes, and the order of their gates and axes.
import { checkInteger, type DataType } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  concat,
  entriesOf,
  expand,
  floats,
  knownIntegers,
  type Node,
  optional,
  reshape,
  slice,
  transpose,
} from '@tsdnn/graph/lowering';
import { extent, type RnnActivation, type RnnAlgorithm } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { add, expectRank, expectShape, partOf } from './nodes.js';
import { type Layer, runSequences, type Tensors } from './recurrent-layer.js';

const DIRECTIONS = { forward: 'left2right', reverse: 'right2left', bidirectional: 'bidirectional_concat' } as const;
const ACTIVATIONS: Readonly<Record<string, RnnActivation>> = { tanh: 'tanh', relu: 'relu', sigmoid: 'logistic' };

/** ONNX's position of each of the gates that have a peephole. */
const PEEPHOLE_GATES = [0, 2, 1];

interface Kind {
  /** ONNX's position of each of the cell's gates. */
  readonly gates: readonly number[];
  /** The activations that the cell has built in, if it has. */
  readonly activations?: string;
  algorithmOf(node: OnnxNode): RnnAlgorithm;
}

/** From [D, G * H, ...] to [1, D, G, H, ...], with the gates in the given order. */
function byGate(name: string, x: Node, directions: number, gates: readonly number[]): Node {
  const [, rows, ...rest] = x.shape;
  expectShape(name, x, [directions, rows ?? 0, ...rest]);
  const cut = reshape(x, [1, directions, gates.length, partOf(name, x, 1, gates.length), ...rest]);
  return concat(
    gates.map((gate) => slice(cut, 2, gate, 1)),
    2,
  );
}

/** The two halves add up, except that of a GRU's last gate which the reset gate multiplies. */
function biasOf(given: Node, { algorithm, directions }: Layer, gates: readonly number[]): Node {
  expectRank('B', given, 2);
  const half = partOf('B', given, 1, 2);
  const [ofInput, ofState] = [0, half].map((start) => byGate('B', slice(given, 1, start, half), directions, gates));
  const sum = add(ofInput, ofState);
  if (algorithm !== 'lbr_gru') return sum;
  return concat([slice(sum, 2, 0, 2), slice(ofInput, 2, 2, 1), slice(ofState, 2, 2, 1)], 2);
}

function layerOf(node: OnnxNode, kind: Kind): Layer {
  // The weights tell the size, and no activation that is taken has parameters.
  node.ignore('hidden_size', 'activation_alpha', 'activation_beta');
  const direction = node.choice('direction', ['forward', 'reverse', 'bidirectional']);
  const directions = direction === 'bidirectional' ? 2 : 1;
  const listed = node.texts('activations')?.map((name) => name.toLowerCase());
  const expected = kind.activations ?? listed?.[0] ?? 'tanh';
  const isKnown = kind.activations !== undefined || Object.hasOwn(ACTIVATIONS, expected);
  const isUniform = !listed || [expected, `${expected},${expected}`].includes(String(listed));
  if (!isKnown || !isUniform) node.refuse('this choice of activations');
  const activation = kind.activations ? 'tanh' : ACTIVATIONS[expected];
  return { algorithm: kind.algorithmOf(node), activation, direction: DIRECTIONS[direction], directions };
}

/** With `factors`, which broadcast to [D, G * H], R holds integers of up to 8 bits that stand to be multiplied by them. */
/** W, R, B and P in the layer's order. These are ops of their own, so that they run once if the weights are constants. */
function preparedWeights(node: OnnxNode, layer: Layer, { gates }: Kind, typeOfR: DataType): (Value | undefined)[] {
  const prepared = (
    at: number,
    name: string,
    dtype: DataType,
    prepare: (name: string, x: Node) => Node,
  ): Value | undefined => {
    const options = { operands: [node.inputs[at]], types: [dtype] };
    return node.inputs[at] && node.lower([floats(name)], ([x]) => prepare(name, x), options)[0];
  };
  const matrices = (name: string, x: Node): Node => {
    expectRank(name, x, 3);
    return transpose(byGate(name, x, layer.directions, gates), [0, 1, 4, 2, 3]);
  };
  return [
    prepared(1, 'W', 'f32', matrices),
    prepared(2, 'R', typeOfR, matrices),
    prepared(3, 'B', 'f32', (_, x) => biasOf(x, layer, gates)),
    prepared(7, 'P', 'f32', (name, x) => byGate(name, x, layer.directions, PEEPHOLE_GATES)),
  ];
}

/** With `scales`, R stays as narrow as it came, since every step reads all of it. */
function recurrentWeights(
  weights: Node,
  scales: Node | undefined,
  { gates }: Kind,
): Pick<Tensors, 'weightsIter' | 'weightsIterFactors'> {
  if (!scales) return { weightsIter: weights, weightsIterFactors: undefined };
  const [, directions, , , hidden] = weights.shape.map(extent.concrete);
  const columns = [directions, gates.length * hidden];
  expectShape('R_scale', scales, scales.shape[1] === 1 ? [directions, 1] : columns);
  return {
    weightsIter: weights.op.kind === 'cast' ? weights.inputs[0] : weights,
    weightsIterFactors: byGate('R_scale', expand(scales, columns), directions, gates),
  };
}

/** Gives Y, and then the last states. */
function lowerLayer(layer: Layer, kind: Kind, isBatchFirst: boolean, operands: readonly Node[]): Node[] {
  const [x, weightsLayer, weightsIter, bias, weightsPeephole, scales, lengths, ...initial] = operands;
  const { directions } = layer;
  const reordered = (tensor: Node): Node => (isBatchFirst ? transpose(tensor, [1, 0, 2]) : tensor);
  expectRank('X', x, 3);
  const srcLayer = reordered(x);
  const [steps, batch, channels] = srcLayer.shape;
  const hidden = checkInteger('hidden_size', extent.concrete(weightsIter.shape[4]), 1);
  expectShape('W', weightsLayer, weightsIter.shape.with(2, channels));
  expectShape('R', weightsIter, weightsIter.shape.with(2, hidden));
  for (const vector of [bias, weightsPeephole]) {
    if (vector) expectShape('B and P', vector, [1, directions, vector.shape[2], hidden]);
  }
  const stateShape = isBatchFirst ? [batch, directions, hidden] : [directions, batch, hidden];
  const [srcIter, srcIterC] = initial.map(
    (state) =>
      state && reshape(reordered(expectShape('the initial state', state, stateShape)), [1, directions, batch, hidden]),
  );
  const tensors = {
    srcLayer,
    weightsLayer,
    bias,
    weightsPeephole,
    srcIter,
    srcIterC,
    ...recurrentWeights(weightsIter, scales, kind),
  };
  const listed = lengths ? entriesOf('sequence_lens', expectShape('sequence_lens', lengths, [batch])) : [];
  const [outputs, ...states] = runSequences(layer, tensors, listed);
  return [
    transpose(reshape(outputs, [steps, batch, directions, hidden]), isBatchFirst ? [1, 0, 2, 3] : [0, 2, 1, 3]),
    ...states.map((state) =>
      transpose(reshape(state, [batch, directions, hidden]), isBatchFirst ? [0, 1, 2] : [1, 0, 2]),
    ),
  ];
}

const SCHEMA = [
  ...['X', 'W', 'R'].map(floats),
  ...[
    ...['B', 'P', 'R_scale'].map(floats),
    knownIntegers('sequence_lens'),
    floats('initial_h'),
    floats('initial_c'),
  ].map(optional),
];

/** With `factors`, which broadcast to [D, G * H], R holds integers of up to 8 bits that stand to be multiplied by them. */
function recurrent(kind: Kind): (node: OnnxNode, factors?: Value) => Value[] {
  return (node, factors) => {
    const [layer, isBatchFirst] = [layerOf(node, kind), node.flag('layout')];
    const hasMemory = layer.algorithm === 'vanilla_lstm';
    const [source, , , , lengths, state, cellState] = node.inputsUpTo(hasMemory ? 8 : 6);
    return node.lower(SCHEMA, (operands) => lowerLayer(layer, kind, isBatchFirst, operands), {
      count: hasMemory ? 3 : 2,
      operands: [
        source,
        ...preparedWeights(node, layer, kind, factors ? 'bf16' : 'f32'),
        factors,
        lengths,
        state,
        cellState,
      ],
    });
  };
}

export const RECURRENT_IMPORTERS = {
  GRU: recurrent({
    gates: [0, 1, 2],
    activations: 'sigmoid,tanh',
    algorithmOf: (node) => (node.flag('linear_before_reset') ? 'lbr_gru' : 'vanilla_gru'),
  }),
  LSTM: recurrent({
    gates: [0, 2, 3, 1],
    activations: 'sigmoid,tanh,tanh',
    algorithmOf: (node) => (node.flag('input_forget') ? node.refuse('input_forget') : 'vanilla_lstm'),
  }),
  RNN: recurrent({ gates: [0], algorithmOf: () => 'vanilla_rnn' }),
} satisfies Importers;
