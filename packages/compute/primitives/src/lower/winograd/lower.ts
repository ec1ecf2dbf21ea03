// A convolution by Winograd's method: transform tiles of the input, multiply them by the transformed weights in one
// batch of matrix products, and transform back. It needs several times fewer multiplications.
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import type { Convolution } from '../convolution.js';
import { transformableWeights, transformedWeights } from './filters.js';
import type { WinogradPlan } from './plan.js';
import { type Region, Stages } from './stages.js';

/**
 * For a convolution that `planWinograd` took. Its `weights` are its own, or else, with three axes, those from
 * `lowerWinogradWeights`.
 */
export function lowerWinograd(program: ProgramBuilder, plan: WinogradPlan, convolution: Convolution): void {
  const { weights, dst } = convolution;
  const { tile, block, outputs: blockOutputs, isPrivate } = plan;
  const stages = new Stages(program, plan, convolution);
  const [batch, outputs, ...sizes] = dst.shape.map(extent.concrete);
  const all: Region = { counts: [batch, ...sizes.map((size) => Math.ceil(size / tile))], starts: [0, 0, 0] };
  const isTransformed = weights.shape.length === 3;
  const given = isTransformed ? weights : transformableWeights(program, weights);

  if (blockOutputs) {
    const shared = isPrivate ? undefined : stages.transformInput(all);
    program.addPipeline([Math.ceil(outputs / blockOutputs)], ([part], once) => {
      const tiles = shared ?? once(() => stages.transformInput(all));
      const firstPanel = extent.multiply(part, blockOutputs / program.schedule.panelWidth);
      const filters = transformedWeights(program, tile, given, blockOutputs, firstPanel);
      stages.finish(all, tiles, filters, extent.multiply(part, blockOutputs));
    });
    return;
  }
  const transformAll = (): View => (isTransformed ? given : transformedWeights(program, tile, given));
  const lowerRegion = (region: Region, filters: View): void =>
    stages.finish(region, stages.transformInput(region), filters, 0);
  if (!block) {
    lowerRegion(all, transformAll());
    return;
  }
  const blocks = all.counts.map((total, axis) => Math.ceil(total / block[axis]));
  const fastest = Math.max(
    0,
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
