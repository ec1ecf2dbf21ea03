// The builder. It checks names, types and attributes at once; shapes are checked when they are known.
import {
  checkArrayLength,
  checkChoice,
  checkEngine,
  checkHostTensor,
  checkOptions,
  checkShape,
  type DataType,
  describeValue,
  type Engine,
  type HostTensor,
  InvalidArgumentError,
  MAX_RANK,
  UnimplementedError,
} from '@tsdnn/core';
import { FPMATH_MODES } from '@tsdnn/primitives/lowering';
import type { GraphDescription, Op, TensorInfo, Value } from './description.js';
import { arrayOf, constantNode, copyArray } from './nodes/create.js';
import { isExact, MAX_KNOWN_ELEMENTS } from './nodes/known-values.js';
import { FLOAT_TYPES, isCoded } from './nodes/types.js';
import { attribute, type OpDefinition, type OperandDefinition, TENSOR_TYPES } from './ops/definition.js';
import { type AttributesOf, OPS, type OpKind, opKinds, type ResultOf } from './ops/table.js';
import { Executable } from './run/executable.js';

/** A number or a list of them stands for a constant of the type that the op expects. */
export type Operand = Value | number | readonly number[] | undefined;

export interface CompileOptions {
  /** With `false`, nothing is rewritten or fused, which helps to find a fault. Default: `true`. */
  readonly fuse?: boolean;
  /** With `bf16` or `any`, the f32 factors of contractions may be rounded to bf16, and stored so. Default: `strict`. */
  readonly fpmath?: (typeof FPMATH_MODES)[number];
}

/** Bounds the work that one op can ask for. */
const MAX_OPERANDS = 4096;

export class Graph {
  readonly #values = new Set<Value>();
  readonly #inputs = new Map<string, GraphDescription['inputs'][number]>();
  readonly #constants = new Map<Value, Required<HostTensor>>();
  readonly #ops: Op[] = [];
  readonly #outputs = new Map<string, Value>();

  /** The type is `f32` by default. */
  input(name: string, shape: TensorInfo['shape'], dtype: DataType = 'f32'): Value {
    const argument = `input ${checkName(name, this.#inputs)}`;
    const sizes = [...checkArrayLength(`${argument}.shape`, shape, 0, MAX_RANK)];
    const fixedSizes = sizes.map((size) => (typeof size === 'string' ? 1 : size));
    checkShape(`${argument}.shape`, fixedSizes);
    const value = this.#newValue(checkType(argument, dtype));
    this.#inputs.set(name, { name, dtype, shape: Object.freeze(sizes), value });
    return value;
  }

  /** The data is copied, unless `transfer` promises that nobody will change it. */
  constant(tensor: HostTensor, options: { readonly transfer?: boolean } = {}): Value {
    checkOptions('options', options, ['transfer']);
    const { shape, data, dtype } = checkHostTensor('tensor', tensor);
    const value = this.#newValue(checkType('tensor', dtype));
    // A small constant stays on the host for good, and so must not keep a whole file's buffer alive.
    const isKept = options.transfer === true && data.length > MAX_KNOWN_ELEMENTS;
    this.#constants.set(value, { shape, dtype, data: isKept ? data : copyArray(data, dtype) });
    return value;
  }

  /** Adds an op. `label` is what errors and the list of kernels call it. */
  op<Kind extends OpKind>(
    kind: Kind,
    operands: readonly Operand[],
    attributes?: AttributesOf<Kind>,
    label = `${kind} #${this.#ops.length}`,
  ): ResultOf<Kind, Value> {
    const definition = OPS[checkChoice('kind', kind, opKinds)] as OpDefinition;
    const given: Record<string, unknown> = attributes ?? {};
    checkOptions(label, given, Object.keys(definition.attributes));
    const checked: Record<string, unknown> = {};
    for (const [name, check] of Object.entries(definition.attributes)) {
      checked[name] = check(`${label}: ${name}`, given[name]);
    }
    const { values, dtype } = this.#checkOperands(label, definition, operands);
    const results = Array.from({ length: definition.resultCount?.(checked) ?? 1 }, () =>
      this.#newValue(definition.resultType?.(checked) ?? dtype),
    );
    this.#ops.push({ definition, operands: values, attributes: checked, results, label });
    return (definition.resultCount ? [...results] : results[0]) as ResultOf<Kind, Value>;
  }

  output(name: string, value: Value): void {
    this.#outputs.set(name, this.#checkValue(`output ${checkName(name, this.#outputs)}`, value));
  }

  /** If no input has a size that varies, this also makes the plan. The graph may be changed or dropped afterwards. */
  async compile(engine: Engine, options: CompileOptions = {}): Promise<Executable> {
    checkOptions('options', options, ['fuse', 'fpmath']);
    const fuse = attribute.flag()('options.fuse', options.fuse ?? true);
    const fpmath = checkChoice('options.fpmath', options.fpmath ?? 'strict', FPMATH_MODES);
    if (this.#outputs.size === 0) throw new InvalidArgumentError('graph', 'expected at least one output');
    const description: GraphDescription = {
      inputs: [...this.#inputs.values()],
      constants: new Map(
        Array.from(this.#constants, ([value, { dtype, shape, data }]) => [
          value,
          constantNode(dtype, shape, data, true),
        ]),
      ),
      ops: [...this.#ops],
      outputs: Array.from(this.#outputs, ([name, value]) => ({ name, value })),
    };
    return Executable.create(checkEngine('engine', engine), description, { fuse, fpmath });
  }

  #newValue(dtype: DataType): Value {
    const value = Object.freeze({ dtype });
    this.#values.add(value);
    return value;
  }

  #checkValue(argument: string, value: unknown): Value {
    if (this.#values.has(value as Value)) return value as Value;
    throw new InvalidArgumentError(argument, `expected a value of this graph, got ${describeValue(value)}`);
  }

  #checkOperands(
    label: string,
    { operands: schema, variadic }: OpDefinition,
    operands: readonly Operand[],
  ): { readonly values: (Value | undefined)[]; readonly dtype: DataType } {
    const required = schema.filter((operand) => !operand.optional).length;
    checkArrayLength(`${label}: operands`, operands, required, variadic ? MAX_OPERANDS : schema.length);
    const schemaAt = (at: number): OperandDefinition => schema[Math.min(at, schema.length - 1)];
    const typed = operands.find((operand, at) => !schemaAt(at).ownType && this.#values.has(operand as Value));
    const dtype = (typed as Value | undefined)?.dtype ?? schemaAt(schema.findIndex(({ ownType }) => !ownType)).types[0];
    const isFloat = FLOAT_TYPES.includes(dtype);
    const plainType = isFloat ? 'f32' : dtype;
    const values = Array.from(operands, (operand, at) => {
      const { name, types, ownType, optional } = schemaAt(at);
      const argument = `${label}: ${name}`;
      if (operand === undefined && optional) return undefined;
      const isPlain = typeof operand === 'number' || Array.isArray(operand);
      const value = isPlain
        ? this.#plain(argument, operand, ownType ? types[0] : plainType)
        : this.#checkValue(argument, operand);
      if (!types.includes(value.dtype)) {
        throw new UnimplementedError(`${argument}: expected ${types.join(' or ')}, got ${value.dtype}`);
      }
      if (ownType || value.dtype === dtype || (isFloat && FLOAT_TYPES.includes(value.dtype))) return value;
      throw new InvalidArgumentError(argument, `expected ${dtype} like the other operands, got ${value.dtype}`);
    });
    return { values, dtype };
  }

  #plain(argument: string, operand: number | readonly number[], dtype: DataType): Value {
    if (isCoded(dtype)) throw new InvalidArgumentError(argument, `expected a value of ${dtype}, got plain numbers`);
    const numbers = typeof operand === 'number' ? [operand] : [...operand];
    for (const number of numbers) {
      if (typeof number === 'number' && (dtype === 'f32' || Number.isInteger(number)) && isExact(dtype, number))
        continue;
      throw new InvalidArgumentError(argument, `expected numbers that ${dtype} holds, got ${describeValue(number)}`);
    }
    const shape = typeof operand === 'number' ? [] : [numbers.length];
    return this.constant({ shape, dtype, data: arrayOf(dtype, numbers) });
  }
}

/** Returns the name as messages show it. */
function checkName(name: string, taken: ReadonlyMap<string, unknown>): string {
  if (typeof name === 'string' && !taken.has(name)) return describeValue(name);
  throw new InvalidArgumentError('name', `expected a string that is not yet taken, got ${describeValue(name)}`);
}

function checkType(argument: string, dtype: DataType): DataType {
  if (TENSOR_TYPES.includes(dtype)) return dtype;
  throw new UnimplementedError(`${argument}: graphs take ${TENSOR_TYPES.join(', ')}, not ${describeValue(dtype)}`);
}
