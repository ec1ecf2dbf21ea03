// The tensors that pass between stages, on the device or on the host.
import {
  bitsOf,
  type DataType,
  type Dependencies,
  type Engine,
  elementCount,
  formatShape,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  UnimplementedError,
} from '@tsdnn/core';
import { checkSingle } from '../ops/control.js';

export type Tensor = Memory | Required<HostTensor>;

export function shapeOf(tensor: Tensor): readonly number[] {
  return tensor instanceof Memory ? tensor.descriptor.shape : tensor.shape;
}

export async function onHost(tensor: Tensor): Promise<Required<HostTensor>> {
  if (!(tensor instanceof Memory)) return tensor;
  const { shape, dtype } = tensor.descriptor;
  return { shape, dtype, data: await tensor.read() };
}

/** A copy on the device. */
export function copyOf(engine: Engine, tensor: Tensor, waitFor?: Dependencies): Memory {
  if (!(tensor instanceof Memory))
    return Memory.create(engine, { shape: tensor.shape, dtype: tensor.dtype }, tensor.data);
  const copy = Memory.create(engine, tensor.descriptor);
  engine.stream.copy(copy, tensor, tensor.descriptor.byteLength, waitFor);
  return copy;
}

export function disposeAll(tensors: Iterable<Tensor>): void {
  for (const tensor of tensors) if (tensor instanceof Memory) tensor.dispose();
}

export async function readScalar(argument: string, tensor: Tensor): Promise<number> {
  checkSingle(argument, shapeOf(tensor));
  return Number((await onHost(tensor)).data[0]);
}

/** The slices along a new first axis. Without any, their shape is unknown, and the result is an empty vector. */
export function stack(engine: Engine, argument: string, dtype: DataType, slices: readonly Memory[]): Memory {
  const shapes = new Set(slices.map((slice) => formatShape(shapeOf(slice))));
  if (shapes.size > 1) {
    throw new InvalidArgumentError(argument, `cannot stack the shapes ${[...shapes].slice(0, 2).join(' and ')}`);
  }
  if (slices.some((slice) => (elementCount(shapeOf(slice)) * bitsOf(dtype)) % bitsOf('u8') !== 0)) {
    throw new UnimplementedError(`${argument}: cannot stack slices of ${dtype} that end in the middle of a byte`);
  }
  const stacked = Memory.create(engine, { dtype, shape: [slices.length, ...(slices[0]?.descriptor.shape ?? [])] });
  for (const [at, slice] of slices.entries()) {
    const { byteLength } = slice.descriptor;
    engine.stream.copy({ storage: stacked.storage, offset: at * byteLength }, slice, byteLength);
  }
  return stacked;
}
