// The race of graph files against native oneDNN's Graph API.
import { isGraphCase, operationsOf, parseAllCases, patternOfInput } from '@tsdnn/bench';
import { MemoryDescriptor } from '@tsdnn/core';
import { attributeTypesOf, type LogicalGraph, type LogicalOp, type LogicalTensor } from 'tsdnn';
import { ONEDNN_VERSION } from '../onednn/install.js';
import { OnednnSide } from '../onednn/side.js';
import { race } from '../race.js';
import { RATE_COLUMNS, Results, TIME_COLUMNS } from '../results.js';
import { nodeProgram, type Settings } from '../settings.js';
import { Side } from '../side.js';

type Word = string | number;

function listOf(items: readonly Word[]): Word[] {
  return [items.length, ...items];
}

function attributeWords({ kind, attributes }: LogicalOp): Word[] {
  const entries = Array.from(attributeTypesOf(kind), ([name, type]): Word[] => {
    const value = attributes[name];
    if (Array.isArray(value)) return value.length > 0 ? [name, type, ...listOf(value)] : [];
    return [name, type, type === 'string' ? String(value) : Number(value)];
  }).filter((words) => words.length > 0);
  return [entries.length, ...entries.flat()];
}

/** The words that drivers/onednn/graph.cpp reads. Every tensor has its shape and strides. */
function describeGraph(graph: LogicalGraph): string {
  const inferred = graph.inferShapes();
  const tensorWords = (tensors: readonly LogicalTensor[]): Word[] => [
    tensors.length,
    ...tensors.flatMap(({ id, dtype, strides, property }) => {
      const descriptor = MemoryDescriptor.from({ shape: inferred.get(id)?.shape ?? [], strides });
      return [id, dtype, ...listOf(descriptor.shape), ...listOf(descriptor.strides), property];
    }),
  ];
  const ops = graph.ops.flatMap((op) => [
    op.kind,
    ...tensorWords(op.inputs),
    ...tensorWords(op.outputs),
    ...attributeWords(op),
  ]);
  return [graph.fpmath, ...ops].join(' ');
}

export async function raceGraphs(args: readonly string[], settings: Settings): Promise<number> {
  const cases = [...parseAllCases(['--graph', ...args])].filter(isGraphCase);
  await using peer = new OnednnSide(settings);
  await using ours = new Side(nodeProgram('tsdnn-graph', settings));
  const results = new Results(`oneDNN ${ONEDNN_VERSION}`, [...TIME_COLUMNS, ...RATE_COLUMNS], settings);
  for (const { problem, reproducer } of cases) {
    if (settings.filter?.test(reproducer.join(' ')) === false) continue;
    await results.add([...reproducer.slice(1, -1), problem.name].join(' '), async () => {
      const graph = problem.build();
      const { ops } = graph;
      const inputs = graph.partitions().flatMap((partition) => partition.inputs);
      const ourImplementation = await ours.load(JSON.stringify(reproducer));
      const patterns = new Map(inputs.map((input) => [input.id, patternOfInput(ops, input)]));
      const peerImplementation = await peer.loadGraph(describeGraph(graph), patterns);
      const [ourTime, peerTime] = await race([ours, peer], settings);
      return {
        operations: operationsOf(graph),
        ours: { milliseconds: ourTime, implementation: ourImplementation },
        peer: { milliseconds: peerTime, implementation: peerImplementation },
      };
    });
  }
  return results.close();
}
