// tsdnn's side of the GPU suite. All tensors stay on the device.
import type { RunBatch } from '@tsdnn/bench';
import {
  arrayTypeOf,
  type BoundPlan,
  type Engine,
  Memory,
  type Plan,
  type PlanArguments,
  type PlanDescription,
  type Resource,
} from '@tsdnn/core';
import { decode } from '@tsdnn/reference';
import { loadOnnx, openEngine } from 'tsdnn';
import type { Settings } from '../settings.js';
import type { Server } from '../side.js';
import { medianTime } from '../sides/model-server.js';
import { graphOf } from './graphs.js';
import { type CheckedAnswer, type CheckedRequest, readSource } from './requests.js';

interface Replay extends PlanDescription, PlanArguments {}

export async function checkedServer(settings: Settings): Promise<Server> {
  const engine = await openEngine(settings.engine, { tune: settings.tune });
  const lastRun = watchRuns(engine);
  const held: Resource[] = [];
  let runBatch: RunBatch;

  /** As in the peer's CUDA graph, the recording holds its kernels several times over, and keeps its output. */
  function replaying({ launches, buffers, sizes }: Replay, repeats: number): RunBatch {
    const plan = engine.record({ launches: new Array(repeats).fill(launches).flat() });
    held.push(plan);
    return async (count) => {
      const start = performance.now();
      for (let run = 0; run < count; run++) engine.stream.run(plan, { buffers, sizes });
      await engine.stream.finish();
      return (performance.now() - start) / count;
    };
  }

  return {
    async load(description): Promise<string> {
      for (const resource of held.splice(0)) resource.dispose();
      const { work, sources, samples, repeats }: CheckedRequest = JSON.parse(description);
      const model = await (work.kind === 'network'
        ? loadOnnx(work.path, { engine, fpmath: 'f16' })
        : graphOf(work, sources).compile(engine));
      const memories = sources
        .filter(({ isConstant }) => !isConstant)
        .map(readSource)
        .map(({ data, ...type }) => Memory.create(engine, type, data));
      held.push(model, ...memories);
      const inputs = Object.fromEntries(model.inputs.map(({ name }, at) => [name, memories[at]]));
      const run = async (): Promise<Memory> => Object.values(await model.run(inputs, { outputs: 'device' }))[0];

      const { length } = await model.kernels(inputs);
      const output = await run();
      held.push(output);
      const runAndDispose = async (): Promise<void> => (await run()).dispose();
      runBatch = work.kind === 'network' ? (count) => medianTime(runAndDispose, count) : replaying(lastRun(), repeats);
      const implementation = length === 1 ? 'one kernel' : `${length} kernels`;
      return JSON.stringify({ implementation, result: await sampleOf(output, samples) } satisfies CheckedAnswer);
    },
    runBatch: (count) => runBatch(count),
  };
}

/** Gives a function that tells the launches and arguments of the plan that was bound last, for a run. */
function watchRuns(engine: Engine): () => Replay {
  const record = engine.record.bind(engine);
  let latest: Replay;
  engine.record = (description): Plan => {
    const plan = record(description);
    const bind = plan.bind.bind(plan);
    plan.bind = (planArguments): BoundPlan => {
      latest = { ...description, ...planArguments };
      return bind(planArguments);
    };
    return plan;
  };
  return () => latest;
}

async function sampleOf(output: Memory, positions: readonly number[]): Promise<string[]> {
  const { dtype } = output.descriptor;
  const all = await output.read();
  const picked = new (arrayTypeOf(dtype))(positions.length);
  for (const [at, position] of positions.entries()) picked[at] = all[position];
  return Array.from(decode(dtype, picked), String);
}
