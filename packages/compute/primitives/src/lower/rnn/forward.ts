// The forward direction of a recurrent network. For each layer, one product takes the inputs of all steps to the gates;
// then each step adds the products of its state, and runs the cell.
import { apply, constant, type Expression, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerMatmul, lowerMatmulInto } from '../matmul.js';
import type { CellOutput, Stage } from './cells.js';
import {
  asChannelwise,
  asStep,
  at,
  CHANNEL,
  countTo,
  GATE,
  type History,
  historyIn,
  historySizes,
  inTimeOrder,
  type Network,
  outputsOf,
  part,
  reversalsOf,
  sequence,
  sharesOf,
  spread,
  stepLike,
} from './network.js';
import { Pass, type RnnParameters, type Write } from './pass.js';
import { forwardMatrices, type ProductReader, quantizedProducts } from './weights.js';

/** With oneDNN's shapes. States are kept in the type of `srcLayer`. */
export interface RnnTensors extends RnnParameters {
  readonly srcLayer: View;
  readonly srcIter?: View;
  readonly srcIterC?: View;
  readonly bias?: View;
  /** With `quantization`: what the weights were multiplied by. They broadcast to [G, H] and to [C]. */
  readonly weightsScales?: View;
  readonly weightsProjectionScales?: View;
  /** Without `quantization`: what each column of `weightsIter` stands to be multiplied by. They are [L, D, G, H]. */
  readonly weightsIterFactors?: View;
  readonly dstLayer: View;
  readonly dstIter?: View;
  readonly dstIterC?: View;
  /** For training: `workspaceLength` dense f32 elements. */
  readonly workspace?: View;
}

export function lowerRnn(program: ProgramBuilder, network: Network, tensors: RnnTensors): void {
  new ForwardPass(program, network, tensors).lower();
}

interface Weights {
  readonly matrices: View;
  readonly readProduct: ProductReader;
}

/** What the steps work on: the workspace's own tensors where it has them in the right type, and temporaries. */
function workingHistory(program: ProgramBuilder, network: Network, { srcLayer }: RnnTensors, saved?: History): History {
  const sizes = historySizes(network);
  const factor = (name: 'source' | 'state' | 'inner', size = sizes[name]): View =>
    saved?.[name].dtype === srcLayer.dtype ? saved[name] : sequence(program, network, size, srcLayer.dtype);
  const [layers, steps, sums, channels] = sizes.sums;
  return {
    source: factor('source'),
    state: factor('state'),
    inner: factor('inner', [1, 1, 1, channels]),
    memory: saved?.memory ?? sequence(program, network, [layers, 1, 1, channels]),
    sums: saved?.sums ?? sequence(program, network, [1, steps, sums, channels]),
  };
}

class ForwardPass extends Pass {
  private readonly bias: View | undefined;

  constructor(
    program: ProgramBuilder,
    network: Network,
    private readonly tensors: RnnTensors,
    private readonly saved: History | undefined = tensors.workspace && historyIn(tensors.workspace.buffer, network),
  ) {
    super(program, network, workingHistory(program, network, tensors, saved), tensors);
    this.bias = tensors.bias && asChannelwise(tensors.bias);
  }

  lower(): void {
    const { program, network, history, tensors } = this;
    const { layers, steps } = network;
    const ofInput = this.prepare(tensors.weightsLayer, tensors.weightsScales);
    const ofState = this.prepare(tensors.weightsIter, tensors.weightsScales, tensors.weightsIterFactors);
    const projection =
      tensors.weightsProjection && this.prepare(tensors.weightsProjection, tensors.weightsProjectionScales);
    this.start('state', tensors.srcIter, network.initialChannels);
    if (this.cell.hasMemory) this.start('memory', tensors.srcIterC, network.gateChannels);

    const addLayer = (layer: Extent, input: View): void => {
      const sums = part(at(history.sums, layer), GATE, 0, this.cell.gates);
      const value = this.biased(ofInput.readProduct(sums.shape, layer, 0, this.cell.gates), sums, layer, 0);
      lowerMatmul(program, input, at(ofInput.matrices, layer), sums, value);
      program.addLoop(steps, countTo(steps), (step) => {
        for (const stage of this.cell.stages) this.addStage(stage, ofState, layer, step);
        if (projection) this.addProjection(projection, layer, step);
      });
    };
    const below = (layer: Extent): View => outputsOf(network, at(history.state, extent.subtract(layer, 1)));
    const source = this.source();
    program.addLoop(layers, [0], (layer) => addLayer(layer, source));
    program.addLoop(layers, countTo(layers).slice(1), (layer) => addLayer(layer, below(layer)));
    this.finish(below(layers));
  }

  private prepare(weights: View, scales: View | undefined, factors?: View): Weights {
    const { program, network } = this;
    const { quantization } = network;
    const matrices = forwardMatrices(
      program,
      this.tensors.srcLayer.dtype,
      weights,
      extent.multiply(network.steps, network.batch),
    );
    if (quantization && scales) {
      return { matrices, readProduct: quantizedProducts(program, matrices, scales, quantization) };
    }
    const readProduct: ProductReader = (space, layer, gate, count) =>
      factors
        ? apply('mul', [RESULT, this.read(part(at(asChannelwise(factors), layer, 0), GATE, gate, count), space)])
        : RESULT;
    return { matrices, readProduct };
  }

  /** The writes of a value to a part of the history, and to the workspace if that is another tensor. */
  private keep(name: keyof History, select: (whole: View) => View, value: Expression): Write[] {
    const targets = new Set([this.history[name], (this.saved ?? this.history)[name]]);
    return [...targets].map((whole) => [select(whole), value]);
  }

  private start(name: 'state' | 'memory', given: View | undefined, channels: number): void {
    const like = part(this.history[name], CHANNEL, 0, channels);
    const value = given ? this.read(asStep(given)) : constant(0);
    this.write(...this.keep(name, (whole) => stepLike(like, whole, 0), value));
  }

  /** The input of the first layer. `srcLayer` serves as it is if its rows are evenly spaced, and in order. */
  private source(): View {
    const { network, history } = this;
    const { srcLayer } = this.tensors;
    const [stepStride, sampleStride, channelStride] = srcLayer.strides;
    const isEven = extent.same(stepStride, extent.multiply(sampleStride, network.batch)) && channelStride === 1;
    if (isEven && network.direction === 'left2right' && !this.saved) return spread(srcLayer, 5, [0, 3, 4]);
    for (const direction of reversalsOf(network).keys()) {
      const own = (whole: View): View => inTimeOrder(network, at(whole, 0))[direction];
      this.write(...this.keep('source', own, this.read(srcLayer)));
    }
    return at(history.source, 0);
  }

  /** `value` over the axes of `sums`, plus their bias, which starts at the gate `first`. */
  private biased(value: Expression, { shape }: View, layer: Extent, first: number): Expression {
    if (!this.bias) return value;
    return apply('add', [value, this.read(part(at(this.bias, layer, 0), GATE, first, shape.at(GATE)), shape)]);
  }

  private addStage(stage: Stage, { matrices, readProduct }: Weights, layer: Extent, step: Extent): void {
    const { network, history } = this;
    const inputs = this.cellInputs(layer, step);
    const results = (sums: readonly Expression[]): Write[] =>
      Object.entries(stage.compute({ ...inputs, sums }, network.activation)).flatMap(([name, value]) =>
        this.keepOutput(name === 'state' && network.projects ? 'inner' : (name as CellOutput), layer, step, value),
      );
    for (const product of stage.products) {
      const { gate, count, sum } = product;
      const source = part(at(history[product.source], layer, step), CHANNEL, 0, network.initialChannels);
      const sums = part(at(history.sums, layer, step), GATE, sum, count);
      const result = readProduct(sums.shape, layer, gate, count);
      const total =
        sum < this.cell.gates ? apply('add', [result, this.read(sums)]) : this.biased(result, sums, layer, sum);
      const weights = part(at(matrices, layer), GATE, gate, count);
      // A point of a product with a single gate has all that the cell needs, which then becomes its epilogue.
      const isFused = count === 1 && product === stage.products.at(-1);
      const writes: Write[] = isFused ? results(inputs.sums.with(sum, total)) : [];
      if (!isFused || this.saved) writes.push([sums, total]);
      this.multiply(source, weights, writes);
      if (isFused) return;
    }
    this.write(...results(inputs.sums));
  }

  private addProjection({ matrices, readProduct }: Weights, layer: Extent, step: Extent): void {
    const inner = at(this.history.inner, layer, step);
    const value = readProduct(inner.shape.with(CHANNEL, this.network.stateChannels), layer, 0, 1);
    this.multiply(inner, at(matrices, layer), this.keepOutput('state', layer, step, value));
  }

  private keepOutput(name: CellOutput, layer: Extent, step: Extent, value: Expression): Write[] {
    const { stateChannels, gateChannels } = this.network;
    const position = name === 'inner' ? step : extent.add(step, 1);
    const channels = name === 'state' ? stateChannels : gateChannels;
    return this.keep(name, (whole) => part(at(whole, layer, position), CHANNEL, 0, channels), value);
  }

  private multiply(source: View, weights: View, writes: readonly Write[]): void {
    const stored = writes.map((write) => this.encode(write));
    lowerMatmulInto(this.program, source, weights, stored);
  }

  private finish(top: View): void {
    const { network, history } = this;
    const { dstLayer, dstIter, dstIterC } = this.tensors;
    const outputs = inTimeOrder(network, top);
    if (network.direction === 'bidirectional_sum') this.writeSum(dstLayer, outputs);
    else for (const [index, share] of sharesOf(network, dstLayer).entries()) this.writeSum(share, [outputs[index]]);
    if (dstIter) this.writeSum(asStep(dstIter), [stepLike(dstIter, history.state, network.steps)]);
    if (dstIterC) this.writeSum(asStep(dstIterC), [stepLike(dstIterC, history.memory, network.steps)]);
  }
}
