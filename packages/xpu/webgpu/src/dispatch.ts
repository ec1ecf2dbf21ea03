// One launch of a plan, as the last run bound it. Storages are bound whole and offsets are arguments, so a launch
// keeps its bind group for as long as it meets the same storages.
import {
  type BackendBinding,
  type BackendLaunch,
  OutOfMemoryError,
  resolveQuantity,
  UnimplementedError,
} from '@tsdnn/core';
import { storageLimitOf, VECTOR_BYTES } from './devices.js';
import { roundUp, WORD_BYTES } from './flags.js';
import type { GpuHandles } from './handles.js';
import type { Submitter } from './submitter.js';

export type Slots = readonly BackendBinding<GpuHandles>[];

export class Dispatch {
  groups: readonly number[] = [];
  #buffers: readonly GPUBuffer[] = [];
  /** Those that the launch writes, and also reads through another binding. */
  #aliased: readonly GPUBuffer[] = [];
  /** Where each buffer that has no binding of its own goes in the one that they share. */
  readonly #gathered = new Map<GPUBuffer, number>();
  #gatheredBytes = 0;
  #bindGroup: GPUBindGroup | undefined;

  /** `uniform` is the range of the plan's uniform buffer that holds the launch's arguments. */
  constructor(
    private readonly submitter: Submitter,
    readonly launch: BackendLaunch<GpuHandles>,
    private readonly uniform: Required<GPUBufferBinding>,
  ) {}

  /** Whether `prepare` encodes copies, which cannot stand in a pass. */
  get needsCopies(): boolean {
    return this.#aliased.length > 0 || this.#gatheredBytes > 0;
  }

  /** Puts the launch's arguments into `words`, the contents of the whole uniform buffer. */
  bind(slots: Slots, sizes: readonly number[], words: Uint32Array): void {
    const { launch } = this;
    const places = launch.buffers.map((buffer) => ('slot' in buffer ? slots[buffer.slot] : { ...buffer, offset: 0 }));
    const buffers = places.map(({ storage }) => storage.buffer);
    if (buffers.some((buffer, position) => buffer !== this.#buffers[position])) this.#takeBuffers(buffers);
    const first = this.uniform.offset / WORD_BYTES + 1;
    let at = first;
    for (const [position, { offset }] of places.entries()) {
      words[at++] = offset + resolveQuantity(launch.buffers[position].offset, sizes);
    }
    for (const position of launch.kernel.bindings.gathered) {
      words[first + position] += this.#gathered.get(buffers[position]) as number;
    }
    for (const scalar of launch.scalars) {
      const value = resolveQuantity(scalar, sizes);
      words[at++] = value;
      words[at++] = Math.floor(value / 2 ** 32);
    }
    this.groups = launch.groups.map((count) => resolveQuantity(count, sizes));
  }

  /**
   * WebGPU refuses a buffer that is bound both read-only and writable. A kernel never reads through one binding what
   * it wrote through another, so it can read from a copy instead.
   */
  prepare(): GPUBindGroup {
    if (this.#bindGroup && !this.needsCopies) return this.#bindGroup;
    const { bindings, layout } = this.launch.kernel;
    const copies = new Map(this.#aliased.map((buffer) => [buffer, this.#copy([[buffer, 0]], buffer.size)]));
    const buffers = bindings.own.map((position) => {
      const buffer = this.#buffers[position];
      return this.#writes(position) ? buffer : (copies.get(buffer) ?? buffer);
    });
    if (this.#gatheredBytes > 0) buffers.push(this.#copy(this.#gathered, this.#gatheredBytes));
    const resources = [this.uniform, ...buffers.map((buffer) => ({ buffer }))];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    this.#bindGroup = this.submitter.device.createBindGroup({ layout, entries });
    return this.#bindGroup;
  }

  #takeBuffers(buffers: readonly GPUBuffer[]): void {
    const { signature, bindings } = this.launch.kernel;
    this.#buffers = [];
    const written = buffers.filter((_, position) => this.#writes(position));
    if (new Set(written).size < written.length) {
      throw new UnimplementedError(
        `WebGPU cannot write one storage through two buffers of ${signature.name}; use two storages`,
      );
    }
    this.#aliased = written.filter((buffer) => buffers.indexOf(buffer) !== buffers.lastIndexOf(buffer));
    this.#gathered.clear();
    this.#gatheredBytes = 0;
    for (const buffer of new Set(bindings.gathered.map((position) => buffers[position]))) {
      this.#gathered.set(buffer, this.#gatheredBytes);
      this.#gatheredBytes += roundUp(buffer.size, VECTOR_BYTES);
    }
    const limit = storageLimitOf(this.submitter.device);
    if (this.#gatheredBytes > limit) {
      throw new OutOfMemoryError(
        `${signature.name} has more buffers than the device's maxStorageBuffersPerShaderStage, and those that share ` +
          `a binding take ${this.#gatheredBytes} bytes; a binding holds at most ${limit}`,
      );
    }
    this.#buffers = buffers;
    this.#bindGroup = undefined;
  }

  #writes(position: number): boolean {
    return this.launch.kernel.signature.buffers[position] === 'write';
  }

  /** A temporary buffer with each of `parts` at its offset. */
  #copy(parts: Iterable<readonly [GPUBuffer, number]>, byteLength: number): GPUBuffer {
    const copy = this.submitter.temporary(byteLength);
    for (const [part, offset] of parts) this.submitter.encoder.copyBufferToBuffer(part, 0, copy, offset, part.size);
    return copy;
  }
}
