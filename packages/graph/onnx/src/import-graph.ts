// Builds a tsdnn graph from an ONNX graph.
import { describeValue, type HostTensor, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import { Graph, type TensorInfo, type Value } from '@tsdnn/graph';
import type { NodeProto, TensorProto, TypeProto_Tensor, ValueInfoProto } from 'onnx-buf';
import type { OnnxFile } from './file/decode.js';
import { dataTypeOf, readTensor } from './file/tensors.js';
import { type Importer, OnnxNode, type Scope } from './node.js';
import { IMPORTERS } from './ops/table.js';

/** What exporters write for a size that they know nothing of. Two such sizes need not be equal. */
const PLACEHOLDER = /^(|\?|\*|-1|none|unk|unknown)$/i;

export interface ImportedGraph {
  readonly graph: Graph;
  readonly outputs: readonly TensorInfo[];
}

function tensorTypeOf(owner: string, { type }: ValueInfoProto): TypeProto_Tensor | undefined {
  if (type?.value.case === 'tensorType' || type?.value.case === undefined) return type?.value.value;
  throw new UnimplementedError(`${owner} is not a tensor, but has a ${type.value.case}`);
}

/** A size without a name of its own is called after its tensor and axis. */
function shapeOf(name: string, type: TypeProto_Tensor | undefined): TensorInfo['shape'] {
  return (type?.shape?.dim ?? []).map(({ value: size }, axis) => {
    if (size.case === 'dimValue' && size.value >= 0) return Number(size.value);
    return size.case === 'dimParam' && !PLACEHOLDER.test(size.value) ? size.value : `${name}[${axis}]`;
  });
}

class GraphImporter implements Scope {
  readonly graph = new Graph();
  private readonly values = new Map<string, Value>();
  private readonly scalars = new Map<Value, number>();
  /** Outputs that no importer makes. That matters only if something uses them. */
  private readonly refusals = new Map<string, () => never>();
  /** Each becomes a constant when it is first used. */
  private readonly initializers: ReadonlyMap<string, TensorProto>;

  constructor(
    readonly opset: number,
    initializers: readonly TensorProto[],
  ) {
    this.initializers = new Map(initializers.map((tensor) => [tensor.name, tensor]));
  }

  constant(tensor: HostTensor): Value {
    const value = this.graph.constant(tensor, { transfer: true });
    if (tensor.data.length === 1) this.scalars.set(value, Number(tensor.data[0]));
    return value;
  }

  scalarOf(value: Value): number | undefined {
    return this.scalars.get(value);
  }

  /** Older files list their weights among the inputs too. */
  addInput(info: ValueInfoProto): void {
    const { name } = info;
    if (this.initializers.has(name)) return;
    const owner = `input ${describeValue(name)}`;
    const type = tensorTypeOf(owner, info);
    if (!type?.shape) throw new InvalidModelError(`${owner} does not state its ${type ? 'rank' : 'type'}`);
    this.values.set(name, this.graph.input(name, shapeOf(name, type), dataTypeOf(owner, type.elemType)));
  }

  addNode(proto: NodeProto, position: number): void {
    const label = `${proto.opType} ${proto.name === '' ? `#${position}` : describeValue(proto.name)}`;
    const named = proto.input.slice(0, proto.input.findLastIndex((name) => name !== '') + 1);
    const inputs = named.map((name) => (name === '' ? undefined : this.find(label, name)));
    const node = new OnnxNode(this, proto, label, inputs);
    const results = [(IMPORTERS.get(proto.opType) as Importer)(node)].flat();
    node.refuseUnreadAttributes();
    for (const [at, name] of proto.output.entries()) {
      if (name === '') continue;
      if (this.values.has(name) || this.initializers.has(name)) {
        throw new InvalidModelError(`${label} gives ${describeValue(name)}, which already exists`);
      }
      if (at < results.length) this.values.set(name, results[at]);
      else this.refusals.set(name, () => node.refuse(`output ${at + 1}`));
    }
  }

  addOutput(info: ValueInfoProto): TensorInfo {
    const { name } = info;
    const owner = `output ${describeValue(name)}`;
    const type = tensorTypeOf(owner, info);
    const value = this.find(owner, name);
    this.graph.output(name, value);
    return { name, dtype: value.dtype, shape: shapeOf(name, type) };
  }

  private find(user: string, name: string): Value {
    const initializer = this.values.has(name) ? undefined : this.initializers.get(name);
    if (initializer) this.values.set(name, this.constant(readTensor(initializer)));
    const value = this.values.get(name) ?? this.refusals.get(name)?.();
    if (value) return value;
    throw new InvalidModelError(`${user} needs ${describeValue(name)}, which no input, weight or earlier node gives`);
  }
}

/** Every op has an importer, and every tensor has its data. */
export function importGraph({ graph: proto, opset }: OnnxFile): ImportedGraph {
  if (proto.sparseInitializer.length > 0) throw new UnimplementedError('sparse weights are not supported');
  const importer = new GraphImporter(opset, proto.initializer);
  for (const input of proto.input) importer.addInput(input);
  for (const [position, node] of proto.node.entries()) importer.addNode(node, position);
  return { graph: importer.graph, outputs: proto.output.map((output) => importer.addOutput(output)) };
}
