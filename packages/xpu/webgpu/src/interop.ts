// Shares GPUBuffers with the user's own WebGPU code. Core names foreign memory by numbers, so each buffer gets one.
import {
  type DataHandle,
  describeValue,
  type Engine,
  InvalidArgumentError,
  type MemoryInterop,
  type MemoryStorage,
} from '@tsdnn/core';
import { STORAGE_USAGE, WORD_BYTES } from './flags.js';
import type { GpuHandles } from './handles.js';

const numbers = new WeakMap<GPUBuffer, bigint>();
const buffers = new Map<bigint, WeakRef<GPUBuffer>>();
const finaliser = new FinalizationRegistry<bigint>((number) => buffers.delete(number));
/** WebGPU does not tell a buffer's device, so it is known only of those that an engine has had. */
const devices = new WeakMap<GPUBuffer, GPUDevice>();
let lastNumber = 0n;

/** A storage over a buffer of the engine's device, without a copy. The buffer stays yours to destroy, after its use. */
export function borrowGpuBuffer(engine: Engine, buffer: GPUBuffer): MemoryStorage {
  checkIsWebGpu('engine', engine);
  if (typeof buffer?.mapAsync !== 'function') {
    throw new InvalidArgumentError('buffer', `expected a GPUBuffer, got ${describeValue(buffer)}`);
  }
  if ((buffer.usage & STORAGE_USAGE) !== STORAGE_USAGE) {
    throw new InvalidArgumentError('buffer', 'expected the usages STORAGE, COPY_SRC and COPY_DST');
  }
  if (buffer.mapState !== 'unmapped') throw new InvalidArgumentError('buffer', 'expected one that is not mapped');
  const { size } = buffer;
  const { maxAllocationBytes } = engine.capabilities;
  if (size === 0 || size % WORD_BYTES !== 0 || size > maxAllocationBytes) {
    const expected = `a multiple of ${WORD_BYTES} bytes, up to the device's limit on bindings of ${maxAllocationBytes}`;
    throw new InvalidArgumentError('buffer', `expected ${expected}, got ${size}`);
  }
  return engine.borrow(handleOf(buffer), size);
}

/** Where a storage lies. The buffer is valid while the storage lives. */
export function gpuBufferOf(storage: MemoryStorage): { readonly buffer: GPUBuffer; readonly offset: number } {
  checkIsWebGpu('storage.engine', storage?.engine);
  const handle = storage.getHandle() as Extract<DataHandle, { buffer: bigint }>;
  return { buffer: bufferOf(handle), offset: handle.offset ?? 0 };
}

export function memoryInteropOf(device: GPUDevice): MemoryInterop<GpuHandles> {
  return {
    handleOf({ buffer }) {
      devices.set(buffer, device);
      return handleOf(buffer);
    },
    borrow(handle, byteLength) {
      const buffer = bufferOf(handle);
      if ((devices.get(buffer) ?? device) !== device) {
        throw new InvalidArgumentError('handle', "expected a buffer of the engine's device, got another's");
      }
      if (byteLength > buffer.size) {
        throw new InvalidArgumentError('handle', `expected room for ${byteLength} bytes, got ${buffer.size}`);
      }
      return { storage: { buffer, isBorrowed: true }, kind: 'device' };
    },
  };
}

function checkIsWebGpu(argument: string, engine: Engine): void {
  if (engine?.name === 'webgpu') return;
  throw new InvalidArgumentError(argument, `expected a webgpu engine, got ${describeValue(engine?.name ?? engine)}`);
}

function handleOf(buffer: GPUBuffer): DataHandle {
  let number = numbers.get(buffer);
  if (number === undefined) {
    number = ++lastNumber;
    numbers.set(buffer, number);
    buffers.set(number, new WeakRef(buffer));
    finaliser.register(buffer, number);
  }
  return { buffer: number };
}

function bufferOf(handle: DataHandle): GPUBuffer {
  const buffer = 'buffer' in handle && buffers.get(handle.buffer)?.deref();
  if (buffer) return buffer;
  throw new InvalidArgumentError(
    'handle',
    'expected the handle of a WebGPU storage; borrowGpuBuffer takes a GPUBuffer',
  );
}
