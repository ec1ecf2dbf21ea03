// One ONNX node as its importer sees it: its inputs, its typed attributes, and a way to add ops under its name.
import { describeValue, type HostTensor, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import type { AttributesOf, Graph, Operand, OpKind, ResultOf, Value } from '@tsdnn/graph';
import { type AttributeProto, AttributeProto_AttributeType as AttributeType, type NodeProto } from 'onnx-buf';
import { readTensor } from './file/tensors.js';

/** Gives the node's outputs, or as many of the first as it can. */
export type Importer = (node: OnnxNode) => Value | readonly Value[];

export type Importers = Readonly<Record<string, Importer>>;

/** What the nodes of one graph share. */
export interface Scope {
  readonly graph: Graph;
  readonly opset: number;
  /** Adds a constant, whose data nobody changes. */
  constant(tensor: HostTensor): Value;
  /** The number that a value is, if it is a constant with one element. */
  scalarOf(value: Value): number | undefined;
}

export class OnnxNode {
  readonly opset: number;
  readonly outputCount: number;
  /** An attribute that no importer looked at might change the result, so it is refused. */
  private readonly unread: Set<string>;

  /** An optional input that was left out is undefined in `inputs`. */
  constructor(
    readonly scope: Scope,
    private readonly proto: NodeProto,
    readonly label: string,
    readonly inputs: readonly (Value | undefined)[],
  ) {
    this.opset = scope.opset;
    this.outputCount = proto.output.findLastIndex((name) => name !== '') + 1;
    this.unread = new Set(proto.attribute.map(({ name }) => name));
  }

  /** An input that must be there. */
  input(at: number): Value {
    return this.inputs[at] ?? this.lack(`input ${at + 1}`);
  }

  op<Kind extends OpKind>(
    kind: Kind,
    operands: readonly Operand[],
    attributes?: AttributesOf<Kind>,
  ): ResultOf<Kind, Value> {
    return this.scope.graph.op(kind, operands, attributes, this.label);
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

  integers(name: string): number[] | undefined {
    return this.attribute(name, AttributeType.INTS)?.ints.map(Number);
  }

  /** One of `choices`, of which the first is the default. */
  choice<const Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    const found = this.attribute(name, AttributeType.STRING);
    const text = found ? new TextDecoder().decode(found.s) : choices[0];
    return choices.find((choice) => choice === text) ?? this.refuse(`the ${name} ${describeValue(text)}`);
  }

  tensor(name: string): HostTensor | undefined {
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
    const found = this.proto.attribute.find((attribute) => attribute.name === name);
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
