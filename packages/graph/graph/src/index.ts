export type { TensorInfo, Value } from './description.js';
export { type CompileOptions, Graph, type Operand } from './graph.js';
export { resizeCoordinates, resizeRoundings } from './ops/resize.js';
export { type AttributesOf, type OpKind, opKinds, type ResultOf } from './ops/table.js';
export type { Executable, KernelInfo, Outputs, RunOptions } from './run/executable.js';
export type { Inputs } from './run/signature.js';
