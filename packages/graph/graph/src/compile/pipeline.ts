// The way from nodes to a program, in order.
import type { DataType, Engine, MemoryDescriptor } from '@tsdnn/core';
import {
  denseByteLength,
  denseLayout,
  type FpmathMode,
  forEachPaced,
  fuseAttention,
  fuseRows,
  fuseWindows,
  type ImageTaker,
  type Program,
  type ProgramBuffer,
  ProgramBuilder,
  paced,
  type ValueCache,
  type View,
  viewOf,
} from '@tsdnn/primitives/lowering';
import type { Node, Sizes } from '../nodes/node.js';
import { absorbDecoding } from '../passes/absorb-decoding.js';
import {
  absorbPadding,
  batchColumnGroups,
  moveChannelFactorsToWeights,
  moveFactorsPastMatmul,
  moveReshapesBeforeMatmul,
} from '../passes/absorb-into-contractions.js';
import { findPositionalMasks } from '../passes/attention-parts.js';
import { cheapenArithmetic } from '../passes/cheapen-arithmetic.js';
import { chooseLayouts } from '../passes/choose-layouts.js';
import { foldScaleShift } from '../passes/fold-scale-shift.js';
import { fuse } from '../passes/fuse.js';
import { mergeCommon } from '../passes/merge-common.js';
import { chooseNarrowStorage } from '../passes/narrow-storage.js';
import { cutGroups, skipRoundings } from '../passes/narrow-types.js';
import { recognizeActivations } from '../passes/recognize-activations.js';
import { type Pass, rewrite } from '../passes/rewrite.js';
import { shortenConcats } from '../passes/shorten-concats.js';
import { gatherBeforeCasts, shrinkRepeats } from '../passes/shrink-repeats.js';
import { unsignBytes } from '../passes/unsign-bytes.js';
import type { ConstantStore } from './constant-store.js';
import { ProgramEmitter } from './emit-program.js';
import type { Packing } from './packer.js';
import { Places } from './places.js';

/** Activations come before scales and shifts, which would merge with their parts. Only the last is needed. */
export const REWRITES: readonly Pass[] = [
  mergeCommon,
  skipRoundings,
  unsignBytes,
  shrinkRepeats,
  gatherBeforeCasts,
  cheapenArithmetic,
  recognizeActivations,
  absorbPadding,
  shortenConcats,
  moveFactorsPastMatmul,
  moveReshapesBeforeMatmul,
  foldScaleShift,
  batchColumnGroups,
  absorbDecoding,
  moveChannelFactorsToWeights,
  cutGroups,
];

/** A GPU has a thread for each of about this many, and so does them in the time of a launch. */
const ELEMENTS_PER_LAUNCH = 2 ** 16;

/** Besides its sources, a kernel takes its destination and the status word. */
const RESERVED_BUFFERS = 2;

export interface Settings {
  readonly varyingSizes?: boolean;
  readonly fuse: boolean;
  readonly fpmath?: FpmathMode;
  /** Where the graph's plans are kept for later processes. */
  readonly cache?: ValueCache;
}

export interface Compiler extends Settings {
  readonly engine: Engine;
  readonly constants: ConstantStore;
  readonly takeImage?: ImageTaker;
}

export interface TensorType {
  readonly dtype: DataType;
  readonly shape: Sizes;
}

/** For a caller that brings its own layouts and constant inputs. */
export interface Ports {
  /** Of the inputs, and then of the outputs. */
  readonly descriptors: readonly MemoryDescriptor[];
  /** Announces one more argument, after the outputs: the packed form of a constant input. */
  addPacked(slot: number, packing: Packing): void;
  /** Sees the finished kernels. */
  inspect(program: ProgramBuilder): void;
}

/** The program's arguments are the inputs and then the outputs, all dense and row-major unless there are `ports`. */
export async function compileNodes(
  compiler: Compiler,
  inputs: readonly TensorType[],
  givenOutputs: readonly Node[],
  ports?: Ports,
): Promise<Program> {
  const { engine, constants } = compiler;
  const program = new ProgramBuilder(engine);
  const declare = (name: string, { dtype, shape }: TensorType, slot: number): View => {
    const descriptor = ports?.descriptors[slot];
    const buffer = program.argument(name, descriptor?.byteLength ?? denseByteLength(dtype, shape));
    return viewOf(buffer, descriptor ?? denseLayout(dtype, shape));
  };
  const inputBuffers = inputs.map((input, slot) => declare(`inputs[${slot}]`, input, slot).buffer);
  const packedInput = (slot: number, packing: Packing): ProgramBuffer => {
    ports?.addPacked(slot, packing);
    return program.argument(`packed inputs[${slot}]`, packing.packed.byteLength);
  };

  const { capabilities } = engine;
  const { fpmath = 'strict' } = compiler;
  const rewritten = await rewrite(givenOutputs, compiler.fuse ? REWRITES : [cutGroups], {
    capabilities,
    fpmath,
    varyingSizes: compiler.varyingSizes,
  });
  const { nodes, outputs } = rewritten;
  const maxSources = capabilities.maxKernelBuffers - RESERVED_BUFFERS;
  const isOnGpu = compiler.fuse && capabilities.schedule === 'work-group';
  const masks = isOnGpu && { recomputed: findPositionalMasks(nodes), maxScalarMask: ELEMENTS_PER_LAUNCH };
  const fusion = await paced(() => fuse(rewritten, { fuse: compiler.fuse, maxSources, ...masks }));
  const deliveries = outputs.map(
    (node, slot) => [node, declare(`outputs[${slot}]`, node, inputs.length + slot)] as const,
  );
  const narrow = chooseNarrowStorage(nodes, fusion, capabilities, fpmath);
  const destinations = await paced(() => chooseLayouts(program, rewritten, fusion, narrow, deliveries));
  try {
    const places = new Places(program, constants, inputBuffers, packedInput);
    const emitter = new ProgramEmitter(program, places, fusion, destinations, narrow, compiler.varyingSizes ?? false);
    await forEachPaced(nodes, (node) => emitter.emit(node));
    for (const [node, view] of deliveries) {
      program.label = node.label as string;
      program.parts = [];
      emitter.deliver(node, view);
    }
    if (compiler.fuse) await forEachPaced([fuseAttention, fuseWindows, fuseRows], (join) => join(program));
    ports?.inspect(program);
    return await constants.fillDuring(() => program.compile(undefined, compiler.takeImage));
  } finally {
    constants.tidy();
  }
}
