// One factor's ring of tiles in local memory, and the boxes that fill it.
import {
  BLOCK_LINES,
  type Input,
  type LocalBuffer,
  type LocalTile,
  SWIZZLE_ALIGNMENT,
  type Value,
  WORD_BYTES,
} from '@tsdnn/kernel/lean';
import * as extent from '../../../../problem/extent.js';
import { BoxMover, type BoxPosition, boxLayoutOf } from '../../boxes/box-mover.js';
import type { BoxView } from '../../boxes/view.js';
import { FlatAxes } from '../../flat-axes.js';
import type { GroupContext } from '../../group-context.js';
import type { TilePosition } from '../epilogue.js';
import type { Factor } from '../factors.js';
import type { WarpgroupPlan } from './tiling.js';

/** Where the length of a side changes from run to run, its last tile comes in boxes of this part of a tile. */
const TAIL_PARTS = 4;

export class Feed {
  private readonly view: BoxView;
  private readonly ring: LocalBuffer;
  private readonly whole: BoxMover;
  /**
   * The copy engine takes several times as long for a line outside its tensor as for one inside. So the last tile of a
   * side has shorter boxes, and leaves the lines after them as they were: their sums are never stored.
   */
  private readonly tail: BoxMover | undefined;

  /** `at` is 0 for the factor of the height, and 1 for that of the width. */
  constructor(
    private readonly context: GroupContext,
    private readonly plan: WarpgroupPlan,
    private readonly factor: Factor,
    private readonly at: number,
  ) {
    const { stages } = plan.tiling;
    this.view = plan.views[at];
    const { length } = this.view.lines;
    this.ring = context.builder.local(
      's32',
      (stages * boxLayoutOf(this.view).byteLength) / WORD_BYTES,
      SWIZZLE_ALIGNMENT,
    );
    this.whole = new BoxMover(context, this.view);
    const { count } = new FlatAxes(context.problem, factor.side);
    const lines =
      BLOCK_LINES * Math.ceil((typeof count === 'number' ? count % length : length / TAIL_PARTS) / BLOCK_LINES);
    const hasTail = factor.runsAlongSum && !extent.isMultiple(count, length) && lines < length;
    this.tail = hasTail ? new BoxMover(context, this.view, lines) : undefined;
  }

  get tensorMaps(): number[] {
    return [this.whole, this.tail].flatMap((mover) => mover?.map ?? []);
  }

  tileOf(stage: Input): LocalTile {
    const layout = boxLayoutOf(this.view);
    const start = this.context.builder.mul(stage, layout.byteLength / WORD_BYTES);
    return {
      ...layout,
      buffer: this.ring,
      start,
      element: this.plan.types[this.at],
      runsAlongSum: this.factor.runsAlongSum,
    };
  }

  /** What comes to a stage in each step. */
  bytesOf(tile: TilePosition): Value {
    return this.context.builder.mul(this.linesOf(tile), boxLayoutOf(this.view).byteLength / this.view.lines.length);
  }

  load(tile: TilePosition, step: Value, stage: Value, barrier: Value): void {
    const { whole, tail } = this;
    const { builder } = this.context;
    const [position, target] = [this.positionOf(tile, step), this.tileOf(stage)];
    const lines = this.linesOf(tile);
    builder.if(
      builder.eq(lines, this.view.lines.length),
      () => whole.load(position, target, barrier),
      tail &&
        (() =>
          builder.loop(0, lines, tail.boxLines, (firstLine) => tail.load({ ...position, firstLine }, target, barrier))),
    );
  }

  /** Those that a tile's boxes fill. */
  private linesOf({ blocks }: TilePosition): Value {
    const { context, tail } = this;
    const { builder } = context;
    const { length } = this.view.lines;
    if (!tail) return context.extent(length);
    const count = context.extent(new FlatAxes(context.problem, this.factor.side).count);
    const left = builder.max(builder.sub(count, builder.mul(blocks[this.at], length)), 1);
    return builder.min(
      builder.mul(builder.div(builder.add(left, tail.boxLines - 1), tail.boxLines), tail.boxLines),
      length,
    );
  }

  private positionOf({ batch, blocks }: TilePosition, step: Value): BoxPosition {
    const [inner, lines] = this.factor.runsAlongSum ? [step, blocks[this.at]] : [blocks[this.at], step];
    return { batch, inner, lines };
  }
}
