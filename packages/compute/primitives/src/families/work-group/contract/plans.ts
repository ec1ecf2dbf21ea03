// The kernels that could run a contraction, each with the time that its cost model expects.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { LaunchDetails } from '../../context.js';
import { estimateCycles, type Workload } from './cost.js';
import { generateContract } from './kernel.js';
import { matrixCostOf } from './matrix/cost.js';
import { generateMatrixContract } from './matrix/kernel.js';
import { type MatrixTiling, matrixTilingsFor, supplyFor } from './matrix/tiling.js';
import { tilingsFor } from './tiling.js';
import { warpgroupPlans } from './warpgroup/plans.js';

export interface ContractPlan {
  /** What tells it from the others. */
  readonly tiling: object;
  /** Of a compute unit. */
  readonly cycles: number;
  /** Whether the units of subgroups are surely no faster, so that their kernels need no thought. */
  readonly isUnrivalled?: boolean;
  generate(): Generated<LaunchDetails>;
}

/** The cuts of one sum are workloads with the same factors, and so with the same kernels. */
const matrixKernels = new WeakMap<
  Workload['factors'],
  { tiling: MatrixTiling; cost: (workload: Workload) => number }[]
>();

/** The fastest first. There are none if the device has no room for any tile. */
export function plansFor(workload: Workload, capabilities: WorkGroupCapabilities): ContractPlan[] {
  const onWarpgroups = warpgroupPlans(workload, capabilities);
  const onUnits = [
    ...onWarpgroups,
    ...(onWarpgroups.some(({ isUnrivalled }) => isUnrivalled) ? [] : subgroupPlans(workload, capabilities)),
  ];
  return (onUnits.length > 0 ? onUnits : plainPlans(workload, capabilities)).sort((a, b) => a.cycles - b.cycles);
}

function plainPlans(workload: Workload, capabilities: WorkGroupCapabilities): ContractPlan[] {
  return tilingsFor(workload.factors, capabilities).map((tiling) => ({
    tiling,
    cycles: estimateCycles(workload, tiling, capabilities),
    generate: () => generateContract(workload.problem, capabilities, tiling),
  }));
}

function subgroupPlans(workload: Workload, capabilities: WorkGroupCapabilities): ContractPlan[] {
  const { problem, factors } = workload;
  const supply = supplyFor(problem, factors, capabilities);
  if (!supply) return [];
  const kernels =
    matrixKernels.get(factors) ??
    matrixTilingsFor(supply, capabilities).map((tiling) => ({
      tiling,
      cost: matrixCostOf(supply, tiling, capabilities),
    }));
  matrixKernels.set(factors, kernels);
  return kernels.map(({ tiling, cost }) => ({
    tiling,
    cycles: cost(workload),
    generate: () => generateMatrixContract(problem, capabilities, supply, tiling),
  }));
}
