// Random shapes, layouts and post-ops. Each case is drawn from one seeded generator.
import { type DescriptorOptions, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { createRandom } from '@tsdnn/reference';
import fc from 'fast-check';
import type { PostOp } from '../src/index.js';

export class Draw {
  private readonly random: () => number;

  constructor(seed: number) {
    this.random = createRandom(seed);
  }

  integer(least: number, most: number) {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  chance(probability: number) {
    return this.random() < probability;
  }

  pick<Item>(items: readonly Item[]) {
    return items[this.integer(0, items.length - 1)];
  }

  /** Favours 1, and the sizes around whole vectors. */
  size(most: number) {
    const special = this.pick([1, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 64, 65, 96, 128, 256]);
    return special <= most && this.chance(0.5) ? special : this.integer(1, Math.max(1, Math.floor(most)));
  }

  shuffled<Item>(items: readonly Item[]) {
    const keys = items.map(() => this.random());
    return [...items.keys()].sort((a, b) => keys[a] - keys[b]).map((at) => items[at]);
  }

  /** `rank` sizes with about `elements` elements at most. */
  shape(rank: number, elements: number) {
    let left = elements;
    const sizes = Array.from({ length: rank }, () => {
      const size = this.size(this.chance(0.15) ? left : Math.min(left, 70));
      left /= size;
      return size;
    });
    return this.shuffled(sizes);
  }

  /** `shape` with some sizes turned to 1. */
  squeezed(shape: Shape, probability = 0.5) {
    return shape.map((size) => (this.chance(probability) ? 1 : size));
  }

  /** Mostly one of the `usual` tags; otherwise permuted, blocked, or a part of a larger tensor. */
  layout(shape: Shape, usual = ['x', 'any']): DescriptorOptions {
    if (this.chance(0.6)) return { shape, tag: this.pick(usual) };
    const order = this.chance(0.5) ? [...shape.keys()] : this.shuffled([...shape.keys()]);
    if (this.chance(0.3)) {
      const block = () => ({ axis: this.pick(order), size: this.pick([2, 3, 4, 8, 16]) });
      return { shape, tag: formatTag({ order, blocks: this.chance(0.3) ? [block(), block()] : [block()] }) };
    }
    const margins = shape.map(() => this.pick([0, 0, 1, 4]));
    const whole = { shape: shape.map((size, axis) => size + margins[axis]), tag: formatTag({ order, blocks: [] }) };
    const starts = margins.map((margin) => this.pick([0, margin]));
    const { strides, offset } = MemoryDescriptor.from(whole).subMemory(shape, starts);
    return { shape, strides, offset };
  }

  postOps(shape: Shape): PostOp[] {
    const one = (): PostOp =>
      this.pick<() => PostOp>([
        () => ({
          kind: 'eltwise',
          algorithm: this.pick(['relu', 'tanh', 'gelu_erf', 'hardswish']),
          alpha: 0.25,
          beta: 0.5,
        }),
        () => ({ kind: 'sum', scale: this.pick([1, -0.5]) }),
        () => ({
          kind: 'binary',
          algorithm: this.pick(['add', 'mul', 'max']),
          src1: this.layout(this.squeezed(shape)),
        }),
        () => ({ kind: 'prelu', weights: this.layout(this.squeezed(shape, 0.7)) }),
      ])();
    return Array.from({ length: this.pick([0, 0, 1, 2, 3]) }, one);
  }

  /** A window, and the sizes of an input that it fits and of the output. */
  window(rank: number, largest: number) {
    const axes = Array.from({ length: rank }, () => {
      const kernel = this.pick(rank === 1 ? [1, 2, 3, 5, 13] : rank === 2 ? [1, 2, 3, 3, 5] : [1, 2, 3]);
      const [stride, dilation] = [this.pick([1, 1, 1, 2, 3]), this.pick([1, 1, 1, 2, 9])];
      const reach = (kernel - 1) * dilation + 1;
      const padding = this.pick([0, Math.floor(reach / 2), this.integer(0, reach - 1)]);
      const paddingEnd = this.chance(0.7) ? padding : this.integer(-1, reach - 1);
      const input = Math.max(this.size(largest), reach - padding - paddingEnd);
      const output = Math.floor((input + padding + paddingEnd - reach) / stride) + 1;
      return { kernel, strides: stride, dilations: dilation, padding, paddingEnd, input, output };
    });
    const list = (field: keyof (typeof axes)[number]) => axes.map((axis) => axis[field]);
    const geometry = {
      strides: list('strides'),
      dilations: list('dilations'),
      padding: list('padding'),
      paddingEnd: list('paddingEnd'),
    };
    return { geometry, kernel: list('kernel'), input: list('input'), output: list('output') };
  }
}

export function cases<Case>(make: (draw: Draw) => Case) {
  return fc.integer().map((seed) => make(new Draw(seed)));
}
