// Importers of the ops of audio front ends: windows, Fourier transforms and mel filters.
import { checkInteger } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  cast,
  checkAxis,
  checkRank,
  checkSizes,
  constantNode,
  floats,
  knownIntegers,
  map,
  type Node,
  optional,
  remap,
  reshape,
  slice,
  transpose,
} from '@tsdnn/graph/lowering';
import { extent, linear } from '@tsdnn/primitives/lowering';
import type { Importer, Importers, OnnxNode } from '../../node.js';
import {
  add,
  div,
  expectRank,
  expectShape,
  misfit,
  mul,
  numberOf,
  ofOwnType,
  positionsAlong,
  singleOf,
  sizeAs,
} from '../nodes.js';
import { transform } from './transform.js';

/** The host makes tables of about this many entries. */
const MAX_LENGTH = 2 ** 22;

/** A sum of cosines, with a coefficient for each multiple of the frequency. */
function cosineWindow(...coefficients: readonly number[]): Importer {
  return (node) => {
    const [isPeriodic, dtype] = [node.flag('periodic', true), node.dataType('output_datatype', 'f32')];
    const lower = ([given]: readonly Node[]): Node => {
      const shape = checkSizes('size', [singleOf('size', given)]);
      const turns = div(positionsAlong(shape, 0, 'f32'), sizeAs('f32', extent.subtract(shape[0], isPeriodic ? 0 : 1)));
      const waves = coefficients.map((factor, multiple) =>
        mul(map('cos', [mul(turns, 2 * Math.PI * multiple)]), factor),
      );
      return cast(waves.reduce(add), dtype);
    };
    return node.lower([knownIntegers('size')], lower, { types: [dtype] });
  };
}

function binsOf(length: number): number {
  return Math.floor(length / 2) + 1;
}

/** Whether the last axis has real numbers or complex ones. */
function partsOf(name: string, x: Node): number {
  const parts = extent.concrete(x.shape[x.shape.length - 1]);
  if (parts === 1 || parts === 2) return parts;
  throw misfit(name, x, 'a last size of 1 or 2');
}

/** The real signal of a one-sided spectrum, in which each bin but the first and the middle one stands for two. */
function realSignalOf(spectrum: Node, length: number): Node {
  const last = spectrum.shape.length - 1;
  const bins = spectrum.shape[last - 1] as number;
  const weights = Float32Array.from({ length: bins }, (_, bin) => (bin === 0 || 2 * bin === length ? 1 : 2) / length);
  return slice(transform(mul(spectrum, constantNode('f32', [bins, 1], weights)), length, 1), last, 0, 1);
}

function fourierTransform(node: OnnxNode): Value[] {
  const [isInverse, isOneSided] = [node.flag('inverse'), node.flag('onesided')];
  const toReal = isInverse && isOneSided;
  const lower = ([x, givenLength, givenAxis]: readonly Node[]): Node => {
    checkRank('input', x, 2);
    const last = x.shape.length - 1;
    const axis = checkAxis('axis', numberOf('axis', givenAxis), x.shape.length);
    if (axis === last) throw misfit('input', x, `samples along axis ${axis}, and then their parts`);
    const samples = extent.concrete(x.shape[axis]);
    const natural = toReal ? 2 * (samples - 1) : samples;
    const length = checkInteger(
      'dft_length',
      givenLength ? numberOf('dft_length', givenLength) : natural,
      1,
      MAX_LENGTH,
    );
    const used = slice(
      slice(x, last, 0, partsOf('input', x)),
      axis,
      0,
      Math.min(samples, toReal ? binsOf(length) : length),
    );
    const swap = [...x.shape.keys()].with(axis, last - 1).with(last - 1, axis);
    const signal = transpose(used, swap);
    if (toReal) return transpose(realSignalOf(signal, length), swap);
    const sums = transform(signal, length, isInverse ? 1 : -1, isOneSided ? binsOf(length) : length);
    return transpose(isInverse ? div(sums, length) : sums, swap);
  };
  const axis = node.opset < 20 ? (node.integer('axis') ?? 1) : (node.inputs[2] ?? -2);
  const schema = [floats('input'), optional(knownIntegers('dft_length')), knownIntegers('axis')];
  return node.lower(schema, lower, { operands: [node.input(0), node.inputs[1], axis] });
}

function shortTimeTransform(node: OnnxNode): Value[] {
  const isOneSided = node.flag('onesided', true);
  if (!node.inputs[2] && !node.inputs[3]) node.lack('the window or the frame_length');
  const lower = ([given, givenStep, window, givenLength]: readonly Node[]): Node => {
    // PyTorch leaves out the axis of the parts.
    const [batch, samples, parts = 1] = expectRank('signal', given, 2, 3);
    const x = reshape(given, [batch, samples, parts]);
    const step = checkInteger('frame_step', numberOf('frame_step', givenStep), 1);
    const stated = givenLength
      ? numberOf('frame_length', givenLength)
      : extent.concrete(expectRank('window', window, 1)[0]);
    const length = checkInteger('frame_length', stated, 1, MAX_LENGTH);
    if (!extent.isAtMost(length, samples)) throw misfit('signal', given, `at least ${length} samples`);
    const count = extent.add(extent.floorDivide(extent.subtract(samples, length), step), 1);
    const shape = [batch, count, length, partsOf('signal', x)];
    const frames = remap(x, shape, [linear(4, { 0: 1 }), linear(4, { 1: step, 2: 1 }), linear(4, { 3: 1 })]);
    const tapered = window ? mul(frames, reshape(expectShape('window', window, [length]), [length, 1])) : frames;
    return transform(tapered, length, -1, isOneSided ? binsOf(length) : length);
  };
  const extras = [floats('window'), knownIntegers('frame_length')].map(optional);
  return node.lower([floats('signal'), knownIntegers('frame_step'), ...extras], lower);
}

/** The mel scale is the logarithm of one plus the frequency over this. */
const MEL_BREAK_HERTZ = 700;

/** Triangles whose corners are bins, evenly spaced on the mel scale. */
function melWeights(node: OnnxNode): Value[] {
  const dtype = node.dataType('output_datatype', 'f32');
  const edges = ['lower_edge_hertz', 'upper_edge_hertz'].map((name) => ({
    name,
    types: ['f32'] as const,
    known: true,
  }));
  const schema = [...['num_mel_bins', 'dft_length', 'sample_rate'].map(knownIntegers), ...edges.map(ofOwnType)];
  const lower = (operands: readonly Node[]): Node => {
    const [bands, length, rate, ...hertz] = operands.map((operand, at) => numberOf(schema[at].name, operand));
    const bins = binsOf(checkInteger('dft_length', length, 1, MAX_LENGTH));
    const weights = new Float32Array(bins * checkInteger('num_mel_bins', bands, 1, Math.floor(MAX_LENGTH / bins)));
    const [low, high] = hertz.map((edge) => Math.log1p(edge / MEL_BREAK_HERTZ));
    const corners = Array.from({ length: bands + 2 }, (_, at) => {
      const frequency = MEL_BREAK_HERTZ * Math.expm1(low + (at * (high - low)) / (bands + 2));
      return checkInteger('the bin of an edge', Math.floor(((length + 1) * frequency) / rate), 0, bins - 1);
    });
    for (let band = 0; band < bands; band++) {
      const [start, peak, end] = corners.slice(band, band + 3);
      for (let bin = start; bin <= end; bin++) {
        const foot = bin < peak ? start : end;
        weights[bin * bands + band] = bin === peak ? 1 : Math.abs((bin - foot) / (peak - foot));
      }
    }
    return cast(constantNode('f32', [bins, bands], weights), dtype);
  };
  return node.lower(schema, lower, { types: [dtype] });
}

export const SIGNAL_IMPORTERS: Importers = {
  BlackmanWindow: cosineWindow(0.42, -0.5, 0.08),
  DFT: fourierTransform,
  HammingWindow: cosineWindow(25 / 46, -21 / 46),
  HannWindow: cosineWindow(0.5, -0.5),
  MelWeightMatrix: melWeights,
  STFT: shortTimeTransform,
};
