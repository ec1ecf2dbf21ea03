export type { Problem } from './drivers/driver.js';
export type { ProblemPostOp } from './drivers/post-ops.js';
export type { WindowParameters } from './drivers/window.js';
export { type BenchCase, parseCases } from './input/cases.js';
export * from './run/timing.js';
export { Workload } from './run/workload.js';
export * from './run-bench.js';
