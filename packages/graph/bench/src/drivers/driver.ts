// A driver is a record: its options, its descriptor, and the primitive that they stand for.

import type { DataType, DescriptorOptions, Shape } from '@tsdnn/core';
import type * as primitives from '@tsdnn/primitives';
import type { Reference, Tensor } from '@tsdnn/reference';
import type { ATTRIBUTE_OPTIONS } from '../attributes/attributes.js';
import type { ChannelMasks } from '../attributes/masks.js';
import type { OptionTable, Values } from '../input/option.js';

/** `softmax` stands for `describeSoftmax`, and for the reference `softmax`. */
export type Operation = keyof typeof primitives extends infer Name
  ? Name extends `describe${infer Rest}`
    ? Uncapitalize<Rest>
    : never
  : never;

/** By argument name. */
export type Tensors<Value = DescriptorOptions> = Readonly<Record<string, Value>>;

/** One primitive, without its attributes. */
export interface Pass {
  readonly operation: Operation;
  readonly tensors: Tensors;
  /** The primitive's other options, as plain data. */
  readonly parameters?: object;
  /** Turns tensors and parameters into the options of the primitive and its reference. Default: they are merged. */
  arrange?<Value>(tensors: Tensors<Value>): object;
  /** Default: the reference with the operation's name, which gets the inputs' values in place of their descriptors. */
  reference?(inputs: Tensors<Tensor>): Reference | Tensors<Reference | undefined>;
}

export type Range = readonly [min: number, max: number];

export interface Definition extends Pass {
  /** In its canonical form, with the name. */
  readonly descriptor: string;
  readonly name: string;
  /** A contraction's multiplications and additions, without those on padding. */
  readonly operations?: number;
  /** Runs once beforehand, on the same inputs. Its outputs become the inputs of the same names. */
  readonly forward?: Pass;
  /** The source that shares its memory with the main output. */
  readonly inPlace?: string | false;
  /** Whether `src`, or else the primitive, is on the CPU engine while the other is on the one that was named. */
  readonly crossing?: 'none' | 'cpu2gpu' | 'gpu2cpu';
  /** The outputs whose old values the primitive reads, beside the one of a sum post-op. */
  readonly updated?: readonly string[];
  /** For the inputs that need other values than usual. */
  readonly ranges?: Tensors<Range | undefined>;
  /** For a method that is less exact than the one that the reference allows for. */
  readonly toleranceFactor?: number;
  /** Makes an input's values, where a range will not do. */
  fill?(name: string, shape: Shape, dtype: DataType, seed: number): Tensor | undefined;
  readonly channelMasks?: Tensors<ChannelMasks>;
  /** Whether the scale of `src` multiplies the result, as in softmax, and not the source. */
  readonly scalesResult?: boolean;
  /** Why oneDNN does not define the problem, if so. It is then SKIPPED if tsdnn refuses it too. */
  readonly undefinedBecause?: string | false;
}

export interface Driver<Table extends OptionTable = OptionTable, Geometry = unknown> {
  /** Without the dashes. */
  readonly name: string;
  /** Each takes a list. Later ones change faster. The attribute options follow them. */
  readonly options: Table;
  /** This driver's part of `--perf-template=csv`. */
  readonly csvFields: string;
  parseDescriptor(text: string): Geometry;
  /** Never throws: a combination that makes no sense is for the primitive to refuse. */
  define(geometry: Geometry, values: Values<Table> & Values<typeof ATTRIBUTE_OPTIONS>): Definition;
}

/** Infers the types of a driver's options and geometry. */
export function defineDriver<Table extends OptionTable, Geometry>(driver: Driver<Table, Geometry>): Driver {
  return driver as Driver;
}

/** The tensors that have one of the names, in which `diffSrc` is described like `src` and so on. */
export function pick(tensors: Tensors<DescriptorOptions | undefined>, ...names: readonly (string | false)[]): Tensors {
  const entries = names.map((name) => {
    const plainName = name ? name.replace(/^diff(.)/, (_, initial: string) => initial.toLowerCase()) : '';
    return [name, tensors[plainName]];
  });
  return Object.fromEntries(entries.filter(([, tensor]) => tensor));
}
