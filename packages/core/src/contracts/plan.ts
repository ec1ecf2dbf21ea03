// A list of launches, recorded once and replayed with one call.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';
import type { Kernel } from './kernel.js';
import type { Binding, MemoryStorage } from './storage.js';

/** An integer that is fixed when the plan is recorded, or the entry `size` of the `sizes` that each run binds. */
export type Quantity = number | { readonly size: number };

/** A slot that each run binds, or a storage that the plan keeps, such as packed weights. `offset` is in bytes. */
export type PlanBuffer = ({ readonly slot: number } | { readonly storage: MemoryStorage }) & {
  readonly offset?: Quantity;
};

export interface Launch {
  readonly kernel: Kernel;
  readonly buffers: readonly PlanBuffer[];
  readonly scalars?: readonly Quantity[];
  /** Along x, y and z; missing ones are 1. A launch with no groups does nothing. */
  readonly groups: readonly Quantity[];
  /** Default: the signature's. Only a kernel with `parameters` can take another. */
  readonly groupSize?: readonly [number, number, number];
}

export interface PlanDescription {
  /** Each one starts when the one before it has ended. */
  readonly launches: readonly Launch[];
  /** A rough time for one run on one CPU core. An engine may run a very short plan on the calling thread. */
  readonly estimatedMicroseconds?: number;
}

/** It keeps its kernels and storages alive, and holds no state of a run: any number of runs may overlap. */
export interface Plan extends Resource {
  readonly engine: Engine;
  /** Checks the arguments now, for any number of runs with `Stream.runBound`. */
  bind(planArguments: PlanArguments): BoundPlan;
}

/** A plan with checked arguments. It keeps none of them alive, and needs no disposing. */
export interface BoundPlan {
  /** It can run until any resource of the engine is disposed or gets another handle. Then bind the plan again. */
  readonly isCurrent: boolean;
}

export interface PlanArguments {
  /** By slot. The slot's offset and the launch's offset add up. */
  readonly buffers: readonly Binding[];
  readonly sizes?: readonly number[];
}
