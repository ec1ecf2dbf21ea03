// A model of the time that a contraction takes on warpgroups, in cycles of a compute unit.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { costOf } from '../../../analysis.js';
import { boxLayoutOf } from '../../boxes/box-mover.js';
import type { Workload } from '../cost.js';
import { tileCount, type WarpgroupPlan } from './tiling.js';

export function estimateWarpgroupCycles(
  workload: Workload,
  plan: WarpgroupPlan,
  { computeUnits }: WorkGroupCapabilities,
): number {
  const { unit, tiling, views } = plan;
  const { height, width, depth, teams, residents, stages } = tiling;
  const unitTiles = Math.ceil(tileCount(workload, tiling) / computeUnits);
  const together = Math.min(unitTiles, residents);
  const steps = Math.ceil(workload.terms / depth);
  const bytes = views.reduce((sum, view) => sum + boxLayoutOf(view).byteLength, 0);
  const multiplying = (depth / unit.terms) * (height / unit.rows) * Math.max(width / 2, 16 + width / 4);
  const step = Math.max(multiplying * (teams * together > 1 ? 1 : 1.1), bytes / 56);
  const alone = Math.max(step + 20, 900 / (stages - 1));
  const cost = costOf(workload.problem.stores.map(({ value }) => value));
  const storing = 300 + ((height * width) / 128) * (cost + 2) * (teams > 1 ? 1.2 : 2);
  return (
    1500 + Math.max(unitTiles * steps * step + storing, Math.ceil(unitTiles / together) * (steps * alone + storing))
  );
}
