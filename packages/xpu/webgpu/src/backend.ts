// The backend over one GPUDevice. It has one queue, so all commands run in the order of their submission.
import type {
  Backend,
  BackendBinding,
  BackendPlan,
  Capabilities,
  Command,
  Completion,
  DeviceInfo,
  KernelCode,
  MemoryInterop,
  Timer,
} from '@tsdnn/core';
import { VECTOR_BYTES } from './devices.js';
import { DeviceErrors } from './errors.js';
import { roundUp, STORAGE_USAGE } from './flags.js';
import type { GpuHandles, GpuQueue, GpuStorage } from './handles.js';
import { memoryInteropOf } from './interop.js';
import { compile, type GpuKernel } from './pipelines.js';
import { GpuPlan } from './plan.js';
import { pollSlowly } from './polling.js';
import { Stopwatch } from './stopwatch.js';
import { Submitter } from './submitter.js';
import { type BufferPosition, Transfers } from './transfers.js';

const TIMER: Timer<GpuHandles> = {
  createQueue: () => ({ isTimed: true }),
  lastTimes: ({ stopwatch }) => stopwatch?.microseconds() ?? [],
};

export class WebGpuBackend implements Backend<GpuHandles> {
  readonly name = 'webgpu';
  readonly memoryInterop: MemoryInterop<GpuHandles>;
  readonly timer: Timer<GpuHandles> | undefined;
  readonly #errors: DeviceErrors;
  readonly #submitter: Submitter;
  readonly #transfers: Transfers;

  /** A device that `isBorrowed` stays its owner's, who may submit work of their own at any time. */
  constructor(
    readonly gpuDevice: GPUDevice,
    readonly device: DeviceInfo,
    readonly capabilities: Capabilities,
    private readonly isBorrowed: boolean,
  ) {
    this.memoryInterop = memoryInteropOf(gpuDevice);
    this.timer = gpuDevice.features.has('timestamp-query') ? TIMER : undefined;
    this.#errors = new DeviceErrors(gpuDevice, isBorrowed);
    this.#submitter = new Submitter(gpuDevice, this.#errors);
    this.#transfers = new Transfers(this.#submitter);
  }

  allocate(byteLength: number): GpuStorage {
    // A binding may not be empty.
    const size = roundUp(Math.max(byteLength, 1), VECTOR_BYTES);
    const buffer = this.#errors.watch(() => this.gpuDevice.createBuffer({ size, usage: STORAGE_USAGE }));
    return { buffer, isBorrowed: false };
  }

  load(code: KernelCode): Promise<GpuKernel[]> {
    return pollSlowly(compile(this.gpuDevice, (code as KernelCode & { format: 'wgsl' }).source, code.kernels));
  }

  record(plan: BackendPlan<GpuHandles>): GpuPlan {
    return this.#errors.watch(() => new GpuPlan(this.#submitter, plan));
  }

  createQueue(): GpuQueue {
    return { isTimed: false };
  }

  submit(queue: GpuQueue, command: Command<GpuHandles>): Completion {
    if (!this.#errors.first) this.#errors.watch(() => this.#encode(queue, command));
    const { completion } = this.#submitter;
    if (this.isBorrowed) this.#submitter.flush();
    return completion;
  }

  free(handle: GpuHandles[keyof GpuHandles]): void {
    if (handle instanceof GpuPlan) this.#submitter.destroy(handle);
    else if ('buffer' in handle && !handle.isBorrowed) this.#submitter.destroy(handle.buffer);
  }

  close(): void {
    this.#submitter.close();
    if (!this.isBorrowed) this.gpuDevice.destroy();
  }

  #encode(queue: GpuQueue, command: Command<GpuHandles>): void {
    const spans = command.kind === 'run' ? command.plan.launchCount : 1;
    const stopwatch = queue.isTimed ? new Stopwatch(this.#submitter, spans) : undefined;
    if (command.kind === 'run') command.plan.run(command.buffers, command.sizes, stopwatch);
    else if (stopwatch) stopwatch.around(() => this.#transfer(command));
    else this.#transfer(command);
    stopwatch?.stop();
    queue.stopwatch = stopwatch;
  }

  #transfer(command: Exclude<Command<GpuHandles>, { kind: 'run' }>): void {
    if (('bytes' in command ? command.bytes.length : command.byteLength) === 0) return;
    switch (command.kind) {
      case 'write':
        this.#transfers.write(positionOf(command.destination), command.bytes);
        break;
      case 'read':
        this.#submitter.read(command.source.storage.buffer, command.source.offset, command.bytes);
        break;
      case 'copy':
        this.#transfers.copy(positionOf(command.destination), positionOf(command.source), command.byteLength);
        break;
      case 'fill':
        this.#transfers.fill(positionOf(command.destination), command.byte, command.byteLength);
    }
  }
}

function positionOf({ storage, offset }: BackendBinding<GpuHandles>): BufferPosition {
  return { buffer: storage.buffer, offset };
}
