// A program for a process whose OpenCL driver is Oclgrind. It prints what it ran as JSON; Oclgrind reports on stderr.
// With the argument `overrun` it runs a faulty kernel in place of the sample, which shows that reports get through.
import type { Engine } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { openOclEngine } from '@tsdnn/ocl';
import { runSample } from './sample.js';

async function runOverrun(engine: Engine): Promise<string[]> {
  const builder = new KernelBuilder('overrun');
  builder.store(builder.buffer('f32', 'write'), 1, 0);
  const [kernel] = await engine.load(emit(builder.finish(), engine.capabilities));
  const buffers = [{ storage: engine.allocate(Float32Array.BYTES_PER_ELEMENT) }];
  await engine.stream.run(engine.record({ launches: [{ kernel, buffers, groups: [1] }] }), { buffers: [] });
  return [kernel.signature.name];
}

await using engine = await openOclEngine();
const kernels = await (process.argv[2] === 'overrun' ? runOverrun : runSample)(engine);
console.log(JSON.stringify({ device: engine.device.name, kernels }));
