// A graph in oneDNN's JSON format as a subject: its partitions, one after the other.
import { readFile } from 'node:fs/promises';
import { describeValue, type Engine, InvalidArgumentError, Memory } from '@tsdnn/core';
import {
  type CompiledPartition,
  type KernelInfo,
  type LogicalTensor,
  readGraphJson,
  type TensorInfo,
  UNKNOWN,
} from '@tsdnn/graph';
import type { ModelOptions } from '../commands/model-options.js';
import { blaming } from '../tensors/files.js';
import { gatherInputs, type Input } from '../tensors/inputs.js';
import { type Port, portOfInput, type Subject } from './subject.js';

function portOf({ id, dtype, shape = [] }: LogicalTensor): Port {
  return { name: String(id), dtype, shape };
}

/** An unknown size is called after its tensor and axis. */
function infoOf(tensor: LogicalTensor): TensorInfo {
  const { name, dtype, shape } = portOf(tensor);
  return { name, dtype, shape: shape.map((size, axis) => (size === UNKNOWN ? `${name}[${axis}]` : size)) };
}

/** No result is shown, so it does not matter which element gets which value. */
async function fill({ stream }: Engine, memory: Memory, { tensor: { data } }: Input): Promise<void> {
  const byteLength = Math.min(data.byteLength, memory.descriptor.byteLength);
  await stream.write(memory, new Uint8Array(data.buffer, data.byteOffset, byteLength));
}

/** Joins each kernel to those of earlier partitions that write its inputs. */
function joinKernels(partitions: readonly CompiledPartition[]): KernelInfo[] {
  const writers = new Map<string, number[]>();
  return partitions
    .flatMap(({ kernels }) => kernels)
    .map((kernel, at) => {
      const sources = kernel.inputs.flatMap((name) => writers.get(name) ?? []);
      for (const name of kernel.outputs) writers.set(name, [...(writers.get(name) ?? []), at]);
      return { ...kernel, after: [...kernel.after, ...sources.map((source) => at - source)] };
    });
}

/** A tensor is named by its id. What an unsupported op would give counts as an input. */
export async function openLogicalGraph(engine: Engine, path: string, options: ModelOptions): Promise<Subject> {
  if (options.fpmath !== undefined) {
    throw new InvalidArgumentError(
      '--fpmath',
      `does not apply to ${describeValue(path)}, which has its own fpmath_mode`,
    );
  }
  const graph = readGraphJson(await blaming(path, 'read it', readFile(path)));
  const partitions = graph.partitions().filter(({ isSupported }) => isSupported);
  const [read, written] = (['inputs', 'outputs'] as const).map(
    (side) => new Map(partitions.flatMap((partition) => partition[side].map((tensor) => [tensor.id, tensor] as const))),
  );
  const inputs = await gatherInputs([...read.values()].filter(({ id }) => !written.has(id)).map(infoOf), options);

  const known = new Map(inputs.map(({ name, tensor: { shape } }) => [Number(name), { id: Number(name), shape }]));
  const compiled: CompiledPartition[] = [];
  const memories: Record<number, Memory> = {};
  const dispose = (): void => {
    for (const resource of [...compiled, ...Object.values(memories)]) resource.dispose();
  };
  const run = (): Promise<unknown> => Promise.all(compiled.map((partition) => partition.execute(memories)));
  try {
    for (const partition of partitions) {
      const one = await partition.compile(engine, {
        tensors: partition.inputs.flatMap(({ id }) => known.get(id) ?? []),
      });
      compiled.push(one);
      for (const tensor of one.outputs) known.set(tensor.id, { ...tensor, shape: tensor.shape ?? [] });
      for (const { id } of [...one.inputs, ...one.outputs])
        memories[id] ??= Memory.create(engine, one.descriptorOf(id));
    }
    for (const input of inputs) await fill(engine, memories[Number(input.name)], input);
    await run();
  } catch (error) {
    dispose();
    throw error;
  }
  return {
    inputs: inputs.map(portOfInput),
    outputs: compiled.flatMap(({ outputs }) => outputs.filter(({ id }) => !read.has(id)).map(portOf)),
    kernels: joinKernels(compiled),
    run,
    [Symbol.dispose]: dispose,
  };
}
