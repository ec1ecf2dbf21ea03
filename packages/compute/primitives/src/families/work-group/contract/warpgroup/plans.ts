// The kernels on warpgroups that could run a contraction.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, COOPERATIVE_FEATURES, MATRIX_ELEMENT_BYTES } from '@tsdnn/kernel/lean';
import { boxLayoutOf } from '../../boxes/box-mover.js';
import type { Workload } from '../cost.js';
import { factorTypesFor } from '../matrix/factor-types.js';
import type { ContractPlan } from '../plans.js';
import { estimateWarpgroupCycles } from './cost.js';
import { generateWarpgroupContract } from './kernel.js';
import { fitted, type WarpgroupKernel, type WarpgroupPlan, warpgroupKernelsFor } from './tiling.js';

/** The cuts of one sum are workloads with the same factors, and so with the same kernels. */
const known = new WeakMap<Workload['factors'], readonly WarpgroupKernel[]>();

export function warpgroupPlans(workload: Workload, capabilities: WorkGroupCapabilities): ContractPlan[] {
  const kernels = known.get(workload.factors) ?? kernelsFor(workload, capabilities);
  known.set(workload.factors, kernels);
  return kernels
    .flatMap((kernel) => fitted(workload, kernel, capabilities) ?? [])
    .map((plan) => ({
      tiling: plan.tiling,
      cycles: estimateWarpgroupCycles(workload, plan, capabilities),
      isUnrivalled: hasLongLines(workload, plan),
      generate: () => generateWarpgroupContract(workload, capabilities, plan),
    }));
}

function kernelsFor({ problem, factors }: Workload, capabilities: WorkGroupCapabilities): WarpgroupKernel[] {
  const { features, matrixUnits = [] } = capabilities;
  if (!features.includes(COOPERATIVE_FEATURES.bulkCopies)) return [];
  const isRowFirst = problem.axes[factors[0].side[0]].role === 'row';
  return matrixUnits.flatMap((unit) => {
    const types = unit.isAsynchronous && factorTypesFor(problem, unit);
    return types
      ? [...warpgroupKernelsFor(problem, factors, unit, isRowFirst ? types : types.toReversed(), capabilities)]
      : [];
  });
}

/** The copy engine is at its best with lines of half a cache line or more. */
function hasLongLines({ terms }: Workload, { views, types }: WarpgroupPlan): boolean {
  const lengths = [terms * MATRIX_ELEMENT_BYTES[types[0]], ...views.map((view) => boxLayoutOf(view).lineBytes)];
  return 2 * Math.min(...lengths) >= BANK_ROW_BYTES;
}
