// A faulty kernel, which shows that a checker's reports get through.
import type { Engine } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';

export async function runOverrun(engine: Engine): Promise<string[]> {
  const builder = new KernelBuilder('overrun');
  builder.store(builder.buffer('f32', 'write'), 1, 0);
  const [kernel] = await engine.load(emit(builder.finish(), engine.capabilities));
  const buffers = [{ storage: engine.allocate(Float32Array.BYTES_PER_ELEMENT) }];
  await engine.stream.run(engine.record({ launches: [{ kernel, buffers, groups: [1] }] }), { buffers: [] });
  return [kernel.signature.name];
}
