// A finished graph as plain data, before any shape is known.
import type { DataType } from '@tsdnn/core';
import type { Node } from './nodes/node.js';
import type { OpDefinition } from './ops/definition.js';

/** A tensor in a graph: an input, a constant or the result of an op. Values are told apart by identity. */
export interface Value {
  readonly dtype: DataType;
}

export interface TensorInfo {
  readonly name: string;
  readonly dtype: DataType;
  /** A string stands for a size that each run chooses. Equal strings stand for equal sizes. */
  readonly shape: readonly (number | string)[];
}

export interface Op {
  readonly definition: OpDefinition;
  readonly operands: readonly (Value | undefined)[];
  readonly attributes: Record<string, unknown>;
  readonly results: readonly Value[];
  readonly label: string;
  /** The labels of the ops that it stands for, if they were merged. */
  readonly merged?: readonly string[];
  readonly control?: Control;
}

/** Ops that a branch or a loop runs. */
export interface Block {
  readonly parameters: readonly Value[];
  /** The values from outside that it uses. */
  readonly captures: readonly Value[];
  readonly ops: readonly Op[];
  readonly results: readonly Value[];
}

export interface Control {
  readonly kind: 'branch' | 'loop';
  readonly blocks: readonly Block[];
}

export interface GraphDescription {
  readonly inputs: readonly (TensorInfo & { readonly value: Value })[];
  readonly constants: ReadonlyMap<Value, Node>;
  /** Each comes after those that it uses. */
  readonly ops: readonly Op[];
  readonly outputs: readonly { readonly name: string; readonly value: Value }[];
}

/** What the callers of a graph see of it. */
export interface Ports {
  readonly inputs: readonly (TensorInfo & { readonly decidesShapes: boolean })[];
  readonly outputs: readonly { readonly name: string; readonly dtype: DataType }[];
}

export function portsOf(graph: GraphDescription): Ports {
  const deciding = shapeDecidingValues(graph);
  return {
    inputs: graph.inputs.map(({ value, ...info }) => ({ ...info, decidesShapes: deciding.has(value) })),
    outputs: graph.outputs.map(({ name, value }) => ({ name, dtype: value.dtype })),
  };
}

/** `values` and all that they are computed from. With `elementsOnly`, not what only lends its shape. */
export function ancestorsOf(ops: readonly Op[], values: Iterable<Value | undefined>, elementsOnly = false): Set<Value> {
  const found = new Set(values);
  for (const { definition, operands, results } of ops.toReversed()) {
    if ((elementsOnly && definition.ignoresElements) || !results.some((result) => found.has(result))) continue;
    for (const operand of operands) found.add(operand);
  }
  found.delete(undefined);
  return found as Set<Value>;
}

/** The graph without the ops and constants that no output needs. */
export function removeDeadOps(graph: GraphDescription): GraphDescription {
  const outputs = graph.outputs.map(({ value }) => value);
  const live = ancestorsOf(graph.ops, outputs);
  return {
    ...graph,
    constants: new Map([...graph.constants].filter(([value]) => live.has(value))),
    ops: graph.ops.filter(({ results }) => results.some((result) => live.has(result))),
  };
}

/** The values whose elements decide a shape. */
export function shapeDecidingValues({ ops }: Pick<GraphDescription, 'ops'>): Set<Value> {
  const known = ops.flatMap(({ definition, operands }) => operands.filter((_, at) => definition.operands[at]?.known));
  return ancestorsOf(ops, known, true);
}
