// The entry point for tiers that build their own fused programs on the kernel families, as the graph does.
export * from './lower/convolution.js';
export * from './lower/elementwise.js';
export * from './lower/matmul.js';
export * from './lower/pooling.js';
export * from './lower/reorder.js';
export * from './lower/statistics.js';
export * from './lower/window.js';
export * from './math/functions.js';
export * from './problem/access.js';
export * from './problem/expression.js';
export type { Extent, SizeSymbol } from './problem/extent.js';
export * as extent from './problem/extent.js';
export * from './problem/linear.js';
export * from './problem/problem.js';
export * from './problem/rewriter.js';
export * from './problem/view.js';
export * from './program/program.js';
export * from './program/program-builder.js';
