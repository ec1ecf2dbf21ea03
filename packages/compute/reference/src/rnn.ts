// Recurrent networks, forward and backward. Samples do not depend on each other, so each is computed when it is needed.
import { type DataType, elementCount, type Shape } from '@tsdnn/core';
import { remembered } from './arithmetic.js';
import { formatOf, roundTo } from './encoding.js';
import { type Parameters, type RnnActivation, type RnnAlgorithm, type Step, step, type Vector } from './rnn-cell.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor } from './tensor.js';

/**
 * Errors feed back through the steps, so that a bound for each element would soon accept anything. A result may be off
 * by this part of the largest of its kind, given weights that do not amplify errors.
 */
const RELATIVE_ERROR = 2e-5;

/** A state that rounds the other way at a tie changes all later ones, by up to about this many of its type's steps. */
const ROUNDING_STEPS = 3;

/** With oneDNN's shapes. All tensors hold real values, also those that a primitive takes as integers. */
export interface RnnOptions {
  readonly algorithm: RnnAlgorithm;
  readonly activation?: RnnActivation;
  readonly direction?: 'left2right' | 'right2left' | 'bidirectional_concat' | 'bidirectional_sum';
  readonly srcLayer: Tensor;
  readonly srcIter?: Tensor;
  readonly srcIterC?: Tensor;
  readonly attention?: Tensor;
  readonly weightsLayer: Tensor;
  readonly weightsIter: Tensor;
  readonly weightsPeephole?: Tensor;
  readonly weightsProjection?: Tensor;
  readonly bias?: Tensor;
  /** The type that states are rounded to, after `real * scale + shift`. Default: none. */
  readonly states?: { readonly dtype: DataType; readonly scale?: number; readonly shift?: number };
  /** A type that the products may round their factors to, as under `fpmath`. Default: none. */
  readonly factorType?: DataType;
}

export interface RnnBackwardOptions extends RnnOptions {
  readonly diffDstLayer: Tensor;
  readonly diffDstIter?: Tensor;
  readonly diffDstIterC?: Tensor;
}

/** The innermost `length` elements at a row-major position among such runs. Zeros, for a tensor that is absent. */
function runOf(tensor: Tensor | undefined, position: number, length: number): Vector {
  return new Float64Array(length).map((_, at) => tensor?.data[position * length + at] ?? 0);
}

class Network {
  readonly steps: number;
  readonly batch: number;
  readonly layers: number;
  readonly directions: number;
  readonly channels: number;
  readonly stateChannels: number;
  readonly biasShape: Shape;
  /** By layer and direction. */
  readonly parameters: Parameters[];

  constructor(private readonly options: RnnOptions) {
    const { algorithm, srcLayer, weightsLayer, weightsIter, weightsPeephole, weightsProjection, bias } = options;
    checkTensors({ srcLayer, weightsLayer, weightsIter, weightsPeephole, weightsProjection, bias });
    [this.steps, this.batch] = srcLayer.shape;
    [this.layers, this.directions, , , this.channels] = weightsLayer.shape;
    this.stateChannels = weightsProjection?.shape[3] ?? this.channels;
    const biasGates = weightsLayer.shape[3] + Number(algorithm.startsWith('lbr'));
    this.biasShape = [this.layers, this.directions, biasGates, this.channels];
    this.parameters = Array.from({ length: this.layers * this.directions }, (_, position) => {
      const own = (tensor: Tensor): Vector => runOf(tensor, position, elementCount(tensor.shape.slice(2)));
      return {
        weightsLayer: own(weightsLayer),
        weightsIter: own(weightsIter),
        bias: runOf(bias, position, biasGates * this.channels),
        ...(weightsPeephole && { weightsPeephole: own(weightsPeephole) }),
        ...(weightsProjection && { weightsProjection: own(weightsProjection) }),
      };
    });
  }

  /** The times, in the order in which a direction visits them. */
  times(direction: number): number[] {
    const times = [...Array(this.steps).keys()];
    return direction === 1 || this.options.direction === 'right2left' ? times.reverse() : times;
  }

  /** For each layer, its steps by time, and its last states. */
  run(sample: number, direction: number): { byTime: Step[]; state: Vector; memory: Vector }[] {
    const {
      algorithm,
      activation = 'tanh',
      srcLayer,
      srcIter,
      srcIterC,
      attention,
      weightsIter,
      states,
    } = this.options;
    const { dtype = 'f64', scale = 1, shift = 0 } = states ?? {};
    const round = (value: number): number =>
      dtype === 'f32' || dtype === 'f64' ? value : (roundTo(dtype, value * scale + shift) - shift) / scale;
    const kind = { algorithm, activation, channels: this.channels, gates: weightsIter.shape[3], round };
    let inputs = this.times(0).map((_, time) => runOf(srcLayer, time * this.batch + sample, srcLayer.shape[2]));
    return Array.from({ length: this.layers }, (_, layer) => {
      const position = layer * this.directions + direction;
      const cell = { ...kind, ...this.parameters[position] };
      let state: Vector = runOf(srcIter, position * this.batch + sample, weightsIter.shape[2]).map(round);
      let memory = runOf(srcIterC, position * this.batch + sample, this.channels);
      const byTime: Step[] = [];
      for (const time of this.times(direction)) {
        const weight = attention?.data[time * this.batch + sample] ?? 0;
        byTime[time] = step(cell, { input: inputs[time], state, memory, attention: weight });
        ({ state, memory } = byTime[time]);
      }
      inputs = byTime.map((done) => done.state);
      return { byTime, state, memory };
    });
  }

  /** The error to accept in values like these. */
  toleranceOf(values: ArrayLike<number>): number {
    const { dtype = 'f32', scale = 1 } = this.options.states ?? {};
    const largest = Float64Array.from(values).reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const rounding = formatOf(dtype).isInteger ? 1 / scale : formatOf(dtype).spacing(1) * largest;
    const ofFactors = formatOf(this.options.factorType ?? 'f32').spacing(1) * largest;
    return RELATIVE_ERROR * largest + ROUNDING_STEPS * Math.max(rounding, ofFactors);
  }
}

export function rnn(options: RnnOptions): Record<'dstLayer' | 'dstIter' | 'dstIterC', Reference> {
  const network = new Network(options);
  const { steps, batch, layers, directions, channels, stateChannels } = network;
  const sampleAt = remembered((sample) => {
    const runs = Array.from({ length: directions }, (_, direction) => network.run(sample, direction));
    const lasts = runs.flat().flatMap(({ state, memory }) => [...state, ...memory]);
    // Gates are of the order of 1, also where the states are small.
    return { runs, tolerance: network.toleranceOf([1, ...lasts]) };
  });
  const last = (name: 'state' | 'memory', width: number): Reference => {
    const shape = [layers, directions, batch, width];
    return {
      shape,
      at(index) {
        const [layer, direction, sample, channel] = coordinatesOf(shape, index);
        const { runs, tolerance } = sampleAt(sample);
        return { value: runs[direction][layer][name][channel], tolerance };
      },
    };
  };
  const concatenates = options.direction === 'bidirectional_concat';
  const shape = [steps, batch, stateChannels * (concatenates ? 2 : 1)];
  const dstLayer: Reference = {
    shape,
    at(index) {
      const [time, sample, channel] = coordinatesOf(shape, index);
      const { runs, tolerance } = sampleAt(sample);
      const terms = runs.map((run) => run[layers - 1].byTime[time].state[channel % stateChannels]);
      if (concatenates) return { value: terms[Math.floor(channel / stateChannels)], tolerance };
      return { value: terms.reduce((sum, term) => sum + term), tolerance: tolerance * directions };
    },
  };
  return { dstLayer, dstIter: last('state', stateChannels), dstIterC: last('memory', channels) };
}

export type RnnGradients = Record<
  `diff${'SrcLayer' | 'SrcIter' | 'SrcIterC' | 'Attention' | 'Bias' | `Weights${'Layer' | 'Iter' | 'Peephole' | 'Projection'}`}`,
  Reference
>;

/** It takes the forward direction's sources in place of a workspace. The gradients start from zero. */
export function rnnBackward(options: RnnBackwardOptions): RnnGradients {
  const { diffDstLayer, diffDstIter, diffDstIterC, srcLayer, weightsIter } = options;
  const network = new Network(options);
  const { steps, batch, layers, directions, channels, stateChannels } = network;
  const diffParameters = network.parameters.map(
    (own) =>
      Object.fromEntries(
        Object.entries(own).map(([name, { length }]) => [name, new Float64Array(length)]),
      ) as Parameters,
  );
  const diffSource = new Float64Array(srcLayer.data.length);
  const diffAttention = new Float64Array(steps * batch);
  const diffState = new Float64Array(layers * directions * batch * weightsIter.shape[2]);
  const diffMemory = new Float64Array(layers * directions * batch * channels);
  const shares = options.direction === 'bidirectional_concat' ? 2 : 1;

  const goBack = (sample: number, direction: number): void => {
    const row = (time: number): number => time * batch + sample;
    const diffs = network
      .times(0)
      .map((_, time) => runOf(diffDstLayer, row(time) * shares + (direction % shares), stateChannels));
    for (const [layer, { byTime }] of [...network.run(sample, direction).entries()].reverse()) {
      const position = layer * directions + direction;
      let state = runOf(diffDstIter, position * batch + sample, stateChannels);
      let memory = runOf(diffDstIterC, position * batch + sample, channels);
      for (const time of network.times(direction).reverse()) {
        const total = state.map((value, at) => value + diffs[time][at]);
        const found = byTime[time].backward({ state: total, memory }, diffParameters[position]);
        ({ state, memory, input: diffs[time] } = found);
        diffAttention[row(time)] += found.attention;
      }
      diffState.set(state, (position * batch + sample) * state.length);
      diffMemory.set(memory, (position * batch + sample) * channels);
    }
    for (const [time, diff] of diffs.entries()) {
      for (const [at, value] of diff.entries()) diffSource[row(time) * diff.length + at] += value;
    }
  };
  for (let sample = 0; sample < batch; sample++) {
    for (let direction = 0; direction < directions; direction++) goBack(sample, direction);
  }

  const result = (shape: Shape, values: ArrayLike<number>): Reference => {
    const tolerance = network.toleranceOf(values) + network.toleranceOf([1]);
    return { shape, at: (index) => ({ value: values[index], tolerance }) };
  };
  const ofParameter = (name: keyof Parameters, shape: Shape = options[name]?.shape ?? [0]): Reference =>
    result(
      shape,
      diffParameters.flatMap((own) => [...(own[name] ?? [])]),
    );
  return {
    diffSrcLayer: result(srcLayer.shape, diffSource),
    diffSrcIter: result([layers, directions, batch, weightsIter.shape[2]], diffState),
    diffSrcIterC: result([layers, directions, batch, channels], diffMemory),
    diffAttention: result([steps, batch, 1], diffAttention),
    diffWeightsLayer: ofParameter('weightsLayer'),
    diffWeightsIter: ofParameter('weightsIter'),
    diffWeightsPeephole: ofParameter('weightsPeephole'),
    diffWeightsProjection: ofParameter('weightsProjection'),
    diffBias: ofParameter('bias', network.biasShape),
  };
}
