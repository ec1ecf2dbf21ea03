// The names of one ONNX graph, subgraph or function call, and the import of its nodes.
import { describeValue, type HostTensor, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import { Graph, type Value } from '@tsdnn/graph';
import { isCoded } from '@tsdnn/graph/lowering';
import { functionKeyOf, type OnnxFile, opsetOf } from './file/decode.js';
import type { AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto } from './file/proto.js';
import { type FileTensor, readTensor } from './file/tensors.js';
import { type Attributes, type Importer, OnnxNode, type Scope } from './node.js';
import { importerOf } from './ops/table.js';

/** Functions and unrolled loops multiply a file's nodes. These bound that, and end a function that calls itself. */
const MAX_NESTED_NODES = 2 ** 17;
const MAX_DEPTH = 32;

/** What all scopes of a model share. */
export class ModelImport {
  readonly graph = new Graph();
  readonly tensors = new Map<Value, FileTensor | HostTensor>();
  nestedNodes = 0;

  constructor(
    readonly functions: OnnxFile['functions'],
    readonly producer: string,
  ) {}
}

interface Surroundings {
  readonly opset: number;
  readonly depth: number;
  /** Of the function call that the scope is in. */
  readonly attributes: Attributes;
  /** Whose names a subgraph sees. */
  readonly parent?: NameScope;
  readonly isInLoop?: boolean;
}

export class NameScope implements Scope {
  readonly graph: Graph;
  readonly opset: number;
  /** Weights become constants when they are first used, and an output that is not made matters only then. */
  private readonly names = new Map<string, () => Value | undefined>();

  constructor(
    private readonly model: ModelImport,
    private readonly surroundings: Surroundings,
  ) {
    this.graph = model.graph;
    this.opset = surroundings.opset;
  }

  get producer(): string {
    return this.model.producer;
  }

  get isInLoop(): boolean {
    return this.surroundings.isInLoop ?? false;
  }

  constant(tensor: FileTensor | HostTensor): Value {
    const value = 'data' in tensor ? this.graph.constant(tensor, { transfer: true }) : this.graph.largeConstant(tensor);
    this.model.tensors.set(value, tensor);
    return value;
  }

  tensorOf(value: Value): FileTensor | HostTensor | undefined {
    return this.model.tensors.get(value);
  }

  scalarOf(value: Value): number | undefined {
    const tensor = this.tensorOf(value);
    const data = tensor && 'data' in tensor ? tensor.data : undefined;
    return data?.length === 1 && !isCoded(value.dtype) ? Number(data[0]) : undefined;
  }

  has(name: string): boolean {
    return this.names.has(name);
  }

  bind(name: string, value: Value | undefined): void {
    this.names.set(name, () => value);
  }

  find(user: string, name: string): Value {
    const value = this.lookUp(user, name);
    if (value) return value;
    throw new InvalidModelError(`${user} needs ${describeValue(name)}, which the function's caller leaves out`);
  }

  addWeights({ initializer, hasSparseInitializers }: GraphProto): void {
    if (hasSparseInitializers) throw new UnimplementedError('sparse weights are not supported');
    for (const tensor of initializer) this.names.set(tensor.name, () => this.readWeights(tensor));
  }

  private addNodes(nodes: readonly NodeProto[]): void {
    for (const [position, node] of nodes.entries()) this.addNode(node, position);
  }

  importSubgraph(label: string, graph: GraphProto, parameters: readonly Value[]): Value[] {
    const scope = this.nested(label, graph.node, { parent: this, isInLoop: this.isInLoop || parameters.length > 0 });
    scope.addWeights(graph);
    const inputs = graph.input.filter(({ name }) => !scope.has(name));
    if (inputs.length !== parameters.length) {
      throw new InvalidModelError(`${label}: expected a graph of ${parameters.length} inputs, got ${inputs.length}`);
    }
    for (const [at, { name }] of inputs.entries()) scope.bind(name, parameters[at]);
    scope.addNodes(graph.node);
    return graph.output.map(({ name }) => scope.find(label, name));
  }

  private readWeights(tensor: TensorProto): Value {
    const value = this.constant(readTensor(tensor));
    this.bind(tensor.name, value);
    return value;
  }

  private lookUp(user: string, name: string): Value | undefined {
    const [own, { parent }] = [this.names.get(name), this.surroundings];
    if (own) return own();
    if (parent) return parent.lookUp(user, name);
    throw new InvalidModelError(`${user} needs ${describeValue(name)}, which no input, weight or earlier node gives`);
  }

  private nested(label: string, { length }: readonly NodeProto[], changes: Partial<Surroundings>): NameScope {
    const depth = this.surroundings.depth + 1;
    this.model.nestedNodes += length + 1;
    if (depth > MAX_DEPTH) throw new InvalidModelError(`${label}: graphs and functions nest deeper than ${MAX_DEPTH}`);
    if (this.model.nestedNodes > MAX_NESTED_NODES) {
      throw new InvalidModelError(`${label}: subgraphs and functions come to more than ${MAX_NESTED_NODES} nodes`);
    }
    return new NameScope(this.model, { ...this.surroundings, ...changes, depth });
  }

  addNode(proto: NodeProto, position: number): void {
    const label = `${proto.opType} ${proto.name === '' ? `#${position}` : describeValue(proto.name)}`;
    const attributes = this.resolve(proto.attribute);
    const listed = proto.input.map((name) => (name === '' ? undefined : this.lookUp(label, name)));
    const node = new OnnxNode(this, proto, attributes, label, listed.slice(0, listed.findLastIndex(Boolean) + 1));
    const callee = this.model.functions.get(functionKeyOf(proto));
    const results = callee ? this.call(node, attributes, callee) : [(importerOf(proto) as Importer)(node)].flat();
    if (!callee) node.refuseUnreadAttributes();
    for (const [at, name] of proto.output.entries()) {
      if (name === '') continue;
      if (this.has(name)) throw new InvalidModelError(`${label} gives ${describeValue(name)}, which already exists`);
      this.names.set(name, () => results[at] ?? node.refuse(`output ${at + 1}`));
    }
  }

  /** In a function, an attribute may stand for one of the call's, which may be absent. */
  private resolve(attributes: readonly AttributeProto[]): Attributes {
    return new Map(
      attributes.flatMap((own) => {
        const found = own.refAttrName === '' ? own : this.surroundings.attributes.get(own.refAttrName);
        return found ? [[own.name, found] as const] : [];
      }),
    );
  }

  private call({ label, inputs, outputCount }: OnnxNode, attributes: Attributes, callee: FunctionProto): Value[] {
    const scope = this.nested(label, callee.node, {
      opset: opsetOf(label, callee.opsetImport, this.opset),
      attributes: new Map([...this.resolve(callee.attributeProto), ...attributes]),
      parent: undefined,
    });
    for (const [at, name] of callee.input.entries()) scope.bind(name, inputs[at]);
    scope.addNodes(callee.node);
    return callee.output.slice(0, outputCount).map((name) => scope.find(label, name));
  }
}
