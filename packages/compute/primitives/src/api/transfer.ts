// Moves tensors between layouts, and back to the host.
import {
  type DescriptorLike,
  DisposedError,
  describeValue,
  type EnqueueOptions,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  MemoryDescriptor,
} from '@tsdnn/core';
import { lowerReorder } from '../lower/reorder.js';
import { viewOf } from '../problem/view.js';
import { ProgramBuilder } from '../program/program-builder.js';
import { checkSeparateElements, checkShapeIs } from './tensors.js';

function checkMemory(memory: Memory): Memory {
  if (!(memory instanceof Memory)) {
    throw new InvalidArgumentError('memory', `expected a Memory, got ${describeValue(memory)}`);
  }
  if (memory.disposed) throw new DisposedError('memory');
  return memory;
}

/** New memory with the same tensor in another layout or type. It is ready when the promise resolves. */
export async function toLayout(memory: Memory, layout: DescriptorLike, options: EnqueueOptions = {}): Promise<Memory> {
  const { engine, descriptor: from } = checkMemory(memory);
  const to = checkSeparateElements(
    'layout',
    checkShapeIs('layout', MemoryDescriptor.from(layout, 'layout'), from.shape),
  );
  const builder = new ProgramBuilder(engine);
  builder.useTypes([from.dtype, to.dtype]);
  const [src, dst] = [from, to].map((side) => viewOf(builder.argument('memory', side.byteLength), side));
  lowerReorder(builder, src, dst);

  // Compiling takes time, in which the caller may write to the memory or dispose it: copy it now, in the stream's order.
  const { stream = engine.stream, waitFor } = options;
  using snapshot = engine.allocate(from.byteLength);
  const copied = stream.copy({ storage: snapshot }, memory, from.byteLength, waitFor);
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
export async function readTensor(memory: Memory, options?: EnqueueOptions): Promise<Required<HostTensor>> {
  const { shape, dtype } = checkMemory(memory).descriptor;
  const plain = MemoryDescriptor.from({ shape, dtype });
  if (memory.descriptor.equals(plain)) return { shape, dtype, data: await memory.read(options) };
  using copy = await toLayout(memory, plain, options);
  return { shape, dtype, data: await copy.read() };
}
