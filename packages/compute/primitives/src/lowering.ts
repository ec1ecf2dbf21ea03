// The entry point for tiers that build their own fused programs on the kernel families, as the graph does.
export { stampOf, type ValueCache } from '@tsdnn/kernel/lean';
export * from './api/overlap.js';
export * from './lower/attention/fuse.js';
export * from './lower/bands.js';
export type { FactorAttributes } from './lower/contraction/operands.js';
export * from './lower/convolution.js';
export * from './lower/deconvolution.js';
export * from './lower/elementwise.js';
export { lowerFewOutputs, planFewOutputs } from './lower/few-outputs.js';
export * from './lower/folded-taps.js';
export * from './lower/matmul.js';
export { suitsPairs, takesPairs } from './lower/paired/plan.js';
export { balancedByteLength, balancedSizesOf, lowerBalancing } from './lower/paired/weights.js';
export {
  lowerPermutation,
  type Permutation,
  type PermutationDirection,
  permutationTypeOf,
  planPermutation,
} from './lower/permutation.js';
export * from './lower/pooling.js';
export * from './lower/pooling-gradient.js';
export { dequantize, mapQuantization, type Quantization } from './lower/quantization.js';
export * from './lower/reorder.js';
export * from './lower/rnn/backward.js';
export type { RnnActivation, RnnAlgorithm } from './lower/rnn/cells.js';
export * from './lower/rnn/forward.js';
export {
  type Network as RnnNetwork,
  type RnnDirection,
  workspaceLength as rnnWorkspaceLength,
} from './lower/rnn/network.js';
export { rnnWeightsLayout } from './lower/rnn/weights.js';
export * from './lower/row-pipelines.js';
export * from './lower/serial/accumulate.js';
export * from './lower/serial/sort.js';
export * from './lower/serial/suppress.js';
export * from './lower/statistics.js';
export { lowerVectorPacking, planVectorPacking } from './lower/vector-packing.js';
export { dotProductOf, packingOf } from './lower/weights.js';
export * from './lower/weights-gradient/index.js';
export * from './lower/window.js';
export { fuseWindows } from './lower/window-pipelines.js';
export { lowerWinogradWeights, winogradWeightsLayout } from './lower/winograd/filters.js';
export * from './lower/winograd/lower.js';
export * from './lower/winograd/plan.js';
export type { WinogradTile } from './lower/winograd/transforms.js';
export * from './math/derivatives.js';
export { FLOAT_BYTES, SMALLEST_NORMAL } from './math/float-bits.js';
export * from './math/functions.js';
export * from './problem/access.js';
export * from './problem/expression.js';
export type { Extent, SizeSymbol } from './problem/extent.js';
export * as extent from './problem/extent.js';
export * from './problem/linear.js';
export { accessesOf } from './problem/pipeline.js';
export * from './problem/problem.js';
export * from './problem/rewriter.js';
export * from './problem/view.js';
export { type ImageTaker, imageCacheFor, type ProgramImage, restoreProgram } from './program/image.js';
export * from './program/pacing.js';
export * from './program/program.js';
export * from './program/program-builder.js';
export { costsOf, type LaunchCosts } from './program/workload.js';
