// Checks and defaults for the tensors in a primitive's description.
import {
  checkInteger,
  checkObject,
  type DataType,
  type DescriptorLike,
  type DescriptorOptions,
  formatShape,
  formatTag,
  InvalidArgumentError,
  MemoryDescriptor,
  type Shape,
  sameShape,
  UnimplementedError,
} from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from './attribute-options.js';

/** A destination's shape follows from the sources, so it may be left out. */
export type DestinationLike = MemoryDescriptor | Partial<DescriptorOptions>;

/** A descriptor that may still be `any`. */
export function checkTensor(argument: string, given: DescriptorLike): MemoryDescriptor {
  const descriptor = MemoryDescriptor.from(given, argument);
  if (descriptor.dtype === 's64') {
    throw new UnimplementedError(`${argument}: primitives do not take s64; use s32`);
  }
  return descriptor;
}

/** `descriptor`, or in place of `any` the layout of `tag`. */
export function withLayout(descriptor: MemoryDescriptor, tag = 'x'): MemoryDescriptor {
  return descriptor.isAny
    ? MemoryDescriptor.from({ shape: descriptor.shape, dtype: descriptor.dtype, tag })
    : descriptor;
}

export function checkSource(argument: string, given: DescriptorLike, tag?: string): MemoryDescriptor {
  return withLayout(checkTensor(argument, given), tag);
}

/** `tag` serves where the output is left out or is `any`. */
export function checkOutput(
  argument: string,
  given: DestinationLike | undefined,
  shape: Shape,
  tag = 'x',
): MemoryDescriptor {
  return checkSeparateElements(argument, checkImplied(argument, given, shape, tag));
}

export function checkDestination(given: DestinationLike | undefined, shape: Shape, tag: string): MemoryDescriptor {
  return checkOutput('dst', given, shape, tag);
}

/** `given`, with `shape` if it has none. */
export function withShape(argument: string, given: DestinationLike, shape: Shape): DescriptorLike {
  return given instanceof MemoryDescriptor ? given : { ...checkObject(argument, given), shape: given.shape ?? shape };
}

/** A tensor whose shape follows from others, so that the shape or the whole may be left out. */
export function checkImplied(
  argument: string,
  given: DestinationLike | undefined,
  shape: Shape,
  tag = 'x',
): MemoryDescriptor {
  const complete = withShape(argument, given ?? { tag: 'any' }, shape);
  return withLayout(checkShapeIs(argument, checkTensor(argument, complete), shape), tag);
}

/** What a forward primitive leaves for its gradient. The primitive sets its type. */
export function checkWorkspace(
  given: DestinationLike | undefined,
  shape: Shape,
  dtype: DataType,
  tag: string,
): MemoryDescriptor {
  const options = checkObject('workspace', given ?? { tag: 'any' });
  const complete = options instanceof MemoryDescriptor ? options : { shape, dtype, ...options };
  const workspace = checkShapeIs('workspace', MemoryDescriptor.from(complete, 'workspace'), shape);
  if (workspace.dtype === dtype) return checkSeparateElements('workspace', withLayout(workspace, tag));
  throw new InvalidArgumentError('workspace', `expected ${dtype}, got ${workspace.dtype}`);
}

/** Of a primitive whose source and destination have one shape. By default both have the layout of its data. */
export interface GradientOptions extends AttributeOptions {
  readonly diffDst?: DestinationLike;
  readonly diffSrc?: DestinationLike;
}

export const GRADIENT_OPTIONS = ['diffDst', 'diffSrc', ...ATTRIBUTE_OPTIONS] as const;

export function checkGradients(
  options: GradientOptions,
  { shape, tag }: MemoryDescriptor,
): Record<'diffDst' | 'diffSrc', MemoryDescriptor> {
  const diffDst = checkImplied('diffDst', options.diffDst, shape, tag);
  return { diffDst, diffSrc: checkOutput('diffSrc', options.diffSrc, shape, diffDst.tag) };
}

/** A source that broadcasts to `whole`. In place of `any` it takes the order of its axes, if it has as many. */
export function checkOperand(argument: string, given: DescriptorLike, whole: MemoryDescriptor): MemoryDescriptor {
  const operand = checkTensor(argument, given);
  return checkBroadcast(
    argument,
    withLayout(operand, operand.rank === whole.rank ? plainTag(whole) : 'x'),
    whole.shape,
  );
}

/** What `check` makes of an option, if it is given. */
export function optional<Given, Checked>(
  given: Given | undefined,
  check: (given: Given) => Checked,
): Checked | undefined {
  return given === undefined ? undefined : check(given);
}

export function checkSeparateElements(argument: string, written: MemoryDescriptor): MemoryDescriptor {
  if (!written.overlaps) return written;
  throw new InvalidArgumentError(argument, `expected a separate address for each element, got ${written}`);
}

/** For an option that makes no sense with a tensor of those types. */
export function refuseTypes(option: string, { dtype }: MemoryDescriptor, types: readonly DataType[]): void {
  if (types.includes(dtype)) throw new InvalidArgumentError(option, `does not apply to a tensor of ${dtype}`);
}

/** The order of `descriptor`'s axes, without its blocks. */
export function plainTag({ order }: MemoryDescriptor): string {
  return formatTag({ order, blocks: [] });
}

export function checkShapeIs(argument: string, descriptor: MemoryDescriptor, shape: Shape): MemoryDescriptor {
  if (sameShape(descriptor.shape, shape)) return descriptor;
  throw new InvalidArgumentError(
    argument,
    `expected the shape ${formatShape(shape)}, got ${formatShape(descriptor.shape)}`,
  );
}

export function checkRank(argument: string, { rank, shape }: MemoryDescriptor, least: number, most: number): void {
  if (rank >= least && rank <= most) return;
  const expected = least === most ? least : `${least} to ${most}`;
  throw new InvalidArgumentError(argument, `expected ${expected} axes, got the shape ${formatShape(shape)}`);
}

/** Checks that the tensor broadcasts to `shape` by NumPy's rule. */
export function checkBroadcast(argument: string, descriptor: MemoryDescriptor, shape: Shape): MemoryDescriptor {
  const skipped = shape.length - descriptor.rank;
  if (skipped >= 0 && descriptor.shape.every((size, axis) => size === 1 || size === shape[skipped + axis])) {
    return descriptor;
  }
  const problem = `expected a shape that broadcasts to ${formatShape(shape)}, got ${formatShape(descriptor.shape)}`;
  throw new InvalidArgumentError(argument, problem);
}

/** The shape that two shapes broadcast to, if they do. `checkBroadcast` tells. */
export function broadcastShape(first: Shape, second: Shape): number[] {
  const rank = Math.max(first.length, second.length);
  return Array.from({ length: rank }, (_, axis) => {
    const size = first[axis - rank + first.length] ?? 1;
    return size === 1 ? (second[axis - rank + second.length] ?? 1) : size;
  });
}

/** A negative axis counts from the end. */
export function checkAxis(axis: number, rank: number, argument = 'axis'): number {
  return (checkInteger(argument, axis, -rank, rank - 1) + rank) % rank;
}
