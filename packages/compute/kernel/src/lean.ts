// The entry point without the emitters, for libraries that are imported on every start. See `importEmitter`.
export { dumpKernel } from './dump.js';
export { importEmitter } from './emitters/table.js';
export * from './ir/cooperative-operations.js';
export * from './ir/copy-builder.js';
export * from './ir/fragments.js';
export * from './ir/kernel-builder.js';
export * from './ir/kernel-function.js';
export * from './ir/local-tiles.js';
export * from './ir/matrix-builder.js';
export * from './ir/operations.js';
export { printKernel } from './ir/print-kernel.js';
export * from './ir/value-builder.js';
export * from './kernel-cache.js';
export { constantTermOf } from './passes/fold-constants.js';
export { PASSES, type Pass } from './passes/optimize.js';
export { KernelBlob, loadKernels, saveKernels } from './persistence/blob.js';
export { stampOf, ValueCache } from './persistence/value-cache.js';
