// A compiled graph in which a shape, a branch or a loop depends on data.
import { BaseResource, DisposedError, type Engine, type Memory } from '@tsdnn/core';
import type { GraphOrigin } from '../compile/outline.js';
import type { Settings } from '../compile/pipeline.js';
import { type GraphDescription, portsOf, removeDeadOps } from '../description.js';
import { checkRunOptions, Executable, type KernelInfo, type Outputs, type RunOptions } from '../run/executable.js';
import { type Inputs, Signature } from '../run/signature.js';
import { copyOf, onHost, type Tensor } from './segment.js';
import { disposeAll, Sequence } from './sequence.js';
import { Splitter } from './split.js';

/** What `Graph.compile` gives. */
export type CompiledGraph = Pick<Executable, keyof Executable>;

export async function compileGraph(
  engine: Engine,
  given: GraphDescription,
  settings: Settings,
  origin?: GraphOrigin,
): Promise<CompiledGraph> {
  const graph = removeDeadOps(given);
  const splitter = new Splitter(graph);
  const inputs = graph.inputs.map(({ value }) => value);
  if (splitter.split(inputs, graph.ops).length === 1) return Executable.create(engine, graph, settings, origin);
  const context = {
    engine,
    settings,
    fixed: { constants: graph.constants, ops: splitter.fixedOps },
    names: new Map(graph.inputs.map(({ value, name }) => [value, name])),
    segments: 0,
  };
  const outputs = graph.outputs.map(({ value }) => value);
  return new StagedExecutable(engine, graph, new Sequence(context, splitter, inputs, graph.ops, outputs));
}

class StagedExecutable extends BaseResource implements CompiledGraph {
  readonly inputs: Executable['inputs'];
  readonly outputs: Executable['outputs'];
  readonly #signature: Signature;
  readonly #sequence: Sequence;
  #runsUnderWay = 0;

  constructor(
    readonly engine: Engine,
    graph: GraphDescription,
    sequence: Sequence,
  ) {
    super();
    this.inputs = graph.inputs.map(({ name, dtype, shape }) => ({ name, dtype, shape }));
    this.outputs = Object.freeze(graph.outputs.map(({ name, value }) => Object.freeze({ name, dtype: value.dtype })));
    // It is the stages that know which inputs decide shapes.
    this.#signature = new Signature(engine, portsOf({ ...graph, ops: [] }));
    this.#sequence = sequence;
  }

  override get disposed(): boolean {
    return this.wasDisposed || this.engine.disposed;
  }

  run<const Options extends RunOptions = { outputs?: 'host' }>(
    inputs: Inputs,
    options?: Options,
  ): Promise<Outputs<Options>>;
  async run(inputs: Inputs, options: RunOptions = {}): Promise<Record<string, Tensor>> {
    const onDevice = checkRunOptions(options);
    const results = await this.#execute(inputs, options);
    try {
      const tensors = onDevice ? results : await Promise.all(results.map(onHost));
      return Object.fromEntries(this.outputs.map(({ name }, at) => [name, tensors[at]]));
    } finally {
      if (!onDevice) disposeAll(results);
    }
  }

  /** The kernels depend on the data, so this runs them. */
  async kernels(inputs: Inputs): Promise<KernelInfo[]> {
    const launches: KernelInfo[] = [];
    disposeAll(await this.#execute(inputs, {}, launches));
    return launches;
  }

  protected release(): void {
    if (this.#runsUnderWay === 0) this.#sequence.dispose();
  }

  async #execute(inputs: Inputs, { signal, waitFor }: RunOptions, launches?: KernelInfo[]): Promise<Memory[]> {
    if (this.disposed) throw new DisposedError(this.engine.disposed ? 'engine' : 'model');
    const { tensors } = this.#signature.check(inputs);
    const copies: Tensor[] = [];
    this.#runsUnderWay++;
    try {
      for (const tensor of tensors) copies.push(copyOf(this.engine, tensor as Tensor, waitFor));
      await Promise.all(waitFor ?? []);
      return await this.#sequence.run(copies, { signal, launches });
    } finally {
      disposeAll(copies);
      if (--this.#runsUnderWay === 0 && this.wasDisposed) this.#sequence.dispose();
    }
  }
}
