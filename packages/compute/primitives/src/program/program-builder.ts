// Collects problems over buffers, and compiles them into a program. Primitives and graphs are both built this way.
import { type DataType, type Engine, type MemoryStorage, UnimplementedError } from '@tsdnn/core';
import { type Generated, KernelCache, type KernelLease } from '@tsdnn/kernel';
import { estimateMicroseconds } from '../families/analysis.js';
import type { LaunchDetails } from '../families/context.js';
import { type Schedule, scheduleFor } from '../families/schedule.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { keyOf } from '../problem/key.js';
import { blockSymbols, type Work } from '../problem/pipeline.js';
import type { Problem } from '../problem/problem.js';
import { simplify } from '../problem/simplify.js';
import { denseByteLength, denseLayout, type ProgramBuffer, type View, viewOf } from '../problem/view.js';
import { forEachPaced } from './pacing.js';
import { Program, type ProgramArgument, type Step } from './program.js';

export class ProgramBuilder {
  readonly schedule: Schedule;
  /** What the problems that are added next belong to, such as a node of a model. Errors name it. */
  label = 'kernel';
  private readonly programArguments: ProgramArgument[] = [];
  private readonly kernels: { readonly work: Work; readonly label: string }[] = [];
  /** Of the pipeline that is being added. */
  private stages: Problem[] | undefined;

  constructor(readonly engine: Engine) {
    this.schedule = scheduleFor(engine.capabilities);
  }

  /** The families of the kernels so far, in order. */
  get families(): string[] {
    return this.kernels.map(({ work }) => work.family);
  }

  /** Declares the next buffer that each run binds. */
  argument(name: string, byteLength: Extent): ProgramBuffer {
    return { kind: 'argument', slot: this.programArguments.push({ name, byteLength }) - 1, byteLength };
  }

  /** The compiled program keeps the storage's bytes alive by itself. */
  constant(storage: MemoryStorage): ProgramBuffer {
    return { kind: 'constant', storage, byteLength: storage.byteLength };
  }

  /** A dense tensor in scratch memory, which others reuse after its last reader. `order` is as for `denseLayout`. */
  temporary(dtype: DataType, shape: readonly Extent[], order?: readonly number[]): View {
    const kind = this.stages ? 'local' : 'temporary';
    return viewOf({ kind, byteLength: denseByteLength(dtype, shape) }, denseLayout(dtype, shape, order));
  }

  add(given: Problem): void {
    if (given.axes.some(({ size, role }) => size === 0 && role !== 'reduced')) return;
    const problem = simplify(given);
    const parts = this.schedule.split(problem, (dtype, shape) => this.temporary(dtype, shape));
    if (parts) for (const part of parts) this.add(part);
    else if (this.stages) this.stages.push(problem);
    else this.kernels.push({ work: problem, label: this.label });
  }

  /**
   * Makes one kernel of the problems that `addStages` adds, which do the work of the block at `position`. The
   * temporaries that it makes are the block's own, and must fit local memory. For the vector schedule only.
   */
  addPipeline(blocks: readonly Extent[], addStages: (position: readonly Extent[]) => void): void {
    const stages: Problem[] = [];
    this.stages = stages;
    try {
      addStages(blockSymbols(blocks).map(extent.symbolic));
    } finally {
      this.stages = undefined;
    }
    this.kernels.push({ work: { family: 'pipeline', blocks, stages }, label: this.label });
  }

  async compile(): Promise<Program> {
    const cache = KernelCache.of(this.engine);
    const { maxKernelBuffers } = this.engine.capabilities;
    const leases: KernelLease<LaunchDetails>[] = [];
    try {
      const pending: Omit<Step, 'kernel'>[] = [];
      await forEachPaced(this.kernels, ({ work, label }) => {
        const { text, buffers } = keyOf(work);
        if (buffers.length >= maxKernelBuffers) {
          throw new UnimplementedError(`${label} uses ${buffers.length} buffers; the limit is ${maxKernelBuffers - 1}`);
        }
        const lease = cache.acquire(text, () => this.generate(work));
        leases.push(lease);
        pending.push({ ...lease.details, label, buffers, estimatedMicroseconds: estimateMicroseconds(work) });
      });
      const kernels = await Promise.all(leases.map((lease) => lease.kernel));
      const steps = pending.map((step, at) => ({ ...step, kernel: kernels[at] }));
      return new Program(this.engine, this.programArguments, steps);
    } finally {
      for (const lease of leases) lease.release();
    }
  }

  private generate(work: Work): Generated<LaunchDetails> {
    if (work.family !== 'pipeline') return this.schedule.generate(work);
    if (this.schedule.generatePipeline) return this.schedule.generatePipeline(work);
    throw new UnimplementedError(`the ${this.engine.capabilities.schedule} schedule has no pipelines`);
  }
}
