// Makes seeded graphs, and works out each value in f64 with the references on the way.
import { elementCount } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { Graph, type Value } from '../src/index.js';
import type { Item } from './typed-graph.js';

/** Keeps the interpreter quick, and values where f32 stays close to f64. */
const MAX_ELEMENTS = 1500;
const MAX_MAGNITUDE = 50;

/** The tensor of `shape` whose element at some coordinates is `source`'s at `from(coordinates)`. */
function pick(source: reference.Tensor, shape: readonly number[], from: (at: number[]) => number[]): reference.Tensor {
  const data = Float64Array.from({ length: elementCount(shape) }, (_, index) => {
    const at = shape.map((size, axis) => Math.floor(index / elementCount(shape.slice(axis + 1))) % size);
    return source.data[from(at).reduce((flat, coordinate, axis) => flat * source.shape[axis] + coordinate, 0)];
  });
  return { shape, data };
}

export class RandomGraph {
  readonly graph = new Graph();
  readonly inputs: Record<string, reference.Tensor<Float32Array>> = {};
  readonly expected: Record<string, reference.Tensor> = {};
  private readonly items: Item[] = [];
  private readonly random: () => number;

  constructor(seed: number, ops: number) {
    this.random = reference.createRandom(seed);
    this.items.push(this.input(this.list(this.between(2, 4), () => this.oneOf([1, 2, 3, 4, 6, 9]))));
    while (this.items.length <= ops) {
      const x = this.random() < 0.75 ? (this.items.at(-1) as Item) : this.oneOf(this.items);
      const item = this.oneOf(this.makers)(x, x.expected.shape);
      if (!item || elementCount(item.expected.shape) > MAX_ELEMENTS) continue;
      if (Array.from(item.expected.data).every((value) => Math.abs(value) < MAX_MAGNITUDE)) this.items.push(item);
    }
    for (const [at, item] of [
      this.items[ops],
      ...this.list(this.between(0, 2), () => this.oneOf(this.items)),
    ].entries()) {
      this.graph.output(`y${at}`, item.value);
      this.expected[`y${at}`] = item.expected;
    }
  }

  private readonly makers: ((x: Item, shape: readonly number[]) => Item | undefined)[] = [
    (x) => this.eltwise(x),
    (x) => this.eltwise(x),
    (x, shape) => this.binary(x, this.operand(shape)),
    (x, shape) => this.binary(this.operand(shape), x),
    (x, shape) =>
      this.binary(x, this.operand(shape.slice(this.between(0, shape.length)).map((size) => this.oneOf([size, 1])))),
    (x, shape) => this.binary(x, this.constant(this.oneOf([[], shape.slice(-1)]))),
    (x) => this.reduce(x),
    (x, shape) => {
      const statistic = this.reduce(x);
      return statistic.expected.shape.length === shape.length ? this.binary(x, statistic) : undefined;
    },
    (x, shape) => {
      const axis = this.axisOf(shape);
      return this.item(this.graph.op('softmax', [x.value], { axis }), reference.softmax({ src: x.expected, axis }));
    },
    (x) =>
      this.item(
        this.graph.op('layerNorm', [x.value], { epsilon: 0.1 }),
        reference.layerNorm({ src: x.expected, epsilon: 0.1 }),
      ),
    (x, shape) => {
      if (shape.length < 2) return undefined;
      const batch = this.oneOf([[], shape.slice(0, -2)]);
      return this.matmul(x, this.operand([...batch, shape.at(-1) as number, this.oneOf([1, 4, 6, 18])]));
    },
    (x, shape) => (shape.length < 3 ? undefined : this.convolution(x, shape)),
    (x, shape) => {
      if (shape.length < 3) return undefined;
      const options = { ...this.window(shape), algorithm: this.oneOf(reference.poolingAlgorithms) };
      return this.item(
        this.graph.op('pooling', [x.value], options),
        reference.pooling({ ...options, src: x.expected }),
      );
    },
    (x, shape) => {
      const keys = shape.map(() => this.random());
      const order = [...shape.keys()].sort((a, b) => keys[a] - keys[b]);
      const sizes = order.map((axis) => shape[axis]);
      const expected = pick(x.expected, sizes, (at) => shape.map((_, axis) => at[order.indexOf(axis)]));
      return { value: this.graph.op('transpose', [x.value], { order }), expected };
    },
    (x, shape) => this.reshape(x, shape),
    (x, shape) => (shape.length < 2 ? undefined : this.siblings(x, shape)),
    (x, shape) => (shape.length < 3 ? undefined : this.excite(x, shape)),
    (x, shape) => (shape.length < 3 ? undefined : this.pyramid(x, shape)),
    (x, shape) => {
      const [axis, step] = [this.axisOf(shape), this.oneOf([1, 1, 2, -1])];
      const start = this.between(0, shape[axis] - 1);
      const size = step < 0 ? start + 1 : Math.ceil((shape[axis] - start) / step);
      const value = this.graph.op('slice', [x.value, [start], [step * 2 ** 40], [axis], [step]]);
      return {
        value,
        expected: pick(x.expected, shape.with(axis, size), (at) => at.with(axis, start + at[axis] * step)),
      };
    },
    (x, shape) => {
      const larger = shape.map((size) => (size === 1 ? 3 : size));
      const value = this.graph.op('expand', [x.value, shape.map((size) => (size === 1 ? 3 : 1))]);
      return {
        value,
        expected: pick(x.expected, larger, (at) => at.map((coordinate, axis) => coordinate % shape[axis])),
      };
    },
    (x, shape) => {
      const axis = this.axisOf(shape);
      const other = (): Item => (this.random() < 0.3 ? this.filled(shape.with(axis, 2)) : this.operand(shape));
      const pieces = this.list(this.between(1, 3), other).toSpliced(this.between(0, 1), 0, x);
      const value = this.graph.op(
        'concat',
        pieces.map((piece) => piece.value),
        { axis },
      );
      return this.item(value, reference.concat({ axis, sources: pieces.map((piece) => piece.expected) }));
    },
    (x, shape) => {
      const axis = this.axisOf(shape);
      const picked = this.list(this.between(1, 4), () => this.between(-shape[axis], shape[axis] - 1));
      const from = (at: number[]) => at.with(axis, (picked[at[axis]] + shape[axis]) % shape[axis]);
      return {
        value: this.graph.op('gather', [x.value, picked], { axis }),
        expected: pick(x.expected, shape.with(axis, picked.length), from),
      };
    },
  ];

  private between(least: number, most: number): number {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  private oneOf<Choice>(choices: readonly Choice[]): Choice {
    return choices[this.between(0, choices.length - 1)];
  }

  private list<Element>(length: number, make: () => Element): Element[] {
    return Array.from({ length }, make);
  }

  private axisOf(shape: readonly number[]): number {
    return this.between(0, shape.length - 1);
  }

  private item(value: Value, expected: reference.Reference): Item {
    return { value, expected: reference.evaluate(expected) };
  }

  private data(shape: readonly number[]): reference.Tensor<Float32Array> {
    return reference.randomTensor(shape, { seed: this.between(1, 2 ** 30) });
  }

  /** Equal sizes get one name, so that they can stay symbolic together. */
  private input(shape: readonly number[]): Item {
    const name = `x${Object.keys(this.inputs).length}`;
    this.inputs[name] = this.data(shape);
    return {
      value: this.graph.input(
        name,
        shape.map((size) => `size ${size}`),
      ),
      expected: this.inputs[name],
    };
  }

  private constant(shape: readonly number[]): Item {
    const expected = this.data(shape);
    return { value: this.graph.constant(expected), expected };
  }

  private filled(shape: readonly number[]): Item {
    const fill = this.oneOf([0, 0, 0.5]);
    const data = new Float64Array(elementCount(shape)).fill(fill);
    return { value: this.graph.op('expand', [fill, shape]), expected: { shape, data } };
  }

  private operand(shape: readonly number[]): Item {
    const alike = this.items.filter(({ expected }) => `${expected.shape}` === `${shape}`);
    if (alike.length > 0 && this.random() < 0.7) return this.oneOf(alike);
    return this.random() < 0.5 ? this.constant(shape) : this.input(shape);
  }

  private eltwise(x: Item): Item {
    const algorithm = this.oneOf(['relu', 'tanh', 'logistic', 'abs', 'gelu_erf'] as const);
    return this.item(this.graph.op(algorithm, [x.value]), reference.eltwise({ algorithm, src: x.expected }));
  }

  private matmul(src: Item, weights: Item): Item {
    return this.item(
      this.graph.op('matmul', [src.value, weights.value]),
      reference.matmul({ src: src.expected, weights: weights.expected }),
    );
  }

  private pointwise(x: Item, outputs: number): Item {
    const [, channels, ...sizes] = x.expected.shape;
    const weights = this.constant([outputs, channels, ...sizes.map(() => 1)]);
    const grouped = { ...weights.expected, shape: [1, ...weights.expected.shape] };
    const value = this.graph.op('convolution', [x.value, weights.value]);
    return this.item(value, reference.convolution({ src: x.expected, weights: grouped }));
  }

  /** Two products of one source, each of which another product reads. */
  private siblings(x: Item, shape: readonly number[]): Item {
    const [a, b] = this.list(2, () => {
      const width = this.oneOf([1, 4, 18]);
      const product = this.matmul(x, this.constant([shape.at(-1) as number, width]));
      return this.matmul(this.binary(product, this.constant([width]), 'add'), this.constant([width, 3]));
    });
    return this.binary(a, b);
  }

  /** A factor for each channel, in front of a convolution. */
  private excite(x: Item, shape: readonly number[]): Item {
    const factors = this.operand(shape.map((size, axis) => (axis === 1 ? size : 1)));
    return this.binary(this.pointwise(this.binary(x, factors, 'mul'), shape[1]), x);
  }

  /** A coarse picture, enlarged and combined with a fine one. */
  private pyramid(x: Item, shape: readonly number[]): Item {
    const halved = shape.with(1, 4).with(-1, Math.ceil((shape.at(-1) as number) / 2));
    const coarse = this.pointwise(this.input(halved), 4);
    const options = { coordinates: 'asymmetric', rounding: 'floor' } as const;
    const value = this.graph.op('resize', [coarse.value, undefined, shape.slice(-1), [-1]], options);
    const ratio = (halved.at(-1) as number) / (shape.at(-1) as number);
    const from = (at: number[]) => at.with(-1, Math.floor((at.at(-1) as number) * ratio + 1e-6));
    return this.binary(this.pointwise(x, 4), { value, expected: pick(coarse.expected, shape.with(1, 4), from) });
  }

  private binary(a: Item, b: Item, algorithm = this.oneOf(['add', 'sub', 'mul', 'max'] as const)): Item {
    return this.item(
      this.graph.op(algorithm, [a.value, b.value]),
      reference.binary({ algorithm, src0: a.expected, src1: b.expected }),
    );
  }

  private reduce(x: Item): Item {
    const { shape } = x.expected;
    const axes = [...new Set(this.list(this.between(1, 2), () => this.axisOf(shape)))];
    const [algorithm, keepAxes] = [
      this.oneOf(['sum', 'mean', 'max'] as const),
      axes.length === shape.length || this.random() < 0.7,
    ];
    const dst = { shape: shape.map((size, axis) => (axes.includes(axis) ? 1 : size)) };
    const { data } = reference.evaluate(reference.reduction({ algorithm, src: x.expected, dst }));
    const value = this.graph.op('reduce', [x.value, axes], { algorithm, keepAxes });
    return { value, expected: { data, shape: dst.shape.filter((_, axis) => keepAxes || !axes.includes(axis)) } };
  }

  private window(shape: readonly number[]) {
    const kernel = shape.slice(2).map((size) => this.between(1, Math.min(size, 3)));
    return {
      kernel,
      strides: kernel.map(() => this.oneOf([1, 1, 2])),
      padding: kernel.map((size) => this.between(0, size >> 1)),
    };
  }

  private convolution(x: Item, shape: readonly number[]): Item {
    const { kernel, ...window } = this.window(shape);
    const groups = this.oneOf([1, shape[1]]);
    const outputs = groups === 1 ? this.oneOf([1, 4, 18]) : groups;
    const [weights, bias] = [this.operand([outputs, shape[1] / groups, ...kernel]), this.constant([outputs])];
    const grouped = { data: weights.expected.data, shape: [groups, outputs / groups, shape[1] / groups, ...kernel] };
    const value = this.graph.op('convolution', [x.value, weights.value, bias.value], { ...window, groups });
    return this.item(
      value,
      reference.convolution({ ...window, src: x.expected, weights: grouped, bias: bias.expected }),
    );
  }

  /** Merges two axes or splits one. The sizes come from the shape op, so they may be symbolic. */
  private reshape(x: Item, shape: readonly number[]): Item {
    const axis = this.axisOf(shape);
    const merges = shape.length === 5 || (axis + 1 < shape.length && this.random() < 0.5);
    const inner = merges ? [] : [this.oneOf([1, 2, 3].filter((factor) => shape[axis] % factor === 0))];
    const end = axis + (merges ? 2 : 1);
    const around = [{ end: axis }, { start: end }].map((range) => this.graph.op('shape', [x.value], range));
    const sizes = this.graph.op('concat', [around[0], [-1, ...inner], around[1]], { axis: 0 });
    const open = elementCount(shape.slice(axis, end)) / elementCount(inner);
    const expected = { data: x.expected.data, shape: shape.toSpliced(axis, end - axis, open, ...inner) };
    return { value: this.graph.op('reshape', [x.value, sizes]), expected };
  }
}
