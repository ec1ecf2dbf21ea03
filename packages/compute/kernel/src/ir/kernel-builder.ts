// Builds a kernel from TypeScript: arguments, memory and control flow, on top of the arithmetic.
import { InvalidArgumentError, type KernelSignature, type TensorMap } from '@tsdnn/core';
import { constantTermOf, varyingPartOf } from '../passes/fold-constants.js';
import { PASSES, type Pass } from '../passes/optimize.js';
import { chooseIndexBits } from '../passes/ranges.js';
import type { CooperativeOperation, Detail } from './cooperative-operations.js';
import type { Block, GlobalBuffer, KernelBuffer, KernelFunction, LocalBuffer, Value } from './kernel-function.js';
import { ELEMENT_BYTES, type ElementType, loadedType, type Operation, type ScalarType } from './operations.js';
import { type Input, ValueBuilder } from './value-builder.js';

/** A cache line, so that no vector access to local memory straddles two. */
const LOCAL_ALIGNMENT = 64;

const IDENTIFIER = /^[a-z][a-z0-9_]{0,127}$/;

export interface AccessOptions {
  /** Default: 1. A store takes the lanes of its value. */
  readonly lanes?: number;
  /** Elements added to the index. */
  readonly offset?: number;
  readonly mask?: Value;
}

export class KernelBuilder extends ValueBuilder {
  /** Arguments and positions, which are usable anywhere. */
  private readonly entry: Block = [];
  private readonly buffers: GlobalBuffer[] = [];
  private readonly locals: LocalBuffer[] = [];
  private readonly tensorMaps: TensorMap[] = [];
  private scalars = 0;
  private localMemoryBytes = 0;

  constructor(
    private readonly name: string,
    readonly groupSize: KernelSignature['groupSize'] = [1, 1, 1],
    features: readonly string[] = [],
  ) {
    super(features);
    if (!IDENTIFIER.test(name)) throw new InvalidArgumentError('name', 'expected a lower-case identifier');
  }

  /** Declares the next buffer argument. */
  buffer(element: ElementType, access: 'read' | 'write'): GlobalBuffer {
    const position = this.buffers.length;
    this.buffers.push({ space: 'global', element, position, writable: access === 'write', isStreamed: false });
    return this.buffers[position];
  }

  local(element: ElementType, length: number, alignment: number = LOCAL_ALIGNMENT): LocalBuffer {
    const position = this.locals.length;
    this.localMemoryBytes = Math.ceil(this.localMemoryBytes / alignment) * alignment;
    this.locals.push({ space: 'local', element, position, length, byteOffset: this.localMemoryBytes });
    this.localMemoryBytes += Math.ceil((length * ELEMENT_BYTES[element]) / LOCAL_ALIGNMENT) * LOCAL_ALIGNMENT;
    return this.locals[position];
  }

  /** Declares the next scalar argument. The kernel is valid only for values within the bounds. */
  scalar(minimum: number = -Infinity, maximum: number = Infinity): Value {
    return this.parameter('scalar', this.scalars++, minimum, maximum);
  }

  /** The group's position along `axis`, for launches of at most `count` groups along it. */
  group(axis: number, count: number = Infinity): Value {
    return this.parameter('group', axis, 0, count - 1);
  }

  thread(axis: number): Value {
    return this.parameter('thread', axis, 0, this.groupSize[axis] - 1);
  }

  load(buffer: KernelBuffer, index: Input, options: AccessOptions = {}): Value {
    return this.access('load', buffer, index, options.lanes ?? 1, undefined, options);
  }

  loadWord(buffer: KernelBuffer, index: Input, mask?: Value): Value {
    return this.access('loadWord', buffer, index, 1, undefined, { mask });
  }

  gather(buffer: KernelBuffer, index: Input, offsets: Value, options: AccessOptions = {}): Value {
    return this.access('gather', buffer, index, offsets.lanes, this.coerce(offsets, 's32', offsets.lanes), options);
  }

  store(buffer: KernelBuffer, index: Input, value: Input, options: AccessOptions = {}): void {
    if (buffer.space === 'global' && !buffer.writable) throw new InvalidArgumentError('buffer', 'is read-only');
    const lanes = options.lanes ?? (typeof value === 'number' ? 1 : value.lanes);
    this.access('store', buffer, index, lanes, this.coerce(value, loadedType(buffer.element), lanes), options);
  }

  prefetch(buffer: KernelBuffer, index: Input, offset = 0, level: 1 | 2 = 2): void {
    this.access('prefetch', buffer, index, 1, this.constant('index', level), { offset });
  }

  variable(initial: Value): Value {
    return this.append('variable', initial.type, initial.lanes, [initial]);
  }

  read(variable: Value): Value {
    return this.append('read', variable.type, variable.lanes, [variable]);
  }

  write(variable: Value, value: Input): void {
    this.append('write', variable.type, variable.lanes, [variable, this.coerce(value, variable.type, variable.lanes)]);
  }

  /** `body` is called at most once: not for a loop that never runs, and inline for one that runs exactly once. */
  loop(start: Input, end: Input, step: number, body: (counter: Value) => void): void {
    if (!Number.isInteger(step) || step < 1) throw new InvalidArgumentError('step', 'expected a positive integer');
    const first = this.coerce(start, 'index');
    const limit = this.coerce(end, 'index');
    if (first.minimum >= limit.maximum) return;
    if (limit.maximum <= first.minimum + step) {
      this.if(this.lt(first, limit), () => body(first));
      return;
    }
    const loop = this.append('loop', 'index', 1, [first, limit], step);
    loop.body = this.nested(() => body(loop));
  }

  /** With a constant condition, only the branch that is taken is called. */
  if(condition: Value, then: () => void, otherwise?: () => void): void {
    if (condition.constant !== undefined) {
      (condition.constant ? then : otherwise)?.();
      return;
    }
    const branch = this.append('if', 'bool', 1, [this.coerce(condition, 'bool')]);
    branch.body = this.nested(then);
    if (otherwise) branch.otherwise = this.nested(otherwise);
  }

  /**
   * Builds `parts`, and takes their instructions in turns, so that a processor finds independent work near each long
   * wait. They have no loops or branches, and none touches memory that another writes.
   */
  interleave(parts: readonly (() => void)[]): void {
    const queues = parts.map((part) => this.nested(part).reverse());
    const waiting = new Set(queues.flat());
    while (waiting.size > 0) {
      for (const queue of queues) {
        const next = queue.at(-1);
        // A part may use what an earlier one has built.
        if (!next || next.operands.some((operand) => waiting.has(operand))) continue;
        this.block.push(next);
        waiting.delete(next);
        queue.pop();
      }
    }
  }

  swapThreads(value: Value, distance: number): Value {
    return this.append('swapThreads', value.type, value.lanes, [value], distance);
  }

  barrier(): void {
    this.append('barrier', 'bool', 1, []);
  }

  /** A place in a buffer, as cooperative operations take it. */
  address(buffer: KernelBuffer, index: Input): Value {
    const position = this.coerce(index, 'index');
    const operands = [varyingPartOf(position) ?? this.constant('index', 0)];
    const address = this.append('address', 'index', 1, operands, constantTermOf(position));
    address.buffer = buffer;
    return address;
  }

  /** For `MatrixBuilder` and `CopyBuilder`, which say what each operation takes. */
  cooperate(
    operation: CooperativeOperation,
    operands: Value[],
    immediate = 0,
    detail?: Detail,
    type: ScalarType = 'bool',
  ): Value {
    const instruction = this.append(operation, type, 1, operands, immediate);
    instruction.detail = detail;
    return instruction;
  }

  /** Returns its position in the signature. */
  declareTensorMap(map: TensorMap): number {
    return this.tensorMaps.push(map) - 1;
  }

  /** Ends the kernel and runs the passes over it. */
  finish(passes: readonly Pass[] = PASSES): KernelFunction {
    const { name, groupSize, buffers, locals, scalars, localMemoryBytes, valueCount } = this;
    const body = passes.reduce((block, pass) => pass(block, valueCount), [...this.entry, ...this.block]);
    const accesses = buffers.map((buffer) => (buffer.writable ? 'write' : 'read'));
    const signature: KernelSignature = {
      name,
      buffers: accesses,
      scalars,
      groupSize,
      localMemoryBytes,
      ...(this.tensorMaps.length > 0 && { tensorMaps: this.tensorMaps }),
    };
    return { signature, buffers, locals, body, valueCount, indexBits: chooseIndexBits(body) };
  }

  private parameter(operation: Operation, immediate: number, minimum: number, maximum: number): Value {
    if (minimum >= maximum) return this.constant('index', minimum);
    const value = this.create(operation, 'index', 1, [], immediate);
    value.minimum = minimum;
    value.maximum = maximum;
    this.entry.push(value);
    return value;
  }

  private access(
    operation: Operation,
    buffer: KernelBuffer,
    index: Input,
    lanes: number,
    data: Value | undefined,
    { offset = 0, mask }: AccessOptions,
  ): Value {
    const type = loadedType(buffer.element);
    if (mask?.constant === 0) return this.constant(type, 0, lanes);
    const position = this.coerce(index, 'index');
    const varying = varyingPartOf(position) ?? this.constant('index', 0);
    const operands = data ? [varying, data] : [varying];
    if (mask && mask.constant === undefined) operands.push(this.coerce(mask, 'bool', mask.lanes === 1 ? 1 : lanes));
    const access = this.append(operation, type, lanes, operands, constantTermOf(position) + offset);
    access.buffer = buffer;
    return access;
  }

  private nested(build: () => void): Block {
    const outer = this.block;
    const inner: Block = [];
    this.block = inner;
    build();
    this.block = outer;
    return inner;
  }
}
