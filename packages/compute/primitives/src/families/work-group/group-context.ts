// The context of a kernel whose groups are a line of threads, each of which works at places in the problem's space.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Attention } from '../../problem/attention.js';
import type { Problem, Store } from '../../problem/problem.js';
import { KernelContext } from '../context.js';
import { type Point, SCALAR, Tile, type Vectorization } from '../tile.js';

/** A position along some of the axes. */
export interface Place {
  readonly coordinates: Readonly<Record<number, Value>>;
  /** Where it is false, the place is not to be visited. By default it always is. */
  readonly inside?: Value;
}

/** Some threads that share out a piece of work, and this one's number among them. */
export interface Workers {
  readonly thread: Value;
  readonly threads: number;
}

export class GroupContext<Own extends Problem | Attention = Problem> extends KernelContext {
  declare readonly capabilities: WorkGroupCapabilities;
  readonly thread: Value;

  constructor(
    readonly problem: Own,
    capabilities: WorkGroupCapabilities,
    name: string,
    readonly threads: number,
  ) {
    super(problem, capabilities, name, [threads, 1, 1]);
    this.thread = this.builder.thread(0);
  }

  /** Whether all of `places` are to be visited. */
  inside(places: readonly Place[]): Value {
    const { builder } = this;
    return places.reduce((all, { inside }) => (inside ? builder.and(all, inside) : all), builder.constant('bool', 1));
  }

  /** The point where `places` meet. Axes that none of them names are at 0. */
  pointAt(places: readonly Place[], vector: Vectorization = SCALAR): Point {
    const origin = this.problem.axes.map(() => this.extent(0));
    for (const { coordinates } of places) Object.assign(origin, coordinates);
    return new Tile(this, origin, vector).at({}, { guard: this.inside(places) });
  }

  /**
   * The thread's `turn`th cell in a grid whose lines have `width` cells, when the threads take its cells in order.
   * `width` is a power of two, so a turn adds only constants.
   */
  cell(turn: number, width: number, { thread, threads }: Workers = this): [line: Value, position: Value] {
    const { builder } = this;
    const first = turn * threads;
    return [
      builder.add(builder.div(thread, width), Math.floor(first / width)),
      builder.add(builder.rem(thread, width), first % width),
    ];
  }

  /** Gives each run of `count` threads the combination of their values, without local memory. They must be able to swap. */
  acrossThreads(count: number, own: Value, combine: (other: Value, own: Value) => Value): Value {
    let total = own;
    for (let apart = 1; apart < count; apart *= 2) total = combine(this.builder.swapThreads(total, apart), total);
    return total;
  }
}

/** All loads come before the first store: they are in flight together, and a target may also be a source. */
export function storeAll(points: readonly Point[], stores: readonly Store[]): void {
  for (const point of points) for (const { value } of stores) point.evaluate(value);
  for (const point of points) for (const store of stores) point.store(store);
}
