// The kernels on warpgroups that could run a contraction.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { COOPERATIVE_FEATURES } from '@tsdnn/kernel/lean';
import type { Workload } from '../cost.js';
import { factorTypesFor } from '../matrix/factor-types.js';
import type { ContractPlan } from '../plans.js';
import { estimateWarpgroupCycles } from './cost.js';
import { generateWarpgroupContract } from './kernel.js';
import { warpgroupPlansFor } from './tiling.js';

export function warpgroupPlans(workload: Workload, capabilities: WorkGroupCapabilities): ContractPlan[] {
  const { problem, factors } = workload;
  const { features, matrixUnits = [] } = capabilities;
  const isRowFirst = problem.axes[factors[0].side[0]].role === 'row';
  return matrixUnits.flatMap((unit) => {
    const types =
      unit.isAsynchronous && features.includes(COOPERATIVE_FEATURES.bulkCopies) && factorTypesFor(problem, unit);
    if (!types) return [];
    return [...warpgroupPlansFor(workload, unit, isRowFirst ? types : types.toReversed(), capabilities)].map(
      (plan) => ({
        tiling: plan.tiling,
        cycles: estimateWarpgroupCycles(workload, plan, capabilities),
        generate: () => generateWarpgroupContract(workload, capabilities, plan),
      }),
    );
  });
}
