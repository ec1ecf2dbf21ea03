// The kernels that could run a contraction, each with the time that its cost model expects.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../context.js';
import type { Workload } from './cost.js';
import { matrixCostOf } from './matrix/cost.js';
import { generateMatrixContract } from './matrix/kernel.js';
import { matrixTilingsFor, supplyFor } from './matrix/tiling.js';
import { estimateCycles } from './plain/cost.js';
import { generateContract } from './plain/kernel.js';
import { tilingsFor } from './plain/tiling.js';
import { estimateWarpgroupCycles } from './warpgroup/cost.js';
import { generateWarpgroupContract } from './warpgroup/kernel.js';
import { fitted, hasLongLines, warpgroupKernelsFor } from './warpgroup/tiling.js';

export interface ContractPlan {
  /** What tells it from the others. */
  readonly tiling: object;
  /** Of a compute unit. */
  readonly cycles: number;
  /** Whether the units of subgroups are surely no faster, so that their kernels need no thought. */
  readonly isUnrivalled?: boolean;
  generate(): Generated<LaunchDetails>;
}

/** A kernel that suits some factors. It gives no plan for sizes at which the device has no room for it. */
type Candidate = (workload: Workload) => ContractPlan | undefined;

type Planner = (workload: Workload, capabilities: WorkGroupCapabilities) => ContractPlan[];

/** The cuts of one sum are workloads with the same factors, so their candidates are listed only once. */
function plannerOf(list: (first: Workload, capabilities: WorkGroupCapabilities) => Candidate[]): Planner {
  const known = new WeakMap<Workload['factors'], readonly Candidate[]>();
  return (workload, capabilities) => {
    const candidates = known.get(workload.factors) ?? list(workload, capabilities);
    known.set(workload.factors, candidates);
    return candidates.flatMap((candidate) => candidate(workload) ?? []);
  };
}

const plainPlans = plannerOf(({ problem, factors }, capabilities) =>
  tilingsFor(factors, capabilities).map((tiling) => (workload) => ({
    tiling,
    cycles: estimateCycles(workload, tiling, capabilities),
    generate: () => generateContract(problem, capabilities, tiling),
  })),
);

const subgroupPlans = plannerOf(({ problem, factors }, capabilities) => {
  const supply = supplyFor(problem, factors, capabilities);
  if (!supply) return [];
  return matrixTilingsFor(supply, capabilities).map((tiling) => {
    const cyclesOf = matrixCostOf(supply, tiling, capabilities);
    return (workload) => ({
      tiling,
      cycles: cyclesOf(workload),
      generate: () => generateMatrixContract(problem, capabilities, supply, tiling),
    });
  });
});

const warpgroupPlans = plannerOf(({ problem, factors }, capabilities) =>
  warpgroupKernelsFor(problem, factors, capabilities).map((kernel) => (workload) => {
    const plan = fitted(workload, kernel, capabilities);
    return (
      plan && {
        tiling: plan.tiling,
        cycles: estimateWarpgroupCycles(workload, plan, capabilities),
        isUnrivalled: hasLongLines(workload, plan),
        generate: () => generateWarpgroupContract(workload, capabilities, plan),
      }
    );
  }),
);

/** The fastest first. There are none if the device has no room for any tile. */
export function plansFor(workload: Workload, capabilities: WorkGroupCapabilities): ContractPlan[] {
  const onWarpgroups = warpgroupPlans(workload, capabilities);
  const onUnits = [
    ...onWarpgroups,
    ...(onWarpgroups.some(({ isUnrivalled }) => isUnrivalled) ? [] : subgroupPlans(workload, capabilities)),
  ];
  return (onUnits.length > 0 ? onUnits : plainPlans(workload, capabilities)).sort((a, b) => a.cycles - b.cycles);
}
