// A convolution by Winograd's method: transform tiles of the input, multiply them by the transformed weights in one
// batch of matrix products, and transform back. It needs several times fewer multiplications.
import { locate } from '../../problem/access.js';
import { apply, convert, type Expression, INTEGER_RESULT, load, loadFloat, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../problem/linear.js';
import { channelsLast, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import type { FactorAttributes } from '../contraction/operands.js';
import { withChannelsLast } from '../convolution.js';
import { axesOf, storeAt } from '../elementwise.js';
import { lowerMatmul } from '../matmul.js';
import { parameterAt, ungroup } from '../quantization.js';
import { lowerReorder } from '../reorder.js';
import { isByte, readableWeights } from '../weights.js';
import type { Window } from '../window.js';
import { BYTE_TRANSFORMS, bytePair, channelPairs, exactResult } from './bytes.js';
import { PLANE_GAP, transformableWeights, transformedWeights } from './filters.js';
import type { WinogradPlan } from './plan.js';
import { floatTransforms, type Transforms, transformSquare } from './transforms.js';

/** The transforms' space is [image, row, column, channel], in tiles. */
const [IMAGE, ROW, COLUMN, CHANNEL, RANK] = [0, 1, 2, 3, 4];

/** A smaller tensor lies in some cache, from which the transforms' own loads fetch it in time. */
const NEAR_BYTES = 4 * 2 ** 20;

/** Some of the tiles: how many images, rows and columns of them, and the first along each. */
interface Region {
  readonly counts: readonly number[];
  readonly starts: readonly Extent[];
}

/**
 * As `lowerConvolution`, for a problem that `planWinograd` took. `weights` are those of the convolution, or else, with
 * three axes, those from `lowerWinogradWeights`.
 */
export function lowerWinograd(
  program: ProgramBuilder,
  plan: WinogradPlan,
  src: View,
  weights: View,
  window: Window,
  dst: View,
  value: Expression = RESULT,
  attributes: FactorAttributes = {},
): void {
  const { tile, block, outputs: blockOutputs, isPrivate } = plan;
  const stages = new Stages(program, plan, src, window, dst, value, attributes);
  const [batch, outputs, ...sizes] = dst.shape.map(extent.concrete);
  const all: Region = { counts: [batch, ...sizes.map((size) => Math.ceil(size / tile))], starts: [0, 0, 0] };
  const isTransformed = weights.shape.length === 3;
  const given = isTransformed ? weights : transformableWeights(program, weights);

  if (blockOutputs) {
    const shared = isPrivate ? undefined : stages.transformInput(all);
    program.addPipeline([Math.ceil(outputs / blockOutputs)], ([part], once) => {
      const tiles = shared ?? once(() => stages.transformInput(all));
      const firstPanel = extent.multiply(part, blockOutputs / program.schedule.panelWidth);
      const products = stages.multiply(tiles, transformedWeights(program, tile, given, blockOutputs, firstPanel));
      stages.transformOutput(all, products, extent.multiply(part, blockOutputs));
    });
    return;
  }
  const transformAll = (): View => (isTransformed ? given : transformedWeights(program, tile, given));
  const lowerRegion = (region: Region, filters: View): void =>
    stages.transformOutput(region, stages.multiply(stages.transformInput(region), filters), 0);
  if (!block) {
    lowerRegion(all, transformAll());
    return;
  }
  const blocks = all.counts.map((total, axis) => Math.ceil(total / block[axis]));
  const fastest = Math.max(
    IMAGE,
    blocks.findLastIndex((count) => count > 1),
  );
  const regionAt = (position: readonly Extent[]): Region => ({
    counts: block,
    starts: position.map((at, axis) => extent.multiply(at, block[axis])),
  });
  const shared = isPrivate ? undefined : transformAll();
  program.addPipeline(
    blocks,
    (position, once) => lowerRegion(regionAt(position), shared ?? once(transformAll)),
    (position) => stages.upcoming(regionAt(position), fastest),
  );
}

class Stages {
  private readonly tile: number;
  private readonly side: number;
  private readonly transforms: Transforms;
  private readonly isExact: boolean;
  /** With its channels last, and bytes in pairs. */
  private readonly source: View;
  /** Each has one element, or one for each output channel along its second axis. */
  private readonly scales: readonly View[];

  constructor(
    private readonly program: ProgramBuilder,
    private readonly plan: WinogradPlan,
    private readonly src: View,
    private readonly window: Window,
    private readonly dst: View,
    private readonly value: Expression,
    attributes: FactorAttributes,
  ) {
    const [taps] = window.kernel;
    const { tile } = plan;
    this.tile = tile;
    this.side = tile + taps - 1;
    this.isExact = isByte(src.dtype);
    this.transforms = this.isExact ? BYTE_TRANSFORMS : floatTransforms(tile, taps);
    this.source = this.isExact ? inPairs(program, src) : withChannelsLast(program, src);
    this.scales = [attributes.src?.scales, attributes.weights?.scales].flatMap((view) =>
      view ? [ungroup(program, view, view.shape.with(1, dst.shape[1]))] : [],
    );
  }

  transformInput(region: Region): View {
    const { source, isExact } = this;
    const space = [...region.counts, source.shape[1]];
    const tiles = this.planes(extent.product(region.counts), source.shape[1]);
    const values = transformSquare(this.transforms.input, this.side, (...steps) => {
      const shifts = steps.map((step, axis) => extent.subtract(step, this.window.padding[axis]));
      const access = locate(source, space, this.pixelIndices(region, 0, shifts));
      return isExact ? bytePair(load({ ...access, isRaw: true }), this.src.dtype) : loadFloat(access);
    });
    const stores = values.map((value, point) => ({
      value,
      target: locate(tiles, space, planeIndices(region, point)),
    }));
    this.program.add({ family: 'map', axes: axesOf(space), stores });
    return tiles;
  }

  /** What the block after `region`, along `axis`, will read, and what `region` will write. */
  upcoming({ counts, starts }: Region, axis: number): View[] {
    const { tile, window } = this;
    const runsOf = (
      view: View,
      [image, ...tiles]: readonly Extent[],
      margin: number,
      padding: readonly Extent[],
    ): View => {
      const [imageStride, , ...strides] = view.strides;
      const corner = tiles.map((at, own) =>
        extent.multiply(extent.subtract(extent.multiply(at, tile), padding[own]), strides[own]),
      );
      const offset = [extent.multiply(image, imageStride), ...corner].reduce(extent.add, view.offset);
      const [height, width] = [ROW, COLUMN].map((own) => counts[own] * tile + margin);
      return axis === COLUMN
        ? { ...view, offset, shape: [height, extent.multiply(strides[1], width)], strides: [strides[0], 1] }
        : { ...view, offset, shape: [counts[IMAGE], extent.multiply(strides[0], height)], strides: [imageStride, 1] };
    };
    const next = starts.with(axis, extent.add(starts[axis], counts[axis]));
    const written = this.dst.strides[1] === 1 ? [runsOf(this.dst, starts, 0, [0, 0])] : [];
    const views = [runsOf(this.source, next, this.side - tile, window.padding), ...written];
    return views.filter(({ buffer }) => extent.typical(buffer.byteLength) > NEAR_BYTES);
  }

  multiply(tiles: View, filters: View): View {
    const { program } = this;
    const products = this.planes(tiles.shape[1], filters.shape[2]);
    const { runLength } = this.plan;
    if (!this.isExact && !runLength) {
      lowerMatmul(program, tiles, filters, products);
      return products;
    }
    const space = [...products.shape, tiles.shape[2]];
    const [point, row, column, step] = identityIndices(space.length);
    const { view, panels } = readableWeights(program, filters, 2);
    program.add({
      family: 'contract',
      axes: (['kept', 'row', 'column', 'reduced'] as const).map((role, axis) => ({ size: space[axis], role })),
      left: locate(tiles, space, [point, row, step]),
      right: locate(view, space, [point, step, column]),
      panels,
      ...(this.isExact ? { arithmetic: 'shorts' } : { runLength }),
      stores: [
        { value: this.isExact ? INTEGER_RESULT : RESULT, target: locate(products, space, [point, row, column]) },
      ],
    });
    return products;
  }

  transformOutput(region: Region, products: View, firstChannel: Extent): void {
    const { side, tile } = this;
    const space = [...region.counts, products.shape[2]];
    const results = transformSquare(this.transforms.output, side, (row, column) =>
      load(locate(products, space, planeIndices(region, row * side + column))),
    );
    const channel = linear(RANK, { [CHANNEL]: 1 }, firstChannel);
    const scales = this.scales.map((view) => parameterAt(view, space, Array(view.shape.length).fill(channel)));
    const scale = scales.length > 1 ? apply('mul', scales) : scales.at(0);
    const stores = results.map((result, at) => {
      const sum = this.isExact ? convert(exactResult(result), 'f32') : result;
      const indices = this.pixelIndices(region, firstChannel, [Math.floor(at / tile), at % tile]);
      return storeAt(this.dst, this.value, space, indices, scale ? apply('mul', [sum, scale]) : sum);
    });
    this.program.add({ family: 'map', axes: axesOf(space), stores });
  }

  /** A [point, tile, channel] temporary. */
  private planes(tiles: Extent, channels: Extent): View {
    const points = this.side ** 2;
    const plane = extent.add(extent.multiply(tiles, channels), PLANE_GAP);
    const storage = this.program.temporary(this.isExact ? 's32' : 'f32', [points, plane]);
    return { ...storage, shape: [points, tiles, channels], strides: [plane, channels, 1] };
  }

  /** These index an [N, C, H, W] tensor, at `shifts` from each tile's corner. */
  private pixelIndices({ starts }: Region, firstChannel: Extent, shifts: readonly Extent[]): Linear[] {
    const pixels = shifts.map((shift, axis) =>
      linear(RANK, { [ROW + axis]: this.tile }, extent.add(extent.multiply(starts[ROW + axis], this.tile), shift)),
    );
    return [linear(RANK, { [IMAGE]: 1 }, starts[IMAGE]), linear(RANK, { [CHANNEL]: 1 }, firstChannel), ...pixels];
  }
}

/** These index one point of the planes. */
function planeIndices({ counts: [, rows, columns] }: Region, point: number): Linear[] {
  const tile = linear(RANK, { [IMAGE]: rows * columns, [ROW]: columns, [COLUMN]: 1 });
  return [linear(RANK, {}, point), tile, linear(RANK, { [CHANNEL]: 1 })];
}

function inPairs(program: ProgramBuilder, src: View): View {
  const pairs = src.strides[1] === 1 ? channelPairs(src) : undefined;
  if (pairs) return pairs;
  const copy = program.temporary(src.dtype, src.shape, channelsLast(src.shape.length));
  lowerReorder(program, src, copy);
  return channelPairs(copy) as View;
}
