// Checks a plan once, when it is recorded, and works out the few checks that are left for each run.
import { checkArrayLength, checkInteger, checkNumber, checkObject } from '../checks.js';
import type { Engine } from '../contracts/engine.js';
import type {
  BoundPlan,
  Launch,
  Plan,
  PlanArguments,
  PlanBuffer,
  PlanDescription,
  Quantity,
} from '../contracts/plan.js';
import type { Event } from '../contracts/stream.js';
import { DisposedError, InvalidArgumentError } from '../errors.js';
import type { Allocation } from './allocator.js';
import { type BackendBuffer, type BackendLaunch, type BackendPlan, resolveQuantity } from './backend.js';
import { EngineBoundPlan } from './bound-plan.js';
import type { Counted, Owner, Share } from './counted.js';
import { EngineKernel } from './kernel.js';
import { checkGroupSize } from './kernel-code.js';
import { checkResource, EngineResource } from './resources.js';
import { type CheckedBinding, checkBinding, EngineStorage } from './storage.js';

/** Far above what a model needs, and low enough to refuse a runaway generator at once. */
const MAX_LAUNCHES = 2 ** 20;
const MAX_BOUND_VALUES = 2 ** 16;

const MAX_INTEGER = Number.MAX_SAFE_INTEGER;

/** What a run must bind to one slot. */
interface SlotUse {
  readonly argument: string;
  /** The largest fixed offset that a launch adds. */
  offset: number;
  /** The sizes that launches add as offsets. */
  readonly offsetSizes: number[];
}

/** The values of one size that every launch can take. */
interface SizeRange {
  readonly argument: string;
  minimum: number;
  maximum: number;
}

interface ShiftedSize {
  readonly size: number;
  readonly start: number;
  readonly shifted: { size: number };
}

export interface CheckedArguments {
  readonly buffers: readonly CheckedBinding[];
  readonly sizes: readonly number[];
}

export class CheckedPlan {
  readonly backendPlan: BackendPlan;
  /** The kernels and storages that the plan keeps alive. */
  readonly parts = new Set<Share>();
  readonly kernelNames: string[] = [];
  readonly #engine: Engine;
  /** The kept storages that may not have their first contents yet. */
  readonly #unwritten = new Set<Allocation>();
  /** A backend adds no start to a size, so each offset into a kept sub-storage is one more size, after the plan's own. */
  readonly #shiftedSizes: ShiftedSize[] = [];
  readonly #slots: SlotUse[] = [];
  readonly #sizes: SizeRange[] = [];
  /** The groups of the launches that could, for some sizes, have too many in all. */
  readonly #openGrids: (readonly Quantity[])[] = [];

  constructor(engine: Engine, description: PlanDescription) {
    this.#engine = engine;
    const { launches, estimatedMicroseconds = Number.POSITIVE_INFINITY } = checkObject('description', description);
    this.backendPlan = {
      launches: Array.from(checkArrayLength('launches', launches, 0, MAX_LAUNCHES), (launch, index) =>
        this.#checkLaunch(`launches[${index}]`, launch),
      ),
      slotCount: this.#slots.length,
      sizeCount: this.#sizes.length + this.#shiftedSizes.length,
      estimatedMicroseconds: checkNumber('estimatedMicroseconds', estimatedMicroseconds),
    };
    for (const [index, { shifted }] of this.#shiftedSizes.entries()) shifted.size = this.#sizes.length + index;
  }

  get hasPendingWrites(): boolean {
    return this.#unwritten.size > 0;
  }

  pendingWrites(): Event[] {
    for (const allocation of this.#unwritten) if (!allocation.pendingWrite) this.#unwritten.delete(allocation);
    return [...this.#unwritten].flatMap(({ firstWrite }) => firstWrite ?? []);
  }

  /** Buffers and sizes past the last that the plan names are ignored. */
  checkArguments(planArguments: PlanArguments): CheckedArguments {
    const { buffers: givenBuffers, sizes: givenSizes = [] } = checkObject('planArguments', planArguments);
    checkArrayLength('buffers', givenBuffers, this.#slots.length);
    checkArrayLength('sizes', givenSizes, this.#sizes.length);
    const sizes = this.#sizes.map(({ argument, minimum, maximum }, index) =>
      checkInteger(argument, givenSizes[index], minimum, maximum),
    );
    for (const groups of this.#openGrids) checkGroupCount('sizes', groups, sizes);
    const buffers = this.#slots.map(({ argument, offset, offsetSizes }, slot) => {
      let reach = offset;
      for (const size of offsetSizes) reach = Math.max(reach, sizes[size]);
      return checkBinding(argument, givenBuffers[slot], this.#engine, reach);
    });
    for (const { size, start } of this.#shiftedSizes) sizes.push(start + sizes[size]);
    return { buffers, sizes };
  }

  #checkLaunch(argument: string, launch: Launch): BackendLaunch {
    const { kernel, buffers, scalars = [], groups, groupSize } = checkObject(argument, launch);
    const { held, signature } = checkResource(`${argument}.kernel`, kernel, this.#engine, EngineKernel, 'a kernel');
    this.parts.add(held);
    this.kernelNames.push(signature.name);
    checkArrayLength(`${argument}.buffers`, buffers, signature.buffers.length, signature.buffers.length);
    checkArrayLength(`${argument}.scalars`, scalars, signature.scalars, signature.scalars);
    return {
      kernel: held.value,
      buffers: Array.from(buffers, (buffer, index) => this.#checkBuffer(`${argument}.buffers[${index}]`, buffer)),
      scalars: Array.from(scalars, (scalar, index) =>
        this.#checkQuantity(`${argument}.scalars[${index}]`, scalar, -MAX_INTEGER, MAX_INTEGER),
      ),
      groups: this.#checkGroups(`${argument}.groups`, groups),
      groupSize:
        groupSize === undefined
          ? signature.groupSize
          : checkGroupSize(`${argument}.groupSize`, groupSize, this.#engine.capabilities, signature),
    };
  }

  #checkGroups(argument: string, given: readonly Quantity[]): Quantity[] {
    checkArrayLength(argument, given, 0, 3);
    const groups = this.#engine.capabilities.maxGroups.map((maximum, axis) =>
      this.#checkQuantity(`${argument}[${axis}]`, axis < given.length ? given[axis] : 1, 0, maximum),
    );
    if (groups.every((count) => typeof count === 'number')) checkGroupCount(argument, groups, []);
    else if (countGroups(groups, this.#largestSizes()) > MAX_INTEGER) this.#openGrids.push(groups);
    return groups;
  }

  #largestSizes(): number[] {
    return this.#sizes.map(({ maximum }) => maximum);
  }

  #checkBuffer(argument: string, buffer: PlanBuffer): BackendBuffer {
    const { offset: givenOffset = 0 } = checkObject(argument, buffer, 'a buffer { slot } or { storage }');
    if ('storage' in buffer) {
      const storage = checkResource(`${argument}.storage`, buffer.storage, this.#engine, EngineStorage, 'a storage');
      this.parts.add(storage.held);
      if (storage.held.firstWrite) this.#unwritten.add(storage.held);
      const offset = this.#checkQuantity(`${argument}.offset`, givenOffset, 0, storage.byteLength);
      return { storage: storage.held.value, offset: this.#shift(offset, storage.start) };
    }
    const slot = checkInteger(`${argument}.slot`, buffer.slot, 0, MAX_BOUND_VALUES - 1);
    const offset = this.#checkQuantity(`${argument}.offset`, givenOffset, 0, MAX_INTEGER);
    while (this.#slots.length <= slot) {
      this.#slots.push({ argument: `buffers[${this.#slots.length}]`, offset: 0, offsetSizes: [] });
    }
    const use = this.#slots[slot];
    if (typeof offset === 'number') use.offset = Math.max(use.offset, offset);
    else if (!use.offsetSizes.includes(offset.size)) use.offsetSizes.push(offset.size);
    return { slot, offset };
  }

  #shift(offset: Quantity, start: number): Quantity {
    if (typeof offset === 'number') return start + offset;
    if (start === 0) return offset;
    const shifted = { size: 0 };
    this.#shiftedSizes.push({ size: offset.size, start, shifted });
    return shifted;
  }

  /** A fixed value is checked now. For a size, the range narrows what runs may bind. */
  #checkQuantity(argument: string, quantity: Quantity, minimum: number, maximum: number): Quantity {
    if (typeof quantity !== 'object' || quantity === null) return checkInteger(argument, quantity, minimum, maximum);
    const size = checkInteger(`${argument}.size`, quantity.size, 0, MAX_BOUND_VALUES - 1);
    while (this.#sizes.length <= size) {
      this.#sizes.push({ argument: `sizes[${this.#sizes.length}]`, minimum: -MAX_INTEGER, maximum: MAX_INTEGER });
    }
    const range = this.#sizes[size];
    range.minimum = Math.max(range.minimum, minimum);
    range.maximum = Math.min(range.maximum, maximum);
    return { size };
  }
}

function countGroups(groups: readonly Quantity[], sizes: readonly number[]): number {
  return groups.reduce<number>((total, count) => total * resolveQuantity(count, sizes), 1);
}

function checkGroupCount(argument: string, groups: readonly Quantity[], sizes: readonly number[]): void {
  const count = countGroups(groups, sizes);
  if (count > MAX_INTEGER) {
    throw new InvalidArgumentError(argument, `expected fewer than 2^53 groups in a launch, got ${count}`);
  }
}

export class EnginePlan extends EngineResource<Counted> implements Plan {
  constructor(
    engine: Engine,
    owner: Owner,
    held: Counted,
    readonly checked: CheckedPlan,
  ) {
    super(engine, owner, held);
  }

  bind(planArguments: PlanArguments): BoundPlan {
    if (this.disposed) throw new DisposedError('plan');
    return new EngineBoundPlan(this.owner, this.held, this.checked, planArguments);
  }
}
