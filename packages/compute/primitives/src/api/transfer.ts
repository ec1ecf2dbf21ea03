// Moves tensors between layouts, and back to the host.
import {
  checkHostTensor,
  checkOptions,
  checkOwner,
  DisposedError,
  describeValue,
  type Engine,
  type EnqueueOptions,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  MemoryDescriptor,
  type Stream,
  UnimplementedError,
} from '@tsdnn/core';
import { lowerReorder } from '../lower/reorder.js';
import { viewOf } from '../problem/view.js';
import { ProgramBuilder } from '../program/program-builder.js';
import { checkSeparateElements, checkShapeIs, type DestinationLike, withShape } from './tensors.js';

function checkMemory(memory: Memory): Memory {
  if (!(memory instanceof Memory)) {
    throw new InvalidArgumentError('memory', `expected a Memory, got ${describeValue(memory)}`);
  }
  if (memory.disposed) throw new DisposedError('memory');
  return memory;
}

/** Gives the stream. One that is passed in place of the options is refused, since it would be ignored. */
export function checkEnqueueOptions(engine: Engine, options: EnqueueOptions): Stream {
  checkOptions('options', options, ['stream', 'waitFor']);
  const { stream = engine.stream } = options;
  checkOwner('stream', stream, engine);
  return stream;
}

/** New memory with the same tensor in another layout or type. It is ready when the promise resolves. */
export async function toLayout(memory: Memory, layout: DestinationLike, options: EnqueueOptions = {}): Promise<Memory> {
  const { shape } = checkMemory(memory).descriptor;

  const to = MemoryDescriptor.from(withShape('layout', layout, shape), 'layout');
  return convert('layout', memory, checkShapeIs('layout', to, shape), options);
}

/** New memory with the tensor of the argument `name`. It is no promise where no kernel is needed. */
export function copyInto(
  engine: Engine,
  name: string,
  tensor: HostTensor | Memory,
  descriptor: MemoryDescriptor,
): Memory | Promise<Memory> {
  if (tensor instanceof Memory) {
    checkOwner(name, tensor, engine);
    checkShapeIs(name, tensor.descriptor, descriptor.shape);
    return convert(name, tensor, descriptor);
  }
  const { shape, dtype, data } = checkHostTensor(name, tensor, descriptor.dtype);
  const layout = checkShapeIs(name, MemoryDescriptor.from({ shape, dtype }), descriptor.shape);
  if (layout.equals(descriptor)) return Memory.create(engine, layout, data);
  using plain = Memory.create(engine, layout, data);
  return convert(name, plain, descriptor);
}

/** It has taken what it needs of `memory` when it returns. Errors name `argument`. */
async function convert(
  argument: string,
  memory: Memory,
  to: MemoryDescriptor,
  options: EnqueueOptions = {},
): Promise<Memory> {
  const { engine, descriptor: from } = memory;
  const stream = checkEnqueueOptions(engine, options);
  checkSeparateElements(argument, to);
  if (from.dtype !== to.dtype && [from.dtype, to.dtype].includes('s64')) {
    throw new UnimplementedError(`${argument}: there is no conversion from ${from.dtype} to ${to.dtype}`);
  }
  const builder = new ProgramBuilder(engine);
  builder.useTypes([from.dtype, to.dtype]);
  const [src, dst] = [from, to].map((side) => viewOf(builder.argument('memory', side.byteLength), side));
  lowerReorder(builder, src, dst);

  // Compiling takes time, in which the caller may write to the memory or dispose it: copy it now, in the stream's order.

  using snapshot = engine.allocate(from.byteLength);
  const copied = stream.copy({ storage: snapshot }, memory, from.byteLength, options.waitFor);
  using program = await builder.compile();
  const result = Memory.create(engine, to);
  try {
    await program.run([{ storage: snapshot }, result], undefined, { waitFor: [copied] });
    return result;
  } catch (error) {
    result.dispose();
    throw error;
  }
}

/** The tensor on the host, dense and row-major, whatever its layout on the device. */
export async function readTensor(memory: Memory, options: EnqueueOptions = {}): Promise<Required<HostTensor>> {
  const { shape, dtype } = checkMemory(memory).descriptor;
  checkEnqueueOptions(memory.engine, options);
  const plain = MemoryDescriptor.from({ shape, dtype });
  if (memory.descriptor.equals(plain)) return { shape, dtype, data: await memory.read(options) };
  using copy = await toLayout(memory, plain, options);
  return { shape, dtype, data: await copy.read() };
}
