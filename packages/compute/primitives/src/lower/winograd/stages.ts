// The three stages of Winograd's method, each for a region of tiles: the input transform, the products, and the
// output transform.
import { bitsOf } from '@tsdnn/core';
import { locate } from '../../problem/access.js';
import { apply, convert, type Expression, INTEGER_RESULT, load, loadFloat, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../problem/linear.js';
import type { Store } from '../../problem/problem.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { type Convolution, copyWithChannelsLast, withChannelsLast } from '../convolution.js';
import { axesOf, storeAt } from '../elementwise.js';
import { lowerMatmul } from '../matmul.js';
import { parameterAt, ungroup } from '../quantization.js';
import { isByte, readableWeights } from '../weights.js';
import { BYTE_TRANSFORMS, bytePair, channelPairs, exactResult } from './bytes.js';
import { directSums } from './direct.js';
import { PLANE_GAP } from './filters.js';
import type { WinogradPlan } from './plan.js';
import { floatTransforms, type Transforms, transformSquare } from './transforms.js';

/** The transforms' space is [image, row, column, channel], in tiles. */
const [IMAGE, ROW, COLUMN, CHANNEL, RANK] = [0, 1, 2, 3, 4];

/** A smaller tensor lies in some cache, from which the transforms' own loads fetch it in time. */
const NEAR_BYTES = 4 * 2 ** 20;

/** Some of the tiles: how many images, rows and columns of them, and the first along each. */
export interface Region {
  readonly counts: readonly number[];
  readonly starts: readonly Extent[];
}

export class Stages {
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
    private readonly convolution: Convolution,
  ) {
    const { src, window, dst, attributes = {} } = convolution;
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
    const { src, window } = this.convolution;
    const space = [...region.counts, source.shape[1]];
    const tiles = this.planes(extent.product(region.counts), source.shape[1]);
    const values = transformSquare(this.transforms.input, this.side, (...steps) => {
      const shifts = steps.map((step, axis) => extent.subtract(step, window.padding[axis]));
      const access = locate(source, space, this.pixelIndices(region, 0, shifts));
      return isExact ? bytePair(load({ ...access, isRaw: true }), src.dtype) : loadFloat(access);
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
    const { tile } = this;
    const { window, dst } = this.convolution;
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
    const written = dst.strides[1] === 1 ? [runsOf(dst, starts, 0, [0, 0])] : [];
    const views = [runsOf(this.source, next, this.side - tile, window.padding), ...written];
    return views.filter(({ buffer }) => extent.typical(buffer.byteLength) > NEAR_BYTES);
  }

  private multiply(tiles: View, filters: View): View {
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

  /** Multiplies the `tiles` of a region by the `filters` of the channels from `firstChannel` on, and transforms back. */
  finish(region: Region, tiles: View, filters: View, firstChannel: Extent): void {
    const { side, tile, program } = this;
    const products = this.multiply(tiles, filters);
    const space = [...region.counts, products.shape[2]];
    const results = transformSquare(this.transforms.output, side, (row, column) =>
      load(locate(products, space, planeIndices(region, row * side + column))),
    );
    const stores = results.map((result, at) => {
      const sum = this.isExact ? convert(exactResult(result), 'f32') : result;
      return this.storeOf(sum, space, this.pixelIndices(region, firstChannel, [Math.floor(at / tile), at % tile]));
    });
    // Elements that share a byte are stored by way of a copy, which knows nothing of a recourse.
    const hasRecourse =
      !this.isExact && program.engine.capabilities.schedule === 'vector' && bitsOf(this.convolution.dst.dtype) >= 8;
    const corner = this.pixelIndices(region, firstChannel, [0, 0]);
    const parts = { tile, window: this.convolution.window, source: this.source, filters, space, corner, results };
    const recourse = hasRecourse ? directSums(program, parts, this.storeOf.bind(this, RESULT)) : undefined;
    program.add({ family: 'map', axes: axesOf(space), stores, recourse });
  }

  /** `indices` are those of `dst`. */
  private storeOf(sum: Expression, space: readonly Extent[], indices: readonly Linear[]): Store {
    const { dst, value } = this.convolution;
    const scales = this.scales.map((view) => parameterAt(view, space, Array(view.shape.length).fill(indices[1])));
    const scale = scales.length > 1 ? apply('mul', scales) : scales.at(0);
    return storeAt(dst, value, space, indices, scale ? apply('mul', [sum, scale]) : sum);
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
  return pairs ?? (channelPairs(copyWithChannelsLast(program, src)) as View);
}
