// The engine under test, and the small steps that most tests take with it.
import type { Binding, Engine, Event, Kernel, Launch, PlanBuffer, Quantity, Stream } from '@tsdnn/core';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { type KernelName, kernelCode } from './kernels.js';

/** Properties are seeded, so that a failure comes back on the next run. */
export const PROPERTY_SETTINGS = { seed: 1, numRuns: 40 } as const;

/** What outputs hold before a test writes them. */
export const POISON = 0x7bad_c0de;

/** An engine with the suite's kernels. */
export class Rig {
  private constructor(
    readonly engine: Engine,
    readonly kernels: Readonly<Record<KernelName, Kernel>>,
    private readonly busySteps: number,
  ) {}

  static async create(engine: Engine, busySteps: number): Promise<Rig> {
    const names = ['step', 'visit', 'echo', 'reverse'] as const;
    const loads = names.map((name) => engine.load(kernelCode(name, engine.capabilities)));
    const [step, visit, echo, reverse] = (await Promise.all(loads)).flat();
    return new Rig(engine, { step, visit, echo, reverse }, busySteps);
  }

  /** A new storage that holds `values` for every stream. */
  async upload(values: ArrayLike<number>): Promise<Binding> {
    const binding = { storage: this.engine.allocate(values.length * Int32Array.BYTES_PER_ELEMENT) };
    await this.engine.stream.write(binding, Int32Array.from(values));
    return binding;
  }

  poisoned(length: number): Promise<Binding> {
    return this.upload(new Int32Array(length).fill(POISON));
  }

  async download({ storage }: Binding, stream: Stream = this.engine.stream): Promise<number[]> {
    return [...new Int32Array(await stream.read({ storage }, storage.byteLength))];
  }

  /** One step over `count` elements. */
  step(output: PlanBuffer, input: PlanBuffer, count: Quantity, increment: Quantity): Launch {
    return { kernel: this.kernels.step, buffers: [output, input], scalars: [1, increment], groups: [count] };
  }

  /** Keeps `stream` busy, so that the commands that follow find work in flight. */
  occupy(stream: Stream = this.engine.stream): Event {
    using scratch = this.engine.allocate(2 * Int32Array.BYTES_PER_ELEMENT);
    stream.fill({ storage: scratch }, 0, scratch.byteLength);
    const buffers = [{ storage: scratch, offset: Int32Array.BYTES_PER_ELEMENT }, { storage: scratch }];
    const launch = { kernel: this.kernels.step, buffers, scalars: [this.busySteps, 1], groups: [] };
    using plan = this.engine.record({ launches: [launch] });
    return stream.run(plan, { buffers: [] });
  }
}

/** Opens two engines for the suite that it is created in, and checks that each test leaves no error behind. */
export class Subject {
  rig!: Rig;
  /** A second engine on the same device. */
  other!: Rig;

  constructor(
    private readonly openEngine: () => Promise<Engine>,
    private readonly busySteps: number,
  ) {
    beforeAll(async () => {
      [this.rig, this.other] = await Promise.all([this.open(), this.open()]);
    });
    afterEach(() => this.rig.engine.stream.finish());
    afterAll(async () => {
      for (const rig of [this.rig, this.other]) await rig?.engine[Symbol.asyncDispose]();
    });
  }

  async open(): Promise<Rig> {
    return Rig.create(await this.openEngine(), this.busySteps);
  }
}

/** Distinct integers from all over the 32-bit range. */
export function scatteredIntegers(length: number, salt = 0): number[] {
  const goldenRatio = 0x9e37_79b9;
  return Array.from({ length }, (_, index) => Math.imul(index + 1 + salt * length, goldenRatio));
}

export interface Gate {
  readonly promise: Promise<void>;
  open(): void;
  fail(error: Error): void;
}

/** A promise that the test settles. */
export function createGate(): Gate {
  let settlers!: Omit<Gate, 'promise'>;
  const promise = new Promise<void>((open, fail) => {
    settlers = { open, fail };
  });
  return { promise, ...settlers };
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
