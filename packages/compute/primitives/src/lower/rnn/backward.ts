// The backward direction of a recurrent network. Each step finds the gradients of its sums, by differentiating the
// cell at the sums that the workspace holds. The weights' gradients are then one product over all steps of a layer.
import { apply, constant, type Expression, RESULT, reduce } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { permute, slice, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerReduce } from '../elementwise.js';
import { lowerMatmul } from '../matmul.js';
import { type CellOutput, PEEPHOLE_GATES, type Stage } from './cells.js';
import { differentiate } from './differentiate.js';
import {
  allSteps,
  asChannelwise,
  asStep,
  at,
  CHANNEL,
  countTo,
  GATE,
  historyIn,
  historySizes,
  inputsOf,
  inTimeOrder,
  type Network,
  outputsOf,
  part,
  sequence,
  sharesOf,
  stepLike,
} from './network.js';
import { Pass, type RnnParameters, type Write } from './pass.js';
import { asMatrices, backwardMatrices } from './weights.js';

export interface RnnGradientTensors extends RnnParameters {
  readonly workspace: View;
  readonly diffDstLayer: View;
  readonly diffDstIter?: View;
  readonly diffDstIterC?: View;
  readonly diffSrcLayer: View;
  readonly diffSrcIter?: View;
  readonly diffSrcIterC?: View;
  readonly diffAttention?: View;
  readonly diffWeightsLayer: View;
  readonly diffWeightsIter: View;
  readonly diffWeightsPeephole?: View;
  readonly diffWeightsProjection?: View;
  readonly diffBias?: View;
}

/** The gradients of the weights and the bias are added to what those tensors hold, unless it `overwrites`. */
export function lowerRnnBackward(
  program: ProgramBuilder,
  network: Network,
  tensors: RnnGradientTensors,
  overwrites: boolean,
): void {
  new BackwardPass(program, network, tensors, overwrites).lower();
}

/** Sequences. Those of the peephole and the attention are each point's share, which a reduction then sums. */
type Gradients = Readonly<Record<CellOutput | 'source' | 'sums' | 'peephole' | 'attention', View>>;

class BackwardPass extends Pass {
  private readonly gradients: Gradients;

  constructor(
    program: ProgramBuilder,
    network: Network,
    private readonly tensors: RnnGradientTensors,
    private readonly overwrites: boolean,
  ) {
    super(program, network, historyIn(tensors.workspace.buffer, network), tensors);
    const { layers, steps, gateChannels } = network;
    const sizes = historySizes(network);
    this.gradients = {
      source: sequence(program, network, sizes.source),
      state: sequence(program, network, sizes.state),
      memory: sequence(program, network, [layers, 1, 1, gateChannels]),
      inner: sequence(program, network, [1, 1, 1, gateChannels]),
      sums: sequence(program, network, [1, steps, this.cell.sums, gateChannels]),
      peephole: sequence(program, network, [1, steps, PEEPHOLE_GATES, gateChannels]),
      attention: sequence(program, network, [layers, steps, 1, gateChannels]),
    };
  }

  lower(): void {
    const { program, network, history, gradients, tensors } = this;
    const { layers, steps } = network;
    const ofInput = backwardMatrices(program, tensors.weightsLayer);
    const ofState = backwardMatrices(program, tensors.weightsIter);
    const projection = tensors.weightsProjection && backwardMatrices(program, tensors.weightsProjection);
    this.start();

    const addLayer = (layer: Extent, input: View, diffInput: View): void => {
      if (tensors.diffDstIter) {
        const last = at(stepLike(tensors.diffDstIter, gradients.state, steps), layer);
        this.writeSum(last, [last, at(asStep(tensors.diffDstIter), layer)]);
      }
      program.addLoop(steps, countTo(steps).reverse(), (step) => {
        if (projection) {
          const diffState = at(outputsOf(network, at(gradients.state, layer)), step);
          lowerMatmul(program, diffState, at(projection, layer), at(gradients.inner, 0, 0));
        }
        for (const stage of this.cell.stages.toReversed()) this.addStage(stage, at(ofState, layer), layer, step);
      });
      const diffSums = allSteps(at(gradients.sums, 0));
      this.addParameterGradients(layer, allSteps(input), diffSums);
      this.multiplyBack(part(diffSums, GATE, 0, this.cell.gates), at(ofInput, layer), allSteps(diffInput));
    };
    program.addLoop(layers, countTo(layers).slice(1).reverse(), (layer) => {
      const below = (states: View): View => outputsOf(network, at(states, extent.subtract(layer, 1)));
      addLayer(layer, below(history.state), below(gradients.state));
    });
    program.addLoop(layers, [0], (layer) => addLayer(layer, at(history.source, 0), at(gradients.source, 0)));
    this.finish();
  }

  private start(): void {
    const { network, gradients } = this;
    const { diffDstLayer, diffDstIterC } = this.tensors;
    const shares = sharesOf(network, diffDstLayer);
    const top = outputsOf(network, at(gradients.state, network.layers - 1));
    for (const [index, target] of inTimeOrder(network, top).entries()) this.writeSum(target, [shares[index]]);
    this.write([slice(gradients.state, 1, 0, 1), constant(0)]);
    if (this.cell.hasMemory)
      this.write([gradients.memory, diffDstIterC ? this.read(asStep(diffDstIterC)) : constant(0)]);
  }

  private addStage(stage: Stage, weights: View, layer: Extent, step: Extent): void {
    const { network, gradients } = this;
    const here = (name: keyof Gradients, gate = 0): View => part(at(gradients[name], layer, step), GATE, gate);
    const diffState = at(inputsOf(network, at(gradients.state, layer)), step);
    const diffOutput = (name: CellOutput): View => {
      if (name !== 'state') return here(name);
      return network.projects ? here('inner') : at(outputsOf(network, at(gradients.state, layer)), step);
    };
    const inputs = this.cellInputs(layer, step);
    const targets = new Map<Expression, View>(inputs.sums.map((sum, gate) => [sum, here('sums', gate)]));
    for (const [gate, weight] of inputs.peephole?.entries() ?? []) targets.set(weight, here('peephole', gate));
    if (inputs.attention) targets.set(inputs.attention, here('attention'));
    if (this.cell.hasMemory) targets.set(inputs.memory, here('memory'));
    if (this.cell.keepsState) targets.set(inputs.state, diffState);

    const outputs = Object.entries(stage.compute(inputs, network.activation));
    const seeds = new Map(outputs.map(([name, value]) => [value, this.read(diffOutput(name as CellOutput))]));
    const found = differentiate(seeds, new Set(targets.keys()));
    const writes = [...targets].flatMap(([variable, target]): Write[] => {
      const gradient = found.get(variable);
      // The state is also the input of the layer above, whose gradient is there already.
      return gradient ? [[target, target === diffState ? apply('add', [gradient, this.read(target)]) : gradient]] : [];
    });
    this.write(...writes);

    for (const { source, gate, count, sum } of stage.products) {
      const diffSums = part(at(gradients.sums, layer, step), GATE, sum, count);
      const target = source === 'state' ? diffState : here('inner');
      const value = source === 'state' ? apply('add', [RESULT, this.read(target)]) : RESULT;
      this.multiplyBack(diffSums, part(weights, GATE, gate, count), target, value);
    }
  }

  /** Takes [D, G, rows, H] through transposed weights [D, G, H, I], with one sum over the gates and their channels. */
  private multiplyBack(diffSums: View, weights: View, target: View, value: Expression = RESULT): void {
    const depth = extent.multiply(weights.shape[1], weights.shape[2]);
    const joined = (view: View, axis: number): View => ({ ...view, shape: view.shape.with(GATE, 1).with(axis, depth) });
    lowerMatmul(this.program, joined(diffSums, 3), joined(weights, 2), target, value);
  }

  private addParameterGradients(layer: Extent, input: View, diffSums: View): void {
    const { network, history, gradients, tensors } = this;
    const multiply = (source: View, diffResult: View, diffWeights: View, gate = 0): void => {
      const target = part(at(asMatrices(diffWeights), layer), GATE, gate, diffResult.shape.at(GATE));
      lowerMatmul(this.program, permute(source, [0, 1, 3, 2]), diffResult, target, this.accumulated(RESULT, target));
    };
    const sumRows = (rows: View, diffParameter: View): void => {
      const target = at(asChannelwise(diffParameter), layer, 0);
      const value = this.accumulated(reduce('sum', this.read(rows)), target, rows.shape);
      lowerReduce(this.program, rows.shape, [2], target, value);
    };
    const sources = {
      state: allSteps(inputsOf(network, at(history.state, layer))),
      inner: allSteps(at(history.inner, layer)),
    };
    multiply(input, part(diffSums, GATE, 0, this.cell.gates), tensors.diffWeightsLayer);
    for (const { source, gate, count, sum } of this.cell.stages.flatMap((stage) => stage.products)) {
      multiply(sources[source], part(diffSums, GATE, sum, count), tensors.diffWeightsIter, gate);
    }
    if (tensors.diffWeightsProjection) {
      multiply(sources.inner, allSteps(outputsOf(network, at(gradients.state, layer))), tensors.diffWeightsProjection);
    }
    if (tensors.diffWeightsPeephole) sumRows(allSteps(at(gradients.peephole, 0)), tensors.diffWeightsPeephole);
    if (tensors.diffBias) sumRows(diffSums, tensors.diffBias);
  }

  private accumulated(gradient: Expression, target: View, space?: readonly Extent[]): Expression {
    return this.overwrites ? gradient : apply('add', [gradient, this.read(target, space)]);
  }

  private finish(): void {
    const { program, network, gradients } = this;
    const { diffSrcLayer, diffSrcIter, diffSrcIterC, diffAttention } = this.tensors;
    this.writeSum(diffSrcLayer, inTimeOrder(network, at(gradients.source, 0)));
    if (diffSrcIter) this.writeSum(asStep(diffSrcIter), [stepLike(diffSrcIter, gradients.state, 0)]);
    if (diffSrcIterC) this.writeSum(asStep(diffSrcIterC), [gradients.memory]);
    if (!diffAttention) return;
    const { shape } = gradients.attention;
    const sums = sequence(program, network, [1, network.steps, 1, 1]);
    lowerReduce(program, shape, [0, shape.length + CHANNEL], sums, reduce('sum', this.read(gradients.attention)));
    this.writeSum(diffAttention, inTimeOrder(network, at(sums, 0)));
  }
}
