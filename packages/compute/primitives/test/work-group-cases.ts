// Problems for the tests of the work-group schedule, each with its reference, and the means to run them.
import {
  arrayTypeOf,
  type DataType,
  type Engine,
  type MemoryDescriptor,
  type WorkGroupCapabilities,
} from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { expect } from 'vitest';
import type { Generators } from '../src/families/generators.js';
import type { Schedule } from '../src/families/schedule.js';
import { workloadOf } from '../src/families/work-group/contract/cost.js';
import { plansFor } from '../src/families/work-group/contract/plans.js';
import { workGroupGenerators } from '../src/families/work-group/generators.js';
import { workGroupSchedule } from '../src/families/work-group/schedule.js';
import * as lower from '../src/lowering.js';

const { extent } = lower;

type Shape = readonly lower.Extent[];
type Order = readonly number[];

/** Declares the tensors of a case. `data` gives an input's values, in row-major order, for the run at hand. */
export interface Tensors {
  readonly program: lower.ProgramBuilder;
  input(shape: Shape, order?: Order): lower.View;
  output(shape: Shape, order?: Order): lower.View;
  data(input: lower.View): reference.Tensor;
}

/** Lowers a problem, and returns what gives the expected output of a run. */
export type Case = (tensors: Tensors) => () => reference.Reference;

/** With only two multiprocessors, so that small problems give each several tiles. */
export function imitateUnits(matrixUnits: 'warp' | 'warpgroup' | 'opaque' | 'columns' | 'eight-columns') {
  return {
    name: `interpreter/${matrixUnits}`,
    open: () => openInterpreterEngine({ schedule: 'work-group', matrixUnits, computeUnits: 2 }),
  };
}

export function symbol(id: number, typical: number, maximum = 1000): lower.Extent {
  return extent.symbolic({ id, minimum: 1, typical, maximum });
}

/** For each element in row-major order, where it lies in memory. */
function offsetsOf({ shape, strides }: lower.View, sizes: readonly number[]): number[] {
  return shape.reduce<number[]>(
    (offsets, size, axis) => {
      const stride = extent.evaluate(strides[axis], sizes);
      const steps = Array.from({ length: extent.evaluate(size, sizes) }, (_, at) => at * stride);
      return offsets.flatMap((offset) => steps.map((step) => offset + step));
    },
    [0],
  );
}

/** Integers take their whole range. */
function valuesOf(shape: readonly number[], dtype: DataType, seed: number): reference.Tensor {
  if (dtype === 'f32') return reference.randomTensor(shape, { seed });
  const { isInteger, min, max } = reference.formatOf(dtype);
  return reference.randomValues(shape, dtype, { seed, ...(isInteger && { min, max }) });
}

export interface CheckOptions {
  /** The values of the symbols, for each run of the one program. */
  readonly runs?: readonly (readonly number[])[];
  readonly schedule?: Schedule & Generators;
  /** Of the first tensors that the case declares. The others are `f32`. */
  readonly types?: readonly DataType[];
  /** With it, the inputs have no more digits than `bf16`, so that rounding them changes nothing. */
  readonly fpmath?: lower.FpmathMode;
  /** Moves what is stored in the first two tensors away from the values that the reference gets. */
  readonly disturb?: (value: number) => number;
}

/** Runs a case into a poisoned output and compares it with its reference. Returns the names of the kernels. */
export async function check(engine: Engine, build: Case, options: CheckOptions = {}) {
  const { runs = [[]], schedule, types = [], fpmath = 'strict', disturb } = options;
  const builder = Object.assign(
    new lower.ProgramBuilder(engine),
    { fpmath },
    schedule && { schedule, importGenerators: async () => schedule },
  );
  const views: lower.View[] = [];
  const values = new Map<lower.View, reference.Tensor>();
  let output!: lower.View;
  const declare = (shape: Shape, order?: Order) => {
    const dtype = types[views.length] ?? 'f32';
    const buffer = builder.argument(`tensor${views.length}`, lower.denseByteLength(dtype, shape));
    views.push(lower.viewOf(buffer, lower.denseLayout(dtype, shape, order)));
    return views[views.length - 1];
  };
  const expected = build({
    program: builder,
    input: declare,
    output(shape, order) {
      output = declare(shape, order);
      return output;
    },
    data: (view) => values.get(view) as reference.Tensor,
  });
  using program = await builder.compile();

  for (const sizes of runs) {
    const shapeOf = (view: lower.View) => view.shape.map((size) => extent.evaluate(size, sizes));
    const buffers = views.map((view, seed) => {
      const tensor = valuesOf(shapeOf(view), fpmath !== 'strict' && view.dtype === 'f32' ? 'bf16' : view.dtype, seed);
      const placed = new Float32Array(tensor.data.length).fill(Number.NaN);
      if (view !== output)
        for (const [at, offset] of offsetsOf(view, sizes).entries()) placed[offset] = tensor.data[at];
      const stored = reference.encode(view.dtype, disturb && seed < 2 ? placed.map(disturb) : placed);
      values.set(view, tensor);
      const storage = engine.allocate(stored.byteLength);
      engine.stream.write({ storage }, stored);
      return { storage };
    });
    await program.run(buffers, sizes);
    const target = buffers[views.indexOf(output)];
    const bytes = await engine.stream.read(target, target.storage.byteLength);
    const stored = reference.decode(output.dtype, new (arrayTypeOf(output.dtype))(bytes));
    const data = offsetsOf(output, sizes).map((offset) => stored[offset]);
    expect(
      reference.compare({ shape: shapeOf(output), data }, reference.storedAs(expected(), output.dtype)).mismatches,
    ).toEqual([]);
    for (const { storage } of buffers) storage.dispose();
  }
  return program.launches.map((launch) => launch.kernel);
}

function packingFor({ engine }: lower.ProgramBuilder, src: lower.View, weights: lower.View) {
  return lower.packingOf(engine, src.dtype, weights.dtype);
}

/** Runs contractions whole, under the plan numbered `choice` rather than the fastest. */
export function withPlan(
  engine: Engine,
  choice: number,
  overrides: Partial<WorkGroupCapabilities> = {},
): Schedule & Generators {
  const capabilities = { ...(engine.capabilities as WorkGroupCapabilities), ...overrides };
  const usual = { ...workGroupSchedule(capabilities), ...workGroupGenerators(capabilities) };
  return {
    ...usual,
    split: () => undefined,
    generate(problem) {
      if (problem.family !== 'contract') return usual.generate(problem);
      const plans = plansFor(workloadOf(problem), capabilities);
      return plans[choice % plans.length].generate();
    },
  };
}

function packed(program: lower.ProgramBuilder, weights: lower.View, layout: MemoryDescriptor): lower.View {
  const copy = lower.viewOf({ kind: 'temporary', byteLength: layout.byteLength }, layout);
  lower.lowerReorder(program, weights, copy);
  return copy;
}

export interface MatmulOptions {
  readonly batch?: lower.Extent;
  /** Which of the source, the weights and the result are transposed. */
  readonly transposed?: readonly ('src' | 'weights' | 'dst')[];
  readonly packs?: boolean;
  /** After a bias. */
  readonly activation?: lower.EltwiseAlgorithm;
}

export function matmul(m: lower.Extent, n: lower.Extent, k: lower.Extent, options: MatmulOptions = {}): Case {
  const { batch = 1, transposed = [], packs, activation = 'abs' } = options;
  const orderOf = (name: 'src' | 'weights' | 'dst') => (transposed.includes(name) ? [0, 2, 1] : [0, 1, 2]);
  return ({ program, input, output, data }) => {
    const [src, weights] = [input([batch, m, k], orderOf('src')), input([batch, k, n], orderOf('weights'))];
    const [bias, dst] = [input([1, 1, n]), output([batch, m, n], orderOf('dst'))];
    const given = packs
      ? packed(
          program,
          weights,
          lower.matmulWeightsLayout(
            program.engine,
            weights.shape.map(extent.concrete),
            packingFor(program, src, weights),
          ),
        )
      : weights;
    const biased = lower.apply('add', [lower.RESULT, lower.read(bias, dst.shape)]);
    lower.lowerMatmul(program, src, given, dst, lower.apply(activation, [biased]));
    return () =>
      reference.withPostOps(reference.matmul({ src: data(src), weights: data(weights), bias: data(bias) }), [
        { kind: 'eltwise', algorithm: activation },
      ]);
  };
}

/** The weights have a scale and a zero point for each 32 steps of the sum. */
export function quantizedProduct(m: number, n: number, k: number, order: Order): Case {
  const group = 32;
  return ({ program, input, output, data }) => {
    const [src, weights] = [input([m, k]), input([k, n], order)];
    const [scales, zeroPoints] = [input([k / group, n], order), input([k / group, n], order)];
    lower.lowerMatmul(program, src, weights, output([m, n]), lower.RESULT, { weights: { scales, zeroPoints } });
    return () => {
      const decoded = Float64Array.from(data(weights).data, (element, at) => {
        const own = Math.floor(at / n / group) * n + (at % n);
        return (element - data(zeroPoints).data[own]) * data(scales).data[own];
      });
      return reference.matmul({ src: data(src), weights: { shape: [k, n], data: decoded } });
    };
  };
}

export interface WindowOptions {
  readonly stride?: number;
  readonly channelsFirst?: boolean;
}

/** A square window with the padding that keeps the size at stride 1. */
function windowOf(kernel: number, stride: number) {
  const padding = [kernel >> 1, kernel >> 1];
  return { kernel: [kernel, kernel], strides: [stride, stride], dilations: [1, 1], padding, paddingEnd: padding };
}

/** `weightsShape` is [G, O/G, I/G, kernel]. Weights are packed unless the channels come first. */
export function convolution(
  [batch, ...image]: Shape,
  [groups, outputs, inputs, kernel]: readonly number[],
  { stride = 1, channelsFirst }: WindowOptions = {},
): Case {
  const window = windowOf(kernel, stride);
  const order = channelsFirst ? undefined : lower.channelsLast(4);
  const weightsShape = [groups, outputs, inputs, kernel, kernel];
  return ({ program, input, output, data }) => {
    const [src, weights] = [input([batch, groups * inputs, ...image], order), input(weightsShape)];
    const dst = output([batch, groups * outputs, ...lower.windowCounts(image, window)], order);
    const residual = input(dst.shape, order);
    const layout = lower.convolutionWeightsLayout(program.engine, weightsShape, packingFor(program, src, weights));
    const value = lower.apply('add', [lower.RESULT, lower.read(residual, dst.shape)]);
    const filters = channelsFirst ? weights : packed(program, weights, layout);
    lower.lowerConvolution(program, { src, weights: filters, window, dst, value });
    return () =>
      reference.withPostOps(reference.convolution({ src: data(src), weights: data(weights), ...window }), [
        { kind: 'binary', algorithm: 'add', src1: data(residual) },
      ]);
  };
}

export function pooling(
  algorithm: lower.PoolingAlgorithm,
  shape: Shape,
  kernel: number,
  { stride = 1, channelsFirst }: WindowOptions = {},
): Case {
  const window = windowOf(kernel, stride);
  const order = channelsFirst ? undefined : lower.channelsLast(4);
  return ({ program, input, output, data }) => {
    const src = input(shape, order);
    const dst = output([shape[0], shape[1], ...lower.windowCounts(shape.slice(2), window)], order);
    lower.lowerPooling(program, algorithm, src, window, dst);
    return () => reference.pooling({ algorithm, src: data(src), ...window });
  };
}

export function softmax(shape: Shape, axis: number): Case {
  return ({ program, input, output, data }) => {
    const src = input(shape);
    lower.lowerReduce(program, shape, [axis], output(shape), lower.softmax(lower.read(src, shape)));
    return () => reference.softmax({ src: data(src), axis });
  };
}

export function layerNorm(shape: Shape, mean = 0): Case {
  const [last, epsilon] = [[shape.length - 1], 1e-5];
  return ({ program, input, output, data }) => {
    const src = input(shape);
    const count = lower.countOf(shape, last);
    const x = lower.apply('add', [lower.read(src, shape), mean]);
    const centered = lower.apply('sub', [x, lower.mean(x, count)]);
    const variance = lower.apply('add', [lower.mean(lower.apply('square', [centered]), count), epsilon]);
    const value = lower.apply('mul', [centered, lower.apply('div', [1, lower.apply('sqrt', [variance])])]);
    lower.lowerReduce(program, shape, last, output(shape), value);
    return () =>
      reference.layerNorm({
        src: { ...data(src), data: Array.from(data(src).data, (x) => Math.fround(x + mean)) },
        epsilon,
      });
  };
}

/** Softmax of rows whose first `hidden` elements are minus infinity, and whose others rise steeply. */
export function maskedSoftmax(shape: readonly [number, number], hidden: number): Case {
  return ({ program, input, output, data }) => {
    const src = input(shape);
    const at = lower.convert({ ...lower.position(lower.linear(2, { 1: 1 })), type: 's32' }, 'f32');
    const rising = lower.apply('add', [lower.read(src, shape), lower.apply('mul', [at, 1 / 32])]);
    const masked = lower.apply('select', [lower.apply('lt', [at, hidden]), -Infinity, rising]);
    lower.lowerReduce(program, shape, [1], output(shape), lower.softmax(masked));
    const changed = (x: number, place: number) => (place < hidden ? -Infinity : Math.fround(x + place / 32));
    return () =>
      reference.softmax({
        src: { shape, data: Array.from(data(src).data, (x, n) => changed(x, n % shape[1])) },
        axis: 1,
      });
  };
}

export function reduction(algorithm: lower.ReductionAlgorithm, shape: Shape, axes: readonly number[]): Case {
  const reduced = <Size>(sizes: readonly Size[]) => sizes.map((size, axis) => (axes.includes(axis) ? 1 : size));
  return ({ program, input, output, data }) => {
    const src = input(shape);
    const value = lower.reduction(algorithm, lower.read(src, shape), lower.countOf(shape, axes));
    lower.lowerReduce(program, shape, axes, output(reduced(shape)), value);
    return () => reference.reduction({ algorithm, src: data(src), dst: { shape: reduced(data(src).shape) } });
  };
}

/** The difference of a source in the given order and a row-major one, which may broadcast. */
export function difference(shape: Shape, order?: Order, otherShape = shape): Case {
  return ({ program, input, output, data }) => {
    const [src0, src1] = [input(shape, order), input(otherShape)];
    lower.lowerMap(program, output(shape), lower.apply('sub', [lower.read(src0, shape), lower.read(src1, shape)]));
    return () => reference.binary({ algorithm: 'sub', src0: data(src0), src1: data(src1) });
  };
}
