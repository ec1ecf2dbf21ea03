// What the sparse kernels build on: items that are shared among tasks or threads, and indices that may be corrupt.
import type { Capabilities } from '@tsdnn/core';
import type { Input, Value } from '@tsdnn/kernel';
import { KernelContext } from '../../families/context.js';
import { share, taskTarget } from '../../families/vector/grid.js';
import { usualGroup } from '../../families/work-group/device.js';
import type { Routine } from '../../problem/routine.js';
import type { View } from '../../problem/view.js';

export class SparseContext extends KernelContext {
  constructor(
    private readonly routine: Routine,
    capabilities: Capabilities,
    name: string,
  ) {
    super(routine, capabilities, name, [capabilities.schedule === 'vector' ? 1 : usualGroup(capabilities), 1, 1]);
  }

  /** A CPU's task takes a run of the items, and a GPU's thread takes one. */
  forEachItem(count: number, body: (item: Value) => void): void {
    const { builder, capabilities } = this;
    if (capabilities.schedule === 'vector') {
      const tasks = Math.min(count, taskTarget(this.routine, capabilities));
      this.forEachGroup(tasks, (task) => builder.loop(...share(this, count, tasks, task), 1, body));
      return;
    }
    const [threads] = builder.groupSize;
    this.forEachGroup(Math.ceil(count / threads), (group) => {
      const item = builder.add(builder.mul(group, threads), builder.thread(0));
      builder.if(builder.lt(item, count), () => body(builder.min(item, count - 1)));
    });
  }

  position(view: View, ...coordinates: readonly Value[]): Value {
    return this.linear({ offset: view.offset, coefficients: view.strides }, coordinates);
  }

  element(vector: View, at: Value): Value {
    return this.builder.load(this.buffer(vector), this.position(vector, at));
  }

  /** An s32 as an index from 0 to `most`, whatever it was. */
  clamp(value: Value, most: number): Value {
    const { builder } = this;
    return builder.min(builder.max(builder.convert(value, 'index'), 0), most);
  }

  isOutside(value: Value, least: Input, most: Input): Value {
    return this.builder.or(this.builder.lt(value, least), this.builder.lt(most, value));
  }
}
