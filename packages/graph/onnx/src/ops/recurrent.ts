// Importers of RNN, GRU and LSTM, as one layer of the primitives' recurrent network.
import { checkInteger, type DataType } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  concat,
  createNode,
  entriesOf,
  expand,
  floats,
  knownIntegers,
  type Node,
  optional,
  removeAxes,
  reshape,
  slice,
  transpose,
} from '@tsdnn/graph/lowering';
import {
  type Extent,
  extent,
  lowerRnn,
  type RnnActivation,
  type RnnAlgorithm,
  type RnnDirection,
  type RnnNetwork,
  rnnWeightsLayout,
  slice as sliceView,
  type View,
} from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { add, expectRank, expectShape, filled, padded, partOf } from './nodes.js';

/** Every step is a launch or more, and so is every step of each item if their lengths differ. */
const MAX_STEPS = 2 ** 16;

const DIRECTIONS = { forward: 'left2right', reverse: 'right2left', bidirectional: 'bidirectional_concat' } as const;
const ACTIVATIONS: Readonly<Record<string, RnnActivation>> = { tanh: 'tanh', relu: 'relu', sigmoid: 'logistic' };

interface Kind {
  /** ONNX's position of each of the cell's gates. */
  readonly gates: readonly number[];
  /** The activations that the cell has built in, if it has. */
  readonly activations?: string;
  algorithmOf(node: OnnxNode): RnnAlgorithm;
}

interface Layer {
  readonly algorithm: RnnAlgorithm;
  readonly activation: RnnActivation;
  readonly direction: RnnDirection;
  readonly directions: number;
}

/** With the shapes of the primitives' tensors of these names. */
type Tensors = Record<'srcLayer' | 'weightsLayer' | 'weightsIter', Node> &
  Record<'bias' | 'srcIter' | 'srcIterC' | 'weightsPeephole' | 'weightsIterFactors', Node | undefined>;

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

/** [steps + 2, N, D * H]: the outputs, and then the last state and cell state. */
function runLayer({ directions, ...layer }: Layer, tensors: Tensors): Node {
  const [length, batch, channels] = tensors.srcLayer.shape;
  const [steps, hidden] = [length, tensors.weightsIter.shape[4]].map(extent.concrete);
  const hasMemory = layer.algorithm === 'vanilla_lstm';
  const network: RnnNetwork = {
    ...layer,
    ...{
      layers: 1,
      steps,
      batch,
      projects: false,
      sourceChannels: checkInteger('the size of an input', extent.concrete(channels), 1),
    },
    ...{ initialChannels: hidden, gateChannels: hidden, stateChannels: hidden },
  };
  const given = Object.entries(tensors).filter((entry): entry is [string, Node] => entry[1] !== undefined);
  const stateAt = (results: View, step: number): View => {
    const { strides, ...row } = sliceView(results, 0, step, 1);
    return {
      ...row,
      shape: [1, directions, batch, hidden],
      strides: [0, extent.multiply(strides[2], hidden), strides[1], strides[2]],
    };
  };
  return createNode(
    {
      kind: 'lowered',
      layouts: given.map(([name, { dtype }]) =>
        name === 'weightsLayer' || name === 'weightsIter'
          ? (engine, shape) => rnnWeightsLayout(engine, 'f32', shape, dtype)
          : undefined,
      ),
      lower: (program, views, results) =>
        lowerRnn(program, network, {
          ...(Object.fromEntries(given.map(([name], at) => [name, views[at]])) as Record<keyof Tensors, View>),
          dstLayer: sliceView(results, 0, 0, steps),
          dstIter: stateAt(results, steps),
          dstIterC: hasMemory ? stateAt(results, steps + 1) : undefined,
        }),
    },
    given.map(([, node]) => node),
    'f32',
    [steps + 1 + Number(hasMemory), batch, directions * hidden],
  );
}

/** The outputs and then the last states, for sequences of the given lengths. An empty one gives zeros. */
function runSequences(layer: Layer, tensors: Tensors, lengths: readonly Extent[]): Node[] {
  const [steps, batch] = tensors.srcLayer.shape;
  const states = layer.algorithm === 'vanilla_lstm' ? [0, 1] : [0];
  const width = extent.multiply(tensors.weightsIter.shape[4], layer.directions);
  const run = (first: number, count: Extent, given: Extent): Node[] => {
    const length = checkInteger('sequence_lens', extent.concrete(given), 0, extent.concrete(steps));
    const [srcIter, srcIterC] = [tensors.srcIter, tensors.srcIterC].map(
      (state) => state && slice(state, 2, first, count),
    );
    const srcLayer = slice(slice(tensors.srcLayer, 1, first, count), 0, 0, length);
    const all =
      length === 0
        ? filled(0, 'f32', [states.length, count, width])
        : runLayer(layer, { ...tensors, srcLayer, srcIter, srcIterC });
    return [padded(slice(all, 0, 0, length), 0, steps, 0), ...states.map((at) => slice(all, 0, length + at, 1))];
  };
  const isUniform = lengths.every((length) => extent.same(length, lengths[0]));
  checkInteger('the number of steps', extent.concrete(steps) * (isUniform ? 1 : lengths.length), 0, MAX_STEPS);
  if (isUniform) return run(0, batch, lengths[0] ?? steps);
  const items = lengths.map((length, item) => run(item, 1, length));
  return items[0].map((_, output) =>
    concat(
      items.map((item) => item[output]),
      1,
    ),
  );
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
function recurrent(kind: Kind): (node: OnnxNode, factors?: Value) => Value[] {
  return (node, factors) => {
    const [layer, isBatchFirst] = [layerOf(node, kind), node.flag('layout')];
    const { directions } = layer;
    const hasMemory = layer.algorithm === 'vanilla_lstm';
    // These are ops of their own, so that they run once if the weights are constants.
    const prepared = (
      at: number,
      name: string,
      prepare: (x: Node) => Node,
      dtype: DataType = 'f32',
    ): Value | undefined =>
      node.inputs[at] &&
      node.lower([floats(name)], ([x]) => prepare(x), { operands: [node.inputs[at]], types: [dtype] })[0];
    const matrices = (at: number, name: string, dtype?: DataType): Value | undefined =>
      prepared(
        at,
        name,
        (x) => {
          expectRank(name, x, 3);
          return transpose(byGate(name, x, directions, kind.gates), [0, 1, 4, 2, 3]);
        },
        dtype,
      );
    const [source, , , , lengths, ...states] = node.inputsUpTo(hasMemory ? 8 : 6);
    const bias = prepared(3, 'B', (x) => biasOf(x, layer, kind.gates));
    const peephole = prepared(7, 'P', (x) => byGate('P', x, directions, [0, 2, 1]));
    const timeFirst = (x: Node): Node => (isBatchFirst ? transpose(x, [1, 0, 2]) : x);
    const lower = ([
      x,
      weightsLayer,
      weightsIter,
      scales,
      bias,
      weightsPeephole,
      lens,
      ...initial
    ]: readonly Node[]): Node[] => {
      expectRank('X', x, 3);
      const [steps, batch, channels] = timeFirst(x).shape;
      const hidden = checkInteger('hidden_size', extent.concrete(weightsIter.shape[4]), 1);
      expectShape('W', weightsLayer, weightsIter.shape.with(2, channels));
      expectShape('R', weightsIter, weightsIter.shape.with(2, hidden));
      for (const vector of [bias, weightsPeephole])
        if (vector) expectShape('B and P', vector, [1, directions, vector.shape[2], hidden]);
      const [srcIter, srcIterC] = initial.map((state) => {
        const shape = isBatchFirst ? [batch, directions, hidden] : [directions, batch, hidden];
        return (
          state && reshape(timeFirst(expectShape('the initial state', state, shape)), [1, directions, batch, hidden])
        );
      });
      const columns = [directions, kind.gates.length * hidden];
      if (scales) expectShape('R_scale', scales, scales.shape[1] === 1 ? [directions, 1] : columns);
      const tensors = {
        ...{ srcLayer: timeFirst(x), weightsLayer, bias, weightsPeephole, srcIter, srcIterC },
        // Every step reads them all, so they stay as narrow as they came.
        weightsIter: scales && weightsIter.op.kind === 'cast' ? weightsIter.inputs[0] : weightsIter,
        weightsIterFactors: scales && byGate('R_scale', expand(scales, columns), directions, kind.gates),
      };
      const listed = lens ? entriesOf('sequence_lens', expectShape('sequence_lens', lens, [batch])) : [];
      return runSequences(layer, tensors, listed).map((rows, at) => {
        const cut = reshape(rows, [at === 0 ? steps : 1, batch, directions, hidden]);
        const ordered = transpose(cut, !isBatchFirst ? [0, 2, 1, 3] : at === 0 ? [1, 0, 2, 3] : [0, 1, 2, 3]);
        return at === 0 ? ordered : removeAxes(ordered, [0]);
      });
    };
    const extras = [
      floats('R_scale'),
      floats('B'),
      floats('P'),
      knownIntegers('sequence_lens'),
      floats('initial_h'),
      floats('initial_c'),
    ];
    const operands = [
      source,
      matrices(1, 'W'),
      matrices(2, 'R', factors && 'bf16'),
      factors,
      bias,
      peephole,
      lengths,
      ...states.slice(0, 2),
    ];
    return node.lower([...['X', 'W', 'R'].map(floats), ...extras.map(optional)], lower, {
      count: hasMemory ? 3 : 2,
      operands,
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
