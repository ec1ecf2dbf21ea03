// Times what it costs to start work on an engine: one awaited run of a plan of kernels that do next to nothing.
import { sample, summarize, warmUp } from '@tsdnn/bench';
import type { Engine, MemoryStorage, Plan } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { openEngine } from 'tsdnn';

export interface ReplaySettings {
  readonly engine: string;
  readonly launches: number;
  readonly warmUpMs: number;
  readonly timedMs: number;
}

/** An engine may keep a recording for the buffers that it saw last, so changing them is timed too. */
const CASES = [
  { title: 'the same buffer', buffers: 1 },
  { title: 'another buffer each time', buffers: 16 },
];

/** Gives the exit status. */
export async function timeReplay(
  settings: ReplaySettings,
  write: (line: string) => void = console.log,
): Promise<number> {
  await using engine = await openEngine(settings.engine);
  using plan = await recordIncrements(engine, settings.launches);
  write(`A plan of ${settings.launches} tiny kernels on ${engine.device.engine} (${engine.device.name})`);
  for (const { title, buffers } of CASES) {
    const counters = Array.from({ length: buffers }, () => engine.allocate(Int32Array.BYTES_PER_ELEMENT));
    for (const storage of counters) engine.stream.write({ storage }, Int32Array.of(0));
    let runs = 0;
    const runBatch = async (count: number): Promise<number> => {
      const start = performance.now();
      for (const end = runs + count; runs < end; runs++) {
        await engine.stream.run(plan, { buffers: [{ storage: counters[runs % buffers] }] });
      }
      return (performance.now() - start) / count;
    };
    const { median, min } = summarize(
      await sample(runBatch, await warmUp(runBatch, settings.warmUpMs), settings.timedMs),
    );
    if ((await sumOf(counters)) !== ((runs * settings.launches) | 0)) {
      write(`FAILED: not every kernel ran exactly once on ${title}`);
      return 1;
    }
    write(`${median.toFixed(4)} ms a run (least ${min.toFixed(4)}) on ${title}`);
  }
  return 0;
}

/** Each launch adds one to the same integer, so each depends on the one before. */
async function recordIncrements(engine: Engine, count: number): Promise<Plan> {
  const builder = new KernelBuilder('increment');
  const counter = builder.buffer('s32', 'write');
  builder.store(counter, 0, builder.add(builder.load(counter, 0), 1));
  using kernel = (await engine.load(emit(builder.finish(), engine.capabilities)))[0];
  return engine.record({ launches: Array(count).fill({ kernel, buffers: [{ slot: 0 }], groups: [1] }) });
}

/** It wraps around, as the counters do. */
async function sumOf(counters: readonly MemoryStorage[]): Promise<number> {
  const reads = counters.map((storage) => storage.engine.stream.read({ storage }, storage.byteLength));
  return (await Promise.all(reads)).reduce((sum, bytes) => (sum + new Int32Array(bytes)[0]) | 0, 0);
}
