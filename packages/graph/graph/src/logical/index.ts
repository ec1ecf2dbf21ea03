// oneDNN's Graph API.
export type {
  CompiledPartition,
  InPlacePort,
  PartitionArguments,
  PartitionExecuteOptions,
} from './compiled-partition.js';
export { ConstantCache } from './constant-cache.js';
export { LogicalGraph, type LogicalGraphOptions } from './graph.js';
export { readGraphJson, writeGraphJson } from './json.js';
export type { LogicalOp, LogicalOpOptions } from './op.js';
export { attributeTypesOf, type LogicalAttributes, type LogicalOpKind, logicalOpKinds } from './ops/table.js';
export type { Partition, PartitionCompileOptions } from './partition.js';
export type { PartitionPolicy } from './partitioning.js';
export type { Allocator } from './scratch.js';
export { type LogicalTensor, type LogicalTensorOptions, tensorProperties, UNKNOWN } from './tensor.js';
