// What a contraction asks the caches for while its arithmetic units are busy.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import { perWordOf } from '../../problem/access.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem } from '../../problem/problem.js';
import { footprintOf } from '../analysis.js';
import type { KernelContext } from '../context.js';
import type { PipelineContext } from './pipeline.js';
import { lineElementsOf, prefetchRun, sweepAhead } from './traffic.js';

/** More at once would fill the queue of misses, and hold up the tile's own loads. */
const MOST_LINES_AT_ONCE = 24;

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
