// A compiled primitive with all its arguments on the device, in the layouts that it chose.
import { BaseResource, type Engine, type Memory } from '@tsdnn/core';
import { type Primitive, readTensor } from '@tsdnn/primitives';
import { randomTensor, type Tensor } from '@tsdnn/reference';
import type { Problem } from '../drivers/driver.js';

export class Workload extends BaseResource {
  /** By argument name, `dst` among them: what each held before the first run. */
  readonly inputs: Record<string, Tensor<Float32Array>> = {};
  private readonly memories: Record<string, Memory> = {};

  private constructor(
    private readonly engine: Engine,
    private readonly primitive: Primitive,
  ) {
    super();
  }

  /** Fills the inputs with seeded real values, and the destination with NaN unless a sum post-op reads it. */
  static async load(engine: Engine, primitive: Primitive, problem: Problem): Promise<Workload> {
    const workload = new Workload(engine, primitive);
    const readsDestination = problem.postOps.some(({ kind }) => kind === 'sum');
    try {
      for (const [seed, [name, { shape, elementCount }]] of Object.entries(primitive.descriptors).entries()) {
        const isPoisoned = name === 'dst' && !readsDestination;
        workload.inputs[name] = isPoisoned
          ? { shape, data: new Float32Array(elementCount).fill(NaN) }
          : randomTensor(shape, { seed });
        workload.memories[name] = await primitive.prepare(name, workload.inputs[name]);
      }
      await engine.stream.finish();
      return workload;
    } catch (error) {
      workload.dispose();
      throw error;
    }
  }

  get destination(): Memory {
    return this.memories.dst;
  }

  /** Enqueues `count` runs and waits for them all. Gives the milliseconds that one took. */
  async runBatch(count: number): Promise<number> {
    const { primitive, memories } = this;
    const start = performance.now();
    for (let run = 0; run < count; run++) primitive.execute(memories);
    await this.engine.stream.finish();
    return (performance.now() - start) / count;
  }

  /** The destination, as a row-major tensor. */
  async result(): Promise<Tensor<Float32Array>> {
    return (await readTensor(this.destination)) as Tensor<Float32Array>;
  }

  protected release(): void {
    for (const memory of Object.values(this.memories)) memory.dispose();
  }
}
