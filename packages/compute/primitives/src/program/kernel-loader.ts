// Gets the kernels of a program from the engine's cache, generating those that it lacks, and holds them until it is disposed.
import { type Engine, UnimplementedError } from '@tsdnn/core';
import { type Generated, importEmitter, type KernelBlob, KernelCache, type KernelLease } from '@tsdnn/kernel/lean';
import { estimateMicroseconds } from '../families/analysis.js';
import type { LaunchDetails } from '../families/context.js';
import type { Generators } from '../families/generators.js';
import { keyOf } from '../problem/key.js';
import type { Work } from '../problem/pipeline.js';
import { forEachPaced } from './pacing.js';
import type { Step } from './program.js';
import { workloadOf } from './workload.js';

export interface LabelledWork extends Pick<Step, 'label' | 'parts'> {
  readonly work: Work;
}

export class KernelLoader implements Disposable {
  readonly leases: KernelLease<LaunchDetails>[] = [];
  private readonly cache: KernelCache;
  private readonly steps: Omit<Step, 'kernel'>[] = [];
  /** The kernel that is between its stages, unless the cache had it. */
  private generated: Generated<LaunchDetails> | undefined;

  /** What `blob` holds is not compiled. */
  constructor(
    private readonly engine: Engine,
    private readonly generators: Generators,
    private readonly blob?: KernelBlob,
  ) {
    this.cache = KernelCache.of(engine);
  }

  /** Call it once. */
  async load(entries: readonly LabelledWork[]): Promise<Step[]> {
    await importEmitter(this.engine.capabilities);
    // In a cold process, each stage of a large kernel is as long as the event loop should wait.
    const stages = entries.flatMap((entry) => [
      (): void => this.build(entry),
      (): void => this.runPasses(),
      (): void => this.emit(entry),
    ]);
    await forEachPaced(stages, (stage) => stage());
    const kernels = await Promise.all(this.leases.map((lease) => lease.kernel));
    return this.steps.map((step, at) => ({ ...step, kernel: kernels[at] }));
  }

  [Symbol.dispose](): void {
    for (const lease of this.leases) lease.release();
  }

  private build({ work, label }: LabelledWork): void {
    const { maxKernelBuffers, maxGatheredBuffers: limit = maxKernelBuffers } = this.engine.capabilities;
    const { text, buffers } = keyOf(work);
    if (buffers.length >= limit) {
      throw new UnimplementedError(`${label} uses ${buffers.length} buffers; the limit is ${limit - 1}`);
    }
    if (!this.cache.has(text)) this.generated = this.generate(work);
  }

  /** They run when the kernel is first asked for. */
  private runPasses(): void {
    void this.generated?.kernel;
  }

  private emit({ work, label, parts }: LabelledWork): void {
    const { text, buffers } = keyOf(work);
    // Another program may have evicted it since `build`.
    const lease = this.cache.acquire(text, () => this.generated ?? this.generate(work), this.blob);
    this.leases.push(lease);
    this.generated = undefined;
    const costs = { workload: workloadOf(work), estimatedMicroseconds: estimateMicroseconds(work) };
    this.steps.push({ ...lease.details, ...costs, label, parts, buffers });
  }

  private generate(work: Work): Generated<LaunchDetails> {
    const { generators, engine } = this;
    if (work.family === 'routine') return work.generate(work, engine.capabilities);
    if (work.family !== 'pipeline' && work.family !== 'attention') return generators.generate(work);
    const generated =
      work.family === 'pipeline' ? generators.generatePipeline?.(work) : generators.generateAttention?.(work);
    if (generated) return generated;
    throw new UnimplementedError(`the ${engine.capabilities.schedule} schedule has no ${work.family}`);
  }
}
