// Native oneDNN in a process of its own. Arguments' values reach it, and come back, through files in a temporary folder.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem, Tensors } from '@tsdnn/bench';
import { arrayTypeOf, elementCount } from '@tsdnn/core';
import { decode } from '@tsdnn/reference';
import { ScratchFolder } from '../scratch-folder.js';
import type { Settings } from '../settings.js';
import { Side } from '../side.js';
import { argumentId } from './arguments.js';
import { describeForOnednn, type Values } from './description.js';
import { installOnednnDriver } from './install.js';

export const ONEDNN_ISA_NAMES = { avx2: 'AVX2', avx512: 'AVX512_CORE' } as const;

/** Idle OpenMP threads spin for this long: past any gap between batches, but within a short turn. */
const SPIN_MILLISECONDS = 1;

/** GNU's OpenMP counts pauses instead. */
const PAUSES_PER_MILLISECOND = 50_000;

/** Each library has its own. */
export const PRIVATE_ARGUMENTS: readonly string[] = ['workspace', 'scratchpad'];

export class OnednnSide extends Side {
  constructor(
    { threads, maxIsa }: Pick<Settings, 'threads' | 'maxIsa'>,
    command: string = installOnednnDriver(),
    private readonly folder: ScratchFolder = new ScratchFolder(),
  ) {
    const env = {
      OMP_NUM_THREADS: String(threads),
      KMP_BLOCKTIME: String(SPIN_MILLISECONDS),
      GOMP_SPINCOUNT: String(SPIN_MILLISECONDS * PAUSES_PER_MILLISECOND),
      // Two of its threads that wake on one core would spin for each other there. tsdnn's move apart by themselves.
      OMP_PLACES: 'cores',
      OMP_PROC_BIND: 'close',
      ONEDNN_MAX_CPU_ISA: maxIsa ? ONEDNN_ISA_NAMES[maxIsa] : 'DEFAULT',
    };
    super({ name: 'oneDNN', command, args: [folder.path], env });
  }

  /** Gives the implementation's name. Without values it only asks whether oneDNN takes the problem. */
  loadProblem(problem: Problem, values: Tensors<Values> = {}): Promise<string> {
    const shared = Object.entries(values).filter(([name]) => !PRIVATE_ARGUMENTS.includes(name));
    for (const [name, { data }] of shared) writeFileSync(join(this.folder.path, name), data);
    return this.load(describeForOnednn(problem, Object.fromEntries(shared)));
  }

  /** `patterns` are the bytes that each input repeats, by id. */
  loadGraph(description: string, patterns: ReadonlyMap<number, Uint8Array>): Promise<string> {
    for (const [id, bytes] of patterns) writeFileSync(join(this.folder.path, String(id)), bytes);
    return this.request(`graph ${description}`);
  }

  /** What an argument holds now. */
  async read(problem: Problem, name: string, { shape, dtype }: Values): Promise<Float64Array> {
    await this.request(`save ${argumentId(problem, name)}`);
    const { buffer } = new Uint8Array(readFileSync(join(this.folder.path, name)));
    return decode(dtype, new (arrayTypeOf(dtype))(buffer), elementCount(shape));
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await super[Symbol.asyncDispose]();
    this.folder[Symbol.dispose]();
  }
}
