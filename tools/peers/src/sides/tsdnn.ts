// tsdnn's side of each race.
import {
  describePass,
  GraphWorkload,
  implementationOf,
  isGraphCase,
  parseAllCases,
  parseCases,
  Workload,
} from '@tsdnn/bench';
import type { Engine, Resource } from '@tsdnn/core';
import { loadOnnx, openEngine } from 'tsdnn';
import type { Settings } from '../settings.js';
import type { Server } from '../side.js';
import { modelServer } from './model-server.js';

function open({ engine, threads, maxIsa, tune }: Settings): Promise<Engine> {
  return openEngine(engine, { threads, maxIsa, tune });
}

/** A description is the JSON of the benchdnn arguments that make one problem. The answer is its implementation. */
export async function primitiveServer(settings: Settings): Promise<Server> {
  const engine = await open(settings);
  const held: Resource[] = [];
  let workload: Workload;
  return {
    async load(description): Promise<string> {
      for (const resource of held.splice(0)) resource.dispose();
      const [{ problem }] = parseCases(JSON.parse(description));
      const descriptor = describePass(engine, problem);
      const primitive = await descriptor.compile();
      held.push(primitive);
      workload = await Workload.forTiming(primitive, problem);
      held.push(workload);
      return descriptor.implementation;
    },
    runBatch: (count) => workload.runBatch(count),
  };
}

/** The same for a case of --graph. */
export async function graphServer(settings: Settings): Promise<Server> {
  const engine = await open(settings);
  let workload: GraphWorkload | undefined;
  return {
    async load(description): Promise<string> {
      workload?.dispose();
      const [{ problem }] = [...parseAllCases(JSON.parse(description))].filter(isGraphCase);
      const graph = problem.build();
      workload = new GraphWorkload(engine, graph, false);
      for (const partition of graph.partitions()) workload.allocate(await workload.add(partition));
      return implementationOf(engine, workload.compiled);
    },
    runBatch: (count) => (workload as GraphWorkload).runBatch(count),
  };
}

export function tsdnnModelServer(settings: Settings): Server {
  return modelServer(async (path) => {
    const model = await loadOnnx(path, { engine: await open(settings), fpmath: settings.fpmath });
    return { inputs: model.inputs, bind: (inputs) => () => model.run(inputs) };
  });
}
