// The entry point: graphs, their executables, and oneDNN's Graph API.
export type { TensorInfo, Value } from './description.js';
export { type CompileOptions, Graph, type Operand } from './graph.js';
export * from './logical/index.js';
export { type AttributesOf, type OpKind, opKinds, type ResultOf } from './ops/table.js';
export type { KernelInfo } from './run/kernel-info.js';
export { checkSignal, type Outputs, type RunOptions } from './run/run-options.js';
export type { Inputs } from './run/signature.js';
export type { CompiledGraph as Executable } from './stages/staged-executable.js';
