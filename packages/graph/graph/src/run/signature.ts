// Checks a run's inputs against the graph's, and finds the sizes that they choose.
import {
  checkHostTensor,
  checkObject,
  checkOwner,
  describeValue,
  type Engine,
  type HostTensor,
  InvalidArgumentError,
  Memory,
  type MemoryDescriptor,
  type Shape,
  UnimplementedError,
} from '@tsdnn/core';
import { denseLayout } from '@tsdnn/primitives/lowering';
import type { Ports, TensorInfo } from '../description.js';
import { sameLayout } from '../nodes/coordinates.js';
import { copyArray } from '../nodes/create.js';
import { MAX_KNOWN_ELEMENTS } from '../nodes/known-values.js';

/** By name. */
export type Inputs = Readonly<Record<string, HostTensor | Memory>>;

/** All that decides which plan a run needs. */
export interface Request {
  /** By symbol. */
  readonly sizes: readonly number[];
  /** By slot: copies of the inputs whose elements decide a shape, such as a reshape's. Plans hold them as constants. */
  readonly fixed: readonly (HostTensor | undefined)[];
  /** Equal if `fixed` is. */
  readonly fixedKey: string;
}

export interface CheckedInputs extends Request {
  /** By slot. */
  readonly tensors: readonly (HostTensor | Memory)[];
}

interface Slot extends TensorInfo {
  /** As messages name it. */
  readonly argument: string;
  readonly decidesShapes: boolean;
}

/** Callers pass the same memories again and again. */
const rowMajor = new WeakSet<MemoryDescriptor>();

function isRowMajor(descriptor: MemoryDescriptor): boolean {
  if (rowMajor.has(descriptor)) return true;
  const { blocks, dtype, shape } = descriptor;
  if (blocks.length === 0 && sameLayout(descriptor, denseLayout(dtype, shape))) rowMajor.add(descriptor);
  return rowMajor.has(descriptor);
}

export class Signature {
  /** The number of each named size. */
  readonly symbols = new Map<string, number>();
  readonly slots: readonly Slot[];

  constructor(
    private readonly engine: Engine,
    { inputs }: Ports,
  ) {
    this.slots = inputs.map((input) => ({ ...input, argument: `input ${describeValue(input.name)}` }));
    for (const size of this.slots.flatMap(({ shape }) => shape)) {
      if (typeof size === 'string' && !this.symbols.has(size)) this.symbols.set(size, this.symbols.size);
    }
  }

  check(inputs: Inputs): CheckedInputs {
    const names = Object.keys(checkObject('inputs', inputs, 'an object with a tensor for each input'));
    if (names.length !== this.slots.length || !this.slots.every(({ name }) => Object.hasOwn(inputs, name))) {
      throw this.explainNames(names);
    }
    const sizes = new Array<number>(this.symbols.size);
    const fixed: HostTensor[] = [];
    let fixedKey = '';
    const tensors = this.slots.map((slot, at) => {
      const given = inputs[slot.name];
      const tensor =
        given instanceof Memory ? this.checkMemory(slot, given) : checkHostTensor(slot.argument, given, slot.dtype);
      this.checkShape(slot, tensor instanceof Memory ? tensor.descriptor.shape : tensor.shape, sizes);
      if (!slot.decidesShapes) return tensor;
      if (tensor instanceof Memory || tensor.data.length > MAX_KNOWN_ELEMENTS) {
        throw new UnimplementedError(
          `${slot.argument} decides a shape by its elements, so it must be a host tensor of at most ${MAX_KNOWN_ELEMENTS}`,
        );
      }
      const data = copyArray(tensor.data, slot.dtype);
      fixed[at] = { shape: tensor.shape, data };
      fixedKey += `${tensor.shape}:${new Uint8Array(data.buffer)};`;
      return tensor;
    });
    return { tensors, sizes, fixed, fixedKey };
  }

  private explainNames(names: readonly string[]): InvalidArgumentError {
    const expected = this.slots.map(({ name }) => describeValue(name)).join(', ') || 'none';
    const unknown = names.find((name) => !this.slots.some((slot) => slot.name === name));
    if (unknown !== undefined) {
      return new InvalidArgumentError(`input ${describeValue(unknown)}`, `is unknown; the inputs are ${expected}`);
    }
    const { argument, dtype, shape } = this.slots.find(({ name }) => !names.includes(name)) as Slot;
    return new InvalidArgumentError(argument, `is missing; expected ${dtype} data of shape ${showShape(shape)}`);
  }

  private checkMemory({ argument, dtype }: Slot, memory: Memory): Memory {
    checkOwner(argument, memory, this.engine);
    const { descriptor } = memory;
    if (descriptor.dtype === dtype && isRowMajor(descriptor)) return memory;
    throw new InvalidArgumentError(argument, `expected dense, row-major ${dtype} memory, got ${descriptor}`);
  }

  /** Fills in the `sizes` that the slot is the first to name. */
  private checkShape({ argument, shape }: Slot, given: Shape, sizes: number[]): void {
    const refuse = (reason = ''): never => {
      throw new InvalidArgumentError(
        argument,
        `expected the shape ${showShape(shape)}${reason}, got ${showShape(given)}`,
      );
    };
    if (given.length !== shape.length) refuse();
    for (const [axis, size] of shape.entries()) {
      if (typeof size === 'number') {
        if (size !== given[axis]) refuse();
        continue;
      }
      const id = this.symbols.get(size) as number;
      sizes[id] ??= given[axis];
      if (sizes[id] !== given[axis]) refuse(`, where ${size} is already ${sizes[id]}`);
    }
  }
}

/** Names would run into the x of the usual form. */
function showShape(shape: TensorInfo['shape']): string {
  return `[${shape.join(', ')}]`;
}
