// The compiled partitions of a graph, with memory for their inputs and outputs.
import {
  BaseResource,
  bitsOf,
  type Engine,
  type Event,
  Memory,
  type MemoryDescriptor,
  UnimplementedError,
} from '@tsdnn/core';
import type { CompiledPartition, LogicalGraph, LogicalOp, LogicalTensor, Partition } from '@tsdnn/graph';
import type { Tensor } from '@tsdnn/reference';
import type { ColdCopies } from '../run/cold-cache.js';
import { type Contents, layOut, takeOut } from '../run/layout.js';
import type { Runnable } from '../run/modes.js';
import { patternOfInput, valuesOfInput } from './values.js';

export class GraphWorkload extends BaseResource implements Runnable {
  readonly compiled: CompiledPartition[] = [];
  /** By id. A host scalar is its value. */
  readonly tensors: Record<number, Memory | number> = {};
  readonly packsWeights = true;
  compileMilliseconds = 0;
  private readonly ops: readonly LogicalOp[];

  /** Checked inputs differ in every element, and checked outputs start as poison. */
  constructor(
    readonly engine: Engine,
    graph: LogicalGraph,
    private readonly isChecked: boolean,
  ) {
    super();
    this.ops = graph.ops;
  }

  /** By id, without the host scalars. */
  get memories(): Record<string, Memory> {
    return Object.fromEntries(
      Object.entries(this.tensors).filter((entry): entry is [string, Memory] => entry[1] instanceof Memory),
    );
  }

  get weights(): string[] {
    const inputs = this.compiled.flatMap((partition) => partition.inputs);
    return inputs.filter(({ property }) => property === 'constant').map(({ id }) => String(id));
  }

  get outputs(): string[] {
    return this.compiled.flatMap(({ outputs }) => outputs.map(({ id }) => String(id)));
  }

  /** Partitions come in their order, so that each is compiled for what the earlier ones chose. */
  async add(partition: Partition): Promise<CompiledPartition> {
    if (partition.whyUnsupported) throw new UnimplementedError(partition.whyUnsupported);
    const tensors = partition.inputs.flatMap(({ id }) => {
      const memory = this.tensors[id];
      return memory instanceof Memory ? { id, shape: memory.descriptor.shape, strides: memory.descriptor.strides } : [];
    });
    const start = performance.now();
    const compiled = await partition.compile(this.engine, { tensors });
    this.compileMilliseconds += performance.now() - start;
    this.compiled.push(compiled);
    return compiled;
  }

  /** Makes the memory that the partition still lacks. */
  allocate(compiled: CompiledPartition): void {
    for (const input of compiled.inputs) this.tensors[input.id] ??= this.fill(input, compiled.descriptorOf(input.id));
    for (const { id } of compiled.outputs) {
      const descriptor = compiled.descriptorOf(id);
      this.tensors[id] = Memory.create(this.engine, descriptor, this.isChecked ? layOut(descriptor) : undefined);
    }
  }

  /** A run goes through all partitions. */
  async runBatch(count: number, cold?: ColdCopies): Promise<number> {
    const start = performance.now();
    let last: Event | undefined;
    for (let run = 0; run < count; run++) {
      const tensors = cold ? { ...this.tensors, ...cold.next() } : this.tensors;
      for (const compiled of this.compiled) last = compiled.execute(tensors);
    }
    await last;
    await this.engine.stream.finish();
    return (performance.now() - start) / count;
  }

  async read(id: number): Promise<Tensor & Contents> {
    const memory = this.tensors[id];
    if (typeof memory === 'number') return { shape: [], data: Float64Array.of(memory), strays: 0 };
    return { shape: memory.descriptor.shape, ...takeOut(memory.descriptor, await memory.read()) };
  }

  protected release(): void {
    for (const resource of [...this.compiled, ...Object.values(this.memories)]) resource.dispose();
  }

  private fill(input: LogicalTensor, descriptor: MemoryDescriptor): Memory | number {
    const { engine, ops } = this;
    const { dtype, shape, byteLength } = descriptor;
    const isNumber = input.property === 'host_scalar' && bitsOf(dtype) >= bitsOf('f32');
    if (isNumber) return valuesOfInput(ops, input, shape).data[0];
    if (this.isChecked)
      return Memory.create(engine, descriptor, layOut(descriptor, valuesOfInput(ops, input, shape).data));
    const memory = Memory.create(engine, descriptor);
    const pattern = patternOfInput(ops, input);
    const rest = byteLength % pattern.length;
    engine.stream.fill(memory, pattern, byteLength - rest);
    engine.stream.write({ storage: memory.storage, offset: byteLength - rest }, pattern.subarray(0, rest));
    return memory;
  }
}
