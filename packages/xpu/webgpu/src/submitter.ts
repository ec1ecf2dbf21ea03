// Gathers the commands of one turn of JavaScript into one submission, and tells when each has ended.
import type { Completion } from '@tsdnn/core';
import type { DeviceErrors } from './errors.js';
import { STORAGE_USAGE } from './flags.js';
import { pollSlowly } from './polling.js';
import { Readback, StagingPool } from './staging.js';

class Batch implements Completion {
  encoder: GPUCommandEncoder | undefined;
  /** To be destroyed once the commands that use them are submitted. */
  readonly leftovers: { destroy(): void }[] = [];
  end!: (error: Error | undefined) => void;
  #hasEnded = false;
  readonly #outcome = new Promise<Error | undefined>((resolve) => {
    this.end = (error): void => {
      this.#hasEnded = true;
      resolve(error);
    };
  });

  constructor(readonly readback: Readback) {}

  hasEnded(): boolean {
    return this.#hasEnded;
  }

  async wait(): Promise<void> {
    const error = await this.#outcome;
    if (error) throw error;
  }
}

export class Submitter {
  readonly #staging: StagingPool;
  #batch: Batch | undefined;
  /** Resolves when all submissions so far have ended. */
  #idle: Promise<void> = Promise.resolve();

  constructor(
    readonly device: GPUDevice,
    private readonly errors: DeviceErrors,
  ) {
    this.#staging = new StagingPool(device);
  }

  /** The end of the commands so far. */
  get completion(): Completion {
    return this.#open();
  }

  get encoder(): GPUCommandEncoder {
    const batch = this.#open();
    batch.encoder ??= this.device.createCommandEncoder();
    return batch.encoder;
  }

  /** The queue writes ahead of all that is not yet submitted, so that goes first. */
  write(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void {
    if (this.#batch?.encoder) this.flush();
    this.#writeAhead(buffer, offset, data);
  }

  read(source: GPUBuffer, offset: number, bytes: Uint8Array): void {
    this.#open().readback.read(this.encoder, source, offset, bytes);
  }

  /** A buffer for the next few calls, none of which may be `write`. `contents` are whole words. */
  temporary(size: number, contents?: ArrayBufferView, usage: number = STORAGE_USAGE): GPUBuffer {
    const buffer = this.device.createBuffer({ size, usage });
    if (contents) this.#writeAhead(buffer, 0, contents);
    this.#open().leftovers.push(buffer);
    return buffer;
  }

  /** WebGPU itself keeps a buffer for the commands that are submitted. */
  destroy(resource: { destroy(): void }): void {
    if (this.#batch) this.#batch.leftovers.push(resource);
    else resource.destroy();
  }

  flush(): void {
    const batch = this.#batch;
    if (!batch) return;
    const { errors } = this;
    const delivered = errors.watch(() => {
      const { encoder } = this;
      batch.readback.seal(encoder);
      this.device.queue.submit([encoder.finish()]);
      return batch.readback.deliver();
    });
    this.#batch = undefined;
    for (const leftover of batch.leftovers) leftover.destroy();
    const checked = Promise.all([this.#idle, errors.collect()]);
    this.#idle = Promise.allSettled([pollSlowly(delivered), checked]).then(async ([delivery]) => {
      if (delivery.status === 'rejected') await errors.noteFailure(delivery.reason);
      batch.end(errors.first);
    });
  }

  close(): void {
    this.#staging.clear();
  }

  #writeAhead(buffer: GPUBuffer, offset: number, data: ArrayBufferView): void {
    const { buffer: memory, byteOffset, byteLength } = data;
    const { queue } = this.device;
    if (memory instanceof ArrayBuffer) queue.writeBuffer(buffer, offset, memory, byteOffset, byteLength);
    // Dawn in Node refuses shared memory.
    else queue.writeBuffer(buffer, offset, new Uint8Array(memory, byteOffset, byteLength).slice());
  }

  #open(): Batch {
    if (!this.#batch) {
      this.#batch = new Batch(new Readback(this.#staging));
      queueMicrotask(() => this.flush());
    }
    return this.#batch;
  }
}
