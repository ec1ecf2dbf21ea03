// A compiled primitive: it checks its arguments and enqueues its program.
import {
  BaseResource,
  type Binding,
  checkHostTensor,
  checkObject,
  checkOwner,
  DisposedError,
  describeValue,
  type Engine,
  type EnqueueOptions,
  type Event,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  type MemoryDescriptor,
  type MemoryStorage,
} from '@tsdnn/core';
import type { Program } from '../program/program.js';
import type { PostOpName } from './post-ops.js';
import { checkShapeIs } from './tensors.js';
import { readTensor, toLayout } from './transfer.js';

/** A value for each of a primitive's arguments. Optional ones and post-ops are present if they were described. */
export type Arguments<Name extends string, OptionalName extends string, Value> = Readonly<
  Record<Name | PostOpName, Value> & Partial<Record<OptionalName, Value>>
>;

/** The layouts of the arguments that were described, by name. */
export type Descriptors<Name extends string> = Readonly<
  Record<string, MemoryDescriptor> & Record<Name | 'dst', MemoryDescriptor>
>;

export interface PrimitiveInterface<Name extends string, OptionalName extends string> {
  /** In the order of the program's arguments. */
  readonly descriptors: Descriptors<Name | OptionalName>;
  /** Whether a source may be the very elements of `dst`. Any other overlap costs a copy. */
  readonly worksInPlace: boolean;
  readonly readsDestination: boolean;
}

/** It holds no state of a run, so it can run on several streams at once. */
export class Primitive<Name extends string = string, OptionalName extends string = Name> extends BaseResource {
  readonly engine: Engine;
  readonly descriptors: Descriptors<Name | OptionalName>;
  private readonly slots: readonly (readonly [name: string, descriptor: MemoryDescriptor])[];

  constructor(
    private readonly program: Program,
    private readonly contract: PrimitiveInterface<Name, OptionalName>,
  ) {
    super();
    this.engine = program.engine;
    this.descriptors = contract.descriptors;
    this.slots = Object.entries(contract.descriptors);
  }

  /** Enqueues the work. Each memory has the layout in `descriptors`. */
  execute(memories: Arguments<Name | 'dst', OptionalName, Memory>, options?: EnqueueOptions): Event {
    this.checkNames(memories);
    const given = memories as Readonly<Record<string, Memory>>;
    const sources = this.slots.map(([name, descriptor]) => this.checkMemory(name, given[name], descriptor));
    if (!sources.some((source, slot) => this.isOverwritten(slot, source, given.dst))) {
      return this.program.run(sources, undefined, options);
    }
    const { stream = this.engine.stream, waitFor = [] } = options ?? {};
    checkOwner('stream', stream, this.engine);
    const snapshot: MemoryStorage = this.engine.allocate(given.dst.storage.byteLength);
    try {
      const copied = stream.copy({ storage: snapshot }, given.dst, snapshot.byteLength, waitFor);
      const bindings = sources.map(
        (source, slot): Binding => (this.isOverwritten(slot, source, given.dst) ? { storage: snapshot } : source),
      );
      return this.program.run(bindings, undefined, { stream, waitFor: [copied] });
    } finally {
      snapshot.dispose();
    }
  }

  /** New memory with the tensor in the layout of the argument `name`. Do it once for constant weights. */
  async prepare(name: Name | OptionalName | PostOpName | 'dst', tensor: HostTensor | Memory): Promise<Memory> {
    this.checkNames({ [name]: tensor });
    const descriptor = this.descriptors[name as string];
    if (tensor instanceof Memory) {
      checkOwner(name, tensor, this.engine);
      checkShapeIs(name, tensor.descriptor, descriptor.shape);
      return toLayout(tensor, descriptor);
    }
    const { shape, dtype, data } = checkHostTensor(name, tensor, descriptor.dtype);
    const plain = Memory.create(this.engine, { shape, dtype }, data);
    if (plain.descriptor.equals(descriptor)) return plain;
    try {
      checkShapeIs(name, plain.descriptor, descriptor.shape);
      return await toLayout(plain, descriptor);
    } finally {
      plain.dispose();
    }
  }

  /** Prepares what needs it, executes, and reads the result. `dst` is an input only for a `sum` post-op. */
  async run(inputs: Arguments<Name, OptionalName | 'dst', HostTensor | Memory>): Promise<Required<HostTensor>> {
    this.checkNames(inputs);
    const given = inputs as Readonly<Record<string, HostTensor | Memory>>;
    const made: Memory[] = [];
    // All start before the first `await`, so that the caller may change its arrays as soon as this returns.
    const pending = this.slots.map(async ([name, descriptor]): Promise<[string, Memory]> => {
      const input = given[name];
      if (name !== 'dst' && input instanceof Memory && input.descriptor.equals(descriptor)) return [name, input];
      const isBlank = name === 'dst' && !this.contract.readsDestination;
      const memory = isBlank ? Memory.create(this.engine, descriptor) : await this.prepare(name as Name, input);
      made.push(memory);
      return [name, memory];
    });
    try {
      const memories = Object.fromEntries(await Promise.all(pending));
      const done = this.execute(memories as Arguments<Name | 'dst', OptionalName, Memory>);
      return await readTensor(memories.dst, { waitFor: [done] });
    } finally {
      await Promise.allSettled(pending);
      for (const memory of made) memory.dispose();
    }
  }

  protected release(): void {
    this.program.dispose();
  }

  /** An argument that was never described, such as a bias, would otherwise be ignored silently. */
  private checkNames(given: object): void {
    if (this.disposed) throw new DisposedError('primitive');
    for (const name in checkObject('arguments', given)) {
      if (Object.hasOwn(this.descriptors, name) || (given as Record<string, unknown>)[name] === undefined) continue;
      const expected = Object.keys(this.descriptors).join(', ');
      throw new InvalidArgumentError(name, `is not an argument of this primitive; expected ${expected}`);
    }
  }

  private checkMemory(name: string, memory: Memory, descriptor: MemoryDescriptor): Memory {
    if (!(memory instanceof Memory)) {
      throw new InvalidArgumentError(name, `expected a Memory of ${descriptor}, got ${describeValue(memory)}`);
    }
    checkOwner(name, memory, this.engine);
    if (memory.descriptor.equals(descriptor)) return memory;
    throw new InvalidArgumentError(name, `expected ${descriptor}, got ${memory.descriptor}`);
  }

  private isOverwritten(slot: number, source: Memory, dst: Memory): boolean {
    if (source.storage !== dst.storage || this.slots[slot][0] === 'dst') return false;
    const [read, written] = [source.descriptor, dst.descriptor];
    if (this.contract.worksInPlace && read.equals(written)) return false;
    return read.byteOffset < written.byteLength && written.byteOffset < read.byteLength;
  }
}
