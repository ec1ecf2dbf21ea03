// ONNX wants each node after those that it reads, but converters append theirs at the end, and other runtimes take that.
import type { NodeProto } from './proto.js';

/** With those that its subgraphs read. */
function namesReadBy({ input, attribute }: NodeProto): string[] {
  const graphs = attribute.flatMap(({ g }) => g ?? []);
  if (graphs.length === 0) return input;
  return [
    ...input,
    ...graphs.flatMap(({ node, output }) => [...node.flatMap(namesReadBy), ...output.map(({ name }) => name)]),
  ];
}

/** The positions of the nodes, in the file's order where that works. Those on a cycle come last. */
export function orderNodes(nodes: readonly NodeProto[]): number[] {
  /** The names that no node so far has given, each with the nodes that wait for it. */
  const awaited = new Map<string, number[]>();
  for (const { output } of nodes) for (const name of output) if (name !== '') awaited.set(name, []);
  const lacking = new Int32Array(nodes.length);
  const order: number[] = [];
  for (const [position, node] of nodes.entries()) {
    for (const name of namesReadBy(node)) if (awaited.get(name)?.push(position)) lacking[position]++;
    if (lacking[position] > 0) continue;
    for (let next = order.push(position) - 1; next < order.length; next++) {
      for (const name of nodes[order[next]].output) {
        for (const waiting of awaited.get(name) ?? []) if (--lacking[waiting] === 0) order.push(waiting);
        awaited.delete(name);
      }
    }
  }
  return order.length === nodes.length ? order : [...new Set([...order, ...nodes.keys()])];
}
