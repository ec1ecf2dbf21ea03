// Collects problems over buffers, and compiles them into a program. Primitives and graphs are both built this way.
import {
  type Capabilities,
  type DataType,
  type Engine,
  InvalidArgumentError,
  type MemoryStorage,
  UnimplementedError,
} from '@tsdnn/core';
import { KernelBlob, KernelCache, OPTIONAL_FEATURES } from '@tsdnn/kernel/lean';
import type { Generators } from '../families/generators.js';
import { splitNarrowStores } from '../families/narrow-stores.js';
import { type Schedule, scheduleFor } from '../families/schedule.js';
import type { Attention } from '../problem/attention.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { keyOf } from '../problem/key.js';
import { blockSymbols } from '../problem/pipeline.js';
import type { FpmathMode, Problem } from '../problem/problem.js';
import type { Routine } from '../problem/routine.js';
import { simplify } from '../problem/simplify.js';
import { withStorableValues } from '../problem/stored-values.js';
import { denseByteLength, denseLayout, type ProgramBuffer, type View, viewOf } from '../problem/view.js';
import { type ImageTaker, recordProgram, takeImage } from './image.js';
import { KernelLoader, type LabelledWork } from './kernel-loader.js';
import { counterOf, type Loop } from './loops.js';
import { forEachPaced, paced } from './pacing.js';
import type { Program, ProgramArgument } from './program.js';
import { shareLiterals } from './shared-literals.js';
import { candidatesOf, compileTrial } from './trials.js';
import { Tuner } from './tuning.js';

let generatorsFor: ((capabilities: Capabilities) => Generators) | undefined;

/** One kernel of the program. */
export interface Entry extends LabelledWork {
  readonly loops: readonly Loop[];
  /** The problem as it was added, before it was simplified and split. Absent in a loop, and for other work. */
  readonly origin?: Problem;
}

export class ProgramBuilder {
  readonly schedule: Schedule;
  /** What the problems that are added next belong to, such as a node of a model. Errors name it. */
  label = 'kernel';
  /** All that they do a part of, such as the ops that are fused. Profiles name these. */
  parts: readonly string[] = [];
  /** The type that temporaries of f32 get. */
  float: 'f32' | 'f64' = 'f32';
  /** What the user allows the contractions that are added next. */
  fpmath: FpmathMode = 'strict';
  private readonly programArguments: ProgramArgument[] = [];
  private readonly kernels: Entry[] = [];
  /** Around the problems that are added next. */
  private loops: readonly Loop[] = [];
  private readonly temporaryBytes: Extent[] = [];
  /** Of the pipeline that is being added. */
  private stages: Problem[] | undefined;

  constructor(readonly engine: Engine) {
    this.schedule = scheduleFor(engine.capabilities);
  }

  /** The families of the kernels so far, in order. */
  get families(): string[] {
    return this.kernels.map(({ work }) => work.family);
  }

  get entries(): readonly Entry[] {
    return this.kernels;
  }

  /** Declares that the program has tensors of these types. With an f64 among them, it computes in that. */
  useTypes(dtypes: readonly DataType[]): void {
    if (!dtypes.includes('f64')) return;
    const { capabilities, device } = this.engine;
    if (!capabilities.features.includes(OPTIONAL_FEATURES.f64)) {
      throw new UnimplementedError(`${device.engine} (${device.name}) has no f64 arithmetic`);
    }
    this.float = 'f64';
  }

  /** Declares the next buffer that each run binds. */
  argument(name: string, byteLength: Extent): ProgramBuffer {
    return { kind: 'argument', slot: this.programArguments.push({ name, byteLength }) - 1, byteLength };
  }

  /** The compiled program keeps the storage's bytes alive by itself. */
  constant(storage: MemoryStorage): ProgramBuffer {
    return { kind: 'constant', storage, byteLength: storage.byteLength };
  }

  /** A vector that the host has worked out. It is uploaded when the program is compiled. */
  table(data: Int32Array | Float32Array): View {
    const layout = denseLayout(data instanceof Int32Array ? 's32' : 'f32', [data.length]);
    return viewOf({ kind: 'table', data, byteLength: data.byteLength }, layout);
  }

  /** A dense tensor in scratch memory, which others reuse after its last reader. `order` is as for `denseLayout`. */
  temporary(given: DataType, shape: readonly Extent[], order?: readonly number[]): View {
    const dtype = given === 'f32' ? this.float : given;
    const kind = this.stages ? 'local' : 'temporary';
    const byteLength = denseByteLength(dtype, shape);
    if (!this.stages) this.temporaryBytes.push(byteLength);
    return viewOf({ kind, byteLength }, denseLayout(dtype, shape, order));
  }

  /**
   * Declares a last argument that holds the temporaries so far, and gives its size. That is 0, and they stay in the
   * engine's own memory, where it wants each in a storage of its own or their sizes change from run to run.
   */
  scratchpad(): number {
    const { alignment, separateBuffers } = this.engine.capabilities;
    const sizes = this.temporaryBytes.filter((size) => typeof size === 'number');
    const isLent = !separateBuffers && sizes.length > 0 && sizes.length === this.temporaryBytes.length;
    // The first unit is for the status word.
    const byteLength = isLent ? sizes.reduce((sum, size) => sum + Math.ceil(size / alignment), 1) * alignment : 0;
    this.programArguments.push({ name: 'scratchpad', byteLength, isArena: isLent });
    return byteLength;
  }

  add(given: Problem): void {
    const { fpmath, engine } = this;
    const mayRound =
      given.family === 'contract' && fpmath !== 'strict' && engine.capabilities.schedule === 'work-group';
    const problem = mayRound ? { ...given, fpmath } : given;
    this.addPart(problem, this.loops.length === 0 ? problem : undefined);
  }

  addAttention(attention: Attention): void {
    this.kernels.push({ work: attention, label: this.label, parts: this.parts, loops: this.loops });
  }

  /** Drops the kernels of each problem in `replacements`, and calls the function that it has, if any, in their place. */
  replace(replacements: ReadonlyMap<Problem, (() => void) | undefined>): void {
    const entries = this.kernels.splice(0);
    entries.forEach((entry, at) => {
      const { origin, label } = entry;
      if (!origin || !replacements.has(origin)) {
        this.kernels.push(entry);
      } else if (entries[at + 1]?.origin !== origin) {
        this.label = label;
        this.parts = entry.parts;
        replacements.get(origin)?.();
      }
    });
  }

  private addPart(given: Problem, origin: Problem | undefined): void {
    if (given.axes.some(({ size, role }) => size === 0 && role !== 'reduced')) return;
    const problem = simplify(withStorableValues(given));
    const temporary = this.temporary.bind(this);
    const parts = splitNarrowStores(problem, temporary) ?? this.schedule.split(problem, temporary);
    if (parts) for (const part of parts) this.addPart(part, origin);
    else if (this.stages) this.stages.push(problem);
    else this.kernels.push({ work: problem, label: this.label, parts: this.parts, loops: this.loops, origin });
  }

  /**
   * Makes one kernel of the problems that `addStages` adds, which do the work of the block at `position`. The
   * temporaries that it makes are the block's own, and must fit local memory. For the vector schedule only.
   * It may begin by calling `once` with what is the same for all blocks, which each thread then does once for itself.
   */
  addPipeline(
    blocks: readonly Extent[],
    addStages: (position: readonly Extent[], once: <Made>(add: () => Made) => Made) => void,
    upcomingAt?: (position: readonly Extent[]) => View[],
  ): void {
    const stages: Problem[] = [];
    const position = blockSymbols(blocks).map(extent.symbolic);
    let prologue = 0;
    this.stages = stages;
    try {
      addStages(position, (add) => {
        const made = add();
        prologue = stages.length;
        return made;
      });
    } finally {
      this.stages = undefined;
    }
    this.kernels.push({
      work: { family: 'pipeline', blocks, stages, prologue, upcoming: upcomingAt?.(position) },
      label: this.label,
      parts: this.parts,
      loops: this.loops,
    });
  }

  addRoutine<Source extends string, Target extends string>(routine: Routine<Source, Target>): void {
    this.kernels.push({ work: routine, label: this.label, parts: this.parts, loops: this.loops });
  }

  /**
   * Runs the problems that `addBody` adds once for each of `values`, which lie below `count`. Their offsets may be
   * affine in the counter. Loops with the same count and the same problems share their kernels.
   */
  addLoop(count: number, values: readonly number[], addBody: (counter: Extent) => void): void {
    if (values.length === 0) return;
    const outer = this.loops;
    const counter = counterOf(outer.length, count);
    this.loops = [...outer, { counter, values }];
    try {
      addBody(extent.symbolic(counter));
    } finally {
      this.loops = outer;
    }
  }

  /** `cacheBlob` is what `saveKernels` gave for the same program. */
  async compile(cacheBlob?: Uint8Array, imageTaker?: ImageTaker): Promise<Program> {
    const blob = cacheBlob === undefined ? undefined : await KernelBlob.read(this.engine, cacheBlob, 'cacheBlob');
    // A blob and a user's scratchpad were both made for the cost model's kernels.
    const tuner = blob || this.programArguments.at(-1)?.isArena ? undefined : Tuner.of(this.engine);
    const entries = tuner ? await this.tunedEntries(tuner) : this.kernels;
    using loader = new KernelLoader(this.engine, await this.importGenerators(), blob);
    const steps = await loader.load(await this.withSharedLiterals(entries));
    const codes = loader.leases.map(({ code }) => code);
    if (blob && (await Promise.all(codes.map((code) => blob.holds(code)))).includes(false)) {
      throw new InvalidArgumentError('cacheBlob', 'expected a blob of this problem, made by this version of tsdnn');
    }
    const outline = { programArguments: this.programArguments, steps, nests: entries.map(({ loops }) => loops) };
    if (imageTaker) await paced(() => takeImage(outline, codes, imageTaker));
    return await paced(() => recordProgram(this.engine, outline));
  }

  /** The compiled kernels, as a cache blob. */
  async saveKernels(): Promise<Uint8Array> {
    using loader = new KernelLoader(this.engine, await this.importGenerators());
    await loader.load(await this.withSharedLiterals(this.kernels));
    return await KernelCache.of(this.engine).save(loader.leases);
  }

  /** Only a program that builds kernels pays for this import. */
  private async importGenerators(): Promise<Generators> {
    generatorsFor ??= (await import('../families/generators.js')).generatorsFor;
    return generatorsFor(this.engine.capabilities);
  }

  /** The builder keeps its own. */
  private async tunedEntries(tuner: Tuner): Promise<Entry[]> {
    const origins = new Set(this.kernels.flatMap(({ origin }) => origin ?? []));
    const lists = [...origins].map((origin) => [origin, candidatesOf(origin, this.schedule)] as const);
    const open = lists.filter(([, candidates]) => candidates.length > 1);
    // A trial has nothing to tune, and must not wait for the tuning that it is a part of.
    if (open.length === 0) return this.kernels;
    const winners = await tuner.choose(
      open.map(([, candidates]) => candidates),
      (problem) => compileTrial(new ProgramBuilder(this.engine), problem),
    );
    const own = [...this.kernels];
    this.replace(
      new Map(open.map(([origin, list], at) => [origin, (): void => this.addPart(list[winners[at]], origin)])),
    );
    const tuned = this.kernels.splice(0);
    for (const entry of own) this.kernels.push(entry);
    return tuned;
  }

  private async withSharedLiterals(entries: readonly Entry[]): Promise<readonly Entry[]> {
    if (entries.length < 2 || this.engine.capabilities.schedule !== 'vector') return entries;
    const works = entries.map(({ work }) => work);
    await forEachPaced(works, keyOf);
    const shared = await paced(() => shareLiterals(works, (values) => this.table(values)));
    return entries.map((entry, at) => ({ ...entry, work: shared[at] }));
  }
}
