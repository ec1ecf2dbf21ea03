// Records primitives with their memories, so that a training step only replays them.
import {
  type DescriptorLike,
  describeSum,
  type Engine,
  Memory,
  type Primitive,
  type PrimitiveDescriptor,
  type Resource,
} from 'tsdnn';

/** A tensor, and the gradient of the loss with respect to it. The two have one layout. */
export interface Variable {
  readonly value: Memory;
  readonly gradient: Memory;
}

type Memories = Readonly<Record<string, Memory>>;
type Step = readonly [PrimitiveDescriptor, Memories];

export class Tape {
  private readonly passes: Readonly<Record<'forward' | 'backward' | 'update', Step[]>> = {
    forward: [],
    backward: [],
    update: [],
  };
  private readonly resources: Resource[] = [];

  constructor(
    readonly engine: Engine,
    private readonly learningRate: number,
  ) {}

  memory(descriptor: DescriptorLike, data?: Float32Array): Memory {
    return this.own(Memory.create(this.engine, descriptor, data));
  }

  variable(descriptor: DescriptorLike, data?: Float32Array): Variable {
    return { value: this.memory(descriptor, data), gradient: this.memory(descriptor) };
  }

  /** A variable that each step moves against its gradient, in place. */
  parameter(descriptor: DescriptorLike, initial: () => number): Variable {
    const length = descriptor.shape.reduce((count, size) => count * size, 1);
    const { value, gradient } = this.variable(descriptor, Float32Array.from({ length }, initial));
    const descent = describeSum(this.engine, { sources: [descriptor, descriptor], factors: [1, -this.learningRate] });
    this.passes.update.push([descent, { src0: value, src1: gradient, dst: value }]);
    return { value, gradient };
  }

  /** Gives the primitive's `dst`, for which it makes the memory. */
  forward(described: PrimitiveDescriptor, memories: Memories): Variable {
    const result = this.variable(described.descriptors.dst);
    this.passes.forward.push([described, { ...memories, dst: result.value }]);
    return result;
  }

  /** These run in the opposite order. */
  backward(described: PrimitiveDescriptor, memories: Memories): void {
    this.passes.backward.unshift([described, memories]);
  }

  /** Gives a function that enqueues one whole step. */
  async compile(): Promise<() => void> {
    const steps = Object.values(this.passes).flat();
    const primitives: Primitive[] = [];
    for (const [described] of steps) primitives.push(this.own(await described.compile()));
    return () => {
      for (const [at, primitive] of primitives.entries()) primitive.execute(steps[at][1]);
    };
  }

  [Symbol.dispose](): void {
    for (const resource of this.resources) resource.dispose();
  }

  private own<Owned extends Resource>(resource: Owned): Owned {
    this.resources.push(resource);
    return resource;
  }
}
