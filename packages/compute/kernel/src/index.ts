export * from './emit.js';
export * from './ir/kernel-builder.js';
export * from './ir/kernel-function.js';
export * from './ir/operations.js';
export { printKernel } from './ir/print-kernel.js';
export * from './ir/value-builder.js';
export * from './kernel-cache.js';
export { PASSES, type Pass } from './passes/optimize.js';
