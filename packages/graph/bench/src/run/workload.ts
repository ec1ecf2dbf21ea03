// A compiled primitive with all its arguments on the device, in the layouts that it chose.
import { arrayTypeOf, BaseResource, type Engine, Memory, type MemoryDescriptor, type TypedArray } from '@tsdnn/core';
import type { Primitive } from '@tsdnn/primitives';
import type { Tensor } from '@tsdnn/reference';
import { describePass, type Problem } from '../problem.js';
import type { ColdCopies } from './cold-cache.js';
import { fillInput, patternOf } from './filling.js';
import { type Contents, layOut, takeOut } from './layout.js';
import type { Runnable } from './modes.js';

export class Workload extends BaseResource implements Runnable {
  /** By argument name, what each input held before the first run. Those of a forward pass before it are here too. */
  readonly inputs: Record<string, Tensor> = {};
  readonly memories: Record<string, Memory> = {};
  /** The first is the main one. */
  readonly outputs: readonly string[];
  readonly engine: Engine;
  readonly weights: readonly string[];
  readonly packsWeights = false;

  private constructor(
    private readonly primitive: Primitive,
    private readonly problem: Problem,
    private readonly sourceEngine: Engine = primitive.engine,
  ) {
    super();
    this.outputs = primitive.outputs;
    this.engine = primitive.engine;
    this.weights = Object.keys(primitive.descriptors).filter((name) => name.startsWith('weights'));
  }

  /** Fills the inputs with seeded values, and the outputs with poison unless the primitive reads them. */
  static async forChecking(primitive: Primitive, problem: Problem, sourceEngine?: Engine): Promise<Workload> {
    const workload = new Workload(primitive, problem, sourceEngine);
    const { inputs } = workload;
    if (problem.forward) Object.assign(inputs, await runForward(primitive.engine, { ...problem, ...problem.forward }));
    return workload.load((name, descriptor) => {
      if (!workload.reads(name)) return layOut(descriptor);
      inputs[name] ??= fillInput(problem, name, descriptor, descriptor.shape);
      return layOut(descriptor, inputs[name].data);
    });
  }

  /** Fills each buffer with a pattern of such values, and keeps none on the host. */
  static forTiming(primitive: Primitive, problem: Problem, sourceEngine?: Engine): Promise<Workload> {
    return new Workload(primitive, problem, sourceEngine).load((name, descriptor) => {
      const ArrayType = arrayTypeOf(descriptor.dtype);
      const bytes = new Uint8Array(descriptor.byteLength);
      const pattern = new Uint8Array(patternOf(problem, name, descriptor).buffer);
      for (let at = 0; at < bytes.length; at += pattern.length) bytes.set(pattern.subarray(0, bytes.length - at), at);
      return new ArrayType(bytes.buffer);
    });
  }

  async runBatch(count: number, cold?: ColdCopies): Promise<number> {
    const { primitive, memories } = this;
    const start = performance.now();
    for (let run = 0; run < count; run++) primitive.execute(cold ? cold.next() : memories);
    await primitive.engine.stream.finish();
    return (performance.now() - start) / count;
  }

  /** What an output holds now. */
  async result(name: string): Promise<Tensor<Float64Array> & Contents> {
    const { descriptor } = this.memories[name];
    return { shape: descriptor.shape, ...takeOut(descriptor, await this.memories[name].read()) };
  }

  protected release(): void {
    for (const memory of Object.values(this.memories)) memory.dispose();
  }

  private reads(name: string): boolean {
    if (name === 'scratchpad') return false;
    const isSummed = name === this.outputs[0] && this.problem.attributes.postOps?.some(({ kind }) => kind === 'sum');
    return isSummed || this.problem.updated?.includes(name) || !this.outputs.includes(name);
  }

  private async load(contentsOf: (name: string, descriptor: MemoryDescriptor) => TypedArray): Promise<Workload> {
    const { engine, descriptors } = this.primitive;
    const { inPlace } = this.problem;
    const [main] = this.outputs;
    try {
      for (const [name, descriptor] of Object.entries(descriptors)) {
        if (inPlace && name === main) continue;
        const owner = name === 'src' ? this.sourceEngine : engine;
        this.memories[name] = Memory.create(owner, descriptor, contentsOf(name, descriptor));
      }
      if (inPlace) this.memories[main] = this.memories[inPlace].view(descriptors[main]);
      if (inPlace && this.reads(main)) this.inputs[main] = this.inputs[inPlace];
      await engine.stream.finish();
      return this;
    } catch (error) {
      this.dispose();
      throw error;
    }
  }
}

/** Gives its inputs and its outputs. */
async function runForward(engine: Engine, pass: Problem): Promise<Record<string, Tensor>> {
  const problem = { ...pass, attributes: {}, forward: undefined, inPlace: undefined, updated: undefined };
  using primitive = await describePass(engine, problem).compile();
  using workload = await Workload.forChecking(primitive, problem);
  await workload.runBatch(1);
  const tensors = { ...workload.inputs };
  for (const name of workload.outputs) tensors[name] = await workload.result(name);
  return tensors;
}
