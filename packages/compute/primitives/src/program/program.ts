// A recorded plan, with what a run needs around it: checked sizes and buffers, scratch memory and the status word.
import {
  BaseResource,
  type Binding,
  checkInteger,
  checkOwner,
  DisposedError,
  type Engine,
  type EnqueueOptions,
  type Event,
  InvalidArgumentError,
  type Kernel,
  type Launch,
  type Plan,
  type PlanBuffer,
  type Quantity,
  type Stream,
} from '@tsdnn/core';
import type { LaunchDetails } from '../families/context.js';
import type { Extent, SizeSymbol } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { ProgramBuffer } from '../problem/view.js';
import { centerInSlots, type Lifetime, planArena, planSlots, separateArenas } from './arena.js';
import { BoundProgram, STATUS_BYTES } from './bound-program.js';
import { type Scratch, ScratchPool } from './scratch-pool.js';
import type { LaunchInfo } from './workload.js';

export interface ProgramArgument {
  readonly name: string;
  readonly byteLength: Extent;
  /** For the last one: whether the temporaries lie in it, and not in memory that the engine's programs share. */
  readonly isArena?: boolean;
}

export interface Step extends LaunchDetails, Omit<LaunchInfo, 'kernel'> {
  readonly kernel: Kernel;
  readonly buffers: readonly ProgramBuffer[];
  readonly estimatedMicroseconds: number;
}

/** What follows from the sizes of one run. */
interface Sizing {
  readonly plan: Plan;
  readonly symbolValues: readonly number[];
  readonly planSizes: readonly number[];
  readonly argumentBytes: readonly number[];
  readonly arenaBytes: readonly number[];
}

interface ScratchLayout {
  /** Of each temporary, in its arena. */
  readonly offsets: readonly number[];
  readonly arenaBytes: readonly number[];
}

const NO_SIZES: readonly number[] = [];

export class Program extends BaseResource {
  readonly launches: readonly LaunchInfo[];
  private readonly plan: Plan;
  /** For runs with no size above its typical one. It has their time, so that a CPU may run it inline. */
  private readonly typicalPlan: Plan | undefined;
  private pool: ScratchPool | undefined;
  private readonly temporaries = new Map<ProgramBuffer, Lifetime>();
  /** The plan's sizes are the offsets of the temporaries, if those vary, and then these. */
  private readonly symbolicSizes = new Map<string, { readonly size: Extent; readonly position: number }>();
  private readonly symbols: readonly SizeSymbol[];
  /** The arena of each temporary, where the engine wants a launch's buffers apart. Otherwise there is one for all. */
  private readonly ownArenas: readonly number[] | undefined;
  /** The slot of each temporary in the one arena, where several cores share the work. */
  private readonly slots: readonly number[] | undefined;
  private readonly fixedArena: ScratchLayout | undefined;
  private readonly reportsFaults: boolean;
  private lastSizing: Sizing | undefined;

  constructor(
    readonly engine: Engine,
    private readonly programArguments: readonly ProgramArgument[],
    steps: readonly Step[],
  ) {
    super();
    this.launches = steps.map(({ name, label, parts, workload }) => ({ kernel: name, label, parts, workload }));
    this.reportsFaults = steps.some((step) => step.reportsFaults);
    // The status word is placed first and never dies, so it lies at the start of the first arena.
    const status: ProgramBuffer = { kind: 'temporary', byteLength: STATUS_BYTES };
    if (this.reportsFaults) this.temporaries.set(status, { first: 0, last: steps.length });
    steps.forEach(({ buffers }, at) => {
      for (const buffer of buffers) {
        if (buffer.kind !== 'temporary') continue;
        this.temporaries.set(buffer, { first: this.temporaries.get(buffer)?.first ?? at, last: at });
      }
    });
    const byteLengths = [...this.temporaries.keys()].map((buffer) => buffer.byteLength);
    const { separateBuffers, schedule, computeUnits, alignment } = engine.capabilities;
    const [lifetimes, typicalBytes] = [[...this.temporaries.values()], byteLengths.map(extent.typical)];
    if (separateBuffers) this.ownArenas = separateArenas(lifetimes, typicalBytes);
    else if (schedule === 'vector' && computeUnits > 1) this.slots = planSlots(lifetimes, typicalBytes, alignment);
    this.fixedArena = byteLengths.every((size) => typeof size === 'number') ? this.planArena(NO_SIZES) : undefined;

    const positions = new Map([...this.temporaries.keys()].map((buffer, position) => [buffer, position]));
    const place = (buffer: ProgramBuffer): PlanBuffer => {
      if (buffer.kind === 'argument') return { slot: buffer.slot };
      if (buffer.kind === 'constant') return { storage: buffer.storage };
      const position = positions.get(buffer) as number;
      if (this.ownArenas) return { slot: programArguments.length + this.ownArenas[position] };
      return { slot: programArguments.length, offset: this.fixedArena?.offsets[position] ?? { size: position } };
    };
    const launches = steps.map(
      ({ kernel, buffers, scalars, groups, reportsFaults }, at): Launch => ({
        kernel,
        buffers: (reportsFaults ? [...buffers, status] : buffers).map(place),
        scalars: scalars.map((scalar) => (scalar === 'fault' ? at + 1 : this.quantity(scalar))),
        groups: groups.map((count) => this.quantity(count)),
      }),
    );
    const sizes = [
      ...byteLengths,
      ...programArguments.map((argument) => argument.byteLength),
      ...[...this.symbolicSizes.values()].map(({ size }) => size),
    ];
    this.symbols = [...new Set(sizes.flatMap(extent.symbolsOf))];
    const estimatedMicroseconds = steps.reduce((sum, step) => sum + step.estimatedMicroseconds, 0);
    this.plan = engine.record({ launches, ...(this.symbols.length === 0 && { estimatedMicroseconds }) });
    const mayRunInline = this.symbols.length > 0 && engine.capabilities.schedule === 'vector';
    this.typicalPlan = mayRunInline ? engine.record({ launches, estimatedMicroseconds }) : undefined;
  }

  /** The run for which the kernels were chosen: the values of the symbols, and the sizes of the arguments. */
  typicalRun(): { readonly sizes: readonly number[]; readonly argumentBytes: readonly number[] } {
    const sizes: number[] = [];
    for (const { id, typical } of this.symbols) sizes[id] = typical;
    return { sizes, argumentBytes: this.size(sizes).argumentBytes };
  }

  /** The scratch memory that a run takes. */
  scratchBytes(sizes: readonly number[] = NO_SIZES): number {
    return this.arenaBytes(sizes).reduce((sum, byteLength) => sum + byteLength, 0);
  }

  /** The same for each of the buffers that it lies in. */
  arenaBytes(sizes: readonly number[] = NO_SIZES): readonly number[] {
    return this.temporaries.size === 0 ? [] : this.size(sizes).arenaBytes;
  }

  /**
   * `buffers` are the arguments in order, and `sizes` the values of the symbols by id. The event fails if a kernel
   * met an index outside its tensor. `ownArenas` take the place of the engine's scratch memory, with `arenaBytes` each.
   */
  run(
    buffers: readonly Binding[],
    sizes: readonly number[] = NO_SIZES,
    { stream = this.engine.stream, waitFor }: EnqueueOptions = {},
    ownArenas?: readonly Binding[],
  ): Event {
    return this.bind(buffers, sizes, stream, ownArenas).run(stream, waitFor);
  }

  /** The checks of `run`, for a run on `stream` that follows at once, and for its repetitions. */
  bind(
    buffers: readonly Binding[],
    sizes: readonly number[] | undefined,
    stream: Stream,
    ownArenas?: readonly Binding[],
  ): BoundProgram {
    if (this.disposed) throw new DisposedError('program');
    checkOwner('stream', stream, this.engine);
    const { plan, planSizes, argumentBytes, arenaBytes } = this.size(sizes ?? NO_SIZES);
    for (let slot = 0; slot < argumentBytes.length; slot++) this.checkBuffer(buffers[slot], slot, argumentBytes[slot]);
    if (this.temporaries.size === 0) return new BoundProgram(plan.bind({ buffers, sizes: planSizes }));

    let arenas = ownArenas ?? (this.programArguments.at(-1)?.isArena ? [buffers[argumentBytes.length - 1]] : undefined);
    let scratch: Scratch | undefined;
    if (!arenas) {
      this.pool ??= ScratchPool.join(this.engine);
      scratch = this.pool.find(stream, arenaBytes);
      arenas = scratch.arenas.map((storage) => ({ storage }));
    }
    const bound = plan.bind({ buffers: buffers.slice(0, argumentBytes.length).concat(arenas), sizes: planSizes });
    return new BoundProgram(
      bound,
      scratch,
      this.reportsFaults ? { word: arenas[0], launches: this.launches } : undefined,
    );
  }

  /** Stops holding on to the engine's scratch memory, until the next run. */
  releaseScratch(): void {
    this.pool?.leave();
    this.pool = undefined;
  }

  protected release(): void {
    this.plan.dispose();
    this.typicalPlan?.dispose();
    this.releaseScratch();
  }

  private quantity(size: Extent): Quantity {
    if (typeof size === 'number') return size;
    const next = (this.fixedArena ? 0 : this.temporaries.size) + this.symbolicSizes.size;
    const { position } = this.symbolicSizes.get(size.key) ?? { position: next };
    this.symbolicSizes.set(size.key, { size, position });
    return { size: position };
  }

  private planArena(sizes: readonly number[]): ScratchLayout {
    const byteLengths = [...this.temporaries.keys()].map((buffer) => extent.evaluate(buffer.byteLength, sizes));
    if (this.ownArenas) {
      const arenaBytes: number[] = [];
      for (const [at, arena] of this.ownArenas.entries()) {
        arenaBytes[arena] = Math.max(arenaBytes[arena] ?? 0, byteLengths[at]);
      }
      return { offsets: byteLengths.map(() => 0), arenaBytes };
    }
    const { alignment } = this.engine.capabilities;
    const { offsets, byteLength } = this.slots
      ? centerInSlots(this.slots, byteLengths, alignment)
      : planArena([...this.temporaries.values()], byteLengths, alignment);
    return { offsets, arenaBytes: [byteLength] };
  }

  private size(sizes: readonly number[]): Sizing {
    const last = this.lastSizing;
    if (last && this.symbols.every(({ id }) => sizes[id] === last.symbolValues[id])) return last;
    for (const { id, minimum, maximum } of this.symbols) checkInteger(`sizes[${id}]`, sizes[id], minimum, maximum);
    const arena = this.fixedArena ?? this.planArena(sizes);
    const others = [...this.symbolicSizes.values()].map(({ size }) => extent.evaluate(size, sizes));
    const isTypical = this.symbols.every(({ id, typical }) => sizes[id] <= typical);
    this.lastSizing = {
      plan: (isTypical && this.typicalPlan) || this.plan,
      symbolValues: [...sizes],
      planSizes: this.fixedArena ? others : [...arena.offsets, ...others],
      argumentBytes: this.programArguments.map(({ byteLength }) => extent.evaluate(byteLength, sizes)),
      arenaBytes: arena.arenaBytes,
    };
    return this.lastSizing;
  }

  private checkBuffer(binding: Binding, slot: number, byteLength: number): void {
    const { name } = this.programArguments[slot];
    checkOwner(name, binding?.storage, this.engine);
    const { storage, offset = 0 } = binding;
    const { alignment } = this.engine.capabilities;
    if (offset % alignment !== 0) {
      throw new InvalidArgumentError(name, `expected an offset that is a multiple of ${alignment}, got ${offset}`);
    }
    if (storage.byteLength - offset < byteLength) {
      throw new InvalidArgumentError(name, `expected at least ${byteLength} bytes, got ${storage.byteLength - offset}`);
    }
  }
}
