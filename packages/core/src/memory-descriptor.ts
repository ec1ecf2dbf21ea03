// Where each element of a tensor lies in memory. One representation covers plain, strided and blocked layouts.
import { checkChoice, checkInteger, checkIntegers, checkOptions } from './checks.js';
import { bitsOf, byteLengthOf, type DataType, dataTypes } from './data-type.js';
import { InvalidArgumentError } from './errors.js';
import { type Block, formatTag, parseTag } from './format-tag.js';
import {
  checkPermutation,
  checkShape,
  elementCount,
  formatShape,
  MAX_ELEMENTS,
  type Shape,
  sameShape,
} from './shape.js';

export interface DescriptorOptions {
  readonly shape: Shape;
  /** Default: `f32`. */
  readonly dtype?: DataType;
  /** A format tag such as `nhwc` or `aBcd16b`, or `any` to let a primitive choose. Default: row-major. */
  readonly tag?: string;
  /** In elements, in place of a tag. */
  readonly strides?: readonly number[];
  /** The elements before the first one. */
  readonly offset?: number;
}

/** Accepted wherever a descriptor is. */
export type DescriptorLike = MemoryDescriptor | DescriptorOptions;

interface Placement {
  readonly shape: Shape;
  readonly strides: readonly number[];
  readonly blocks: readonly Block[];
  readonly offset: number;
}

/** Immutable. Axes are always in logical order, whatever the layout. */
export class MemoryDescriptor {
  readonly shape: Shape;
  /** The shape rounded up to whole blocks. Padding holds zeros. */
  readonly paddedShape: Shape;
  /** In elements. A blocked axis's stride leads from one whole block to the next. */
  readonly strides: readonly number[];
  readonly blocks: readonly Block[];
  readonly offset: number;
  /** The size of the smallest buffer that holds the tensor, its offset included. */
  readonly byteLength: number;

  private constructor(
    readonly dtype: DataType,
    /** Whether the layout is left for a primitive to choose. */
    readonly isAny: boolean,
    { shape, strides, blocks, offset }: Placement,
  ) {
    this.shape = Object.freeze(shape);
    this.strides = Object.freeze(strides);
    this.blocks = Object.freeze(blocks.map((block) => Object.freeze(block)));
    this.offset = offset;
    const counts = blockCounts(shape, blocks);
    this.paddedShape = Object.freeze(counts.map((count, axis) => count * blockSize(blocks, axis)));
    const span = spanOf(this);
    if (span > MAX_ELEMENTS) {
      throw new InvalidArgumentError('strides', `the layout spans ${span} elements, over the limit of 2^48`);
    }
    this.byteLength = byteLengthOf(dtype, span);
    Object.freeze(this);
  }

  /** `argument` is what error messages call the descriptor. */
  static from(options: DescriptorLike, argument = 'descriptor'): MemoryDescriptor {
    if (options instanceof MemoryDescriptor) return options;
    if ((options as { descriptor?: unknown })?.descriptor instanceof MemoryDescriptor) {
      throw new InvalidArgumentError(argument, 'expected a descriptor, got a memory; pass its `descriptor`');
    }
    checkOptions(argument, options, ['shape', 'dtype', 'tag', 'strides', 'offset']);
    try {
      const dtype = checkChoice('dtype', options.dtype ?? 'f32', dataTypes);
      return new MemoryDescriptor(dtype, options.tag === 'any', place(options));
    } catch (error) {
      if (!(error instanceof InvalidArgumentError)) throw error;
      throw new InvalidArgumentError(`${argument}.${error.argument}`, error.problem);
    }
  }

  get rank(): number {
    return this.shape.length;
  }

  get elementCount(): number {
    return elementCount(this.shape);
  }

  /** Where the first element's byte lies. */
  get byteOffset(): number {
    return Math.floor((this.offset * bitsOf(this.dtype)) / 8);
  }

  /** The axes from outermost to innermost. */
  get order(): number[] {
    // Equal strides arise beside an axis of size 1, which is then the inner one.
    const isUnit = blockCounts(this.shape, this.blocks).map((count) => Number(count === 1));
    return [...this.shape.keys()].sort((a, b) => this.strides[b] - this.strides[a] || isUnit[a] - isUnit[b]);
  }

  /** The tag with this order of axes and these blocks. It does not show gaps between elements. */
  get tag(): string {
    return this.isAny ? 'any' : formatTag(this);
  }

  /** Whether the elements, with their padding, fill the buffer from its start without gaps. */
  get isDense(): boolean {
    return !this.overlaps && spanOf(this) === elementCount(this.paddedShape);
  }

  /** Whether two elements may share an address, as in a broadcast. Such a tensor cannot be written. */
  get overlaps(): boolean {
    if (this.elementCount === 0) return false;
    const counts = blockCounts(this.shape, this.blocks);
    let span = blockSize(this.blocks);
    for (const axis of this.order.reverse()) {
      if (counts[axis] > 1 && this.strides[axis] < span) return true;
      span += (counts[axis] - 1) * this.strides[axis];
    }
    return false;
  }

  /** The position of one element, in elements from the start of the buffer. */
  offsetOf(coordinates: readonly number[]): number {
    const rest = [...coordinates];
    let position = this.offset;
    let stride = 1;
    for (const { axis, size } of this.blocks.toReversed()) {
      position += (rest[axis] % size) * stride;
      rest[axis] = Math.floor(rest[axis] / size);
      stride *= size;
    }
    return rest.reduce((sum, coordinate, axis) => sum + coordinate * this.strides[axis], position);
  }

  /** Whether both put the same elements at the same addresses. The stride of an axis of size 1 does not count. */
  equals(other: MemoryDescriptor): boolean {
    if (this === other) return true;
    if (this.dtype !== other.dtype || this.isAny !== other.isAny || !sameShape(this.shape, other.shape)) return false;
    if (this.elementCount === 0) return true;
    return (
      this.offset === other.offset &&
      this.blocks.length === other.blocks.length &&
      this.blocks.every(({ axis, size }, at) => axis === other.blocks[at].axis && size === other.blocks[at].size) &&
      this.strides.every(
        (stride, axis) => stride === other.strides[axis] || this.shape[axis] <= blockSize(this.blocks, axis),
      )
    );
  }

  /** The part of this tensor with the given shape that starts at `offsets`, in the same buffer. */
  subMemory(shape: Shape, offsets: readonly number[]): MemoryDescriptor {
    this.requireLayout('subMemory');
    const sizes = checkIntegers('shape', shape, this.rank);
    const starts = checkIntegers('offsets', offsets, this.rank);
    for (const [axis, start] of starts.entries()) {
      const end = start + sizes[axis];
      const block = blockSize(this.blocks, axis);
      const range = `the range ${start} to ${end} of axis ${axis}`;
      if (end > this.shape[axis]) {
        throw new InvalidArgumentError('offsets', `${range} is outside its size of ${this.shape[axis]}`);
      }
      if (start % block !== 0 || (end % block !== 0 && end !== this.shape[axis])) {
        throw new InvalidArgumentError('offsets', `${range} cuts a block; expected multiples of ${block}`);
      }
    }
    return this.with({ shape: sizes, offset: this.offsetOf(starts) });
  }

  /** The same bytes with axis `order[i]` as axis `i`, like NumPy's `transpose`. */
  permute(order: readonly number[]): MemoryDescriptor {
    this.requireLayout('permute');
    const axes = checkPermutation('order', order, this.rank);
    return this.with({
      shape: axes.map((axis) => this.shape[axis]),
      strides: axes.map((axis) => this.strides[axis]),
      blocks: this.blocks.map(({ axis, size }) => ({ axis: axes.indexOf(axis), size })),
    });
  }

  /** The same bytes under another shape, in row-major order of elements. Throws where that would need a copy. */
  reshape(shape: Shape): MemoryDescriptor {
    const sizes = checkShape('shape', shape);
    if (elementCount(sizes) !== this.elementCount) {
      throw new InvalidArgumentError(
        'shape',
        `expected ${this.elementCount} elements, as in ${formatShape(this.shape)}, got ${formatShape(sizes)}`,
      );
    }
    if (this.isAny || this.elementCount === 0) return this.with(place({ shape: sizes }));
    const reshaped = reshapePlacement(this, sizes);
    if (reshaped) return this.with(reshaped);
    throw new InvalidArgumentError('shape', `${this} cannot be seen as ${formatShape(sizes)}; reorder it first`);
  }

  toString(): string {
    const gaps = this.isDense ? '' : ` (strides ${formatShape(this.strides)}, offset ${this.offset})`;
    return `${this.dtype} ${formatShape(this.shape)} ${this.tag}${gaps}`.trimEnd();
  }

  private with(changes: Partial<Placement>): MemoryDescriptor {
    return new MemoryDescriptor(this.dtype, this.isAny, { ...this, ...changes });
  }

  private requireLayout(method: string): void {
    if (this.isAny) throw new InvalidArgumentError('descriptor', `${method} needs a layout, but the tag is any`);
  }
}

/** The elements in one whole block: along `axis`, or in all. */
function blockSize(blocks: readonly Block[], axis?: number): number {
  return blocks.reduce((total, block) => (axis === undefined || block.axis === axis ? total * block.size : total), 1);
}

function blockCounts(shape: Shape, blocks: readonly Block[]): number[] {
  return shape.map((size, axis) => Math.ceil(size / blockSize(blocks, axis)));
}

/** The elements from the start of the buffer to the end of the tensor. */
function spanOf({ shape, strides, blocks, offset }: Placement): number {
  if (elementCount(shape) === 0) return 0;
  const lastBlock = blockCounts(shape, blocks).reduce((sum, count, axis) => sum + (count - 1) * strides[axis], offset);
  return lastBlock + blockSize(blocks);
}

function place(options: DescriptorOptions): Placement {
  const shape = checkShape('shape', options.shape);
  const offset = checkInteger('offset', options.offset ?? 0);
  if (options.tag === 'any' && offset > 0) {
    throw new InvalidArgumentError('offset', 'expected none with the tag any, which leaves the whole layout open');
  }
  if (options.strides !== undefined) {
    if (options.tag !== undefined) throw new InvalidArgumentError('strides', 'expected a tag or strides, not both');
    return { shape, strides: checkIntegers('strides', options.strides, shape.length), blocks: [], offset };
  }
  const { order, blocks } = parseTag(options.tag === 'any' ? 'x' : (options.tag ?? 'x'), shape.length);
  const counts = blockCounts(shape, blocks);
  const strides = shape.map(() => 0);
  let stride = blockSize(blocks);
  for (const axis of order.toReversed()) {
    strides[axis] = stride;
    stride *= counts[axis] || 1;
  }
  return { shape, strides, blocks, offset };
}

/** Deals the old axes out to the new ones, innermost first. A blocked axis can only carry over whole. */
function reshapePlacement(old: Placement, shape: Shape): Placement | undefined {
  const isBlocked = (axis: number): boolean => old.blocks.some((block) => block.axis === axis);
  const pending = [...old.shape.keys()].filter((axis) => old.shape[axis] > 1 || isBlocked(axis));
  const renamed = new Map<number, number>();
  const strides = shape.map(() => 0);
  // The run of evenly spaced elements that is being dealt out.
  let available = 1;
  let stride = blockSize(old.blocks);
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const next = pending.at(-1);
    if (available === 1 && next !== undefined && isBlocked(next) && old.shape[next] === shape[axis]) {
      renamed.set(next, axis);
      strides[axis] = old.strides[next];
      stride = strides[axis] * blockCounts(old.shape, old.blocks)[next];
      pending.pop();
      continue;
    }
    while (available % shape[axis] !== 0) {
      const source = pending.pop();
      if (source === undefined || isBlocked(source)) return undefined;
      if (available === 1) stride = old.strides[source];
      else if (old.strides[source] !== stride * available) return undefined;
      available *= old.shape[source];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    available /= shape[axis];
  }
  if (pending.length > 0) return undefined;
  const blocks = old.blocks.map(({ axis, size }) => ({ axis: renamed.get(axis) as number, size }));
  return { shape, strides, blocks, offset: old.offset };
}
