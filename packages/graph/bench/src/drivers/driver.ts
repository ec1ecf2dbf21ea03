// A driver is a record: its options, its descriptor, and the primitive and the reference that they stand for.
import type { DescriptorOptions, Engine } from '@tsdnn/core';
import type { PrimitiveDescriptor } from '@tsdnn/primitives';
import type { Reference, Tensor } from '@tsdnn/reference';
import type { OptionTable, Values } from '../input/option.js';
import type { ProblemPostOp } from './post-ops.js';

export interface Problem {
  /** In its canonical form, with the name. */
  readonly descriptor: string;
  readonly name: string;
  /** Multiplications and additions, without those on padding. */
  readonly operations: number;
  /** By argument name, `dst` among them. The post-ops hold their own. */
  readonly tensors: Readonly<Record<string, DescriptorOptions>>;
  /** The primitive's other options, as plain data. */
  readonly parameters: object;
  readonly postOps: readonly ProblemPostOp[];
  describe(engine: Engine): PrimitiveDescriptor;
  /** The result before the post-ops, for inputs by argument name. */
  reference(inputs: Readonly<Record<string, Tensor>>): Reference;
}

export interface Driver<Table extends OptionTable = OptionTable, Geometry = unknown> {
  /** Without the dashes. */
  readonly name: string;
  /** Each takes a list. Later ones change faster. */
  readonly options: Table;
  /** This driver's part of `--perf-template=csv`. */
  readonly csvFields: string;
  parseDescriptor(text: string): Geometry;
  /** Never throws: a combination that makes no sense is for the primitive to refuse. */
  define(geometry: Geometry, values: Values<Table>): Problem;
}
