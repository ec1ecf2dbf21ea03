// Sizes that each execution takes from its memories. The described shapes are those that the kernels are tuned for.
import {
  checkArrayLength,
  checkInteger,
  checkOptions,
  formatShape,
  InvalidArgumentError,
  MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import * as extent from '../problem/extent.js';
import { denseLayout, type Layout } from '../problem/view.js';
import type { Attributes, NamedDescriptors } from './attributes.js';
import { checkAxis, plainTag } from './tensors.js';

/** A stride between a vector's lanes must stay below 2^24. */
const MAX_RUNTIME_SIZE = 2 ** 24 - 1;

/** For each axis of a tensor, the number of its size. A fixed size has none. */
export type SizeNumbers = readonly (number | undefined)[];
export type NamedSizes = Readonly<Record<string, SizeNumbers | undefined>>;

/** The axes whose sizes come at execution, by argument. A negative one counts from the end. */
export type RuntimeAxes<Name extends string> = Readonly<Partial<Record<Name, readonly number[]>>>;

/** For each of the `tensors`, whether each of its axes is named. */
export function checkRuntimeAxes<Name extends string>(
  given: RuntimeAxes<Name> | undefined,
  tensors: Readonly<Record<Name, MemoryDescriptor>>,
): Record<Name, boolean[]> {
  checkOptions('runtimeAxes', given ?? {}, Object.keys(tensors));
  const entries = Object.entries<MemoryDescriptor>(tensors).map(([name, { shape, rank }]) => {
    const option = `runtimeAxes.${name}`;
    const axes = checkArrayLength(option, given?.[name as Name] ?? [], 0, rank);
    const named = Array.from(axes, (axis, at) => checkAxis(axis, rank, `${option}[${at}]`));
    return [name, shape.map((_, axis) => named.includes(axis))];
  });
  return Object.fromEntries(entries);
}

/** Those of a tensor that broadcasts to one with the given sizes. */
export function broadcastSizes({ shape }: MemoryDescriptor, sizes: SizeNumbers): SizeNumbers {
  return shape.map((size, axis) => (size === 1 ? undefined : sizes.at(axis - shape.length)));
}

/** Adds the arguments of the attributes to an operation's `own`. */
export function withAttributeSizes(
  own: NamedSizes,
  tensors: NamedDescriptors,
  main: string,
  attributes: Attributes,
): NamedSizes {
  const operands = Object.entries(attributes.chain.descriptors).map(([name, descriptor]) => [
    name,
    broadcastSizes(descriptor, own[main] ?? []),
  ]);
  const parameters = attributes.parameters.map(({ option, name, tensor, axes, descriptor }) => {
    const sizes = axes.map((axis) => own[tensor]?.[axis]);
    const isGrouped = axes.some(
      (axis, at) => sizes[at] !== undefined && descriptor.shape[at] !== tensors[tensor].shape[axis],
    );
    if (isGrouped) throw new InvalidArgumentError(`${option}.groups`, 'expected 1 along the axes in runtimeAxes');
    return [name, sizes];
  });
  return { ...own, ...Object.fromEntries([...operands, ...parameters]), dropoutMask: own[main] };
}

export interface Sized {
  /** By number. */
  readonly sizes: readonly number[];
  readonly descriptors: NamedDescriptors;
}

/** One axis of an argument, whose size comes at execution. */
interface Place {
  readonly name: string;
  readonly axis: number;
  readonly number: number;
}

export class RuntimeSizes {
  private readonly places: readonly Place[];
  private readonly described: Sized;
  private last: Sized;

  private constructor(descriptors: NamedDescriptors, places: readonly Place[]) {
    const sizes: number[] = [];
    for (const { name, axis, number } of places) {
      const { shape, isDense, blocks } = descriptors[name];
      sizes[number] = checkInteger(`${name}.shape[${axis}]`, shape[axis], 1, MAX_RUNTIME_SIZE);
      if (isDense && blocks.length === 0) continue;
      const expected = 'a dense layout without blocks, since it has sizes that come at execution';
      throw new InvalidArgumentError(name, `expected ${expected}, got ${descriptors[name]}`);
    }
    this.places = places;
    this.described = { sizes, descriptors };
    this.last = this.described;
  }

  /** Nothing, if all sizes are fixed. */
  static of(descriptors: NamedDescriptors, named: NamedSizes = {}): RuntimeSizes | undefined {
    const places = Object.keys(descriptors).flatMap((name) =>
      (named[name] ?? []).flatMap((number, axis) => (number === undefined ? [] : [{ name, axis, number }])),
    );
    return places.length === 0 ? undefined : new RuntimeSizes(descriptors, places);
  }

  /** The symbolic layout of an argument that has such sizes. */
  layoutOf(argument: string): Layout | undefined {
    const own = this.places.filter(({ name }) => name === argument);
    if (own.length === 0) return undefined;
    const { dtype, shape, order } = this.described.descriptors[argument];
    const sizes: extent.Extent[] = [...shape];
    for (const { axis, number: id } of own) {
      sizes[axis] = extent.symbolic({ id, minimum: 0, maximum: MAX_RUNTIME_SIZE, typical: shape[axis] });
    }
    return denseLayout(dtype, sizes, order);
  }

  /** Takes each size from the first argument whose shape is known. The others stay as they were described. */
  resolve(shapeOf: (name: string) => Shape | undefined): Sized {
    const sizes: number[] = [];
    for (const { name, axis, number } of this.places) {
      const shape = sizes[number] === undefined ? shapeOf(name) : undefined;
      if (shape !== undefined) sizes[number] = this.checkSize(name, shape, axis);
    }
    for (const { number } of this.places) sizes[number] ??= this.described.sizes[number];
    if (this.places.every(({ number }) => sizes[number] === this.last.sizes[number])) return this.last;
    const descriptors = { ...this.described.descriptors };
    for (const argument of new Set(this.places.map(({ name }) => name))) {
      const old = descriptors[argument];
      const shape = [...old.shape];
      for (const { name, axis, number } of this.places) if (name === argument) shape[axis] = sizes[number];
      descriptors[argument] = MemoryDescriptor.from({ shape, dtype: old.dtype, tag: plainTag(old) }, argument);
    }
    this.last = { sizes, descriptors: Object.freeze(descriptors) };
    return this.last;
  }

  private checkSize(name: string, shape: Shape, axis: number): number {
    const described = this.described.descriptors[name].shape;
    if (shape?.length === described.length)
      return checkInteger(`${name}.shape[${axis}]`, shape[axis], 0, MAX_RUNTIME_SIZE);
    throw new InvalidArgumentError(name, `expected a shape with as many axes as ${formatShape(described)}`);
  }
}
