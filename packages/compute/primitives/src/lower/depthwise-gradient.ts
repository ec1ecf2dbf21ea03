// The gradient of a depthwise convolution's weights on a CPU, or of those of small groups, by their turns. A patch of
// pixels goes through the channels, so that each load walks memory in sequence and serves all its taps. Each task adds
// up its own sums, and a reduction joins those.
import type { Capabilities, VectorCapabilities } from '@tsdnn/core';
import type { Generated, Value } from '@tsdnn/kernel';
import { KernelContext, type LaunchDetails } from '../families/context.js';
import { type Shifts, stepOf, Tile, type Vectorization } from '../families/tile.js';
import {
  forEachRowTile,
  lanesOf,
  placeAxes,
  type RowTiling,
  rowTileCount,
  share,
  tasksWorth,
  vectorMasks,
  zeroOrigin,
} from '../families/vector/grid.js';
import { evenTiles, forEveryTile, interiorOf, type Segment } from '../families/vector/segments.js';
import { type Access, locate } from '../problem/access.js';
import { loadFloat, reduce } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { identityIndices } from '../problem/linear.js';
import { type Space, sizeOf, spaceOf } from '../problem/problem.js';
import type { Routine } from '../problem/routine.js';
import { denseLayout, slice, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, lowerReduce, read } from './elementwise.js';
import { type Window, windowIndices } from './window.js';

/** The space is the axes of `diffDst`, and then the taps. */
const [BATCH, CHANNEL, PIXELS] = [0, 1, 2];

/** Of the registers, what the taps' sums may take. The gradients of a patch take the rest, but for a few. */
const SHARE_OF_SUMS = 0.6;
const SPARE_REGISTERS = 3;

/** Larger patches share little more, and read too many streams for a processor to fetch ahead. */
const PATCH_PIXELS = 8;
const NARROWEST_PATCH = 2;

/** Each task's sums have to be joined, so there are few, unless f32 would lose terms in them. */
const TASKS_PER_THREAD = 2;
const MOST_PIXELS_IN_A_TASK = 2 ** 16;

const PRODUCTS_PER_MICROSECOND = 40_000;

/** `partials` is [tasks, the taps of each turn and then the bias, channels and some padding]. */
type Gradient = Routine<'src' | 'diffDst', 'partials'> & { readonly window: Window };

/** How many of the last axes of the kernel have all their sums in registers. The others get a loop. */
function unrolledAxesOf({ kernel }: Window, { vectorRegisters }: VectorCapabilities): number {
  const fits = (axes: number): boolean =>
    axes <= kernel.length && extent.concrete(extent.product(kernel.slice(-axes))) <= SHARE_OF_SUMS * vectorRegisters;
  return [2, 1].find(fits) ?? 0;
}

export function suitsPatches({ engine: { capabilities }, float }: ProgramBuilder, window: Window): boolean {
  return capabilities.schedule === 'vector' && float === 'f32' && unrolledAxesOf(window, capabilities) > 0;
}

/** `src` and `diffDst` have their channels last and are not empty. `diffWeights` is [C, turns, ...kernel]. */
export function lowerDepthwiseGradient(
  program: ProgramBuilder,
  [src, diffDst]: readonly View[],
  window: Window,
  diffWeights: View,
  diffBias?: View,
): void {
  const capabilities = program.engine.capabilities as VectorCapabilities;
  const channels = diffDst.shape[CHANNEL];
  const taps = extent.concrete(extent.product(diffWeights.shape.slice(1)));
  const pixels = extent.typical(extent.product(diffDst.shape.toSpliced(CHANNEL, 1)));
  const microseconds = (pixels * extent.typical(channels) * taps) / PRODUCTS_PER_MICROSECOND;
  const tasks = Math.max(
    Math.min(tasksWorth(microseconds, capabilities), TASKS_PER_THREAD * capabilities.computeUnits),
    Math.ceil(pixels / MOST_PIXELS_IN_A_TASK),
  );
  // The padding spares masks, and keeps the rows out of each other's cache sets.
  const lanes = lanesOf(capabilities);
  const length = extent.multiply(extent.add(extent.ceilDivide(channels, lanes), 1), lanes);
  const partials = program.temporary('f32', [tasks, taps + 1, length]);
  const gradient: Gradient = {
    family: 'routine',
    sources: { src, diffDst },
    targets: { partials },
    window,
    microseconds,
    generate,
  };
  program.addRoutine(gradient);

  const join = (firstRow: number, target: View): void => {
    const kernel = target.shape.slice(1);
    const shape = [tasks, channels, ...kernel];
    const rows = denseLayout('f32', [...kernel, length]).strides.slice(0, -1);
    const parts = { ...slice(partials, 1, firstRow, 1), shape, strides: [partials.strides[0], 1, ...rows] };
    const strides = [0, ...target.strides];
    lowerReduce(
      program,
      shape,
      [0],
      { ...target, shape: shape.with(0, 1), strides },
      reduce('sum', read(parts, shape)),
    );
  };
  join(0, diffWeights);
  if (diffBias) join(taps, diffBias);
}

function generate(gradient: Gradient, capabilities: Capabilities): Generated<LaunchDetails> {
  return new PatchKernel(gradient, capabilities as VectorCapabilities).build().finish();
}

/** All the steps along the `axes`, of which there are `sizes`. */
function stepsAlong(axes: readonly number[], sizes: readonly number[]): Shifts[] {
  return axes.reduce<Shifts[]>(
    (all, axis, at) => all.flatMap((one) => Array.from({ length: sizes[at] }, (_, step) => ({ ...one, [axis]: step }))),
    [{}],
  );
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
    private readonly gradient: Gradient,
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
    const [rows, columns] = this.choosePatches();
    const rowTiling: RowTiling = {
      outer: [...space.axes.keys()].slice(0, patchAxes[0]).toSpliced(CHANNEL, 1),
      axis: patchAxes[0],
      segments: rows,
    };
    const [tasks] = partials.shape;
    context.forEachGroup(tasks, (task) => {
      const length = context.extent(partials.strides[0]);
      const start = builder.mul(task, length);
      builder.loop(0, length, this.vector.lanes, (at) =>
        builder.store(context.buffer(partials), builder.add(start, at), 0, { lanes: this.vector.lanes }),
      );
      const range = share(context, rowTileCount(space, rowTiling), tasks, task);
      forEachRowTile(context, space, rowTiling, zeroOrigin(context, space), range, (origin, row) => {
        if (!columns) this.addPatch(start, origin, [row.size]);
        else {
          forEveryTile(context, columns, (column) =>
            this.addPatch(start, origin.with(patchAxes[1], column.start), [row.size, column.size]),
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

  /** `start` is where the task's sums lie. */
  private addPatch(start: Value, corner: readonly Value[], sizes: readonly number[]): void {
    const { context, space, vector, loopedTaps } = this;
    const { builder } = context;
    const pixels = stepsAlong(this.patchAxes, sizes);
    const { partials } = this.gradient.targets;
    const [taps, biasRow] = [extent.product(this.gradient.window.kernel), extent.subtract(partials.shape[1], 1)].map(
      extent.concrete,
    );
    builder.loop(0, context.extent(space.axes[CHANNEL].size), vector.lanes, (channel) => {
      const origin = corner.with(CHANNEL, channel);
      const [mask] = vectorMasks(context, space, vector, origin, 1);
      const addTo = (row: Value, sum: Value): void => {
        const place = builder.add(builder.add(start, builder.mul(row, context.extent(partials.strides[1]))), channel);
        const earlier = builder.load(context.buffer(partials), place, { lanes: vector.lanes });
        builder.store(context.buffer(partials), place, builder.add(earlier, sum));
      };
      const tile = new Tile(context, origin, vector);
      const gradients = pixels.map((pixel) => tile.at(pixel, { mask }).evaluate(loadFloat(this.diffDst)));
      addTo(
        context.extent(biasRow),
        gradients.reduce((sum, one) => builder.add(sum, one)),
      );
      builder.loop(0, context.extent(sizeOf(space, loopedTaps)), 1, (outer) => {
        const first = builder.mul(outer, this.unrolledTaps.length);
        const moved = placeAxes(context, space, origin, loopedTaps, outer);
        const checked = this.src.bounds.filter(({ position }) =>
          loopedTaps.some((axis) => position.coefficients[axis] !== 0),
        );
        builder.if(new Tile(context, moved).at().inside(checked), () => {
          const inputs = new Tile(context, moved, vector, new Set(checked));
          let [turned, latest] = [gradients, 0];
          for (let step = 0; step * taps < biasRow; step++) {
            // In the order of a Gray code, each turn is one swap from the last.
            const turn = step ^ (step >> 1);
            if (turn !== latest) turned = turned.map((gradient) => builder.swapLanes(gradient, turn ^ latest));
            latest = turn;
            for (const [tap, sum] of this.multiply(inputs, mask, pixels, turned).entries()) {
              if (sum.constant !== 0) addTo(builder.add(first, turn * taps + tap), sum);
            }
          }
        });
      });
    });
  }

  /** The sum of each unrolled tap. The terms go in the order of their inputs, so that only one needs a register. */
  private multiply(
    tile: Tile,
    mask: Value | undefined,
    pixels: readonly Shifts[],
    gradients: readonly Value[],
  ): Value[] {
    const { builder } = this.context;
    const sums = this.unrolledTaps.map(() => builder.constant('f32', 0, this.vector.lanes));
    const terms = pixels.flatMap((ofPixel, pixel) =>
      this.unrolledTaps.map((ofTap, tap) => {
        const shifts = { ...ofPixel, ...ofTap };
        return { pixel, tap, shifts, step: extent.typical(stepOf(this.src.address, shifts)) };
      }),
    );
    for (const { pixel, tap, shifts } of terms.sort((a, b) => a.step - b.step)) {
      const input = tile.at(shifts, { mask }).evaluate(loadFloat(this.src));
      if (input.constant !== 0) sums[tap] = builder.fma(input, gradients[pixel], sums[tap]);
    }
    return sums;
  }
}
