// A CPU's quicker form of the permutation, for words that are packed with one axis innermost, in panels or whole. One
// small kernel serves all such layouts, and stores a vector at a time.
import { bitsOf, type Capabilities, type MemoryDescriptor, type VectorCapabilities } from '@tsdnn/core';
import type { Generated, Value } from '@tsdnn/kernel';
import type { LaunchDetails } from '../families/context.js';
import { RoutineContext } from '../families/routine-context.js';
import { lanesOf } from '../families/vector/grid.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Routine } from '../problem/routine.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { offsetsAlong, PERMUTING_MICROSECONDS, type Permutation, sizeSymbol, vectorArgument } from './permutation.js';

/**
 * The plain tensor is [matrices, length, steps], or if it is `contiguous` along the packed axis, [steps, length]. The
 * packed vectors along that axis lie `vectorStride` apart, and have `paddedLength` elements in all.
 */
const SIZES = [
  'matrices',
  'length',
  'steps',
  'contiguous',
  'vectorStride',
  'paddedLength',
  'plainCount',
  'packedCount',
] as const;

type Sizes<Size> = Readonly<Record<(typeof SIZES)[number], Size>>;

/** The offsets are those of each matrix in the packed tensor, and then of each step. */
type PackingRoutine = Routine<'offsets' | 'plain', 'packed'> & { readonly sizes: Sizes<Extent> };

/** Nothing if the kernel does not serve the layout. `order` is as for `planPermutation`. */
export function planVectorPacking(
  capabilities: Capabilities,
  order: readonly number[],
  packed: MemoryDescriptor,
): Permutation | undefined {
  const { dtype, shape, strides, blocks, elementCount: plainCount } = packed;
  if (capabilities.schedule !== 'vector' || bitsOf(dtype) !== bitsOf('s32')) return undefined;
  const lanes = lanesOf(capabilities);
  const [panel] = blocks;
  if (panel && (blocks.length > 1 || panel.size !== lanes)) return undefined;
  const axis = panel?.axis ?? order.find((own) => strides[own] === 1 && shape[own] > 1);
  if (axis === undefined) return undefined;
  const length = shape[axis];
  const paddedLength = panel ? Math.ceil(length / lanes) * lanes : length;
  const packedCount = packed.byteLength / Int32Array.BYTES_PER_ELEMENT;
  if (packedCount * length !== plainCount * paddedLength) return undefined;

  const [outer, inner] = [order.slice(0, order.indexOf(axis)), order.slice(order.indexOf(axis) + 1)];
  const isContiguous = inner.every((own) => shape[own] === 1);
  const [matrices, steps] = isContiguous ? [inner, outer] : [outer, inner];
  const [offsets, matrixCount] = offsetsAlong(packed, matrices, steps);
  const sizes: Sizes<number> = {
    matrices: matrixCount,
    length,
    steps: offsets.length - matrixCount,
    contiguous: Number(isContiguous),
    vectorStride: panel ? strides[axis] : lanes,
    paddedLength,
    plainCount,
    packedCount,
  };
  return { offsets, sizes: SIZES.map((name) => sizes[name]), leavesGaps: false };
}

function generate(routine: PackingRoutine, capabilities: Capabilities): Generated<LaunchDetails> {
  const { sources, targets, sizes } = routine;
  const context = new RoutineContext(routine, capabilities, 'vector_packing');
  const { builder } = context;
  const lanes = lanesOf(capabilities as VectorCapabilities);
  const [length, steps] = [context.extent(sizes.length), context.extent(sizes.steps)];
  const [plain, packed] = [context.buffer(sources.plain), context.buffer(targets.packed)];
  const offsetAt = (at: Value): Value => context.alongRow(context.element(sources.offsets, at), targets.packed);

  context.forEachPoint([sizes.matrices, extent.ceilDivide(sizes.length, lanes)], ([matrix, vector]) => {
    const first = builder.mul(vector, lanes);
    const [real, stored] = [sizes.length, sizes.paddedLength].map((end) =>
      builder.firstLanes(builder.sub(context.extent(end), first), lanes),
    );
    const start = builder.add(offsetAt(matrix), builder.mul(vector, context.extent(sizes.vectorStride)));
    const moveSteps = (read: (step: Value) => Value): void =>
      builder.loop(0, steps, 1, (step) => {
        const place = builder.add(start, offsetAt(builder.add(context.extent(sizes.matrices), step)));
        builder.store(packed, place, read(step), { mask: stored });
      });
    const load = (step: Value): Value =>
      builder.load(plain, builder.add(first, builder.mul(step, length)), { lanes, mask: real });
    const gather = (step: Value): Value => {
      const row = builder.mul(builder.add(builder.mul(matrix, length), first), steps);
      const laneOffsets = builder.mul(builder.laneNumbers(lanes), builder.convert(steps, 's32'));
      return builder.gather(plain, builder.add(row, step), laneOffsets, { mask: real });
    };
    builder.if(
      builder.eq(context.extent(sizes.contiguous), 1),
      () => moveSteps(load),
      () => moveSteps(gather),
    );
  });
  return context.finish();
}

/** Makes the whole program, whose arguments are those of `lowerPermutation`. It writes the padding too. */
export function lowerVectorPacking(program: ProgramBuilder): void {
  const symbols = SIZES.map((name, id) => [name, sizeSymbol(id, name === 'contiguous' ? 0 : 1)]);
  const sizes: Sizes<Extent> = Object.fromEntries(symbols);
  const plain = vectorArgument(program, 'plain', 's32', sizes.plainCount);
  const packed = vectorArgument(program, 'packed', 's32', sizes.packedCount);
  const offsets = vectorArgument(program, 'offsets', 's32', extent.add(sizes.matrices, sizes.steps));
  const routine: PackingRoutine = {
    family: 'routine',
    sources: { offsets, plain },
    targets: { packed },
    sizes,
    microseconds: PERMUTING_MICROSECONDS,
    generate,
  };
  program.addRoutine(routine);
}
