// What a contraction asks the caches for while its arithmetic units are busy.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import { type Access, perWordOf } from '../../problem/access.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem, sourcesOf } from '../../problem/problem.js';
import { footprintOf } from '../analysis.js';
import type { KernelContext } from '../context.js';
import { Tile } from '../tile.js';
import type { Blocking } from './contract-blocking.js';
import { isInWords } from './contract-decoding.js';
import type { PanelPlace, RightFactor } from './contract-panels.js';
import { stepsOf } from './contract-tile.js';
import { lanesOf, type Range, rowTileCount } from './grid.js';
import type { PipelineContext } from './pipeline.js';
import { lineElementsOf, prefetchRun, sweepAhead } from './traffic.js';

/** More at once would fill the queue of misses, and hold up the tile's own loads. */
const MOST_LINES_AT_ONCE = 24;

/** A shorter sum ends before lines could arrive, and the requests would take a good part of its time. */
const FEWEST_STEPS_TO_WAIT = 64;

/** Of the level 2 cache. A smaller tensor is probably still there. */
const NEAR_SHARE = 1 / 4;

/** The part of the pipeline's `upcoming` memory that falls to tile `number`, of `count` in all. */
export function prefetchUpcoming(context: PipelineContext, number: Value, count: number): void {
  const { builder } = context;
  for (const view of context.pipeline.upcoming ?? []) {
    const [runs, length] = view.shape.map(extent.typical);
    const parts = Math.max(1, Math.floor(count / runs));
    const partLength = Math.ceil(length / parts);
    const run = builder.mul(builder.rem(number, runs), context.extent(view.strides[0]));
    const start = builder.add(
      builder.add(context.extent(view.offset), run),
      builder.mul(builder.div(number, runs), partLength),
    );
    prefetchRun(context, view, start, Math.min(MOST_LINES_AT_ONCE * lineElementsOf(view.dtype), partLength));
  }
}

/** Where the rows of the left factor lie back to back, each step of a tile asks for as much of the next tile. */
export function prefetchNextRows(
  context: KernelContext,
  { axes, left }: ContractProblem,
  rowAxis: number,
  origin: readonly Value[],
  [rows, steps]: readonly number[],
): void {
  const { builder } = context;
  const innermost = axes.length - 1;
  const { coefficients } = left.address;
  const perStep = left.lacking === undefined ? 1 : perWordOf(left.dtype);
  const length = extent.subtract(extent.multiply(axes[innermost].size, perStep), left.lacking ?? 0);
  if (innermost > rowAxis + 2 || coefficients[innermost] !== perStep || !extent.same(coefficients[rowAxis], length))
    return;
  const start = context.linear(left.address, origin.with(innermost, context.extent(0)));
  const next = builder.add(start, context.extent(extent.multiply(length, rows)));
  prefetchRun(context, left, builder.add(next, builder.mul(origin[innermost], rows * perStep)), rows * steps * perStep);
}

/** The targets, and sources such as a residual, whose lines the end of each tile would otherwise wait for. */
export function distantResultsOf(
  context: KernelContext,
  problem: ContractProblem,
  { level2Bytes }: VectorCapabilities,
): Access[] {
  if (stepsOf(problem) < FEWEST_STEPS_TO_WAIT) return [];
  const [column] = axesWith(problem, 'column');
  const accesses = [...problem.stores.map(({ target }) => target), ...sourcesOf(problem)];
  return accesses.filter((access) => {
    const { address, lookups, buffer } = access;
    const isByTiles = address.coefficients[column] === 1 && address.coefficients[column - 1] !== 0;
    if (!isByTiles || lookups.length > 0 || extent.typical(buffer.byteLength) < level2Bytes * NEAR_SHARE) return false;
    const declared = context.buffer(access);
    return declared.space === 'global' && !declared.isStreamed;
  });
}

/** Asks for the tile at `origin` of each access. */
export function prefetchTile(
  context: KernelContext,
  accesses: readonly Access[],
  origin: readonly Value[],
  rowAxis: number,
  [rows, columns]: readonly number[],
): void {
  const tile = new Tile(context, origin);
  for (const access of accesses) {
    for (let row = 0; row < rows; row++) {
      prefetchRun(context, access, tile.position(access.address, { [rowAxis]: row }), columns);
    }
  }
}

/** For a convolution whose windows cover their source: asks for what follows the row tile of some number. */
export function sweepWindows(
  context: KernelContext,
  problem: ContractProblem,
  rowTiles: extent.Extent,
  capabilities: VectorCapabilities,
): ((tile: Value) => void) | undefined {
  const { left } = problem;
  const isConvolution = axesWith(problem, 'kept').length === 0 && axesWith(problem, 'reduced').length > 1;
  const coversSource = footprintOf(problem, left) >= extent.typical(left.buffer.byteLength);
  return isConvolution && coversSource ? sweepAhead(context, problem, left, rowTiles, capabilities) : undefined;
}

/** One row tile's use of a panel. */
export interface PanelUse {
  readonly panel: PanelPlace;
  /** Its number among the task's row tiles. */
  readonly rowNumber: Value;
  /** How far the next panel of packed weights lies from this one. */
  readonly nextPanel: Value | undefined;
}

/**
 * Weights come from far away, once. So while a panel is in use, its row tiles share the fetching of the next: at
 * each iteration, each asks for its own part of the lines that the same iteration will read there.
 */
export class NextPanel {
  constructor(
    private readonly context: KernelContext,
    private readonly problem: ContractProblem,
    private readonly capabilities: VectorCapabilities,
    private readonly blocking: Blocking,
    private readonly right: RightFactor,
  ) {}

  /** After the block's last column comes its first again, one pass deeper; after the last pass, the next block. */
  distanceFrom(column: Value, [first, end]: Range, [from, to]: Range): Value | undefined {
    const { context, problem, blocking } = this;
    const { builder } = context;
    const innermost = problem.axes.length - 1;
    const isSmall = extent.typical(problem.right.buffer.byteLength) <= this.capabilities.level1Bytes;
    if (!problem.panels || isSmall) return undefined;
    const sideways = context.extent(extent.multiply(problem.panels.stride, blocking.vectors));
    if (blocking.depth === undefined) return sideways;
    const step = context.extent(problem.right.address.coefficients[innermost]);
    const deeper = builder.add(builder.mul(builder.sub(first, column), sideways), builder.mul(step, blocking.depth));
    const nextBlock = builder.sub(sideways, builder.mul(from, step));
    const isLastPass = builder.eq(to, context.extent(problem.axes[innermost].size));
    return builder.select(
      builder.lt(builder.add(column, 1), end),
      sideways,
      builder.select(isLastPass, nextBlock, deeper),
    );
  }

  /** For the iteration that takes so many `steps` from `origin`. */
  request({ panel, rowNumber, nextPanel }: PanelUse, origin: readonly Value[], steps: number): void {
    const { context, problem } = this;
    const { builder } = context;
    const { rowBlockTiles: tiles, vectors } = this.blocking;
    if (!nextPanel || !problem.panels || (tiles < vectors && (tiles === 1 || isInWords(problem)))) return;
    const lineElements = lineElementsOf(problem.right.dtype);
    const linesPerVector = Math.ceil((steps * lanesOf(this.capabilities)) / lineElements);
    // Where the rows vary, a block may have far fewer tiles than it has room for.
    const isFixed = typeof rowTileCount(problem, this.blocking.rowTiling) === 'number';
    let partsPerVector = isFixed ? Math.max(1, Math.min(linesPerVector, Math.floor(tiles / vectors))) : 1;
    while (linesPerVector % partsPerVector !== 0) partsPerVector--;
    const length = (linesPerVector / partsPerVector) * lineElements;
    const part = builder.rem(builder.div(rowNumber, vectors), partsPerVector);
    const ahead = builder.add(nextPanel, builder.mul(part, length));
    const stride = context.extent(problem.panels.stride);
    const ownVectors = Math.ceil(vectors / tiles);
    for (let own = 0; own < ownVectors; own++) {
      const number = builder.add(builder.mul(builder.rem(rowNumber, Math.min(tiles, vectors)), ownVectors), own);
      const distance = builder.add(ahead, builder.mul(number, stride));
      prefetchRun(
        context,
        problem.right,
        builder.add(this.right.packedPosition(origin, panel.firstVector), distance),
        length,
      );
    }
  }
}
