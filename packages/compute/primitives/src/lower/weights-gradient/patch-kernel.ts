// The kernel that adds up the gradient of depthwise weights. A patch of pixels goes through the channels, so that each
// load walks memory in sequence and serves all its taps.
import type { Capabilities, VectorCapabilities } from '@tsdnn/core';
import type { Generated, Value } from '@tsdnn/kernel';
import { KernelContext, type LaunchDetails } from '../../families/context.js';
import { type Shifts, stepOf } from '../../families/place.js';
import { Tile, type Vectorization } from '../../families/tile.js';
import {
  forEachRowTile,
  lanesOf,
  placeAxes,
  type Range,
  type RowTiling,
  rowTileCount,
  share,
  vectorMasks,
  zeroOrigin,
} from '../../families/vector/grid.js';
import { evenTiles, forEveryTile, interiorOf, type Segment } from '../../families/vector/segments.js';
import { type Access, locate } from '../../problem/access.js';
import { loadFloat } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { identityIndices } from '../../problem/linear.js';
import { type Space, sizeOf, spaceOf } from '../../problem/problem.js';
import type { Routine } from '../../problem/routine.js';
import { axesOf } from '../elementwise.js';
import { type Window, windowIndices } from '../window.js';

/** The space is the axes of `diffDst`, and then the taps. */
const [BATCH, CHANNEL, PIXELS] = [0, 1, 2];

/** Of the registers, what the taps' sums may take. The gradients of a patch take the rest, but for a few. */
const SHARE_OF_SUMS = 0.6;
const SPARE_REGISTERS = 3;

/** Larger patches share little more, and read too many streams for a processor to fetch ahead. */
const PATCH_PIXELS = 8;
const NARROWEST_PATCH = 2;

/** `partials` is [parts of the pixels, the taps of each turn and then the bias, channels and some padding]. */
export type PatchSums = Routine<'src' | 'diffDst', 'partials'> & {
  readonly window: Window;
  /** So many tasks share each part of the pixels, by its channels. */
  readonly channelParts: number;
};

/** How many of the last axes of the kernel have all their sums in registers. The others get a loop. */
export function unrolledAxesOf({ kernel }: Window, { vectorRegisters }: VectorCapabilities): number {
  const fits = (axes: number): boolean =>
    axes <= kernel.length && extent.concrete(extent.product(kernel.slice(-axes))) <= SHARE_OF_SUMS * vectorRegisters;
  return [2, 1].find(fits) ?? 0;
}

export function generatePatches(gradient: PatchSums, capabilities: Capabilities): Generated<LaunchDetails> {
  return new PatchKernel(gradient, capabilities as VectorCapabilities).build().finish();
}

/** All the steps along the `axes`, of which there are `sizes`. */
function stepsAlong(axes: readonly number[], sizes: readonly number[]): Shifts[] {
  return axes.reduce<Shifts[]>(
    (all, axis, at) => all.flatMap((one) => Array.from({ length: sizes[at] }, (_, step) => ({ ...one, [axis]: step }))),
    [{}],
  );
}

/** Where a task's sums start in `partials`, and which channels it has. */
interface TaskSums {
  readonly start: Value;
  readonly channels: Range;
}

/** One vector of channels at some pixels. */
interface Patch {
  readonly pixels: readonly Shifts[];
  readonly mask: Value | undefined;
  /** By pixel. */
  readonly gradients: readonly Value[];
  /** Where the first row of the task's sums has these channels. */
  readonly sums: Value;
}

class PatchKernel {
  private readonly context: KernelContext;
  private readonly space: Space;
  private readonly vector: Vectorization;
  private readonly src: Access;
  private readonly diffDst: Access;
  /** The last one or two axes of the pixels. */
  private readonly patchAxes: number[];
  private readonly loopedTaps: number[];
  private readonly unrolledTaps: Shifts[];

  constructor(
    private readonly gradient: PatchSums,
    private readonly capabilities: VectorCapabilities,
  ) {
    const { sources, window } = gradient;
    const rank = sources.diffDst.shape.length;
    const sizes = [...sources.diffDst.shape, ...window.kernel];
    const own = identityIndices(sizes.length);
    this.context = new KernelContext(gradient, capabilities, 'depthwise_gradient');
    this.space = { axes: axesOf(sizes) };
    this.vector = { axis: CHANNEL, lanes: lanesOf(capabilities) };
    this.src = locate(sources.src, sizes, [
      own[BATCH],
      own[CHANNEL],
      ...windowIndices(window, sizes.length, PIXELS, rank),
    ]);
    this.diffDst = locate(sources.diffDst, sizes, own.slice(0, rank));
    this.patchAxes = [...sizes.keys()].slice(PIXELS, rank).slice(-2);
    const [taps, unrolled] = [[...sizes.keys()].slice(rank), unrolledAxesOf(window, capabilities)];
    this.loopedTaps = taps.slice(0, -unrolled);
    this.unrolledTaps = stepsAlong(taps.slice(-unrolled), window.kernel.slice(-unrolled));
  }

  build(): KernelContext {
    const { context, space, patchAxes } = this;
    const { builder } = context;
    const { partials } = this.gradient.targets;
    const { lanes } = this.vector;
    const [rows, columns] = this.choosePatches();
    const rowTiling: RowTiling = {
      outer: [...space.axes.keys()].slice(0, patchAxes[0]).toSpliced(CHANNEL, 1),
      axis: patchAxes[0],
      segments: rows,
    };
    const counts = [partials.shape[0], this.gradient.channelParts];
    context.forEachGroup(extent.product(counts), (task) => {
      const [pixelPart, channelPart] = context.unflatten(task, counts);
      const vectors = share(context, extent.ceilDivide(space.axes[CHANNEL].size, lanes), counts[1], channelPart);
      const own: TaskSums = {
        start: builder.mul(pixelPart, context.extent(partials.strides[0])),
        channels: [builder.mul(vectors[0], lanes), builder.mul(vectors[1], lanes)],
      };
      this.clear(own);
      const range = share(context, rowTileCount(space, rowTiling), counts[0], pixelPart);
      forEachRowTile(context, space, rowTiling, zeroOrigin(context, space), range, (origin, row) => {
        if (!columns) this.addPatch(own, origin, [row.size]);
        else {
          forEveryTile(context, columns, (column) =>
            this.addPatch(own, origin.with(patchAxes[1], column.start), [row.size, column.size]),
          );
        }
      });
    });
    return context;
  }

  /** The tiles along each axis of a patch. */
  private choosePatches(): Segment[][] {
    const { patchAxes, space, unrolledTaps } = this;
    const pixels = Math.min(PATCH_PIXELS, this.capabilities.vectorRegisters - unrolledTaps.length - SPARE_REGISTERS);
    // Rows share inputs only if they have their taps in registers.
    const width = Object.keys(unrolledTaps[0]).length > 1 ? NARROWEST_PATCH : pixels;
    const sizes = [Math.floor(pixels / width), width].slice(-patchAxes.length);
    return patchAxes.map((axis, at) =>
      evenTiles(space.axes[axis].size, sizes[at], interiorOf(this.src.bounds, axis, spaceOf(space))),
    );
  }

  private clear({ start, channels }: TaskSums): void {
    const { context, vector } = this;
    const { builder } = context;
    const { partials } = this.gradient.targets;
    builder.loop(0, context.extent(partials.shape[1]), 1, (row) => {
      const first = builder.add(start, builder.mul(row, context.extent(partials.strides[1])));
      builder.loop(...channels, vector.lanes, (channel) =>
        builder.store(context.buffer(partials), builder.add(first, channel), 0, { lanes: vector.lanes }),
      );
    });
  }

  private addPatch({ start, channels }: TaskSums, corner: readonly Value[], sizes: readonly number[]): void {
    const { context, space, vector } = this;
    const { builder } = context;
    const pixels = stepsAlong(this.patchAxes, sizes);
    const biasRow = context.extent(extent.subtract(this.gradient.targets.partials.shape[1], 1));
    builder.loop(...channels, vector.lanes, (channel) => {
      const origin = corner.with(CHANNEL, channel);
      const [mask] = vectorMasks(context, space, vector, origin, 1);
      const tile = new Tile(context, origin, vector);
      const gradients = pixels.map((pixel) => tile.at(pixel, { mask }).evaluate(loadFloat(this.diffDst)));
      const patch = { pixels, mask, gradients, sums: builder.add(start, channel) };
      const total = gradients.reduce((sum, one) => builder.add(sum, one));
      this.addToRow(patch, biasRow, total);
      this.forEachLoopedTap(origin, (inputs, firstRow) => this.addTurns(patch, inputs, firstRow));
    });
  }

  /** Leaves out the taps whose inputs all lie in the padding. */
  private forEachLoopedTap(origin: readonly Value[], body: (inputs: Tile, firstRow: Value) => void): void {
    const { context, space, loopedTaps } = this;
    const { builder } = context;
    const checked = this.src.bounds.filter(({ position }) =>
      loopedTaps.some((axis) => position.coefficients[axis] !== 0),
    );
    builder.loop(0, context.extent(sizeOf(space, loopedTaps)), 1, (tap) => {
      const moved = placeAxes(context, space, origin, loopedTaps, tap);
      builder.if(new Tile(context, moved).at().inside(checked), () =>
        body(new Tile(context, moved, this.vector, new Set(checked)), builder.mul(tap, this.unrolledTaps.length)),
      );
    });
  }

  /** The turns go in the order of a Gray code, so that each is one swap from the last. */
  private addTurns(patch: Patch, inputs: Tile, firstRow: Value): void {
    const { builder } = this.context;
    const taps = extent.concrete(extent.product(this.gradient.window.kernel));
    const turns = (extent.concrete(this.gradient.targets.partials.shape[1]) - 1) / taps;
    let { gradients } = patch;
    for (let step = 0; step < turns; step++) {
      if (step > 0) gradients = gradients.map((gradient) => builder.swapLanes(gradient, step & -step));
      const turn = step ^ (step >> 1);
      for (const [tap, sum] of this.multiply({ ...patch, gradients }, inputs).entries()) {
        if (sum.constant !== 0) this.addToRow(patch, builder.add(firstRow, turn * taps + tap), sum);
      }
    }
  }

  private addToRow({ sums }: Patch, row: Value, sum: Value): void {
    const { context } = this;
    const { builder } = context;
    const { partials } = this.gradient.targets;
    const place = builder.add(sums, builder.mul(row, context.extent(partials.strides[1])));
    const earlier = builder.load(context.buffer(partials), place, { lanes: sum.lanes });
    builder.store(context.buffer(partials), place, builder.add(earlier, sum));
  }

  /** The sum of each unrolled tap. The terms go in the order of their inputs, so that only one needs a register. */
  private multiply({ pixels, mask, gradients }: Patch, inputs: Tile): Value[] {
    const { builder } = this.context;
    const sums = this.unrolledTaps.map(() => builder.constant('f32', 0, this.vector.lanes));
    const terms = pixels.flatMap((ofPixel, pixel) =>
      this.unrolledTaps.map((ofTap, tap) => {
        const shifts = { ...ofPixel, ...ofTap };
        return { pixel, tap, shifts, step: extent.typical(stepOf(this.src.address, shifts)) };
      }),
    );
    for (const { pixel, tap, shifts } of terms.sort((a, b) => a.step - b.step)) {
      const input = inputs.at(shifts, { mask }).evaluate(loadFloat(this.src));
      if (input.constant !== 0) sums[tap] = builder.fma(input, gradients[pixel], sums[tap]);
    }
    return sums;
  }
}
