// Builds the copies that run beside a kernel's threads, and the barriers that tell when they have ended.

import { InvalidArgumentError, type TensorMap } from '@tsdnn/core';
import type { CopyHints } from './cooperative-operations.js';
import { BLOCK_THREADS } from './fragments.js';
import type { KernelBuilder } from './kernel-builder.js';
import type { GlobalBuffer, LocalBuffer, Value } from './kernel-function.js';
import { ELEMENT_BYTES } from './operations.js';
import type { Input } from './value-builder.js';

/** Its sizes are constants, or scalar arguments as they are. */
export type TensorDescription = Omit<TensorMap<Input>, 'buffer' | 'elementBytes'>;

/** Places and barriers are what `KernelBuilder.address` gives. */
export class CopyBuilder {
  constructor(private readonly builder: KernelBuilder) {}

  copy(
    target: Value,
    source: Value,
    bytes: number,
    mask: Value = this.builder.constant('bool', 1),
    hints: CopyHints = {},
  ): void {
    this.builder.cooperate('copy', [target, source, mask], bytes, hints);
  }

  commitCopies(): void {
    this.builder.cooperate('commitCopies', []);
  }

  awaitCopies(inFlight = 0): void {
    this.builder.cooperate('awaitCopies', [], inFlight);
  }

  /** Returns the number by which boxes name it. */
  tensorMap(buffer: GlobalBuffer, { offset, sizes, strides, ...boxes }: TensorDescription): number {
    return this.builder.declareTensorMap({
      buffer: buffer.position,
      elementBytes: ELEMENT_BYTES[buffer.element] as TensorMap['elementBytes'],
      offset: sizeOf(offset),
      sizes: sizes.map(sizeOf),
      strides: strides.map(sizeOf),
      ...boxes,
    });
  }

  prefetchTensorMap(map: number): void {
    this.builder.cooperate('prefetchTensorMap', [], map);
  }

  /** Coordinates come innermost first, and may lie outside the tensor. The innermost is a multiple of 16 bytes. */
  loadBox(
    map: number,
    target: Value,
    barrier: Value,
    coordinates: readonly Input[],
    shifts: readonly Input[] = [],
  ): void {
    this.builder.cooperate('loadBox', [target, barrier, ...this.indices([...coordinates, ...shifts])], map);
  }

  /** No coordinate is negative. */
  storeBox(map: number, source: Value, coordinates: readonly Input[]): void {
    this.builder.cooperate('storeBox', [source, ...this.indices(coordinates)], map);
  }

  commitBoxes(): void {
    this.builder.cooperate('commitBoxes', []);
  }

  awaitBoxes(inFlight = 0): void {
    this.builder.cooperate('awaitBoxes', [], inFlight);
  }

  publish(): void {
    this.builder.cooperate('publish', []);
  }

  /** Staged barriers, one for each count of `arrivals`. The first thread sets them up, so a `barrier` must follow. */
  barriers(arrivals: readonly number[]): LocalBuffer {
    const { builder } = this;
    const buffer = builder.local('s64', arrivals.length);
    builder.if(builder.eq(builder.thread(0), 0), () => {
      for (const [at, count] of arrivals.entries()) {
        builder.cooperate('initializeBarrier', [builder.address(buffer, at)], count);
      }
      this.publish();
    });
    return buffer;
  }

  arrive(barrier: Value, announcedBytes: Input = 0): void {
    this.builder.cooperate('arrive', [barrier, ...this.indices([announcedBytes])]);
  }

  /** Parity 0 waits for the end of the first phase. At first, parity 1 does not wait. */
  awaitPhase(barrier: Value, parity: Input): void {
    this.builder.cooperate('awaitPhase', [barrier, ...this.indices([parity])]);
  }

  meet(name: Input, threads: number): void {
    this.builder.cooperate('meet', this.indices([name]), threads);
  }

  signal(name: Input, threads: number): void {
    this.builder.cooperate('signal', this.indices([name]), threads);
  }

  shareUnit(groups: number): void {
    this.builder.cooperate('shareUnit', [], groups);
  }

  /** Each thread starts with an equal share of `GROUP_REGISTERS`, and the group's total must not grow. */
  setRegisters(count: number): void {
    this.builder.cooperate('setRegisters', [], count);
  }

  awaitEarlierLaunches(): void {
    this.builder.cooperate('awaitEarlierLaunches', []);
  }

  /** Branch on this to give subgroups their roles. */
  subgroup(): Value {
    const subgroup = this.builder.cooperate('subgroup', [], 0, undefined, 'index');
    subgroup.minimum = 0;
    subgroup.maximum = Math.ceil(this.builder.groupSize[0] / BLOCK_THREADS) - 1;
    return subgroup;
  }

  /** Boxes start soonest in a branch on this. */
  isLeader(): Value {
    return this.builder.cooperate('isLeader', []);
  }

  private indices(inputs: readonly Input[]): Value[] {
    return inputs.map((input) => this.builder.coerce(input, 'index'));
  }
}

function sizeOf(size: Input): TensorMap['offset'] {
  if (typeof size === 'number') return size;
  if (size.operation === 'scalar') return { scalar: size.immediate };
  if (size.constant !== undefined) return size.constant;
  throw new InvalidArgumentError('size', `expected a constant or a scalar argument, got ${size.operation}`);
}
