// The entry point: plain f64 references, and the comparisons with them.
export * from './activation-gradients.js';
export {
  type BinaryAlgorithm,
  type BinaryOptions,
  binary,
  binaryAlgorithms,
  type SelectOptions,
  select,
} from './binary.js';
export * from './compare.js';
export * from './concat.js';
export * from './convolution.js';
export * from './convolution-gradients.js';
export type { DepthwiseOptions } from './depthwise.js';
export * from './dropout.js';
export { type EltwiseAlgorithm, type EltwiseFunction, eltwise, eltwiseAlgorithms } from './eltwise.js';
export { decode, encode, type Format, formatOf, roundTo } from './encoding.js';
export * from './erfc.js';
export * from './lrn.js';
export * from './matmul.js';
export * from './normalization.js';
export * from './pooling.js';
export * from './post-ops.js';
export * from './quantization.js';
export * from './random.js';
export { type ReductionAlgorithm, type ReductionOptions, reduction, reductionAlgorithms } from './reduction.js';
export * from './resampling.js';
export * from './rnn.js';
export * from './rnn-data.js';
export type { Expected } from './rounding.js';
export * from './shuffle.js';
export * from './softmax.js';
export * from './sparse.js';
export * from './storing.js';
export * from './sum.js';
export { coordinatesOf, evaluate, exactly, indexOf, type Reference, type Shaped, type Tensor } from './tensor.js';
export type { WindowOptions } from './window.js';
