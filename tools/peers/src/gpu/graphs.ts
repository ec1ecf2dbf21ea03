// The GPU suite's problems as tsdnn's graphs.
import type { Shape } from '@tsdnn/core';
import { Graph, type Value } from 'tsdnn';
import type { Work } from './problems.js';
import { readSource, type Source } from './requests.js';

type KernelWork = Exclude<Work, { kind: 'network' }>;

const [CHANNELS_FIRST, CHANNELS_LAST] = [
  [0, 3, 1, 2],
  [0, 2, 3, 1],
];

/** Its inputs are the sources that are not constant, in order. */
export function graphOf(work: KernelWork, sources: readonly Source[]): Graph {
  const graph = new Graph();
  const operands = sources.map((source, at) =>
    source.isConstant
      ? graph.constant(readSource(source), { transfer: true })
      : graph.input(`source${at}`, source.shape, source.dtype),
  );
  graph.output('output', resultOf(graph, work, operands, sources[0].shape));
  return graph;
}

function resultOf(graph: Graph, work: KernelWork, operands: readonly Value[], shape: Shape): Value {
  const [src, ...others] = operands;
  switch (work.kind) {
    case 'chain':
      return graph.op('swish', [graph.op('add', [graph.op('mul', [src, others[0]]), others[1]])], { alpha: 1 });
    case 'convolution': {
      const [weights, bias, addend] = others;
      const window = { strides: [work.stride, work.stride], padding: [work.padding, work.padding] };
      const image = graph.op('transpose', [src], { order: CHANNELS_FIRST });
      const dst = graph.op('transpose', [graph.op('convolution', [image, weights, bias], window)], {
        order: CHANNELS_LAST,
      });
      return addend ? graph.op('relu', [graph.op('add', [dst, addend])]) : dst;
    }
    case 'attention':
      return attend(graph, operands, shape, work.isCausal);
    default:
      return graph.op(work.kind, operands);
  }
}

function attend(graph: Graph, [query, key, value]: readonly Value[], shape: Shape, isCausal: boolean): Value {
  const [, , tokens, channels] = shape;
  const products = graph.op('matmul', [query, graph.op('transpose', [key], { order: [0, 1, 3, 2] })]);
  const scaled = graph.op('mul', [products, channels ** -0.5]);
  const [start, limit, step] = [0, tokens, 1].map((at) => graph.constant({ shape: [], data: Int32Array.of(at) }));
  const positions = graph.op('range', [start, limit, step]);
  const isSeen = graph.op('ge', [graph.op('unsqueeze', [positions, [1]]), positions]);
  const scores = isCausal ? graph.op('select', [isSeen, scaled, -Infinity]) : scaled;
  return graph.op('matmul', [graph.op('softmax', [scores]), value]);
}
