// Replays a plan as one compute pass. Storages are bound whole and offsets are arguments, so a launch keeps its bind
// group for as long as it meets the same storages.
import {
  type BackendBinding,
  type BackendLaunch,
  type BackendPlan,
  resolveQuantity,
  UnimplementedError,
} from '@tsdnn/core';
import { roundUp, USAGE, WORD_BYTES } from './flags.js';
import type { GpuHandles } from './handles.js';
import type { Stopwatch } from './stopwatch.js';
import type { Submitter } from './submitter.js';
import type { Transfers } from './transfers.js';

type Bindings = readonly BackendBinding<GpuHandles>[];

/** A launch, as the last run bound it. */
class Dispatch {
  groups: readonly number[] = [];
  buffers: readonly GPUBuffer[] = [];
  /** Those that the launch writes, and also reads through another binding. */
  aliased: readonly GPUBuffer[] = [];
  bindGroup: GPUBindGroup | undefined;

  /** Its arguments are `byteLength` bytes at `offset` in the plan's uniform buffer. */
  constructor(
    readonly launch: BackendLaunch<GpuHandles>,
    readonly offset: number,
    readonly byteLength: number,
  ) {}

  bind(slots: Bindings, sizes: readonly number[], words: Uint32Array): void {
    const { launch } = this;
    let at = this.offset / WORD_BYTES + 1;
    const buffers = launch.buffers.map((buffer) => {
      const { storage, offset } = 'slot' in buffer ? slots[buffer.slot] : { storage: buffer.storage, offset: 0 };
      words[at++] = offset + resolveQuantity(buffer.offset, sizes);
      return storage.buffer;
    });
    for (const scalar of launch.scalars) {
      const value = resolveQuantity(scalar, sizes);
      words[at++] = value;
      words[at++] = Math.floor(value / 2 ** 32);
    }
    this.groups = launch.groups.map((count) => resolveQuantity(count, sizes));
    if (buffers.every((buffer, position) => buffer === this.buffers[position])) return;

    const written = buffers.filter((_, position) => this.writes(position));
    if (new Set(written).size < written.length) {
      const { name } = launch.kernel.signature;
      throw new UnimplementedError(`WebGPU cannot write one storage through two buffers of ${name}; use two storages`);
    }
    this.aliased = written.filter((buffer) => buffers.indexOf(buffer) !== buffers.lastIndexOf(buffer));
    this.buffers = buffers;
    this.bindGroup = undefined;
  }

  writes(position: number): boolean {
    return this.launch.kernel.signature.buffers[position] === 'write';
  }
}

export class GpuPlan {
  readonly #dispatches: readonly Dispatch[];
  readonly #uniform: GPUBuffer;
  readonly #words: Uint32Array;
  #bound: { readonly slots: Bindings; readonly sizes: readonly number[] } | undefined;

  constructor(
    private readonly submitter: Submitter,
    private readonly transfers: Transfers,
    { launches }: BackendPlan<GpuHandles>,
  ) {
    const { device } = submitter;
    let size = 0;
    this.#dispatches = launches.map((launch) => {
      const words = 1 + launch.buffers.length + 2 * launch.scalars.length;
      const byteLength = roundUp(words * WORD_BYTES, device.limits.minUniformBufferOffsetAlignment);
      size += byteLength;
      return new Dispatch(launch, size - byteLength, byteLength);
    });
    this.#words = new Uint32Array(size / WORD_BYTES);
    this.#uniform = device.createBuffer({ size, usage: USAGE.uniform | USAGE.copyDestination });
  }

  get launchCount(): number {
    return this.#dispatches.length;
  }

  /** Under a stopwatch, each launch is a pass of its own. */
  run(slots: Bindings, sizes: readonly number[], stopwatch?: Stopwatch): void {
    this.#bind(slots, sizes);
    let pass: GPUComputePassEncoder | undefined;
    for (const [at, dispatch] of this.#dispatches.entries()) {
      const [x, y, z] = dispatch.groups;
      if (x * y * z === 0) continue;
      const isAliased = dispatch.aliased.length > 0;
      if (isAliased || stopwatch) {
        pass?.end();
        pass = undefined;
      }
      if (isAliased) dispatch.bindGroup = this.#createBindGroup(dispatch, this.#separate(dispatch));
      dispatch.bindGroup ??= this.#createBindGroup(dispatch, dispatch.buffers);
      pass ??= this.submitter.encoder.beginComputePass(stopwatch?.passDescriptor(at));
      pass.setPipeline(dispatch.launch.kernel.pipeline);
      pass.setBindGroup(0, dispatch.bindGroup);
      pass.dispatchWorkgroups(x, y, z);
    }
    pass?.end();
  }

  destroy(): void {
    this.#uniform.destroy();
  }

  #bind(slots: Bindings, sizes: readonly number[]): void {
    const bound = this.#bound;
    const isSameSlot = ({ storage, offset }: Bindings[number], at: number): boolean =>
      storage === slots[at].storage && offset === slots[at].offset;
    if (bound?.slots.every(isSameSlot) && bound.sizes.every((size, at) => size === sizes[at])) return;
    this.#bound = undefined;
    for (const dispatch of this.#dispatches) dispatch.bind(slots, sizes, this.#words);
    this.submitter.write(this.#uniform, 0, this.#words);
    this.#bound = { slots: slots.map(({ storage, offset }) => ({ storage, offset })), sizes };
  }

  /**
   * WebGPU refuses a buffer that is bound both read-only and writable. A kernel never reads through one binding what
   * it wrote through another, so it can read from a copy instead.
   */
  #separate(dispatch: Dispatch): GPUBuffer[] {
    const copies = new Map(
      dispatch.aliased.map((buffer) => [buffer, this.transfers.snapshot({ buffer, offset: 0 }, buffer.size).buffer]),
    );
    return dispatch.buffers.map((buffer, position) => (!dispatch.writes(position) && copies.get(buffer)) || buffer);
  }

  #createBindGroup({ launch, offset, byteLength }: Dispatch, buffers: readonly GPUBuffer[]): GPUBindGroup {
    const resources = [{ buffer: this.#uniform, offset, size: byteLength }, ...buffers.map((buffer) => ({ buffer }))];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return this.submitter.device.createBindGroup({ layout: launch.kernel.layout, entries });
  }
}
