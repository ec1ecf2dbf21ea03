// A device's memory and kernels, which all its queues share.
import {
  BaseResource,
  checkObject,
  describeValue,
  InvalidArgumentError,
  type Kernel,
  type KernelCode,
  type MemoryStorage,
} from '@tsdnn/core';
import type { BackendName, NativeHandles } from './backends.js';
import { type Device, type DeviceSelector, selectDevice } from './devices.js';
import { openBackend, type SyclEngine } from './engine.js';
import { buildThroughOpenCl, convertKernels } from './open-cl.js';

/** It has one device. Disposing it disposes its queues, buffers, memory and kernels. */
export class Context extends BaseResource {
  /** Primitives and models are made on `engine`, and take this context's memory and events. */
  private constructor(readonly engine: SyclEngine) {
    super();
  }

  static async create(device?: Device | DeviceSelector): Promise<Context> {
    const { backend, index } = typeof device === 'object' ? checkObject('device', device) : selectDevice(device);
    return new Context(await openBackend(backend, { index }));
  }

  /** A context over native code's own, which must outlive it. */
  static async fromNative(backend: BackendName, native: NativeHandles): Promise<Context> {
    return new Context(await openBackend(backend, { native: checkObject('native', native) }));
  }

  get device(): Device {
    return this.engine.device;
  }

  get backend(): BackendName {
    return this.device.backend;
  }

  /** They are valid while the context lives. */
  get native(): NativeHandles {
    return this.engine.native;
  }

  override get disposed(): boolean {
    return this.engine.disposed;
  }

  /** Unified shared memory. Commands that use it are ordered by events alone. */
  mallocDevice(byteLength: number): MemoryStorage {
    return this.engine.allocate(byteLength, { kind: 'device' });
  }

  mallocHost(byteLength: number): MemoryStorage {
    return this.engine.allocate(byteLength, { kind: 'host' });
  }

  mallocShared(byteLength: number): MemoryStorage {
    return this.engine.allocate(byteLength, { kind: 'shared' });
  }

  /** As `engine.load`, and also OpenCL C on Level Zero, which goes by way of the device's OpenCL driver. */
  async loadKernels(code: KernelCode): Promise<Kernel[]> {
    const needsCompiler =
      checkObject('code', code).format === 'opencl-c' && !this.engine.codeFormats.includes('opencl-c');
    return needsCompiler ? buildThroughOpenCl(this.engine, code) : this.engine.load(code);
  }

  /** The kernels of one program that an OpenCL engine built for the same device, as kernels of this context. */
  convertKernels(kernels: readonly Kernel[]): Promise<Kernel[]> {
    return convertKernels(this.engine, kernels);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await this.engine[Symbol.asyncDispose]();
  }

  protected release(): void {
    this.engine.dispose();
  }
}

export function checkContext(context: Context): Context {
  if (context instanceof Context) return context;
  throw new InvalidArgumentError('context', `expected a Context, got ${describeValue(context)}`);
}
