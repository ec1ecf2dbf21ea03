// A compiled program as plain data, from which another process can make it again without generating anything.
import type { Engine, Kernel, KernelCode, MemoryStorage } from '@tsdnn/core';
import { ValueCache } from '@tsdnn/kernel/lean';
import type { ProgramBuffer } from '../problem/view.js';
import { type Loop, unroll } from './loops.js';
import { forEachPaced } from './pacing.js';
import { Program, type ProgramArgument, type Step } from './program.js';
import { withTables } from './tables.js';

/** The widest vector: what a kernel's code has aligned, its loops and its constants, stays so. */
const CODE_ALIGNMENT = 64;

/** All of a program but its kernels. `nests` has the loops around each step. */
export interface Outline<Own extends Omit<Step, 'kernel'> = Step> {
  readonly programArguments: readonly ProgramArgument[];
  readonly steps: readonly Own[];
  readonly nests: readonly (readonly Loop[])[];
}

/** It survives a structured clone. */
export interface ProgramImage extends Outline<Omit<Step, 'kernel'> & { readonly code: KernelCode }> {
  /** The steps' constant buffers, which have no storage. */
  readonly constants: readonly ProgramBuffer[];
}

/** Gets an image, and the storages of its constants. */
export type ImageTaker = (image: ProgramImage, storages: readonly MemoryStorage[]) => void;

/**
 * A cache on disk for images, where generating them is what takes the time. Where that is the driver's compiler, the
 * kernel cache keeps its binaries. `modules` are the URLs of the packages above this one that decide the programs.
 */
export function imageCacheFor(engine: Engine, modules: readonly string[]): ValueCache | undefined {
  const { slowCompilation, codeFormat } = engine.capabilities;
  return slowCompilation || codeFormat === 'ir' ? undefined : ValueCache.for(engine, [import.meta.url, ...modules]);
}

export function recordProgram(engine: Engine, { programArguments, steps, nests }: Outline): Program {
  return withTables(engine, steps, (bound) => new Program(engine, programArguments, unroll(bound, nests)));
}

/** `codes` are those of the steps' kernels. */
export function takeImage(outline: Outline, codes: readonly KernelCode[], take: ImageTaker): void {
  const constants = new Map<MemoryStorage, ProgramBuffer>();
  const detach = (buffer: ProgramBuffer): ProgramBuffer => {
    if (buffer.kind !== 'constant') return buffer;
    const { storage, ...rest } = buffer;
    if (!constants.has(storage)) constants.set(storage, rest as ProgramBuffer);
    return constants.get(storage) as ProgramBuffer;
  };
  const steps = outline.steps.map(({ kernel: _, buffers, workload, ...rest }, at) => {
    const [reads, writes] = [workload.reads, workload.writes].map(
      (traffic) => new Map(Array.from(traffic, ([buffer, bits]) => [detach(buffer), bits])),
    );
    return { ...rest, code: codes[at], buffers: buffers.map(detach), workload: { ...workload, reads, writes } };
  });
  take({ ...outline, steps, constants: [...constants.values()] }, [...constants.keys()]);
}

/** The program takes the image over. `storages` are for its constants. */
export async function restoreProgram(
  engine: Engine,
  image: ProgramImage,
  storages: readonly MemoryStorage[] = [],
): Promise<Program> {
  for (const [at, buffer] of image.constants.entries()) Object.assign(buffer, { storage: storages[at] });
  const codes = [...new Set(image.steps.map(({ code }) => code))];
  const loading: Promise<PromiseSettledResult<Kernel[]>[]>[] = [];
  await forEachPaced(modulesOf(codes), (code) => loading.push(Promise.allSettled([engine.load(code)])));
  const outcomes = (await Promise.all(loading)).flat();
  const kernels = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  try {
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    const byCode = new Map(codes.map((code, at) => [code, kernels[at]]));
    const steps = image.steps.map((step): Step => ({ ...step, kernel: byCode.get(step.code) as Kernel }));
    return recordProgram(engine, { ...image, steps });
  } finally {
    // The recorded plan keeps them.
    for (const kernel of kernels) kernel.dispose();
  }
}

/** Each code has one kernel. Machine code is joined into one module, since each module takes several system calls. */
function modulesOf(codes: readonly KernelCode[]): readonly KernelCode[] {
  const pieces = codes.flatMap((code) => (code.format === 'x64' ? code : []));
  if (pieces.length === 0) return codes;
  let end = 0;
  const kernels = pieces.map(({ bytes, kernels: [signature] }) => {
    const entryOffset = end;
    end += Math.ceil(bytes.length / CODE_ALIGNMENT) * CODE_ALIGNMENT;
    return { ...signature, entryOffset };
  });
  const bytes = new Uint8Array(end);
  for (const [at, piece] of pieces.entries()) bytes.set(piece.bytes, kernels[at].entryOffset);
  return [{ format: 'x64', kernels, bytes }];
}
