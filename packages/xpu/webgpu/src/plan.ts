// Replays a plan as one compute pass.
import type { BackendPlan } from '@tsdnn/core';
import { Dispatch, type Slots } from './dispatch.js';
import { roundUp, USAGE, WORD_BYTES } from './flags.js';
import type { GpuHandles } from './handles.js';
import type { Stopwatch } from './stopwatch.js';
import type { Submitter } from './submitter.js';

export class GpuPlan {
  readonly #dispatches: readonly Dispatch[];
  /** The arguments of all launches. The queue's order keeps those of overlapping runs apart. */
  readonly #uniform: GPUBuffer;
  readonly #words: Uint32Array;
  #bound: { readonly slots: Slots; readonly sizes: readonly number[] } | undefined;

  constructor(
    private readonly submitter: Submitter,
    { launches }: BackendPlan<GpuHandles>,
  ) {
    const { device } = submitter;
    let total = 0;
    const ranges = launches.map(({ buffers, scalars }) => {
      const words = 1 + buffers.length + 2 * scalars.length;
      const range = { offset: total, size: roundUp(words * WORD_BYTES, device.limits.minUniformBufferOffsetAlignment) };
      total += range.size;
      return range;
    });
    const buffer = device.createBuffer({ size: total, usage: USAGE.uniform | USAGE.copyDestination });
    this.#dispatches = launches.map((launch, at) => new Dispatch(submitter, launch, { buffer, ...ranges[at] }));
    this.#uniform = buffer;
    this.#words = new Uint32Array(total / WORD_BYTES);
  }

  get launchCount(): number {
    return this.#dispatches.length;
  }

  /** Under a stopwatch, each launch is a pass of its own. */
  run(slots: Slots, sizes: readonly number[], stopwatch?: Stopwatch): void {
    this.#bind(slots, sizes);
    let pass: GPUComputePassEncoder | undefined;
    for (const [at, dispatch] of this.#dispatches.entries()) {
      const [x, y, z] = dispatch.groups;
      if (x * y * z === 0) continue;
      if (dispatch.needsCopies || stopwatch) {
        pass?.end();
        pass = undefined;
      }
      const bindGroup = dispatch.prepare();
      pass ??= this.submitter.encoder.beginComputePass(stopwatch?.passDescriptor(at));
      pass.setPipeline(dispatch.launch.kernel.pipeline);
      pass.setBindGroup(0, bindGroup);
      pass.dispatchWorkgroups(x, y, z);
    }
    pass?.end();
  }

  destroy(): void {
    this.#uniform.destroy();
  }

  #bind(slots: Slots, sizes: readonly number[]): void {
    const bound = this.#bound;
    const isSameSlot = ({ storage, offset }: Slots[number], at: number): boolean =>
      storage === slots[at].storage && offset === slots[at].offset;
    if (bound?.slots.every(isSameSlot) && bound.sizes.every((size, at) => size === sizes[at])) return;
    this.#bound = undefined;
    for (const dispatch of this.#dispatches) dispatch.bind(slots, sizes, this.#words);
    this.submitter.write(this.#uniform, 0, this.#words);
    this.#bound = { slots: slots.map(({ storage, offset }) => ({ storage, offset })), sizes };
  }
}
