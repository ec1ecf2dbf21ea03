// One layer of the primitives' recurrent network as nodes, over sequences of any lengths.
import { checkInteger, type DataType, type Engine } from '@tsdnn/core';
import { concat, createNode, type Node, slice } from '@tsdnn/graph/lowering';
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
import { filled, padded } from './nodes.js';

/** Every step is a launch or more, and so is every step of each item if their lengths differ. */
const MAX_STEPS = 2 ** 16;

/** With narrower vectors, widening weights in each step takes longer than reading them as f32. */
const LEAST_WIDENING_VECTOR_BYTES = 32;

export interface Layer {
  readonly algorithm: RnnAlgorithm;
  readonly activation: RnnActivation;
  readonly direction: RnnDirection;
  readonly directions: number;
}

/** With the shapes of the primitives' tensors of these names. */
export type Tensors = Record<'srcLayer' | 'weightsLayer' | 'weightsIter', Node> &
  Record<'bias' | 'srcIter' | 'srcIterC' | 'weightsPeephole' | 'weightsIterFactors', Node | undefined>;

function packedTypeOf({ capabilities }: Engine, dtype: DataType): DataType {
  return capabilities.schedule === 'vector' && capabilities.vectorBytes < LEAST_WIDENING_VECTOR_BYTES ? 'f32' : dtype;
}

/** [rows, N, D * H]: a row for each step's output, one for the last state, and one for an LSTM's last cell state. */
function runLayer({ directions, ...layer }: Layer, tensors: Tensors): Node {
  const [length, batch, channels] = tensors.srcLayer.shape;
  const [steps, hidden] = [length, tensors.weightsIter.shape[4]].map(extent.concrete);
  const hasMemory = layer.algorithm === 'vanilla_lstm';
  const network: RnnNetwork = {
    ...layer,
    layers: 1,
    steps,
    batch,
    projects: false,
    sourceChannels: checkInteger('the size of an input', extent.concrete(channels), 1),
    initialChannels: hidden,
    gateChannels: hidden,
    stateChannels: hidden,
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
          ? (engine, shape) => rnnWeightsLayout(engine, 'f32', shape, packedTypeOf(engine, dtype))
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
export function runSequences(layer: Layer, tensors: Tensors, lengths: readonly Extent[]): Node[] {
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
