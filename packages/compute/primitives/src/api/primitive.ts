// A compiled primitive: it checks its arguments and enqueues its program.
import {
  BaseResource,
  byteLengthOf,
  checkChoice,
  checkHostRoom,
  checkObject,
  checkOwner,
  type Dependencies,
  DisposedError,
  describeValue,
  type Engine,
  type EnqueueOptions,
  type Event,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  type MemoryDescriptor,
  type Shape,
  type Stream,
} from '@tsdnn/core';
import { withLocalCopy } from './foreign.js';
import { findOverwritten, type Usage, withSnapshots } from './overlap.js';
import type { PostOpName } from './post-ops.js';
import { RecentCalls } from './recent-calls.js';
import type { RuntimeSizes } from './runtime-sizes.js';
import type { ProgramLease } from './shared-program.js';

import { checkEnqueueOptions, copyInto, readTensor } from './transfer.js';
import type { VerboseLog } from './verbose/log.js';

/** The arguments that attributes add, beside those of post-ops. */
type AttributeName =
  | `${string}${'Scales' | 'ZeroPoints'}`
  | `dropout${'Mask' | 'Probability' | 'Seed' | 'Offset'}`
  | 'roundingSeed'
  | 'scratchpad';

/** A value for each of a primitive's arguments. Optional ones and those of attributes are present if they were described. */
export type Arguments<Name extends string, OptionalName extends string, Value> = Readonly<
  Record<Name | PostOpName, Value> & Partial<Record<OptionalName | AttributeName, Value>>
>;

/** The layouts of the arguments that were described, by name. */
export type Descriptors<Name extends string> = Readonly<
  Record<string, MemoryDescriptor> & Record<Name, MemoryDescriptor>
>;

/** Most primitives write only `dst`. Without any names the types stand for every primitive, so all are optional. */
export type UsualOutput<Name extends string> = [Name] extends [never] ? never : 'dst';
export type UsualOptionalOutput<Name extends string> = [Name] extends [never] ? string : never;

export interface PrimitiveInterface {
  /** In the order of the program's arguments. */
  readonly descriptors: Descriptors<string>;
  readonly outputs: readonly string[];
  /** The outputs whose old values are read too. */
  readonly updated: readonly string[];
  /** Whether a source may be the very elements of the first output. Any other overlap costs a copy. */
  readonly worksInPlace: boolean;
  readonly takesForeignSource: boolean;
  readonly runtime: RuntimeSizes | undefined;
}

/**
 * It holds no state of a run, so it can run on several streams at once. The parameters name its sources and its
 * outputs: those that it always has, and those that depend on its description.
 */
export class Primitive<
  Name extends string = never,
  OptionalName extends string = string,
  Output extends string = UsualOutput<Name>,
  OptionalOutput extends string = UsualOptionalOutput<Name>,
> extends BaseResource {
  readonly engine: Engine;
  readonly descriptors: Descriptors<Name | OptionalName | Output | OptionalOutput>;
  /** The arguments that it writes. The first is its main result. */
  readonly outputs: readonly string[];
  private readonly written: readonly string[];
  private readonly usage: Usage;
  private readonly recentCalls = new RecentCalls();
  /** The primitive until it is disposed, and each `run` in progress. */
  private users = 1;

  constructor(
    private readonly lease: ProgramLease,
    private readonly contract: PrimitiveInterface,
    private readonly log: VerboseLog | undefined,
  ) {
    super();
    const { descriptors, outputs, worksInPlace } = contract;
    const names = Object.keys(descriptors);
    this.engine = lease.program.engine;
    this.descriptors = descriptors as typeof this.descriptors;
    this.outputs = outputs;
    this.written = 'scratchpad' in descriptors ? [...outputs, 'scratchpad'] : outputs;
    this.usage = { names, outputs: this.written.map((name) => names.indexOf(name)), worksInPlace };
  }

  override get disposed(): boolean {
    return this.wasDisposed || this.engine.disposed;
  }

  /** Enqueues the work. Each memory has the layout in `descriptors`. */
  execute(memories: Arguments<Name | Output, OptionalName | OptionalOutput, Memory>, options?: EnqueueOptions): Event {
    const given = memories as Readonly<Record<string, Memory>>;
    if (this.wasDisposed) throw new DisposedError('primitive');
    const stream = options === undefined ? this.engine.stream : checkEnqueueOptions(this.engine, options);
    const repeated = this.recentCalls.find(given, stream);
    if (repeated) return repeated.run(stream, options?.waitFor);
    this.checkNames(given);
    return this.checkAndExecute(given, stream, options?.waitFor);
  }

  /** The layouts of all arguments, where sizes come at execution and some arguments have these shapes. */
  descriptorsFor(shapes: Readonly<Record<string, Shape | undefined>>): typeof this.descriptors {
    this.checkNames(shapes);
    const descriptors = this.contract.runtime?.resolve((name) => shapes[name]).descriptors;
    return descriptors ? { ...this.descriptors, ...descriptors } : this.descriptors;
  }

  /** New memory with the tensor in the layout of the argument `name`. Do it once for constant weights. */
  async prepare(
    name: Name | OptionalName | Output | OptionalOutput | PostOpName | AttributeName,
    tensor: HostTensor | Memory,
  ): Promise<Memory> {
    checkChoice('name', name, this.usage.names);
    return copyInto(this.engine, name, tensor, this.descriptorsFor({ [name]: shapeOf(tensor) })[name as string]);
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
    if (--this.users === 0) this.lease.release();
  }

  private checkAndExecute(given: Readonly<Record<string, Memory>>, stream: Stream, waitFor?: Dependencies): Event {
    const { usage, log } = this;
    const sized = this.contract.runtime?.resolve((name) => given[name]?.descriptor?.shape);
    const checked = usage.names.map((name) =>
      this.checkMemory(name, given[name], sized?.descriptors[name] ?? this.descriptors[name]),
    );

    if (this.contract.takesForeignSource && given.src.engine !== this.engine) {
      return withLocalCopy(this.engine, given.src, waitFor, (src, arrival) =>
        this.checkAndExecute({ ...given, src }, stream, arrival),
      );
    }
    const { program } = this.lease;
    const enqueue = (): Event => {
      const overwritten = findOverwritten(usage, checked);
      if (overwritten.length > 0) {
        return withSnapshots(checked, overwritten, { stream, waitFor }, (bindings, after) =>
          program.run(bindings, sized?.sizes, after),
        );
      }
      const bound = program.bind(checked, sized?.sizes, stream);
      if (!log) this.recentCalls.add(given, usage.names, checked, bound);
      return bound.run(stream, waitFor);
    };
    return log ? log.timeExecution(stream, checked[0], enqueue) : enqueue();
  }

  private async runAndRead(inputs: object, wanted: readonly string[]): Promise<Required<HostTensor>[]> {
    this.checkNames(inputs);
    const given = inputs as Readonly<Record<string, HostTensor | Memory>>;
    const shapes = Object.fromEntries(Object.entries(given).map(([name, input]) => [name, shapeOf(input)]));
    const layouts: Descriptors<string> = this.descriptorsFor(shapes);
    for (const name of wanted) checkHostRoom(byteLengthOf(layouts[name].dtype, layouts[name].elementCount));
    const descriptors = Object.entries(layouts);
    const pending: (Memory | Promise<Memory>)[] = [];
    this.users++;
    try {
      // All start before the first `await`, so that the caller may change its arrays as soon as this returns.
      for (const [name, descriptor] of descriptors) pending.push(this.memoryForRun(name, given[name], descriptor));
      const ready = pending.every((memory) => memory instanceof Memory) ? pending : await Promise.all(pending);
      const memories = Object.fromEntries(descriptors.map(([name], at) => [name, ready[at]]));
      const done = this.checkAndExecute(memories, this.engine.stream);
      return await Promise.all(wanted.map((name) => readTensor(memories[name], { waitFor: [done] })));
    } finally {
      for (const memory of await Promise.allSettled(pending)) if (memory.status === 'fulfilled') memory.value.dispose();
      this.release();
    }
  }

  /** The run disposes it. A caller's memory that needs no conversion is held through a view. */
  private memoryForRun(
    name: string,
    input: HostTensor | Memory,
    descriptor: MemoryDescriptor,
  ): Memory | Promise<Memory> {
    const isOutput = this.written.includes(name);
    if (isOutput && !this.contract.updated.includes(name)) return Memory.create(this.engine, descriptor);
    const fits = !isOutput && input instanceof Memory && input.descriptor.equals(descriptor);
    return fits
      ? this.checkMemory(name, input, descriptor).view(descriptor)
      : copyInto(this.engine, name, input, descriptor);
  }

  /** An argument that was never described, such as a bias, would otherwise be ignored silently. */
  private checkNames(given: object): void {
    if (this.disposed) throw new DisposedError(this.wasDisposed ? 'primitive' : 'engine');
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
    checkOwner(name, memory, this.contract.takesForeignSource && name === 'src' ? memory.engine : this.engine);
    if (memory.descriptor.equals(descriptor)) return memory;
    throw new InvalidArgumentError(name, `expected ${descriptor}, got ${memory.descriptor}`);
  }
}

function shapeOf(tensor: HostTensor | Memory | undefined): Shape | undefined {
  return tensor instanceof Memory ? tensor.descriptor.shape : tensor?.shape;
}
