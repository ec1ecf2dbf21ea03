// The builder. It checks names, types and attributes at once; shapes are checked when they are known.
import {
  byteLengthOf,
  checkArrayLength,
  checkChoice,
  checkEngine,
  checkHostTensor,
  checkOptions,
  checkShape,
  type DataType,
  describeValue,
  type Engine,
  elementCount,
  type HostTensor,
  InvalidArgumentError,
  MAX_RANK,
  UnimplementedError,
} from '@tsdnn/core';
import { FPMATH_MODES, type FpmathMode } from '@tsdnn/primitives/lowering';
import { constantsOf, type GraphOrigin, type GraphOutline } from './compile/outline.js';
import type { Settings } from './compile/pipeline.js';
import { prepareGraph } from './compile/prepare-graph.js';
import {
  ancestorsOf,
  type Block,
  type Control,
  type GraphDescription,
  type Op,
  type TensorInfo,
  type Value,
} from './description.js';
import { arrayOf, constantNode, copyArray, isLarge, largeConstantNode } from './nodes/create.js';
import { isExact, MAX_KNOWN_ELEMENTS } from './nodes/known-values.js';
import type { LargeTensor } from './nodes/node.js';
import { FLOAT_TYPES, isCoded } from './nodes/types.js';
import { branchOp, type ControlOp, loopOp } from './ops/control.js';
import {
  attribute,
  checkAttributes,
  type OpDefinition,
  type OperandDefinition,
  TENSOR_TYPES,
} from './ops/definition.js';
import { type AttributesOf, OPS, type OpKind, opKinds, type ResultOf } from './ops/table.js';
import { Executable } from './run/executable.js';
import { LateSource } from './run/graph-source.js';
import { type CompiledGraph, compileGraph } from './stages/staged-executable.js';

/** A number or a list of them stands for a constant of the type that the op expects. */
export type Operand = Value | number | readonly number[] | undefined;

export interface CompileOptions {
  /** Whether sizes change with every run, as lengths of text do. Plans then serve classes of sizes on every engine. */
  readonly varyingSizes?: boolean;
  /** With `false`, nothing is rewritten or fused, which helps to find a fault. Default: `true`. */
  readonly fuse?: boolean;
  /** What the f32 factors of matmuls and convolutions may be rounded to, and stored in. Default: `strict`. */
  readonly fpmath?: FpmathMode;
}

/** Bounds the work that one op can ask for. */
const MAX_OPERANDS = 4096;

export class Graph {
  readonly #values = new Set<Value>();
  readonly #inputs = new Map<string, GraphDescription['inputs'][number]>();
  readonly #constants = new Map<Value, Required<HostTensor> | LargeTensor>();
  readonly #ops: Op[] = [];
  /** The ops of the blocks that are being built, from the outermost. */
  readonly #blocks: Op[][] = [];
  /** The results that follow from constants alone. */
  readonly #fixed = new Set<Value>();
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

  /** For importers, with `@tsdnn/graph/lowering`: a constant that is read only when a plan needs it. */
  largeConstant({ dtype, shape, contents }: LargeTensor): Value {
    const sizes = checkShape('tensor.shape', shape);
    const value = this.#newValue(checkType('tensor', dtype));
    const byteLength = byteLengthOf(dtype, elementCount(sizes));
    if (!isLarge(dtype, sizes) || !('read' in contents || contents.length === byteLength)) {
      throw new InvalidArgumentError('tensor', `expected over ${MAX_KNOWN_ELEMENTS} elements, and all their bytes`);
    }
    this.#constants.set(value, { dtype, shape: sizes, contents });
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
    const checked = checkAttributes(label, definition, attributes ?? {});
    const { values, dtype } = this.#checkOperands(label, definition, operands);
    const results = Array.from({ length: definition.resultCount?.(checked) ?? 1 }, () =>
      this.#newValue(definition.resultType?.(checked) ?? dtype),
    );
    this.#add({ definition, operands: values, attributes: checked, results, label });
    return (definition.resultCount ? [...results] : results[0]) as ResultOf<Kind, Value>;
  }

  /** Adds an op without attributes that is defined outside this package, with `@tsdnn/graph/lowering`. */
  custom(definition: OpDefinition, operands: readonly Operand[], types: readonly DataType[], label: string): Value[] {
    return this.#addTyped({ definition, operands, resultTypes: types }, label);
  }

  /** The results of the ops that `then` or `otherwise` adds, by a condition of one element. They may differ in shape. */
  branch(
    condition: Value,
    then: () => readonly Value[],
    otherwise: () => readonly Value[],
    label = `branch #${this.#ops.length}`,
  ): Value[] {
    return this.#addTyped(branchOp(label, condition, this.#block([], then), this.#block([], otherwise)), label);
  }

  /**
   * Runs the ops that `body` adds at most `count` times, while the condition holds. The body gets the iteration's
   * number, the condition and the state. It gives the next condition and state, and then any slices. The results are
   * the last state, and each slice's values stacked along a new first axis.
   */
  loop(
    [count, condition, ...state]: readonly Value[],
    body: (parameters: readonly Value[]) => readonly Value[],
    label = `loop #${this.#ops.length}`,
  ): Value[] {
    const initial = [count, condition, ...state].map((value) => this.#checkValue(`${label}: operands`, value));
    return this.#addTyped(loopOp(label, initial, this.#block(initial, body)), label);
  }

  output(name: string, value: Value): void {
    this.#outputs.set(name, this.#checkValue(`output ${checkName(name, this.#outputs)}`, value));
  }

  /**
   * If no input has a size that varies, this also makes the plan. The graph may be changed or dropped afterwards.
   * An importer that gives an `origin` has the plans kept on disk.
   */
  async compile(engine: Engine, options: CompileOptions = {}, origin?: GraphOrigin): Promise<CompiledGraph> {
    const settings = checkSettings(options, origin);
    const description = this.#describe();
    return compileGraph(checkEngine('engine', engine), description, settings, origin);
  }

  /** For importers: what `compile` gave when it passed `outline` to the same origin. `build` makes that graph again. */
  static async restore(
    engine: Engine,
    options: CompileOptions,
    origin: GraphOrigin,
    outline: GraphOutline,
    build: () => Promise<Graph>,
  ): Promise<CompiledGraph> {
    const settings = checkSettings(options, origin);
    const prepare = async (): Promise<GraphDescription> => prepareGraph(engine, (await build()).#describe(), settings);
    return Executable.start(engine, outline, new LateSource(constantsOf(outline, origin), prepare), settings);
  }

  #describe(): GraphDescription {
    if (this.#outputs.size === 0) throw new InvalidArgumentError('graph', 'expected at least one output');
    return {
      inputs: [...this.#inputs.values()],
      constants: new Map(
        Array.from(this.#constants, ([value, tensor]) => [
          value,
          'data' in tensor ? constantNode(tensor.dtype, tensor.shape, tensor.data, true) : largeConstantNode(tensor),
        ]),
      ),
      ops: [...this.#ops],
      outputs: Array.from(this.#outputs, ([name, value]) => ({ name, value })),
    };
  }

  #addTyped(
    op: Omit<ControlOp, 'control' | 'operands'> & { operands: readonly Operand[]; control?: Control },
    label: string,
  ): Value[] {
    const { definition, control } = op;
    const { values } = this.#checkOperands(label, definition, op.operands);
    const results = op.resultTypes.map((dtype) => this.#newValue(checkType(label, dtype)));
    this.#add({ definition, operands: values, attributes: {}, results, label, control });
    return [...results];
  }

  /** An op on constants alone belongs to no block, so that it runs only once. */
  #add(op: Op): void {
    const isFixed =
      !op.control && op.operands.every((value) => !value || this.#constants.has(value) || this.#fixed.has(value));
    if (isFixed) for (const result of op.results) this.#fixed.add(result);
    ((!isFixed && this.#blocks.at(-1)) || this.#ops).push(op);
  }

  /** Its parameters have the types of `like`. Its values end with it. */
  #block(like: readonly Value[], build: (parameters: readonly Value[]) => readonly Value[]): Block {
    const parameters = like.map(({ dtype }) => this.#newValue(dtype));
    const ops: Op[] = [];
    this.#blocks.push(ops);
    try {
      const results = build([...parameters]).map((result) => this.#checkValue('results', result));
      const own = new Set([...parameters, ...ops.flatMap((op) => op.results)]);
      const live = ancestorsOf(ops, results);
      const captures = [...live].filter((value) => !own.has(value));
      return { parameters, captures, ops: ops.filter((op) => op.results.some((result) => live.has(result))), results };
    } finally {
      this.#blocks.pop();
      for (const value of [...parameters, ...ops.flatMap((op) => op.results)]) this.#values.delete(value);
    }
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
    const dtype = (typed as Value | undefined)?.dtype ?? (schema.find(({ ownType }) => !ownType) ?? schema[0]).types[0];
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

function checkSettings(options: CompileOptions, origin: GraphOrigin | undefined): Settings {
  checkOptions('options', options, ['fuse', 'varyingSizes', 'fpmath']);
  const settings = {
    fuse: attribute.flag()('options.fuse', options.fuse ?? true),
    varyingSizes: attribute.flag()('options.varyingSizes', options.varyingSizes),
    fpmath: checkChoice('options.fpmath', options.fpmath ?? 'strict', FPMATH_MODES),
  };
  return { ...settings, cache: origin?.cache.within(JSON.stringify(settings)) };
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
