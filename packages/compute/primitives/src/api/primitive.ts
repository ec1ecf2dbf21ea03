// A compiled primitive: it checks its arguments and enqueues its program.
import {
  BaseResource,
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
} from '@tsdnn/core';
import type { Program } from '../program/program.js';
import { findOverwritten, type Usage, withSnapshots } from './overlap.js';
import type { PostOpName } from './post-ops.js';
import { checkShapeIs } from './tensors.js';
import { readTensor, toLayout } from './transfer.js';

/** A value for each of a primitive's arguments. Optional ones and post-ops are present if they were described. */
export type Arguments<Name extends string, OptionalName extends string, Value> = Readonly<
  Record<Name | PostOpName, Value> & Partial<Record<OptionalName, Value>>
>;

/** The layouts of the arguments that were described, by name. */
export type Descriptors<Name extends string> = Readonly<
  Record<string, MemoryDescriptor> & Record<Name, MemoryDescriptor>
>;

/** Most primitives write only `dst`. One whose names are not known may write anything. */
export type UsualOutput<Name extends string> = string extends Name ? string : 'dst';

export interface PrimitiveInterface {
  /** In the order of the program's arguments. */
  readonly descriptors: Descriptors<string>;
  readonly outputs: readonly string[];
  /** The outputs whose old values are read too. */
  readonly updated: readonly string[];
  /** Whether a source may be the very elements of the first output. Any other overlap costs a copy. */
  readonly worksInPlace: boolean;
}

/**
 * It holds no state of a run, so it can run on several streams at once. The parameters name its sources and its
 * outputs: those that it always has, and those that depend on its description.
 */
export class Primitive<
  Name extends string = string,
  OptionalName extends string = Name,
  Output extends string = UsualOutput<Name>,
  OptionalOutput extends string = never,
> extends BaseResource {
  readonly engine: Engine;
  readonly descriptors: Descriptors<Name | OptionalName | Output | OptionalOutput>;
  /** The arguments that it writes. The first is its main result. */
  readonly outputs: readonly string[];
  private readonly slots: readonly (readonly [name: string, descriptor: MemoryDescriptor])[];
  private readonly usage: Usage;

  constructor(
    private readonly program: Program,
    private readonly contract: PrimitiveInterface,
  ) {
    super();
    const { descriptors, outputs, worksInPlace } = contract;
    const names = Object.keys(descriptors);
    this.engine = program.engine;
    this.descriptors = descriptors as typeof this.descriptors;
    this.outputs = outputs;
    this.slots = Object.entries(descriptors);
    this.usage = { names, outputs: outputs.map((name) => names.indexOf(name)), worksInPlace };
  }

  /** Enqueues the work. Each memory has the layout in `descriptors`. */
  execute(memories: Arguments<Name | Output, OptionalName | OptionalOutput, Memory>, options?: EnqueueOptions): Event {
    this.checkNames(memories);
    const given = memories as Readonly<Record<string, Memory>>;
    const checked = this.slots.map(([name, descriptor]) => this.checkMemory(name, given[name], descriptor));
    const overwritten = findOverwritten(this.usage, checked);
    if (overwritten.length === 0) return this.program.run(checked, undefined, options);
    const { stream = this.engine.stream, waitFor } = options ?? {};
    checkOwner('stream', stream, this.engine);
    return withSnapshots(checked, overwritten, { stream, waitFor }, (bindings, afterCopies) =>
      this.program.run(bindings, undefined, afterCopies),
    );
  }

  /** New memory with the tensor in the layout of the argument `name`. Do it once for constant weights. */
  async prepare(
    name: Name | OptionalName | Output | OptionalOutput | PostOpName,
    tensor: HostTensor | Memory,
  ): Promise<Memory> {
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

  /** Prepares what needs it, executes, and reads the main result. `dst` is an input only for a `sum` post-op. */
  async run(inputs: Arguments<Name, OptionalName | Output, HostTensor | Memory>): Promise<Required<HostTensor>> {
    const [result] = await this.runAndRead(inputs, this.outputs.slice(0, 1));
    return result;
  }

  /** As `run`, but it gives every output that was described, by name. */
  async runAll(
    inputs: Arguments<Name, OptionalName | Output | OptionalOutput, HostTensor | Memory>,
  ): Promise<Record<Output | OptionalOutput, Required<HostTensor>>> {
    const results = await this.runAndRead(inputs, this.outputs);
    const named = Object.fromEntries(this.outputs.map((name, at) => [name, results[at]]));
    return named as Record<Output | OptionalOutput, Required<HostTensor>>;
  }

  protected release(): void {
    this.program.dispose();
  }

  private async runAndRead(inputs: object, wanted: readonly string[]): Promise<Required<HostTensor>[]> {
    this.checkNames(inputs);
    const given = inputs as Readonly<Record<string, HostTensor | Memory>>;
    const made: Memory[] = [];
    // All start before the first `await`, so that the caller may change its arrays as soon as this returns.
    const pending = this.slots.map(async ([name, descriptor]): Promise<[string, Memory]> => {
      const input = given[name];
      const isOutput = this.outputs.includes(name);
      if (!isOutput && input instanceof Memory && input.descriptor.equals(descriptor)) return [name, input];
      const isBlank = isOutput && !this.contract.updated.includes(name);
      const memory = isBlank ? Memory.create(this.engine, descriptor) : await this.prepare(name as Name, input);
      made.push(memory);
      return [name, memory];
    });
    try {
      const memories = Object.fromEntries(await Promise.all(pending));
      const done = this.execute(memories as Arguments<Name | Output, OptionalName | OptionalOutput, Memory>);
      return await Promise.all(wanted.map((name) => readTensor(memories[name], { waitFor: [done] })));
    } finally {
      await Promise.allSettled(pending);
      for (const memory of made) memory.dispose();
    }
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
}
