// The record that defines one of oneDNN's ops, and what the records share.
import {
  checkArrayLength,
  checkIntegers,
  checkNumber,
  type DataType,
  formatShape,
  InvalidArgumentError,
  MAX_RANK,
} from '@tsdnn/core';
import { extent } from '@tsdnn/primitives/lowering';
import { constantNode, createNode, isEmpty, scalar } from '../../nodes/create.js';
import { type Node, type Operation, type Sizes, sameSizes } from '../../nodes/node.js';
import { FLOAT_TYPES } from '../../nodes/types.js';
import { expand, reshape, transpose } from '../../nodes/views.js';
import { type AttributeCheck, attribute, checkRank } from '../../ops/definition.js';
import type { LogicalTensor } from '../tensor.js';

export interface Port {
  readonly name: string;
  /** With any other type the op is left to the caller. None, for a tensor whose elements would decide a shape. */
  readonly types: readonly DataType[];
  readonly optional?: boolean;
}

export interface Attribute<Value = unknown> {
  /** As oneDNN's JSON names it. */
  readonly type: 'bool' | 's64' | 'f32' | 's64[]' | 'f32[]' | 'string';
  readonly check: AttributeCheck<Value>;
}

export type AttributeTable<Values> = { readonly [Name in keyof Values]: Attribute<Values[Name]> };

export type ValuesOf<Table> = Table extends AttributeTable<infer Values> ? Values : never;

export interface OpRecord<Values = Record<string, unknown>> {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /** Whether the last input, and the last output too, may be given any number of times. */
  readonly variadic?: 'inputs' | 'both';
  /** Whether `lower` gets narrow floats as they are, and not as f32. */
  readonly keepsTypes?: boolean;
  readonly attributes: AttributeTable<Values>;
  /**
   * Checks the shapes and makes a node for each output, which is then converted to its type. An optional input that
   * was left out is undefined. Absent for the ops that compute nothing.
   */
  lower?(inputs: readonly Node[], attributes: Values, outputs: readonly LogicalTensor[]): Node | Node[];
}

export function defineRecord<Values>(record: OpRecord<Values>): OpRecord<Values> {
  return record;
}

/** A name that ends in a question mark is optional. */
export function ports(types: readonly DataType[], ...names: readonly string[]): Port[] {
  return names.map((name) => ({ name: name.replace('?', ''), types, optional: name.endsWith('?') }));
}

export function floats(...names: readonly string[]): Port[] {
  return ports(FLOAT_TYPES, ...names);
}

/** The optional input that can stand in for an attribute with a shape or axes. */
export function runtimeShape(name: string): Port {
  return { name, types: [], optional: true };
}

/** Room for a scale for each row of a large embedding table. */
const MAX_LIST_LENGTH = 2 ** 22;
const LARGEST_S32 = 2 ** 31 - 1;

/** An attribute without a fallback is required. */
export const attributes = {
  integer: (fallback?: number, minimum?: number): Attribute<number> => ({
    type: 's64',
    check: attribute.integer(fallback, minimum),
  }),
  number: (fallback?: number): Attribute<number> => ({
    type: 'f32',
    check: (argument, value) => Math.fround(checkNumber(argument, value ?? fallback)),
  }),
  flag: (fallback?: boolean): Attribute<boolean> => ({
    type: 'bool',
    check: (argument, value) => attribute.flag()(argument, value ?? fallback ?? null),
  }),
  choice: <const Choices extends readonly string[]>(
    choices: Choices,
    fallback?: Choices[number],
  ): Attribute<Choices[number]> => ({ type: 'string', check: attribute.choice(choices, fallback) }),
  integers: (minimum: number = -LARGEST_S32, fallback?: readonly number[]): Attribute<readonly number[]> => ({
    type: 's64[]',
    check(argument, value = fallback) {
      const { length } = checkArrayLength(argument, value as unknown[], 0, MAX_LIST_LENGTH);
      return checkIntegers(argument, value, length, minimum, LARGEST_S32);
    },
  }),
  numbers: (fallback?: readonly number[]): Attribute<readonly number[]> => ({
    type: 'f32[]',
    check: (argument, value = fallback) =>
      Array.from(checkArrayLength(argument, value as unknown[], 0, MAX_LIST_LENGTH), (item, at) =>
        Math.fround(checkNumber(`${argument}[${at}]`, item)),
      ),
  }),
};

export const DATA_FORMAT = { data_format: attributes.choice(['NXC', 'NCX'], 'NXC') };

export type DataFormat = ValuesOf<typeof DATA_FORMAT>;

/** The tensor as [N, C, ...], from the op's own format. */
export function channelsFirst(node: Node, { data_format }: DataFormat): Node {
  checkRank('src', node, 2);
  const axes = [...node.shape.keys()];
  return data_format === 'NCX' ? node : transpose(node, [0, axes.length - 1, ...axes.slice(1, -1)]);
}

/** The reverse of `channelsFirst`. */
export function inDataFormat(node: Node, { data_format }: DataFormat): Node {
  return data_format === 'NCX' ? node : transpose(node, [0, ...[...node.shape.keys()].slice(2), 1]);
}

export function integerNode(values: readonly number[]): Node {
  return constantNode('s32', [values.length], Int32Array.from(values));
}

/** A partition is compiled for known sizes. */
export function sizesOf({ shape }: Node): number[] {
  return shape.map(extent.concrete);
}

export function checkShapeOf(name: string, node: Node, shape: Sizes): Node {
  if (sameSizes(node.shape, shape)) return node;
  throw new InvalidArgumentError(name, `expected the shape ${formatShape(shape)}, got ${formatShape(node.shape)}`);
}

/** One element, in any number of axes, as a scalar. */
export function checkScalar(name: string, node: Node): Node {
  const ones = node.shape.map(() => 1);
  return reshape(checkShapeOf(name, node, ones), []);
}

/** Stands for the output of a gradient, whose shape is in an attribute or else in the output's description. */
export function shapedOutput(name: string, given: readonly number[], [output]: readonly LogicalTensor[]): Node {
  const shape = given.some((size) => size !== 0) ? given : output.shape;
  if (shape?.every((size) => size >= 0)) return expand(scalar(0), checkArrayLength(name, shape, 0, MAX_RANK));
  throw new InvalidArgumentError(name, 'expected this attribute, since the shape of the output is not known');
}

/** An f32 gradient by a primitive's own lowering. `key` holds all that it depends on beside the shapes. */
export function loweredGradient(
  key: unknown,
  inputs: readonly Node[],
  shape: Sizes,
  lower: Extract<Operation, { kind: 'lowered' }>['lower'],
): Node {
  if (inputs.some((input) => isEmpty(input.shape))) return expand(scalar(0), shape);
  return createNode({ kind: 'lowered', key: JSON.stringify(key), lower }, inputs, 'f32', shape);
}
