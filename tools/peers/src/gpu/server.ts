// tsdnn's side of the GPU suite. All tensors stay on the device.
import { summarize } from '@tsdnn/bench';
import { arrayTypeOf, Memory, type Plan, type Resource } from '@tsdnn/core';
import { decode } from '@tsdnn/reference';
import { loadOnnx, openEngine } from 'tsdnn';
import type { Settings } from '../settings.js';
import type { Server } from '../side.js';
import { graphOf } from './graphs.js';
import { type CheckedAnswer, type CheckedRequest, readSource } from './requests.js';

export async function checkedServer(settings: Settings): Promise<Server> {
  const engine = await openEngine(settings.engine);
  const held: Resource[] = [];
  let request: CheckedRequest;
  let run: () => Promise<Memory>;

  // As in the peer's CUDA graph, a recording holds its kernels several times over.
  const record = engine.record.bind(engine);
  engine.record = ({ launches }): Plan => record({ launches: new Array(request.repeats).fill(launches).flat() });

  async function millisecondsOf(count: number): Promise<number> {
    const start = performance.now();
    // With two runs in flight the device is never idle, and few outputs are alive.
    const lanes = [Math.ceil(count / 2), Math.floor(count / 2)].map(async (runs) => {
      for (let done = 0; done < runs; done++) (await run()).dispose();
    });
    await Promise.all(lanes);
    return (performance.now() - start) / count;
  }

  return {
    async load(description): Promise<string> {
      for (const resource of held.splice(0)) resource.dispose();
      request = JSON.parse(description);
      const { work, sources, samples } = request;
      const model = await (work.kind === 'network'
        ? loadOnnx(work.path, { engine, fpmath: 'f16' })
        : graphOf(work, sources).compile(engine));
      const memories = sources
        .filter(({ isConstant }) => !isConstant)
        .map(readSource)
        .map(({ data, ...type }) => Memory.create(engine, type, data));
      held.push(model, ...memories);
      const inputs = Object.fromEntries(model.inputs.map(({ name }, at) => [name, memories[at]]));
      run = async (): Promise<Memory> => Object.values(await model.run(inputs, { outputs: 'device' }))[0];

      using output = await run();
      const { dtype } = output.descriptor;
      const all = await output.read();
      const picked = new (arrayTypeOf(dtype))(samples.length);
      for (const [at, position] of samples.entries()) picked[at] = all[position];
      const { length } = await model.kernels(inputs);
      const implementation = length === 1 ? 'one kernel' : `${length} kernels`;
      return JSON.stringify({
        implementation,
        result: Array.from(decode(dtype, picked), String),
      } satisfies CheckedAnswer);
    },

    async runBatch(count): Promise<number> {
      if (request.work.kind !== 'network') return millisecondsOf(count);
      const times: number[] = [];
      while (times.length < count) times.push(await millisecondsOf(1));
      return summarize(times).median;
    },
  };
}
