// One ONNX node as its importer sees it: its inputs, its typed attributes, and a way to add ops under its name.
import {
  checkInteger,
  type DataType,
  describeValue,
  type HostTensor,
  InvalidModelError,
  UnimplementedError,
} from '@tsdnn/core';
import type { AttributesOf, Graph, Operand, OpKind, ResultOf, Value } from '@tsdnn/graph';
import { FLOAT_TYPES, type Node, type OperandDefinition } from '@tsdnn/graph/lowering';
import { type AttributeProto, AttributeType, type GraphProto, type NodeProto } from './file/proto.js';
import { dataTypeOf, type FileTensor, readTensor } from './file/tensors.js';

/** Gives the node's outputs, or those of them that it can. */
export type Importer = (node: OnnxNode) => Value | readonly (Value | undefined)[];

export type Importers = Readonly<Record<string, Importer>>;

export type Attributes = ReadonlyMap<string, AttributeProto>;

/** What the nodes of one graph share. */
export interface Scope {
  readonly graph: Graph;
  readonly opset: number;
  /** The program that wrote the model, which tells what it means where runtimes disagree. */
  readonly producer: string;
  /** Whether its nodes may run more than once. */
  readonly isInLoop: boolean;
  /** Adds a constant, whose data nobody changes. */
  constant(tensor: FileTensor | HostTensor): Value;
  /** The number that a value is, if it is a constant with one element. */
  scalarOf(value: Value): number | undefined;
  /** The data of a constant. */
  tensorOf(value: Value): FileTensor | HostTensor | undefined;
  /** Adds the nodes of a graph that sees this scope's names, and gives its outputs. */
  importSubgraph(label: string, graph: GraphProto, parameters: readonly Value[]): Value[];
}

export interface LoweringOptions {
  /** Default: the node's inputs. */
  readonly operands?: readonly Operand[];
  /** The results' types. Default: `count` results, or one, of the first operand's. */
  readonly types?: readonly DataType[];
  readonly count?: number;
  /** By default, the lowering gets floats as f32, and its results are rounded. */
  readonly keepsTypes?: boolean;
  /** Whether the results follow from shapes and known operands alone, so that they may decide shapes. */
  readonly ignoresElements?: boolean;
}

/** Sizes in attributes stay below this, so that their products are exact. */
const MAX_SIZE = 2 ** 26;

export class OnnxNode {
  readonly opset: number;
  readonly outputCount: number;
  /** An attribute that no importer looked at might change the result, so it is refused. */
  private readonly unread: Set<string>;

  /** An optional input that was left out is undefined in `inputs`. */
  constructor(
    readonly scope: Scope,
    proto: NodeProto,
    private readonly attributes: Attributes,
    readonly label: string,
    readonly inputs: readonly (Value | undefined)[],
  ) {
    this.opset = scope.opset;
    this.outputCount = proto.output.findLastIndex((name) => name !== '') + 1;
    this.unread = new Set(attributes.keys());
  }

  /** The same node with other inputs, for the importer of an op that this one wraps. */
  withInputs(inputs: OnnxNode['inputs']): OnnxNode {
    return Object.assign(Object.create(this), { inputs });
  }

  /** An input that must be there. */
  input(at: number): Value {
    return this.inputs[at] ?? this.lack(`input ${at + 1}`);
  }

  /** The same, for an op that ONNX also defines for integers, without saying how it rounds. */
  floatInput(at: number): Value {
    const value = this.input(at);
    return FLOAT_TYPES.includes(value.dtype) ? value : this.refuse(`the type ${value.dtype}`);
  }

  op<Kind extends OpKind>(
    kind: Kind,
    operands: readonly Operand[],
    attributes?: AttributesOf<Kind>,
  ): ResultOf<Kind, Value> {
    return this.scope.graph.op(kind, operands, attributes, this.label);
  }

  /** The inputs of a node that may have no more than `count`. */
  inputsUpTo(count: number): OnnxNode['inputs'] {
    const extra = this.inputs.findIndex((input, at) => input && at >= count);
    return extra < 0 ? this.inputs : this.refuse(`input ${extra + 1}`);
  }

  /**
   * Adds an op whose nodes `lower` makes once the shapes are known. It checks them, and must read no attribute. An
   * optional operand that was left out is undefined.
   */
  lower(
    schema: readonly OperandDefinition[],
    lower: (operands: readonly Node[]) => Node | Node[],
    { operands = this.inputs, types, count = 1, ...traits }: LoweringOptions = {},
  ): Value[] {
    const { dtype } = (operands[0] as Value | undefined) ?? this.lack('input 1');
    const definition = { operands: schema, attributes: {}, ...traits, lower };
    const given = Array.from({ length: Math.max(schema.length, operands.length) }, (_, at) => operands[at]);
    return this.scope.graph.custom(definition, given, types ?? new Array<DataType>(count).fill(dtype), this.label);
  }

  /** An integer that is required unless it has a fallback. */
  size(name: string, fallback?: number, minimum = 1): number {
    const given = this.integer(name) ?? fallback ?? this.lack(`the attribute ${name}`);
    return checkInteger(`${this.label}: ${name}`, given, minimum, MAX_SIZE);
  }

  text(name: string): string | undefined {
    const found = this.attribute(name, AttributeType.STRING);
    return found && new TextDecoder().decode(found.s);
  }

  texts(name: string): string[] | undefined {
    return this.attribute(name, AttributeType.STRINGS)?.strings.map((bytes) => new TextDecoder().decode(bytes));
  }

  subgraph(name: string): GraphProto {
    return this.attribute(name, AttributeType.GRAPH)?.g ?? this.lack(`the attribute ${name}`);
  }

  integer(name: string): number | undefined {
    const found = this.attribute(name, AttributeType.INT);
    return found && Number(found.i);
  }

  flag(name: string, fallback = false): boolean {
    return (this.integer(name) ?? Number(fallback)) !== 0;
  }

  float(name: string): number | undefined {
    return this.attribute(name, AttributeType.FLOAT)?.f;
  }

  floats(name: string): number[] | undefined {
    return this.attribute(name, AttributeType.FLOATS)?.floats;
  }

  /** A type that is required unless it has a fallback, for which UNDEFINED stands too. */
  dataType(name: string, fallback?: DataType): DataType {
    const given = this.integer(name);
    return given ? dataTypeOf(this.label, given) : (fallback ?? this.lack(`the attribute ${name}`));
  }

  integers(name: string): number[] | undefined {
    return this.attribute(name, AttributeType.INTS)?.ints.map(Number);
  }

  /** One of `choices`, of which the first is the default. */
  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    const text = this.text(name) ?? choices[0];
    return choices.find((choice) => choice === text) ?? this.refuse(`the ${name} ${describeValue(text)}`);
  }

  tensor(name: string): FileTensor | undefined {
    const tensor = this.attribute(name, AttributeType.TENSOR)?.t;
    return tensor && readTensor(tensor);
  }

  /** Integers that were an attribute in early opsets, and became the input `at`. Both forms are exact. */
  integersOrInput(name: string, at: number): Value | undefined {
    const list = this.attribute(name, AttributeType.INTS)?.ints;
    return list ? this.scope.constant({ shape: [list.length], data: BigInt64Array.from(list) }) : this.inputs[at];
  }

  /** The attribute, if the node has it. Files from before IR version 2 do not state its type. */
  attribute(name: string, type: AttributeType): AttributeProto | undefined {
    this.unread.delete(name);
    const found = this.attributes.get(name);
    if (!found || found.type === type || found.type === AttributeType.UNDEFINED) return found;
    const [expected, given] = [type, found.type].map((kind) => AttributeType[kind] ?? kind);
    throw new InvalidModelError(`${this.label}: expected the attribute ${name} to be ${expected}, got ${given}`);
  }

  /** Marks attributes that have no bearing on inference in f32. */
  ignore(...names: readonly string[]): void {
    for (const name of names) this.unread.delete(name);
  }

  refuseUnreadAttributes(): void {
    for (const name of this.unread) this.refuse(`the attribute ${describeValue(name)}`);
  }

  refuse(feature: string): never {
    throw new UnimplementedError(`${this.label}: ${feature} is not supported`);
  }

  lack(part: string): never {
    throw new InvalidModelError(`${this.label}: ${part} is missing`);
  }
}
