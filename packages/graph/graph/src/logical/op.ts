// One op of a logical graph, checked against its record.
import { checkArrayLength, checkInteger, checkOptions, describeValue, InvalidArgumentError } from '@tsdnn/core';
import type { Port } from './ops/record.js';
import { checkKind, type LogicalAttributes, type LogicalOpKind, recordOf } from './ops/table.js';
import { checkTensor, type LogicalTensor, type LogicalTensorOptions } from './tensor.js';

/** Bounds the work that one op can ask for. */
const MAX_PORTS = 4096;

export interface LogicalOpOptions<Kind extends LogicalOpKind = LogicalOpKind> {
  readonly id: number;
  readonly kind: Kind;
  /** For errors and lists of kernels. */
  readonly name?: string;
  readonly attributes?: Partial<LogicalAttributes<Kind>>;
  readonly inputs: readonly LogicalTensorOptions[];
  readonly outputs: readonly LogicalTensorOptions[];
}

export interface LogicalOp {
  readonly id: number;
  readonly kind: LogicalOpKind;
  readonly name: string;
  /** With their defaults filled in. */
  readonly attributes: Readonly<Record<string, unknown>>;
  readonly inputs: readonly LogicalTensor[];
  readonly outputs: readonly LogicalTensor[];
}

export function labelOf({ id, kind, name }: Pick<LogicalOp, 'id' | 'name'> & { readonly kind: string }): string {
  return `${kind} #${id}${name ? ` ${describeValue(name)}` : ''}`;
}

function checkPorts(
  argument: string,
  given: readonly LogicalTensorOptions[],
  ports: readonly Port[],
  isVariadic: boolean,
): readonly LogicalTensor[] {
  const required = ports.filter((port) => !port.optional).length;
  checkArrayLength(argument, given, required, isVariadic ? MAX_PORTS : ports.length);
  return Object.freeze(Array.from(given, (tensor, at) => checkTensor(`${argument}[${at}]`, tensor)));
}

export function checkOp(given: LogicalOp | LogicalOpOptions): LogicalOp {
  checkOptions('op', given, ['id', 'kind', 'name', 'attributes', 'inputs', 'outputs']);
  const { name = '' } = given;
  const id = checkInteger('op.id', given.id);
  const kind = checkKind(`op #${id}: kind`, given.kind);
  if (typeof name !== 'string') {
    throw new InvalidArgumentError(`op #${id}: name`, `expected a string, got ${describeValue(name)}`);
  }
  const label = labelOf({ id, kind, name });
  const record = recordOf(kind);
  const values: Readonly<Record<string, unknown>> = given.attributes ?? {};
  checkOptions(`${label}: attributes`, values, Object.keys(record.attributes));
  const attributes = Object.entries(record.attributes).map(([key, { check }]) => [
    key,
    Object.freeze(check(`${label}: ${key}`, values[key])),
  ]);
  return Object.freeze({
    id,
    kind,
    name,
    attributes: Object.freeze(Object.fromEntries(attributes)),
    inputs: checkPorts(`${label}: inputs`, given.inputs, record.inputs, record.variadic !== undefined),
    outputs: checkPorts(`${label}: outputs`, given.outputs, record.outputs, record.variadic === 'both'),
  });
}

/** Why the op is left to the caller, if it is. */
export function whyUnsupported(op: LogicalOp): string | undefined {
  const record = recordOf(op.kind);
  if (!record.lower) return `${labelOf(op)} stands for an op of the caller's`;
  for (const side of ['inputs', 'outputs'] as const) {
    for (const [at, { dtype }] of op[side].entries()) {
      const { name, types } = record[side][Math.min(at, record[side].length - 1)];
      if (types.length === 0) return `${labelOf(op)} takes ${name} only as an attribute`;
      if (!types.includes(dtype)) return `${labelOf(op)} takes ${name} as ${types.join(', ')}, not ${dtype}`;
    }
  }
  return undefined;
}
