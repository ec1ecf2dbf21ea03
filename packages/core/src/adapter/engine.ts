// Makes an Engine of a backend.
import { checkInteger } from '../checks.js';
import type { Capabilities, DeviceInfo } from '../contracts/device.js';
import type { Engine } from '../contracts/engine.js';
import type { Kernel, KernelCode } from '../contracts/kernel.js';
import type { Plan, PlanDescription } from '../contracts/plan.js';
import type { MemoryStorage } from '../contracts/storage.js';
import type { Stream } from '../contracts/stream.js';
import { DisposedError, OutOfMemoryError } from '../errors.js';
import { BaseResource } from '../resource.js';
import type { Backend, Handles } from './backend.js';
import { Counted, Owner, type Share } from './counted.js';
import { checkKernelCode } from './kernel-code.js';
import { CheckedPlan, EnginePlan } from './plan.js';
import { Queue } from './queue.js';
import { EngineKernel, EngineStorage } from './resources.js';
import { EngineStream } from './stream.js';

/** The engine takes over `backend`, and closes it in the end. */
export function createEngine<Own extends Handles>(backend: Backend<Own>): Engine {
  // Handles only ever go back to the backend that made them, so their types can be forgotten.
  return new BackendEngine(backend as unknown as Backend);
}

/** Counts a backend's handles, and closes it after the last. It is apart from the engine so as not to pin it. */
class OpenBackend {
  readonly closed: Promise<void>;
  readonly share: Share;
  #allocatedBytes = 0;

  constructor(readonly backend: Backend) {
    let markClosed: () => void;
    this.closed = new Promise((resolve) => {
      markClosed = resolve;
    });
    this.share = new Counted(backend, () => {
      backend.close?.();
      markClosed();
    });
  }

  count(handle: unknown, parts: Iterable<Share> = [], byteLength = 0): Counted {
    this.#allocatedBytes += byteLength;
    const free = (): void => {
      this.#allocatedBytes -= byteLength;
      this.backend.free?.(handle);
    };
    return new Counted(handle, free, [...parts, this.share]);
  }

  /** Operating systems and some drivers hand out memory that they lack, and fail only when it is used. */
  allocate(byteLength: number): Counted {
    const { device, capabilities } = this.backend;
    const available = Math.min(capabilities.maxAllocationBytes, device.memoryBytes - this.#allocatedBytes);
    if (byteLength > available) {
      throw new OutOfMemoryError(
        `cannot allocate ${byteLength} bytes on ${device.engine}: one storage holds at most ` +
          `${capabilities.maxAllocationBytes}, and ${this.#allocatedBytes} of ${device.memoryBytes} are in use`,
      );
    }
    return this.count(this.backend.allocate(byteLength), [], byteLength);
  }
}

class BackendEngine extends BaseResource implements Engine {
  readonly name: string;
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  readonly stream: Stream;
  readonly #open: OpenBackend;
  readonly #owner = new Owner();

  constructor(backend: Backend) {
    super();
    this.name = backend.name;
    this.device = Object.freeze(backend.device);
    this.capabilities = Object.freeze(backend.capabilities);
    this.#open = new OpenBackend(backend);
    this.#owner.adopt(this, this.#open.share);
    this.stream = this.createStream();
  }

  createStream(): Stream {
    const { backend, share } = this.#alive();
    return new EngineStream(this, this.#owner, new Queue(backend, share));
  }

  allocate(byteLength: number): MemoryStorage {
    const held = this.#alive().allocate(checkInteger('byteLength', byteLength));
    return new EngineStorage(this, this.#owner, held, byteLength);
  }

  async load(code: KernelCode): Promise<Kernel[]> {
    const open = this.#alive();
    const checked = checkKernelCode(code, this.capabilities);
    open.share.retain();
    try {
      const handles = await open.backend.load(checked);
      const kernels = handles.map(
        (handle, index) => new EngineKernel(this, this.#owner, open.count(handle), checked.kernels[index]),
      );
      if (!this.disposed) return kernels;
      this.#owner.dropAll();
      throw new DisposedError('engine');
    } finally {
      open.share.release();
    }
  }

  record(description: PlanDescription): Plan {
    const open = this.#alive();
    const checked = new CheckedPlan(this, description);
    const held = open.count(open.backend.record(checked.backendPlan), checked.parts);
    return new EnginePlan(this, this.#owner, held, checked);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    this.dispose();
    await this.#open.closed;
  }

  protected release(): void {
    this.#owner.dropAll();
  }

  #alive(): OpenBackend {
    if (this.disposed) throw new DisposedError('engine');
    return this.#open;
  }
}
