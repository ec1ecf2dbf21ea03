// Takes one case of --graph as far as its mode asks, and gives benchdnn's status for it.
import { type Engine, Memory } from '@tsdnn/core';
import type { CompiledPartition } from '@tsdnn/graph';
import type { GraphCase } from '../input/cases.js';
import { checkBitwise } from '../run/check.js';
import { failureOf, isChecked, type Outcome, timeLimitOf } from '../run/run-case.js';
import { timeRuns } from '../run/timing.js';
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
    const { mode } = common;
    const { expectedPartitions } = problem;
    const start = performance.now();
    const graph = problem.build();
    const partitions = graph.partitions();
    const describeMilliseconds = performance.now() - start;
    using workload = new GraphWorkload(engine, graph, isChecked(common));
    for (const partition of partitions) workload.allocate(await workload.add(partition));
    const compileMilliseconds = workload.compileMilliseconds;
    const { compiled, tensors } = workload;
    const implementation = implementationOf(engine, compiled);
    if (expectedPartitions > 0 && partitions.length > expectedPartitions) {
      return {
        status: 'FAILED',
        reason: `${partitions.length} partitions, expected ${expectedPartitions}`,
        implementation,
      };
    }
    if (mode === 'I') return { status: 'INITIALIZED', implementation };
    if (mode === 'R') {
      await workload.runBatch(1);
      return { status: 'EXECUTED', implementation };
    }

    const outputs = compiled.flatMap((partition) => partition.outputs.map(({ id }) => String(id)));
    const memories = Object.fromEntries(
      Object.entries(tensors).filter((entry): entry is [string, Memory] => entry[1] instanceof Memory),
    );
    const runBatch = (count: number): Promise<number> => workload.runBatch(count);
    const check =
      mode === 'B' ? () => checkBitwise({ outputs, memories, runBatch }) : () => checkGraph(engine, graph, workload);
    const verdict = isChecked(common) ? await check() : undefined;
    if (verdict && (verdict.errors > 0 || mode !== 'CP')) {
      return { status: verdict.errors > 0 ? 'FAILED' : 'PASSED', verdict, implementation };
    }

    const bytesOf = (ids: readonly string[]): number =>
      ids.reduce((sum, id) => sum + memories[id].descriptor.byteLength, 0);
    return {
      status: verdict ? 'PASSED' : 'EXECUTED',
      verdict,
      implementation,
      performance: {
        timing: await timeRuns(runBatch, timeLimitOf(common)),
        operations: operationsOf(graph),
        describeMilliseconds,
        compileMilliseconds,
        inputBytes: bytesOf(Object.keys(memories)) - bytesOf(outputs),
        outputBytes: bytesOf(outputs),
        scratchBytes: compiled.reduce((most, { scratchBytes }) => Math.max(most, scratchBytes), 0),
      },
    };
  } catch (error) {
    return failureOf(error);
  }
}
