// What ties a problem to the kernel that is being built for it: buffers, run-time sizes and the launch.
import type { Capabilities, KernelSignature } from '@tsdnn/core';
import {
  ELEMENT_BYTES,
  type ElementType,
  type Generated,
  type GlobalBuffer,
  type KernelBuffer,
  KernelBuilder,
  type KernelFunction,
  OPTIONAL_FEATURES,
  type ScalarType,
  type Value,
} from '@tsdnn/kernel/lean';
import { type Expression, elementTypeOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { keyOf } from '../problem/key.js';
import type { Linear } from '../problem/linear.js';
import { accessesOf, type BufferUse, type Work } from '../problem/pipeline.js';
import type { ProgramBuffer } from '../problem/view.js';

/** A launch too long for one axis is folded into rows of at most this many groups. Only the last is partly idle. */
const LONGEST_FOLDED_ROW = 4096;

export interface LaunchDetails {
  readonly name: string;
  readonly groups: readonly Extent[];
  /** The scalar arguments. `fault` stands for the number that the kernel reports on a bad index. */
  readonly scalars: readonly (Extent | 'fault')[];
  /** Whether the kernel takes the status word, after the buffers of the problem's key. */
  readonly reportsFaults: boolean;
}

/** Gives the context in which to build a problem, once its schedule has chosen the variant that `name` tells. */
export type ContextOpener = (name: string) => KernelContext;

/**
 * The passes run when the kernel is first asked for, so that the event loop may turn before them. V8 would put the
 * getter of an object literal in its old generation, which would keep all of the IR until a full collection.
 */
class BuiltKernel implements Generated<LaunchDetails> {
  private finished: KernelFunction | undefined;

  constructor(
    private readonly builder: KernelBuilder,
    readonly details: LaunchDetails,
  ) {}

  get kernel(): KernelFunction {
    this.finished ??= this.builder.finish();
    return this.finished;
  }
}

export class KernelContext {
  readonly builder: KernelBuilder;
  /** What expressions of the type `f32` are computed in. */
  readonly float: 'f32' | 'f64';
  private readonly buffers = new Map<ProgramBuffer, KernelBuffer>();
  private readonly sizes = new Map<string, Value>();
  private readonly scalars: (Extent | 'fault')[] = [];
  private status: { readonly buffer: GlobalBuffer; readonly code: Value } | undefined;
  private groups: Extent[] = [1];

  /** `name` tells the family and the variant of its schedule. */
  constructor(
    work: Work,
    readonly capabilities: Capabilities,
    private readonly name: string,
    groupSize?: KernelSignature['groupSize'],
  ) {
    this.builder = new KernelBuilder(name, groupSize, capabilities.features);
    const { targets, sources } = accessesOf(work);
    const accesses = [...targets, ...sources];
    this.float = accesses.some(({ dtype }) => dtype === 'f64') ? 'f64' : 'f32';
    for (const buffer of keyOf(work).buffers) {
      const access = accesses.find((candidate) => candidate.buffer === buffer) as BufferUse;
      this.buffers.set(
        buffer,
        this.builder.buffer(this.elementOf(access), targets.includes(access) ? 'write' : 'read'),
      );
    }
  }

  buffer(access: BufferUse): KernelBuffer {
    const { buffer } = access;
    let declared = this.buffers.get(buffer);
    if (!declared) {
      const element = this.elementOf(access);
      declared = this.builder.local(element, extent.range(buffer.byteLength)[1] / ELEMENT_BYTES[element]);
      this.buffers.set(buffer, declared);
    }
    return declared;
  }

  typeOf({ type }: Expression): ScalarType {
    return type === 'f32' ? this.float : type;
  }

  /** A symbolic extent becomes an argument, which the host works out for each run. */
  extent(size: Extent): Value {
    if (typeof size === 'number') return this.builder.constant('index', size);
    let value = this.sizes.get(size.key);
    if (!value) {
      value = this.builder.scalar(...extent.range(size));
      this.scalars.push(size);
      this.sizes.set(size.key, value);
    }
    return value;
  }

  /** The value of `linear` at the given coordinates. Outer axes are summed first, so that their part hoists. */
  linear({ offset, coefficients }: Linear, coordinates: readonly Value[]): Value {
    const { builder } = this;
    let sum = this.extent(offset);
    for (let axis = 0; axis < coefficients.length; axis++) {
      if (coefficients[axis] === 0 || coordinates[axis].constant === 0) continue;
      sum = builder.add(sum, builder.mul(coordinates[axis], this.extent(coefficients[axis])));
    }
    return sum;
  }

  /** Splits `flat`, which is below the product of `sizes`, into a coordinate for each. The last varies fastest. */
  unflatten(flat: Value, sizes: readonly Extent[]): Value[] {
    const { builder } = this;
    const coordinates = new Array<Value>(sizes.length);
    let rest = flat;
    for (let at = sizes.length - 1; at >= 0; at--) {
      const size = builder.max(this.extent(sizes[at]), 1);
      coordinates[at] = at === 0 ? builder.min(rest, builder.sub(size, 1)) : builder.rem(rest, size);
      rest = builder.div(rest, size);
    }
    return coordinates;
  }

  /** Launches `count` groups, and builds `body` with the number of the group. Call it once. */
  forEachGroup(count: Extent, body: (group: Value) => void): void {
    const { builder } = this;
    const [, most] = extent.range(count);
    const [longest] = this.capabilities.maxGroups;
    // A CPU pays for each idle group of a folded launch. No real size reaches its limit, which each run checks.
    if (most <= longest || (this.capabilities.schedule === 'vector' && typeof count !== 'number')) {
      this.groups = [count];
      body(builder.group(0, Math.min(most, longest)));
      return;
    }
    const length = Math.min(LONGEST_FOLDED_ROW, Math.ceil(most / this.capabilities.maxGroups[1]));
    this.groups = [length, extent.ceilDivide(count, length)];
    const row = builder.group(1, Math.ceil(most / length));
    const group = builder.add(builder.mul(row, length), builder.group(0, length));
    builder.if(builder.lt(group, this.extent(count)), () => body(group));
  }

  /** The same for at most `most` groups, which share out the rest of the work themselves. */
  forFewGroups(count: Extent, most: number, body: (group: Value) => void): void {
    this.groups = [extent.capped(count, most)];
    body(this.builder.group(0, Math.min(most, extent.range(count)[1])));
  }

  /** Fails the run where `condition` holds. */
  reportFault(condition: Value): void {
    const { builder } = this;
    if (!this.status) {
      this.status = { buffer: builder.buffer('s32', 'write'), code: builder.scalar(1, 2 ** 30) };
      this.scalars.push('fault');
    }
    builder.store(this.status.buffer, 0, builder.convert(this.status.code, 's32'), { mask: condition });
  }

  finish(): Generated<LaunchDetails> {
    const { builder, name, groups, scalars } = this;
    return new BuiltKernel(builder, { name, groups, scalars, reportsFaults: this.status !== undefined });
  }

  private elementOf({ dtype, isRaw }: BufferUse): ElementType {
    const isNative = dtype === 'f16' && !isRaw && this.capabilities.features.includes(OPTIONAL_FEATURES.f16);
    return isNative ? 'f16' : elementTypeOf(dtype);
  }
}
