// Moves the tiles of a box view between global and local memory.
import { bitsOf } from '@tsdnn/core';
import {
  CopyBuilder,
  ELEMENT_BYTES,
  type GlobalBuffer,
  type Input,
  type LocalTile,
  laneList,
  PIECE_BYTES,
  type Value,
} from '@tsdnn/kernel/lean';
import type { Attention } from '../../../problem/attention.js';
import type { Problem } from '../../../problem/problem.js';
import { FlatAxes } from '../flat-axes.js';
import type { GroupContext, Place } from '../group-context.js';
import type { BoxShape, BoxView } from './view.js';

/** Which tile: its number along the inner axes and along the lines, and its place on all other axes. */
export interface BoxPosition {
  readonly batch: Place;
  readonly inner: Input;
  readonly lines: Input;
  /** Where boxes have only a part of the tile's lines: the first of those, a multiple of 8. */
  readonly firstLine?: Input;
}

interface Box {
  readonly coordinates: readonly Value[];
  readonly shifts: readonly Value[];
  /** False if it lies wholly past the end of the inner axes or the lines. */
  readonly isInside: Value;
}

/** How the boxes of one tile lie in local memory. */
export function boxLayoutOf({ access, inner, lines, lineLength }: BoxShape): {
  lineBytes: number;
  panelBytes: number;
  isSwizzled: true;
  byteLength: number;
} {
  const lineBytes = (lineLength * bitsOf(access.dtype)) / 8;
  const panelBytes = lines.length * lineBytes;
  return { lineBytes, panelBytes, isSwizzled: true, byteLength: (inner.length / lineLength) * panelBytes };
}

export class BoxMover {
  readonly map: number;
  private readonly copies: CopyBuilder;

  constructor(
    private readonly context: GroupContext<Problem | Attention>,
    readonly view: BoxView,
    readonly boxLines: number = view.lines.length,
  ) {
    const { access, offset, dimensions, window, lineLength } = view;
    const perPiece = (8 * PIECE_BYTES) / bitsOf(access.dtype);
    this.copies = new CopyBuilder(context.builder);
    this.map = this.copies.tensorMap(context.buffer(access) as GlobalBuffer, {
      offset: context.extent(offset),
      sizes: dimensions.map(({ size }) => context.extent(size)),
      // A dimension of size 1 may have no stride of its own.
      strides: dimensions.slice(1).map(({ stride }) => context.extent(stride || perPiece)),
      box: dimensions.map((_, at) => [lineLength, boxLines][at] ?? 1),
      ...(window && { window }),
      ...(view.rounds && { rounds: true }),
    });
  }

  /** It brings as many bytes outside the tensor as inside. */
  load(position: BoxPosition, tile: Pick<LocalTile, 'buffer' | 'start'>, barrier: Value): void {
    const { builder } = this.context;
    const pitch = boxLayoutOf(this.view).lineBytes / ELEMENT_BYTES[tile.buffer.element];
    const part = { ...tile, start: builder.add(tile.start, builder.mul(position.firstLine ?? 0, pitch)) };
    for (const [at, { coordinates, shifts }] of this.boxesAt(position).entries()) {
      this.copies.loadBox(this.map, this.panelOf(part, at), barrier, coordinates, shifts);
    }
  }

  /** For a view without a window. */
  store(position: BoxPosition, tile: Pick<LocalTile, 'buffer' | 'start'>): void {
    const { builder } = this.context;
    for (const [at, { coordinates, isInside }] of this.boxesAt(position).entries()) {
      builder.if(isInside, () => this.copies.storeBox(this.map, this.panelOf(tile, at), coordinates));
    }
  }

  private panelOf({ buffer, start }: Pick<LocalTile, 'buffer' | 'start'>, panel: number): Value {
    const { builder } = this.context;
    const offset = (panel * boxLayoutOf(this.view).panelBytes) / ELEMENT_BYTES[buffer.element];
    return builder.address(buffer, builder.add(start, offset));
  }

  private boxesAt(position: BoxPosition): Box[] {
    const { context } = this;
    const { builder, problem } = context;
    const { inner, lines, lineLength, dimensions, window = [] } = this.view;
    const runs = new FlatAxes(problem, inner.axes);
    const { firstLine = 0 } = position;
    const line = new FlatAxes(problem, lines.axes).locate(context, position.lines, lines.length, firstLine);
    return laneList(inner.length / lineLength).map((panel) => {
      const run = runs.locate(context, position.inner, inner.length, panel * lineLength);
      const origin = problem.axes.map(() => context.extent(0));
      Object.assign(origin, position.batch.coordinates, run.coordinates, line.coordinates);
      const coordinates = dimensions.map((dimension) => context.linear(dimension.position, origin));
      const shifts = window.map(({ first, step }, at) => {
        const axis = lines.axes[lines.axes.length - 1 - at];
        coordinates[1 + at] = builder.add(builder.mul(origin[axis], step), first);
        return builder.sub(context.linear(dimensions[1 + at].position, origin.with(axis, context.extent(0))), first);
      });
      coordinates[0] = dimensions[0].isFlat
        ? builder.add(builder.mul(position.inner, inner.length), panel * lineLength)
        : builder.select(run.inside, coordinates[0], -lineLength);
      if (dimensions[1].isFlat) coordinates[1] = builder.add(builder.mul(position.lines, lines.length), firstLine);
      return { coordinates, shifts, isInside: builder.and(run.inside, line.inside) };
    });
  }
}
