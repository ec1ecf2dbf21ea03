// A compiled graph in which a shape, a branch or a loop depends on data.
import type { Engine, Memory } from '@tsdnn/core';
import { paced } from '@tsdnn/primitives/lowering';
import type { GraphOrigin } from '../compile/outline.js';
import type { Settings } from '../compile/pipeline.js';
import { type GraphDescription, portsOf, removeDeadOps } from '../description.js';
import { BaseExecutable } from '../run/base-executable.js';
import { Executable } from '../run/executable.js';
import type { KernelInfo } from '../run/kernel-info.js';
import { type AnyOutputs, checkRunOptions, type RunOptions } from '../run/run-options.js';
import type { Inputs } from '../run/signature.js';
import { Sequence } from './sequence.js';
import { Splitter } from './split.js';
import { copyOf, disposeAll, onHost, type Tensor } from './tensors.js';

/** What `Graph.compile` gives. */
export type CompiledGraph = Pick<Executable, keyof Executable>;

export async function compileGraph(
  engine: Engine,
  given: GraphDescription,
  settings: Settings,
  origin?: GraphOrigin,
): Promise<CompiledGraph> {
  const graph = await paced(() => removeDeadOps(given));
  const splitter = await paced(() => new Splitter(graph));
  const inputs = graph.inputs.map(({ value }) => value);
  const stages = await paced(() => splitter.split(inputs, graph.ops));
  if (stages.length === 1) return Executable.create(engine, graph, settings, origin);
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

class StagedExecutable extends BaseExecutable {
  readonly #sequence: Sequence;
  #runsUnderWay = 0;

  constructor(engine: Engine, graph: GraphDescription, sequence: Sequence) {
    // It is the stages that know which inputs decide shapes.
    super(engine, portsOf({ ...graph, ops: [] }));
    this.#sequence = sequence;
  }

  protected async execute(inputs: Inputs, options: RunOptions): Promise<AnyOutputs> {
    const onDevice = checkRunOptions(options);
    const results = await this.#runStages(inputs, options);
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
    disposeAll(await this.#runStages(inputs, {}, launches));
    return launches;
  }

  protected release(): void {
    if (this.#runsUnderWay === 0) this.#sequence.dispose();
  }

  async #runStages(inputs: Inputs, { signal, waitFor }: RunOptions, launches?: KernelInfo[]): Promise<Memory[]> {
    const { tensors } = this.check(inputs);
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
