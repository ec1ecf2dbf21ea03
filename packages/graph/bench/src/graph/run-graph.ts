// Takes one case of --graph as far as its mode asks, and gives benchdnn's status for it.
import type { Engine } from '@tsdnn/core';
import type { CompiledPartition } from '@tsdnn/graph';
import type { GraphCase } from '../input/cases.js';
import { isChecked, runInMode } from '../run/modes.js';
import { failureOf, type Outcome } from '../run/outcome.js';
import { checkGraph } from './check.js';
import { operationsOf } from './problem.js';
import { GraphWorkload } from './workload.js';

/** The schedule and the families of the kernels, each once. */
export function implementationOf(engine: Engine, compiled: readonly CompiledPartition[]): string {
  const families = compiled.flatMap(({ kernels }) => kernels.map(({ name }) => name.split('_')[0]));
  return `${engine.capabilities.schedule}:${[...new Set(families)].join('+') || 'empty'}`;
}

/** Never throws: an error becomes the case's status, and the next case still runs. */
export async function runGraphCase(engine: Engine, { problem, common }: GraphCase): Promise<Outcome> {
  try {
    const { expectedPartitions } = problem;
    const start = performance.now();
    const graph = problem.build();
    const partitions = graph.partitions();
    const describeMilliseconds = performance.now() - start;
    using workload = new GraphWorkload(engine, graph, isChecked(common));
    for (const partition of partitions) workload.allocate(await workload.add(partition));
    const { compiled, compileMilliseconds } = workload;
    const implementation = implementationOf(engine, compiled);
    if (expectedPartitions > 0 && partitions.length > expectedPartitions) {
      return {
        status: 'FAILED',
        reason: `${partitions.length} partitions, expected ${expectedPartitions}`,
        implementation,
      };
    }
    if (common.mode === 'I') return { status: 'INITIALIZED', implementation };
    const scratchBytes = compiled.reduce((most, partition) => Math.max(most, partition.scratchBytes), 0);
    const costs = { operations: operationsOf(graph), describeMilliseconds, compileMilliseconds, scratchBytes };
    return { ...(await runInMode(common, workload, () => checkGraph(engine, graph, workload), costs)), implementation };
  } catch (error) {
    return failureOf(error);
  }
}
