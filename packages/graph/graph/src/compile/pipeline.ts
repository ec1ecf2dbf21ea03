// The way from nodes to a program, in order.
import type { DataType, Engine } from '@tsdnn/core';
import {
  denseByteLength,
  denseLayout,
  fuseAttention,
  forEachPaced,
  type Program,
  type ProgramBuffer,
  ProgramBuilder,
  viewOf,
} from '@tsdnn/primitives/lowering';
import type { Node, Sizes } from '../nodes/node.js';
import { absorbPadding, moveFactorsPastMatmul, moveReshapesBeforeMatmul } from '../passes/absorb-into-contractions.js';
import { cheapenArithmetic } from '../passes/cheapen-arithmetic.js';
import { chooseLayouts } from '../passes/choose-layouts.js';
import { foldScaleShift } from '../passes/fold-scale-shift.js';
import { fuse } from '../passes/fuse.js';
import { mergeCommon } from '../passes/merge-common.js';
import { recognizeActivations } from '../passes/recognize-activations.js';
import { type Pass, rewrite } from '../passes/rewrite.js';
import type { ConstantStore } from './constant-store.js';
import { ProgramEmitter } from './emit-program.js';

/** Activations come before scales and shifts, which would merge with their parts. */
export const REWRITES: readonly Pass[] = [
  mergeCommon,
  cheapenArithmetic,
  recognizeActivations,
  absorbPadding,
  moveFactorsPastMatmul,
  moveReshapesBeforeMatmul,
  foldScaleShift,
];

/** Besides its sources, a kernel takes its destination and the status word. */
const RESERVED_BUFFERS = 2;

export interface Compiler {
  readonly engine: Engine;
  readonly constants: ConstantStore;
  readonly fuse: boolean;
}

export interface TensorType {
  readonly dtype: DataType;
  readonly shape: Sizes;
}

/** The program's arguments are the inputs and then the outputs, all dense and row-major. */
export async function compileNodes(
  compiler: Compiler,
  inputs: readonly TensorType[],
  givenOutputs: readonly Node[],
): Promise<Program> {
  const { engine, constants } = compiler;
  const program = new ProgramBuilder(engine);
  const declare = (name: string, { dtype, shape }: TensorType): ProgramBuffer =>
    program.argument(name, denseByteLength(dtype, shape));
  const inputBuffers = inputs.map((input, slot) => declare(`inputs[${slot}]`, input));

  const rewritten = await rewrite(givenOutputs, compiler.fuse ? REWRITES : []);
  const { nodes, outputs } = rewritten;
  const maxSources = engine.capabilities.maxKernelBuffers - RESERVED_BUFFERS;
  const fusion = fuse(rewritten, { fuse: compiler.fuse, maxSources });
  const deliveries = outputs.map(
    (node, slot) => [node, viewOf(declare(`outputs[${slot}]`, node), denseLayout(node.dtype, node.shape))] as const,
  );
  const destinations = chooseLayouts(program, nodes, fusion, deliveries);
  try {
    const emitter = new ProgramEmitter(program, constants, inputBuffers, fusion, destinations);
    await forEachPaced(nodes, (node) => emitter.emit(node));
    for (const [node, view] of deliveries) {
      program.label = node.label as string;
      emitter.deliver(node, view);
    }
    if (compiler.fuse) fuseAttention(program);
    // The engine packs the weights while this thread generates the kernels.
    const [filled, compiled] = await Promise.allSettled([constants.fill(), program.compile()]);
    if (compiled.status === 'rejected') throw compiled.reason;
    if (filled.status === 'fulfilled') return compiled.value;
    compiled.value.dispose();
    throw filled.reason;
  } finally {
    constants.tidy();
  }
}
