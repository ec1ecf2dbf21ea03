// The entry point for importers that lower ops of their own to nodes, for `Graph.custom`.
export type { FileRange, GraphOrigin, GraphOutline } from './compile/outline.js';
export { planCacheFor } from './compile/stored-plans.js';
export * from './nodes/create.js';
export * from './nodes/node.js';
export * from './nodes/quantization.js';
export * from './nodes/serial.js';
export * from './nodes/types.js';
export * from './nodes/views.js';
export * from './ops/apply.js';
export { matmul, perChannel } from './ops/contractions.js';
export { checkSingle } from './ops/control.js';
export * from './ops/definition.js';
export { gather, take } from './ops/indexing.js';
export { resizeCoordinates, resizeRoundings } from './ops/resize-taps.js';
export { mean, normalize, reduce, scaleAndShift } from './ops/statistics.js';
export { MAX_PARTS } from './ops/views.js';
