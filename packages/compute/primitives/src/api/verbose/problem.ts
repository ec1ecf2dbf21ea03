// A described primitive, and how benchdnn spells its tensors.
import { type DescriptorLike, formatShape, MemoryDescriptor, type Shape } from '@tsdnn/core';
import type { NamedDescriptors } from '../attributes.js';

/** benchdnn's options by name. Those without a value are left out. */
export type BenchOptions = Readonly<Record<string, string | number | boolean | undefined>>;

/** Without the suffix, as in `convolution`; and what the suffix says, if there is one. */
export function splitOperation(name: string): [primitive: string, backward: string | undefined] {
  const [primitive, backward] = name.split('Backward');
  return [primitive, backward];
}

export function formatDims(...shapes: readonly Shape[]): string {
  return shapes.map((shape) => (shape.length === 0 ? '1' : formatShape(shape))).join(':');
}

export function formatReal(value: number): string {
  return `${value}`.replace('Infinity', 'inf');
}

export function maskOf(axes: readonly number[], rank: number): number {
  return axes.reduce((mask, axis) => mask | (1 << ((axis + rank) % rank)), 0);
}

/** The axes, of `rank`, along which a tensor that broadcasts varies. */
export function broadcastMask({ shape }: MemoryDescriptor, rank: number): number {
  const axes = shape.flatMap((size, axis) => (size === 1 ? [] : axis - shape.length));
  return maskOf(axes, rank);
}

/** Its options have been checked. A tensor's name also finds its gradient, which benchdnn describes alike. */
export class Described<Options = object> {
  constructor(
    readonly options: Options,
    readonly descriptors: NamedDescriptors,
    /** What follows `Backward` in the operation's name. */
    readonly backward: string | undefined,
  ) {}

  find(name: string): MemoryDescriptor | undefined {
    return this.descriptors[this.argumentOf(name)];
  }

  tensor(name: string): MemoryDescriptor {
    return this.find(name) as MemoryDescriptor;
  }

  dims(...names: readonly string[]): string {
    return formatDims(...names.map((name) => this.tensor(name).shape));
  }

  types(...names: readonly string[]): string {
    return names.map((name) => this.tensor(name).dtype).join(':');
  }

  /** The layouts that the primitive has. */
  tags(...names: readonly string[]): string {
    return names.map((name) => this.tensor(name).tag || 'x').join(':');
  }

  /** `any`, where the primitive was left to choose: that may change its method. */
  givenTag(name: string): string {
    const given = (this.options as Record<string, Partial<DescriptorLike> | undefined>)[this.argumentOf(name)];
    const isAny = given instanceof MemoryDescriptor ? given.isAny : (given?.tag ?? (given ? '' : 'any')) === 'any';
    return isAny ? 'any' : this.tags(name);
  }

  /** Nothing, if tags tell all. */
  strides(...names: readonly string[]): string | undefined {
    const parts = names.map((name) => {
      const { isDense, blocks, strides } = this.tensor(name);
      return isDense || blocks.length > 0 ? '' : formatShape(strides);
    });
    return parts.some(Boolean) ? parts.join(':') : undefined;
  }

  /** benchdnn's `--dir`. `isTraining` is for the primitives that have two forward directions. */
  direction(isTraining = true): string {
    if (this.backward === undefined) return isTraining ? 'FWD_D' : 'FWD_I';
    if (this.backward === 'Weights') return this.descriptors.diffBias ? 'BWD_WB' : 'BWD_W';
    const { diffScale, diffShift, diffWeights } = this.descriptors;
    return diffScale || diffShift || diffWeights ? 'BWD_DW' : 'BWD_D';
  }

  private argumentOf(name: string): string {
    return name in this.descriptors ? name : `diff${name[0].toUpperCase()}${name.slice(1)}`;
  }
}
