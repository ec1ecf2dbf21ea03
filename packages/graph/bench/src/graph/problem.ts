// A problem of --graph: a file, and the graph that the options make of it.
import { basename } from 'node:path';
import { elementCount, type Shape } from '@tsdnn/core';
import type { LogicalGraph, LogicalOp } from '@tsdnn/graph';
import type { GraphValues } from './options.js';
import { graphOf, rewriteOps } from './rewrite.js';
import { shrinkOps } from './shrink.js';

export interface GraphFile {
  /** As it was typed. */
  readonly name: string;
  readonly graph: LogicalGraph;
}

export interface GraphProblem {
  readonly descriptor: string;
  readonly name: string;
  /** We may fuse into fewer. 0 allows any number. */
  readonly expectedPartitions: number;
  /** Throws where the options do not fit the file. */
  build(): LogicalGraph;
}

export function defineGraphProblem({ name, graph }: GraphFile, values: GraphValues): GraphProblem {
  return {
    descriptor: `--case=${name}`,
    name: basename(name, '.json'),
    expectedPartitions: values['expected-n-partitions'],
    build(): LogicalGraph {
      const ops = rewriteOps(graph.ops, values);
      return graphOf(values.shrink > 0 ? shrinkOps(ops, values.shrink) : ops, values['attr-fpmath'] ?? graph.fpmath);
    },
  };
}

/** The multiplications and additions of a contraction, and otherwise 0. `shapes` are its inputs' and then its output's. */
export function countOperations({ kind, attributes }: LogicalOp, shapes: readonly Shape[]): number {
  const [first, second, result] = [shapes[0], shapes[1], shapes[shapes.length - 1]];
  if (kind === 'MatMul') return 2 * elementCount(result) * (first.at(attributes.transpose_a ? -2 : -1) ?? first[0]);
  if (!kind.startsWith('Conv')) return 0;
  // Of the two images, the one with an element for each window.
  const isForward = kind === 'Convolution' || kind === 'ConvTransposeBackwardData';
  const windows = isForward ? result : kind === 'ConvolutionBackwardWeights' ? second : first;
  const channels = windows.at(attributes.data_format === 'NCX' ? 1 : -1) || 1;
  return (2 * elementCount(windows) * elementCount(kind.endsWith('Weights') ? result : second)) / channels;
}

export function operationsOf(graph: LogicalGraph): number {
  const tensors = graph.inferShapes();
  const shapesOf = ({ inputs, outputs }: LogicalOp): Shape[] =>
    [...inputs, ...outputs].map(({ id }) => tensors.get(id)?.shape ?? []);
  return graph.ops.reduce((sum, op) => sum + countOperations(op, shapesOf(op)), 0);
}
