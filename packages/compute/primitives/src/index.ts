// The entry point: the primitives and their options.
export type { AttributeOptions, DropoutOptions } from './api/attribute-options.js';
export * from './api/cache.js';
export * from './api/catalog.js';
export type { CommonOptions, PrimitiveDescriptor } from './api/descriptor.js';
export type { DepthwisePostOp, EltwiseFunction, PostOp, PostOpName } from './api/post-ops.js';
export type { Arguments, Descriptors, Primitive } from './api/primitive.js';
export type { ScaleOptions, ZeroPointOptions } from './api/quantization.js';
export type { RuntimeAxes } from './api/runtime-sizes.js';
export type { DestinationLike } from './api/tensors.js';
export { readTensor, toLayout } from './api/transfer.js';
export { type ResamplingAlgorithm, resamplingAlgorithms } from './lower/bands.js';
export { type PoolingAlgorithm, poolingAlgorithms } from './lower/pooling.js';
export { type RnnActivation, type RnnAlgorithm, rnnActivations, rnnAlgorithms } from './lower/rnn/cells.js';
export { type RnnDirection, type RnnQuantization, rnnDirections } from './lower/rnn/network.js';
export { type ReductionAlgorithm, reductionAlgorithms } from './lower/statistics.js';
export { type BinaryAlgorithm, binaryAlgorithms, type EltwiseAlgorithm, eltwiseAlgorithms } from './math/functions.js';
export type { BinaryOptions } from './operations/binary.js';
export type { ConcatOptions } from './operations/concat.js';
export type {
  ConvolutionBackwardDataOptions,
  ConvolutionBackwardWeightsOptions,
  DataGradient,
  WeightsGradient,
} from './operations/convolution/backward.js';
export type { ConvolutionOptions } from './operations/convolution/forward.js';
export { type ConvolutionAlgorithm, convolutionAlgorithms } from './operations/convolution/geometry.js';
export type { EltwiseBackwardOptions, EltwiseOptions } from './operations/eltwise.js';
export type {
  InnerProductBackwardDataOptions,
  InnerProductBackwardWeightsOptions,
  InnerProductOptions,
} from './operations/inner-product.js';
export { type LrnAlgorithm, type LrnBackwardOptions, type LrnOptions, lrnAlgorithms } from './operations/lrn.js';
export type { MatmulOptions } from './operations/matmul.js';
export type {
  BatchNormBackwardOptions,
  GroupNormBackwardOptions,
  LayerNormBackwardOptions,
  NormalizationGradient,
} from './operations/normalization/backward.js';
export type {
  BatchNormOptions,
  GroupNormOptions,
  LayerNormOptions,
  Normalization,
} from './operations/normalization/forward.js';
export type { PoolingBackwardOptions, PoolingOptions } from './operations/pooling.js';
export type { PreluBackwardOptions, PreluOptions } from './operations/prelu.js';
export type { ReductionOptions } from './operations/reduction.js';
export type { ReorderOptions } from './operations/reorder.js';
export type { ResamplingBackwardOptions, ResamplingOptions } from './operations/resampling.js';
export type { RnnBackwardDescriptor, RnnBackwardOptions } from './operations/rnn/backward.js';
export type { RnnDescriptor, RnnOptions } from './operations/rnn/forward.js';
export type { RnnNetworkOptions } from './operations/rnn/network.js';
export type { ShuffleBackwardOptions, ShuffleOptions } from './operations/shuffle.js';
export {
  type SoftmaxAlgorithm,
  type SoftmaxBackwardOptions,
  type SoftmaxOptions,
  softmaxAlgorithms,
} from './operations/softmax.js';
export {
  type SparseEncoding,
  type SparseMatmulOptions,
  type SparseOptions,
  sparseEncodings,
} from './operations/sparse-matmul.js';
export type { SumOptions } from './operations/sum.js';
export type { WindowOptions } from './operations/window-options.js';
export type { FpmathMode } from './problem/problem.js';
export { enableTuning } from './program/tuning.js';
