// The record that defines an op, and the checks that records share.
import {
  checkArrayLength,
  checkChoice,
  checkFlag,
  checkInteger,
  checkNumber,
  checkOptions,
  type DataType,
  formatShape,
  InvalidArgumentError,
  MAX_RANK,
  UnimplementedError,
} from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import type { Block, Value } from '../description.js';
import type { Node } from '../nodes/node.js';
import { FLOAT_TYPES, INTEGER_TYPES } from '../nodes/types.js';

export const TENSOR_TYPES: readonly DataType[] = [...FLOAT_TYPES, ...INTEGER_TYPES, 'boolean'];

/** What arithmetic takes: 4-bit integers can only be moved and converted. */
export const COMPUTED_TYPES = TENSOR_TYPES.filter((dtype) => dtype !== 's4' && dtype !== 'u4');

export interface OperandDefinition {
  readonly name: string;
  readonly types: readonly DataType[];
  /** Whether its type is its own. All other operands of an op have one type, or are all floats. */
  readonly ownType?: boolean;
  readonly optional?: boolean;
  /** Whether its elements decide a shape, so that they must be known before a plan is made. */
  readonly known?: boolean;
}

/** Checks an attribute as it was given, and fills in its default. */
export type AttributeCheck<Checked> = (argument: string, value: unknown) => Checked;

/** What a table of checks gives. */
export type CheckedAttributes<Checks extends Record<string, AttributeCheck<unknown>>> = {
  readonly [Name in keyof Checks]: ReturnType<Checks[Name]>;
};

export interface OpDefinition<Attributes = Record<string, unknown>, Result = Node | Node[]> {
  readonly operands: readonly OperandDefinition[];
  /** Whether the last operand may be given any number of times. */
  readonly variadic?: boolean;
  /** Whether the op needs only its operand's shape. */
  readonly ignoresElements?: boolean;
  /** Whether it only moves or converts elements. Any other op gets its floats as f32, and its results are rounded. */
  readonly keepsTypes?: boolean;
  /**
   * Quantised constants stay small, so a `deferred` op is not folded into a constant, and neither is a `transparent`
   * one on its result.
   */
  readonly folding?: 'deferred' | 'transparent';
  readonly attributes: { readonly [Name in keyof Attributes]: AttributeCheck<Attributes[Name]> };
  resultType?(attributes: Attributes): DataType;
  /** For an op that gives a list. */
  resultCount?(attributes: Attributes): number;
  /** Checks the shapes, and makes the nodes. An optional operand that was left out is undefined. */
  lower(operands: readonly Node[], attributes: Attributes, lowerBlock?: BlockLowering): Result;
}

/** The nodes of a block's results, given those of its captures. */
export type BlockLowering = (block: Block, captures: Map<Value | undefined, Node>) => Node[];

/** Fills in the defaults. */
export function checkAttributes(
  label: string,
  { attributes }: OpDefinition,
  given: object = {},
): Record<string, unknown> {
  checkOptions(label, given, Object.keys(attributes));
  const values = given as Record<string, unknown>;
  return Object.fromEntries(
    Object.entries(attributes).map(([name, check]) => [name, check(`${label}: ${name}`, values[name])]),
  );
}

export function defineOp<Attributes, Result extends Node | Node[]>(
  definition: OpDefinition<Attributes, Result>,
): OpDefinition<Attributes, Result> {
  return definition;
}

export function tensor(name: string): OperandDefinition {
  return { name, types: TENSOR_TYPES };
}

export function floats(name: string): OperandDefinition {
  return { name, types: FLOAT_TYPES };
}

export function indices(name: string): OperandDefinition {
  return { name, types: ['s64', 's32'], ownType: true };
}

/** Integers such as a shape or axes. They may be computed from the shapes of other values. */
export function knownIntegers(name: string): OperandDefinition {
  return { ...indices(name), known: true };
}

export function optional(operand: OperandDefinition): OperandDefinition {
  return { ...operand, optional: true };
}

/** Sizes in attributes stay below this, so that their products are exact. */
const MAX_ATTRIBUTE = 2 ** 31 - 1;

/** An attribute without a fallback is required. */
export const attribute = {
  integer:
    (fallback?: number, minimum: number = -MAX_ATTRIBUTE, maximum: number = MAX_ATTRIBUTE): AttributeCheck<number> =>
    (argument, value) =>
      checkInteger(argument, value ?? fallback, minimum, maximum),
  number:
    (fallback: number): AttributeCheck<number> =>
    (argument, value) =>
      checkNumber(argument, value ?? fallback),
  choice:
    <const Choices extends readonly string[]>(
      choices: Choices,
      fallback?: Choices[number],
    ): AttributeCheck<Choices[number]> =>
    (argument, value) =>
      checkChoice(argument, value ?? fallback, choices),
  flag: (): AttributeCheck<boolean> => checkFlag,
  /** An integer for each of some axes. Default: none. */
  list:
    (minimum: number): AttributeCheck<readonly number[]> =>
    (argument, value = []) =>
      Array.from(checkArrayLength(argument, value as unknown[], 0, MAX_RANK), (item, at) =>
        checkInteger(`${argument}[${at}]`, item, minimum, MAX_ATTRIBUTE),
      ),
};

/** The elements of an operand that is marked as known. */
export function entriesOf(name: string, { entries }: Node): Extent[] {
  if (entries) return Array.from(entries);
  throw new UnimplementedError(`${name} must follow from constants and shapes by simple arithmetic`);
}

export function numbersOf(name: string, node: Node): number[] {
  return entriesOf(name, node).map(extent.concrete);
}

/** An axis may count from the end. */
export function checkAxis(name: string, axis: number, rank: number): number {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw new InvalidArgumentError(name, `a tensor of rank ${rank} has no axis ${axis}`);
}

export function checkAxes(axes: readonly number[], rank: number): number[] {
  const checked = axes.map((axis) => checkAxis('axes', axis, rank));
  if (new Set(checked).size === checked.length) return checked;
  throw new InvalidArgumentError('axes', `expected each axis once, got ${checked.slice(0, MAX_RANK + 1).join(', ')}`);
}

export function checkRank(name: string, { shape }: Node, minimum: number): void {
  if (shape.length >= minimum) return;
  throw new InvalidArgumentError(name, `expected a rank of at least ${minimum}, got the shape ${formatShape(shape)}`);
}

export function checkSizes(name: string, sizes: readonly Extent[]): readonly Extent[] {
  if (sizes.length <= MAX_RANK && sizes.every((size) => extent.isAtMost(0, size))) return sizes;
  const shown = sizes.slice(0, MAX_RANK + 1).join(', ');
  throw new InvalidArgumentError(name, `expected at most ${MAX_RANK} sizes that are not negative, got ${shown}`);
}
