// Moves elements between any dense layout and any other with one small kernel, which finds their places in two
// tables. It is for weights that are packed once, where a tuned reorder would take longer to generate than to run.
import { bitsOf, type Capabilities, type DataType, elementCount, type MemoryDescriptor } from '@tsdnn/core';
import type { Generated, Value } from '@tsdnn/kernel';
import type { LaunchDetails } from '../families/context.js';
import { RoutineContext } from '../families/routine-context.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Routine } from '../problem/routine.js';
import { denseByteLength, denseLayout, type View, viewOf } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';

/** By their bits, the types that elements move as. */
const CARRIERS: Readonly<Record<number, DataType | undefined>> = { 8: 'u8', 16: 'bf16', 32: 's32' };

/** Offsets, and the sum of two, then fit an s32. */
const MAX_ELEMENTS = 2 ** 30;

/** Enough to share a run among all threads, and to keep it off the calling one. */
const TYPICAL_SIZE = 1024;
export const PERMUTING_MICROSECONDS = 1000;

export type PermutationDirection = 'pack' | 'unpack';

/** What a run of the program takes besides the two tensors. */
export interface Permutation {
  readonly offsets: Int32Array;
  readonly sizes: readonly number[];
  /** Whether the packed tensor has elements that the program does not write. */
  readonly leavesGaps: boolean;
}

/** Element `row * columns + column` of the plain tensor lies at `offsets[row] + offsets[rows + column]` in the packed one. */
type PermutationRoutine = Routine<'offsets' | 'src', 'dst'> & {
  readonly direction: PermutationDirection;
  readonly rows: Extent;
  readonly columns: Extent;
};

/** The type of the program that serves the layout, if one does. */
export function permutationTypeOf({ dtype, byteLength }: MemoryDescriptor): DataType | undefined {
  return (byteLength * 8) / bitsOf(dtype) <= MAX_ELEMENTS ? CARRIERS[bitsOf(dtype)] : undefined;
}

/** `order` lists the axes of the plain tensor from outermost to innermost. */
export function planPermutation(order: readonly number[], packed: MemoryDescriptor): Permutation {
  const { shape, elementCount: plainCount } = packed;
  // The tables are shortest where rows and columns are about as many.
  let split = order.length;
  let columns = 1;
  while (split > 0 && (columns === 1 || columns * columns * shape[order[split - 1]] < plainCount)) {
    columns *= shape[order[--split]];
  }
  const [offsets, rows] = offsetsAlong(packed, order.slice(0, split), order.slice(split));
  const packedCount = (packed.byteLength * 8) / bitsOf(packed.dtype);
  return { offsets, sizes: [rows, columns, plainCount, packedCount], leavesGaps: packedCount > plainCount };
}

/** Two tables of packed offsets, one behind the other, and the length of the first. */
export function offsetsAlong(
  packed: MemoryDescriptor,
  rowAxes: readonly number[],
  columnAxes: readonly number[],
): [offsets: Int32Array, rows: number] {
  const [rows, columns] = [rowAxes, columnAxes].map((axes) => elementCount(axes.map((axis) => packed.shape[axis])));
  const offsets = new Int32Array(rows + columns);
  fillOffsets(offsets.subarray(0, rows), rowAxes, packed);
  fillOffsets(offsets.subarray(rows), columnAxes, packed);
  return [offsets, rows];
}

/** The packed offset of each point along `axes`, in row-major order. */
function fillOffsets(offsets: Int32Array, axes: readonly number[], packed: MemoryDescriptor): void {
  const { shape, strides, blocks } = packed;
  let filled = 1;
  for (const axis of axes.toReversed()) {
    const block = blocks.reduce((size, one) => (one.axis === axis ? size * one.size : size), 1);
    const [firstBlock, whole, stride] = [filled * block, filled * shape[axis], strides[axis]];
    for (let at = 1; at < Math.min(block, shape[axis]); at++) {
      const step = offsetInBlock(packed, axis, at);
      for (let inner = 0; inner < filled; inner++) offsets[at * filled + inner] = offsets[inner] + step;
    }
    for (let at = firstBlock; at < whole; at++) offsets[at] = offsets[at - firstBlock] + stride;
    filled = whole;
  }
}

function offsetInBlock({ blocks }: MemoryDescriptor, axis: number, coordinate: number): number {
  let offset = 0;
  for (let at = blocks.length - 1, rest = coordinate, stride = 1; at >= 0; stride *= blocks[at--].size) {
    if (blocks[at].axis !== axis) continue;
    offset += (rest % blocks[at].size) * stride;
    rest = Math.floor(rest / blocks[at].size);
  }
  return offset;
}

function generate(routine: PermutationRoutine, capabilities: Capabilities): Generated<LaunchDetails> {
  const [{ offsets, src }, { dst }] = [routine.sources, routine.targets];
  const context = new RoutineContext(routine, capabilities, 'permutation');
  const { builder } = context;
  const isPacking = routine.direction === 'pack';
  const [plain, packed] = isPacking ? [src, dst] : [dst, src];
  const [rows, columns] = [context.extent(routine.rows), context.extent(routine.columns)];
  const move = (position: Value, rowOffset: Value, column: Value): void => {
    const columnOffset = context.element(offsets, builder.add(rows, column));
    const place = builder.add(rowOffset, builder.convert(columnOffset, 'index'));
    const clamped = builder.min(builder.max(place, 0), context.extent(extent.subtract(packed.shape[0], 1)));
    context.setElement(dst, [isPacking ? clamped : position], context.element(src, isPacking ? position : clamped));
  };
  const offsetOf = (row: Value): Value => context.alongRow(context.element(offsets, row), packed);
  if (capabilities.schedule === 'vector') {
    context.forEachItem(routine.rows, (row) => {
      const rowOffset = offsetOf(row);
      builder.loop(0, columns, 1, (column) => move(builder.add(builder.mul(row, columns), column), rowOffset, column));
    });
  } else {
    context.forEachItem(plain.shape[0], (at) => move(at, offsetOf(builder.div(at, columns)), builder.rem(at, columns)));
  }
  return context.finish();
}

export function sizeSymbol(id: number, minimum = 1, typical = TYPICAL_SIZE): Extent {
  return extent.symbolic({ id, minimum, typical, maximum: MAX_ELEMENTS });
}

export function vectorArgument(program: ProgramBuilder, name: string, dtype: DataType, count: Extent): View {
  return viewOf(program.argument(name, denseByteLength(dtype, [count])), denseLayout(dtype, [count]));
}

/** Makes the whole program. Its arguments are the plain tensor, the packed one and the offsets. It writes no padding. */
export function lowerPermutation(program: ProgramBuilder, dtype: DataType, direction: PermutationDirection): void {
  const [rows, columns, plainCount, packedCount] = [1, 1, 2, 2].map((power, id) =>
    sizeSymbol(id, 1, TYPICAL_SIZE ** power),
  );
  const views = [
    vectorArgument(program, 'plain', dtype, plainCount),
    vectorArgument(program, 'packed', dtype, packedCount),
  ];
  const [src, dst] = direction === 'pack' ? views : views.reverse();
  const routine: PermutationRoutine = {
    family: 'routine',
    sources: { offsets: vectorArgument(program, 'offsets', 's32', extent.add(rows, columns)), src },
    targets: { dst },
    direction,
    rows,
    columns,
    microseconds: PERMUTING_MICROSECONDS,
    generate,
  };
  program.addRoutine(routine);
}
