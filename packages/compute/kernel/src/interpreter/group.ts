// The state that the steps of one launch share. The threads of a group run in step: each instruction is carried out
// for all of them before the next. Races are found by recording accesses, so no other order needs to be tried.
import { DeviceError } from '@tsdnn/core';
import type { KernelFunction, Value } from '../ir/kernel-function.js';
import type { ScalarType } from '../ir/operations.js';
import { printInstruction } from '../ir/print-kernel.js';
import type { Rest } from './waiting.js';

export type Check =
  | 'out-of-bounds'
  | 'misaligned'
  | 'uninitialized'
  | 'race'
  | 'aliasing'
  | 'divergent-barrier'
  | 'out-of-range'
  | 'bad-division';

/** A kernel broke a rule of the IR. On a real device its result would be undefined. */
export class KernelFaultError extends DeviceError {
  override readonly name: string = 'KernelFaultError';
  constructor(
    readonly check: Check,
    message: string,
  ) {
    super(message);
  }
}

/** The numbers of the threads that reach an instruction, in ascending order. It is never empty. */
export type Threads = readonly number[];

/** One instruction, ready to run. */
export type Step = (threads: Threads) => Rest;

/** A typed array of any kind. Those of `s64` hold `bigint`. */
export interface Cells<Cell = number | bigint> {
  [position: number]: Cell;
}

/** A value in all threads. Lane `l` of thread `t` is at `t * lanes + l`. */
export interface Register {
  readonly values: Cells;
  /** The same memory, with `f32` seen as integers, since a pass through JavaScript would change a NaN's bits. */
  readonly bits: Cells;
}

const ARRAY_TYPES = {
  bool: Int32Array,
  index: Float64Array,
  s32: Int32Array,
  s64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
} as const satisfies Record<ScalarType, unknown>;

export class Group {
  readonly size: number;
  /** Of the group that is running, counted along x first. */
  number = 0;
  private readonly registers = new Map<Value, Register>();

  constructor(
    readonly kernel: KernelFunction,
    readonly scalars: readonly number[],
    readonly counts: readonly number[],
  ) {
    const [x, y, z] = kernel.signature.groupSize;
    this.size = x * y * z;
  }

  register(value: Value): Register {
    const register = this.registers.get(value) ?? this.createRegister(value);
    this.registers.set(value, register);
    return register;
  }

  /** The register of a value that is no `s64`. */
  numbers(value: Value): Cells<number> {
    return this.register(value).values as Cells<number>;
  }

  /** Tells a thread of this group from all others of the launch. It is never 0. */
  identify(thread: number): number {
    return this.number * this.size + thread + 1;
  }

  describe(identity: number): string {
    const group = coordinates(Math.floor((identity - 1) / this.size), this.counts);
    const thread = coordinates((identity - 1) % this.size, this.kernel.signature.groupSize);
    return `group (${group.join(', ')}), thread (${thread.join(', ')})`;
  }

  fail(check: Check, instruction: Value, thread: number, problem: string): never {
    const where = `at "${printInstruction(instruction)}" in ${this.describe(this.identify(thread))}`;
    throw new KernelFaultError(check, `kernel ${this.kernel.signature.name}: ${problem}, ${where}`);
  }

  private createRegister({ type, lanes, constant }: Value): Register {
    const values = new ARRAY_TYPES[type](this.size * lanes);
    if (constant !== undefined) {
      if (values instanceof BigInt64Array) values.fill(BigInt(constant));
      else values.fill(constant);
    }
    return { values, bits: type === 'f32' ? new Int32Array(values.buffer) : values };
  }
}

export function coordinates(number: number, [width, height]: readonly number[]): [number, number, number] {
  return [number % width, Math.floor(number / width) % height, Math.floor(number / (width * height))];
}
