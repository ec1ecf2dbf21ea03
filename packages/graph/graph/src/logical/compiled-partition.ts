// A partition for one engine and one set of shapes. It checks a run's tensors, and hands them to its program.
import {
  BaseResource,
  type Binding,
  checkObject,
  checkOptions,
  checkOwner,
  DisposedError,
  describeValue,
  type Engine,
  type EnqueueOptions,
  type Event,
  InvalidArgumentError,
  Memory,
  type MemoryDescriptor,
  type MemoryStorage,
} from '@tsdnn/core';
import { findOverwritten, type Program, type Usage, withSnapshots } from '@tsdnn/primitives/lowering';
import { describeKernels, type KernelInfo } from '../run/kernel-info.js';
import type { PackedInputs } from './constant-cache.js';
import { hostScalarMemory } from './host-scalar.js';
import { type LogicalOp, labelOf } from './op.js';
import { type Allocator, checkScratch, withAllocations } from './scratch.js';
import type { LogicalTensor } from './tensor.js';

/** By id: the memory of each input and output, or the value of a host scalar. Other ids are ignored. */
export type PartitionArguments = Readonly<Record<number, Memory | number | bigint>>;

export interface PartitionExecuteOptions extends EnqueueOptions {
  /** At least `scratchpadBytes` that nothing else uses until the run has ended. It takes the allocator's place. */
  readonly scratchpad?: MemoryStorage;
}

/** The ids of an input and an output that may be the same bytes, at no cost. */
export interface InPlacePort {
  readonly input: number;
  readonly output: number;
}

/** Slots count the inputs, and then the outputs. */
export interface PartitionParts {
  readonly program: Program;
  readonly ops: readonly LogicalOp[];
  readonly packed: PackedInputs;
  readonly inputs: readonly LogicalTensor[];
  readonly outputs: readonly LogicalTensor[];
  readonly descriptors: readonly MemoryDescriptor[];
  readonly inPlaceSlots: readonly (readonly [input: number, output: number])[];
  /** By output: the input of which it is only another description. */
  readonly viewedSlots: readonly (number | undefined)[];
  readonly allocator: Allocator | undefined;
}

export class CompiledPartition extends BaseResource {
  readonly engine: Engine;
  /** With their shapes and strides filled in. */
  readonly inputs: readonly LogicalTensor[];
  readonly outputs: readonly LogicalTensor[];
  readonly inPlacePorts: readonly InPlacePort[];
  /** All the scratch memory that a run takes. */
  readonly scratchBytes: number;
  /** What a scratchpad must hold. It is 0 where the engine wants each temporary in a storage of its own. */
  readonly scratchpadBytes: number;
  /** @internal */
  readonly program: Program;
  readonly #parts: PartitionParts;
  readonly #ports: readonly LogicalTensor[];
  readonly #slots: ReadonlyMap<number, number>;
  readonly #usage: Usage;

  /** `Partition.compile` is the way in. */
  constructor(parts: PartitionParts) {
    super();
    const { program, inputs, outputs, descriptors } = parts;
    const ports = [...inputs, ...outputs].map((tensor, slot): LogicalTensor => {
      const { shape, strides } = descriptors[slot];
      return Object.freeze({ ...tensor, shape, strides, layout: 'strided' });
    });
    this.engine = program.engine;
    this.inputs = Object.freeze(ports.slice(0, inputs.length));
    this.outputs = Object.freeze(ports.slice(inputs.length));
    this.inPlacePorts = parts.inPlaceSlots.map(([from, to]) => ({ input: ports[from].id, output: ports[to].id }));
    this.scratchBytes = program.scratchBytes();
    this.scratchpadBytes = this.engine.capabilities.separateBuffers ? 0 : this.scratchBytes;
    this.program = program;
    this.#parts = parts;
    this.#ports = ports;
    this.#slots = new Map(ports.map(({ id }, slot) => [id, slot]));
    this.#usage = {
      names: ports.map(({ id }) => `tensor ${id}`),
      outputs: outputs.map((_, at) => inputs.length + at),
      worksInPlace: false,
    };
  }

  override get disposed(): boolean {
    return this.wasDisposed || this.engine.disposed;
  }

  /** The launches of a run, in order. */
  get kernels(): KernelInfo[] {
    const [inputs, outputs] = [this.inputs, this.outputs].map((ports) => ports.map(({ id }) => String(id)));
    const ops = this.#parts.ops.map((op) => ({
      label: labelOf(op),
      operands: op.inputs.map(({ id }) => id),
      results: op.outputs.map(({ id }) => id),
    }));
    return describeKernels(this.program, [], { inputs, outputs, ops });
  }

  /** The layout that the memory of an input or an output must have. */
  descriptorOf(id: number): MemoryDescriptor {
    const slot = this.#slots.get(id);
    if (slot !== undefined) return this.#parts.descriptors[slot];
    throw new InvalidArgumentError('id', `the partition has no input or output ${describeValue(id)}`);
  }

  /** Checks everything before it enqueues anything. It holds no state of a run, so runs may overlap. */
  execute(tensors: PartitionArguments, options: PartitionExecuteOptions = {}): Event {
    if (this.disposed) throw new DisposedError(this.engine.disposed ? 'engine' : 'partition');
    checkObject('tensors', tensors, 'an object with a tensor for each id');
    checkOptions('options', options, ['stream', 'waitFor', 'scratchpad']);
    const { engine, scratchpadBytes } = this;
    const { stream = engine.stream, waitFor, scratchpad } = options;
    checkOwner('options.stream', stream, engine);
    const arena = scratchpad && checkScratch('options.scratchpad', scratchpad, scratchpadBytes, engine);
    const scalars: Memory[] = [];
    try {
      const memories = this.#ports.map((port, slot) => this.#memoryOf(slot, tensors[port.id], scalars));
      const inPlace = this.#parts.inPlaceSlots.filter(
        ([input, output]) => memories[input].storage.offsetFrom(memories[output].storage) === 0,
      );
      const overwritten = this.#findOverwritten(memories, inPlace);
      // An empty command, so that the event still follows the stream and all that the run was to wait for.
      if (overwritten.length === 0 && this.#isOnlyViews(inPlace)) return stream.fill(memories[0], 0, 0, waitFor);
      const overlapping = arena && scratchpadBytes > 0 ? this.#findOverlap(arena.storage, memories) : undefined;
      if (overlapping)
        throw new InvalidArgumentError('options.scratchpad', `expected it not to overlap ${overlapping}`);
      const run = (buffers: readonly Binding[], enqueue: EnqueueOptions): Event => this.#run(buffers, enqueue, arena);
      const copied = this.#hasViews(inPlace)
        ? [...new Set([...overwritten, ...inPlace.map(([input]) => input)])]
        : overwritten;
      return copied.length > 0
        ? withSnapshots(memories, copied, { stream, waitFor }, run)
        : run(memories, { stream, waitFor });
    } finally {
      for (const scalar of scalars) scalar.dispose();
    }
  }

  protected release(): void {
    this.program.dispose();
    this.#parts.packed.dispose();
  }

  /** The memory of a host scalar is added to `scalars`. */
  #memoryOf(slot: number, given: unknown, scalars: Memory[]): Memory {
    const [argument, descriptor] = [this.#usage.names[slot], this.#parts.descriptors[slot]];
    if (slot < this.inputs.length && this.#ports[slot].property === 'host_scalar' && !(given instanceof Memory)) {
      const scalar = hostScalarMemory(this.engine, argument, descriptor, given);
      scalars.push(scalar);
      return scalar;
    }
    if (!(given instanceof Memory)) {
      throw new InvalidArgumentError(argument, `expected a Memory of ${descriptor}, got ${describeValue(given)}`);
    }
    checkOwner(argument, given, this.engine);
    if (given.descriptor.equals(descriptor)) return given;
    throw new InvalidArgumentError(argument, `expected memory of ${descriptor}, got ${given.descriptor}`);
  }

  /** The inputs that need a copy, because an output other than their partner in place lies over them. */
  #findOverwritten(memories: readonly Memory[], inPlace: PartitionParts['inPlaceSlots']): number[] {
    const overwritten = findOverwritten(this.#usage, memories);
    const isSafe = (slot: number): boolean => {
      const partner = inPlace.find(([input]) => input === slot)?.[1];
      const outputs = this.#usage.outputs.filter((output) => output !== partner);
      return partner !== undefined && !findOverwritten({ ...this.#usage, outputs }, memories).includes(slot);
    };
    return overwritten.filter((slot) => !isSafe(slot));
  }

  #isOnlyViews(inPlace: PartitionParts['inPlaceSlots']): boolean {
    return inPlace.length === this.outputs.length && inPlace.every((pair) => this.#hasViews([pair]));
  }

  /** A view's copy is not made for the same bytes on both sides, so it gets a snapshot if it must run after all. */
  #hasViews(inPlace: PartitionParts['inPlaceSlots']): boolean {
    return inPlace.some(([input, output]) => this.#parts.viewedSlots[output - this.inputs.length] === input);
  }

  #findOverlap(scratchpad: MemoryStorage, memories: readonly Memory[]): string | undefined {
    const slot = memories.findIndex(({ storage, descriptor }) => {
      const shift = storage.offsetFrom(scratchpad);
      return shift !== undefined && shift < this.scratchpadBytes && shift + descriptor.byteLength > 0;
    });
    return this.#usage.names[slot];
  }

  #run(memories: readonly Binding[], given: EnqueueOptions, scratchpad: Binding | undefined): Event {
    const { program, packed, allocator } = this.#parts;
    return packed.bind(memories, given, (buffers, options) => {
      const run = (arenas?: readonly Binding[]): Event => program.run(buffers, undefined, options, arenas);
      if (scratchpad && this.scratchpadBytes > 0) return run([scratchpad]);
      return allocator ? withAllocations(allocator, program.arenaBytes(), this.engine, run) : run();
    });
  }
}
