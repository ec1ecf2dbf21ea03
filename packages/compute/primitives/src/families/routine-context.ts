// What routines build on: items that are shared among tasks or threads, and indices that may be corrupt.
import type { Capabilities } from '@tsdnn/core';
import type { Input, Value } from '@tsdnn/kernel';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Routine } from '../problem/routine.js';
import type { View } from '../problem/view.js';
import { KernelContext } from './context.js';
import { share, taskTarget } from './vector/grid.js';
import { usualGroup } from './work-group/device.js';

export class RoutineContext extends KernelContext {
  constructor(
    private readonly routine: Routine,
    capabilities: Capabilities,
    name: string,
  ) {
    super(routine, capabilities, name, [capabilities.schedule === 'vector' ? 1 : usualGroup(capabilities), 1, 1]);
  }

  /** A CPU's task takes a run of the items, and a GPU's thread takes one. */
  forEachItem(count: Extent, body: (item: Value) => void): void {
    const { builder, capabilities } = this;
    if (capabilities.schedule === 'vector') {
      const tasks = Math.min(extent.typical(count), taskTarget(this.routine, capabilities));
      this.forEachGroup(tasks, (task) => builder.loop(...share(this, count, tasks, task), 1, body));
      return;
    }
    const [threads] = builder.groupSize;
    this.forEachGroup(extent.ceilDivide(count, threads), (group) => {
      const item = builder.add(builder.mul(group, threads), builder.thread(0));
      const end = this.extent(count);
      builder.if(builder.lt(item, end), () => body(builder.min(item, builder.sub(end, 1))));
    });
  }

  /** Each point of `shape` is an item. */
  forEachPoint(shape: readonly Extent[], body: (coordinates: Value[]) => void): void {
    this.forEachItem(extent.product(shape), (item) => body(this.unflatten(item, shape)));
  }

  position(view: View, ...coordinates: readonly Value[]): Value {
    return this.linear({ offset: view.offset, coefficients: view.strides }, coordinates);
  }

  element(view: View, ...coordinates: readonly Value[]): Value {
    return this.builder.load(this.buffer(view), this.position(view, ...coordinates));
  }

  setElement(view: View, coordinates: readonly Value[], value: Input): void {
    this.builder.store(this.buffer(view), this.position(view, ...coordinates), value);
  }

  /** An s32 as a coordinate along the view's last axis, whatever it was. */
  alongRow(value: Value, { shape }: View): Value {
    return this.clamp(value, this.extent(extent.subtract(shape[shape.length - 1], 1)));
  }

  /** An s32 as an index from 0 to `most`, whatever it was. */
  clamp(value: Value, most: Input): Value {
    const { builder } = this;
    return builder.min(builder.max(builder.convert(value, 'index'), 0), most);
  }
}
