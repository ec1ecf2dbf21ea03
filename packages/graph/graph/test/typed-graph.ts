// Builds a graph of tensors of any type beside its reference, and compares the two.
import { type DataType, type Engine, elementCount, type HostTensor } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect } from 'vitest';
import { type CompileOptions, Graph, type Value } from '../src/index.js';
import { familiesOf, transposed } from './support.js';

export interface Item {
  readonly value: Value;
  readonly expected: reference.Tensor;
}

/** A graph, and beside it the f64 values of its tensors. */
export class TypedGraph {
  readonly graph = new Graph();
  readonly inputs: Record<string, HostTensor> = {};
  private seed = 0;

  tensor(shape: number[], dtype: DataType, isConstant = false, range = {}): Item {
    const expected = reference.randomValues(shape, dtype, { seed: ++this.seed, ...range });
    const host = { shape, dtype, data: reference.encode(dtype, expected.data) };
    if (isConstant) return { value: this.graph.constant(host), expected };
    this.inputs[`x${this.seed}`] = host;
    return { value: this.graph.input(`x${this.seed}`, shape, dtype), expected };
  }

  /** A tensor with a scale and a zero point for each of `counts` groups. */
  dequantized(shape: number[], dtype: DataType, counts: number[], isConstant = false, hasZeroPoints = true): Item {
    const elements = this.tensor(shape, dtype, isConstant);
    const scales = this.tensor(counts, 'f32', isConstant, { min: 0.002, max: 0.01 });
    const zeros = hasZeroPoints ? this.tensor(counts, 's8', isConstant, { min: -5, max: 5 }) : undefined;
    const data = Float64Array.from(elements.expected.data, (element, index) => {
      const group = groupOf(index, shape, counts);
      return (element - (zeros?.expected.data[group] ?? 0)) * scales.expected.data[group];
    });
    return {
      value: this.graph.op('dequantize', [elements.value, scales.value, zeros?.value]),
      expected: { shape, data },
    };
  }

  quantized({ value, expected }: Item, dtype: DataType, scale: number, zero = 0): Item {
    const data = Float64Array.from(expected.data, (element) => reference.roundTo(dtype, element / scale + zero));
    return { value: this.graph.op('quantize', [value, scale, zero], { dtype }), expected: { ...expected, data } };
  }

  matmul(src: Item, weights: Item): Item {
    const expected = reference.evaluate(reference.matmul({ src: src.expected, weights: weights.expected }));
    return { value: this.graph.op('matmul', [src.value, weights.value]), expected };
  }

  convolution(src: Item, weights: Item, padding: number[], groups = 1, strides = padding.map(() => 1)): Item {
    const [outputs, ...others] = weights.expected.shape;
    const grouped = { ...weights.expected, shape: [groups, outputs / groups, ...others] };
    const expected = reference.evaluate(
      reference.convolution({ src: src.expected, weights: grouped, padding, strides }),
    );
    return { value: this.graph.op('convolution', [src.value, weights.value], { padding, groups, strides }), expected };
  }

  /** `second` has the shape of `first`, or of its last axes. */
  add(first: Item, second: Item): Item {
    const { data } = second.expected;
    const sums = Float64Array.from(first.expected.data, (element, at) => element + data[at % data.length]);
    return { value: this.graph.op('add', [first.value, second.value]), expected: { ...first.expected, data: sums } };
  }

  pooled({ value, expected }: Item): Item {
    const window = { algorithm: 'max', kernel: [2, 2], strides: [2, 2] } as const;
    return {
      value: this.graph.op('pooling', [value], window),
      expected: reference.evaluate(reference.pooling({ src: expected, ...window })),
    };
  }

  relu({ value, expected }: Item): Item {
    return {
      value: this.graph.op('relu', [value]),
      expected: reference.evaluate(reference.eltwise({ algorithm: 'relu', src: expected })),
    };
  }

  softmax({ value, expected }: Item): Item {
    const axis = expected.shape.length - 1;
    return {
      value: this.graph.op('softmax', [value]),
      expected: reference.evaluate(reference.softmax({ src: expected, axis })),
    };
  }

  transposed({ value, expected }: Item): Item {
    return { value: this.graph.op('transpose', [value]), expected: transposed(expected) };
  }
}

function groupOf(index: number, shape: number[], counts: number[]): number {
  return shape.reduce((group, size, axis) => {
    const coordinate = Math.floor(index / elementCount(shape.slice(axis + 1))) % size;
    return group * counts[axis] + Math.floor((coordinate * counts[axis]) / size);
  }, 0);
}

/** Gives the families of the kernels. */
export async function check(
  engine: Engine,
  limit: number,
  build: (typed: TypedGraph) => Item,
  options: CompileOptions = {},
) {
  const typed = new TypedGraph();
  const { value, expected } = build(typed);
  typed.graph.output('y', value);
  using executable = await typed.graph.compile(engine, options);
  const { y } = await executable.run(typed.inputs);
  expect(y.shape).toEqual(expected.shape);
  expect(reference.relativeL2(reference.decode(y.dtype, y.data), expected.data)).toBeLessThanOrEqual(limit);
  return await familiesOf(executable, typed.inputs);
}
