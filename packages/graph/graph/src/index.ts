export type { TensorInfo, Value } from './description.js';
export { type CompileOptions, Graph, type Operand } from './graph.js';
export * from './logical/index.js';
export { resizeCoordinates, resizeRoundings } from './ops/resize.js';
export { type AttributesOf, type OpKind, opKinds, type ResultOf } from './ops/table.js';
export { checkSignal, type KernelInfo, type Outputs, type RunOptions } from './run/executable.js';
export type { Inputs } from './run/signature.js';
export type { CompiledGraph as Executable } from './stages/staged-executable.js';
