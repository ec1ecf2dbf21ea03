// The entry point: the checker and timer of benchdnn's problems.
export type { ProblemPostOp } from './attributes/post-ops.js';
export type { Factors } from './attributes/quantization.js';
export type { Tensors } from './drivers/driver.js';
export { checkGraph } from './graph/check.js';
export { operationsOf } from './graph/problem.js';
export { implementationOf } from './graph/run-graph.js';
export { patternOfInput } from './graph/values.js';
export { GraphWorkload } from './graph/workload.js';
export { type BenchCase, type GraphCase, isGraphCase, parseAllCases, parseCases } from './input/cases.js';
export { describePass, type Problem } from './problem.js';
export { patternOf } from './run/filling.js';
export { runCase } from './run/run-case.js';
export * from './run/timing.js';
export { Workload } from './run/workload.js';
export * from './run-bench.js';
