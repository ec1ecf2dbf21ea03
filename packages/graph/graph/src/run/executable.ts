// A compiled graph. It makes a plan for each new class of input shapes, and replays it from then on.
import {
  arrayTypeOf,
  type Binding,
  byteLengthOf,
  checkHostRoom,
  type DataType,
  type Dependencies,
  type Engine,
  elementCount,
  type HostTensor,
  Memory,
  MemoryDescriptor,
  type Shape,
  sameShape,
} from '@tsdnn/core';
import { extent, paced, pause } from '@tsdnn/primitives/lowering';
import { ConstantStore } from '../compile/constant-store.js';
import { type GraphOrigin, outlineOf } from '../compile/outline.js';
import type { Settings } from '../compile/pipeline.js';
import { prepareGraph } from '../compile/prepare-graph.js';
import { type GraphDescription, type Ports, portsOf } from '../description.js';
import { BaseExecutable } from './base-executable.js';
import { type GraphSource, sourceOf } from './graph-source.js';
import { describeKernels, type KernelInfo, nameOp } from './kernel-info.js';
import { type GraphPlan, PlanCache } from './plan-cache.js';
import { type AnyOutputs, checkRunOptions, type RunOptions } from './run-options.js';
import type { CheckedInputs, Inputs, Request } from './signature.js';
import { Staging } from './staging.js';

export class Executable extends BaseExecutable {
  readonly #source: GraphSource;
  readonly #constants: ConstantStore;
  readonly #plans: PlanCache;
  readonly #staging: Staging;
  /** By output, of the last run that left them on the device. */
  readonly #descriptors: MemoryDescriptor[] = [];
  /** The last of the tasks that need a new plan. They take turns, so that each finds what the others compiled. */
  #backlog: Promise<unknown> | undefined;

  private constructor(engine: Engine, ports: Ports, source: GraphSource, settings: Settings) {
    super(engine, ports);
    this.#source = source;
    this.#constants = new ConstantStore(engine, settings.cache, new Set(source.constants));
    this.#staging = new Staging(engine);
    this.#plans = new PlanCache({ engine, constants: this.#constants, ...settings }, source, this.signature);
  }

  /** `Graph.compile` is the way in. */
  static async create(
    engine: Engine,
    given: GraphDescription,
    settings: Settings,
    origin?: GraphOrigin,
  ): Promise<Executable> {
    const graph = await prepareGraph(engine, given, settings);
    const outline = origin?.keep && (await paced(() => outlineOf(graph, origin)));
    if (outline) origin.keep?.(outline);
    return Executable.start(engine, portsOf(graph), sourceOf(graph), settings);
  }

  /** If no size varies, this also makes the plan. */
  static async start(engine: Engine, ports: Ports, source: GraphSource, settings: Settings): Promise<Executable> {
    const executable = new Executable(engine, ports, source, settings);
    const { symbols, slots } = executable.signature;
    if (symbols.size > 0 || slots.some((slot) => slot.decidesShapes)) return executable;
    try {
      await executable.#plans.compile({ sizes: [], fixed: [], fixedKey: '' });
      return executable;
    } catch (error) {
      executable.dispose();
      throw error;
    }
  }

  protected async execute(inputs: Inputs, options: RunOptions): Promise<AnyOutputs> {
    const onDevice = checkRunOptions(options);
    const { waitFor } = options;
    const checked = this.check(inputs);
    const plan = this.#plans.find(checked);
    if (!plan) return this.#compileAndRun(checked, onDevice, options);
    const bindings = checked.tensors.map((tensor, slot): Binding => {
      if (tensor instanceof Memory) return tensor;
      const binding = this.#staging.take(slot, tensor.data.byteLength);
      this.engine.stream.write(binding, tensor.data);
      return binding;
    });
    return this.#launch(plan, checked, bindings, onDevice, waitFor);
  }

  async kernels(given: Inputs): Promise<KernelInfo[]> {
    const checked = this.check(given);
    const [inputs, outputs] = [this.inputs, this.outputs].map((ports) => ports.map(({ name }) => name));
    return this.#withPlan(checked, async ({ program }) => {
      const ops = (await this.#source.graph()).ops.map(nameOp);
      return describeKernels(program, checked.sizes, { inputs, outputs, ops });
    });
  }

  /** Runs that wait for a plan still go ahead. */
  protected release(): void {
    const free = (): void => {
      this.#staging.dispose();
      this.#plans.dispose();
      this.#constants.dispose();
    };
    if (this.#backlog) this.#backlog.then(free);
    else free();
  }

  /** Making one takes a good part of a short run, and most runs have the shapes of the one before. */
  #descriptorOf(output: number, type: { readonly dtype: DataType; readonly shape: Shape }): MemoryDescriptor {
    const last = this.#descriptors[output];
    if (!last || !sameShape(last.shape, type.shape)) this.#descriptors[output] = MemoryDescriptor.from(type);
    return this.#descriptors[output];
  }

  /** `use` must not hold on to the plan, which a later one may evict. */
  #withPlan<Result>(request: Request, use: (plan: GraphPlan) => Result | Promise<Result>): Promise<Result> {
    const task = Promise.resolve(this.#backlog).then(async () =>
      use(this.#plans.find(request) ?? (await this.#plans.compile(request))),
    );
    const clear = (): void => {
      if (this.#backlog === backlog) this.#backlog = undefined;
    };
    const backlog = task.then(clear, clear);
    this.#backlog = backlog;
    return task;
  }

  /** Other runs go ahead meanwhile, so this one keeps its inputs apart. */
  async #compileAndRun(
    checked: CheckedInputs,
    onDevice: boolean,
    { waitFor, signal }: RunOptions,
  ): Promise<AnyOutputs> {
    const { engine } = this;
    const copies: Binding[] = [];
    try {
      const copying = checked.tensors.map((tensor) => {
        const { byteLength } = tensor instanceof Memory ? tensor.descriptor : tensor.data;
        const copy = { storage: engine.allocate(byteLength) };
        copies.push(copy);
        return tensor instanceof Memory
          ? engine.stream.copy(copy, tensor, byteLength, waitFor)
          : engine.stream.write(copy, tensor.data);
      });
      const after = [...copying, ...(waitFor ?? [])];
      // The list keeps the next task from waiting for this run's end.
      const [outputs] = await this.#withPlan(checked, (plan) => {
        signal?.throwIfAborted();
        return [this.#launch(plan, checked, copies, onDevice, after)];
      });
      return await outputs;
    } finally {
      for (const { storage } of copies) storage.dispose();
    }
  }

  /** Enqueues everything before it first waits. */
  async #launch(
    { program, outputs }: GraphPlan,
    { sizes }: Request,
    inputs: readonly Binding[],
    onDevice: boolean,
    waitFor?: Dependencies,
  ): Promise<AnyOutputs> {
    const { engine } = this;
    const types = outputs.map(({ dtype, shape }) => ({
      dtype,
      shape: shape.map((size) => extent.evaluate(size, sizes)),
    }));
    const byteLengths = types.map(({ dtype, shape }) => byteLengthOf(dtype, elementCount(shape)));
    const results: (Memory | Required<HostTensor>)[] = [];
    let wasInline: boolean;
    if (onDevice) {
      try {
        for (const [at, type] of types.entries()) {
          results.push(Memory.adopt(engine.allocate(byteLengths[at]), this.#descriptorOf(at, type)));
        }
        const run = program.run([...inputs, ...(results as Memory[])], sizes, { waitFor });
        wasInline = run.ended;
        await run;
      } catch (error) {
        for (const memory of results as Memory[]) memory.dispose();
        throw error;
      }
    } else {
      for (const byteLength of byteLengths) checkHostRoom(byteLength);
      const staged = byteLengths.map((byteLength, at) => this.#staging.take(inputs.length + at, byteLength));
      const run = program.run([...inputs, ...staged], sizes, { waitFor });
      wasInline = run.ended;
      const reads = staged.map((binding, at) => engine.stream.read(binding, byteLengths[at]));
      // Once the last command has ended, waiting for the others costs no hand-off between threads.
      await reads[reads.length - 1];
      await run;
      for (const [at, type] of types.entries())
        results.push({ ...type, data: new (arrayTypeOf(type.dtype))(await reads[at]) });
    }
    // A loop that awaits such runs would otherwise never let a timer fire.
    const turn = wasInline && pause();
    if (turn) await turn;
    return Object.fromEntries(this.outputs.map(({ name }, at) => [name, results[at]]));
  }
}
