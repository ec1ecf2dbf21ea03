// Loading an ONNX model, and the model that it gives.
import {
  BaseResource,
  checkEngine,
  checkObject,
  checkOptions,
  DisposedError,
  type Engine,
  InvalidArgumentError,
  InvalidModelError,
} from '@tsdnn/core';
import type { CompileOptions, Executable, Inputs, KernelInfo, Outputs, RunOptions, TensorInfo } from '@tsdnn/graph';
import { decodeModel } from './file/decode.js';
import { type ExternalData, loadExternalData } from './file/external-data.js';
import { type ModelSource, openSource } from './file/source.js';
import { importGraph } from './import-graph.js';
import { refuseUnsupportedOps } from './ops/table.js';

export interface LoadOnnxOptions extends CompileOptions {
  readonly engine: Engine;
  /** Takes the place of the files beside the model, by the locations that it gives for them. */
  readonly externalData?: ExternalData;
}

export class Model extends BaseResource {
  readonly engine: Engine;
  readonly inputs: readonly TensorInfo[];
  readonly #executable: Executable;

  /** The shapes of `outputs` are those that the file states. */
  constructor(
    executable: Executable,
    readonly outputs: readonly TensorInfo[],
  ) {
    super();
    this.engine = executable.engine;
    this.inputs = executable.inputs;
    this.#executable = executable;
  }

  override get disposed(): boolean {
    return this.#executable.disposed;
  }

  /** The inputs are copied before this returns, and any number of runs may overlap. */
  run<const Options extends RunOptions = { outputs?: 'host' }>(
    inputs: Inputs,
    options?: Options,
  ): Promise<Outputs<Options>> {
    return this.#executable.run(inputs, options);
  }

  /** The kernels that a run on these inputs launches, in order. */
  kernels(inputs: Inputs): Promise<KernelInfo[]> {
    return this.#executable.kernels(inputs);
  }

  protected release(): void {
    this.#executable.dispose();
  }
}

export async function loadOnnx(source: ModelSource, options: LoadOnnxOptions): Promise<Model> {
  checkOptions('options', options, ['engine', 'externalData', 'fuse']);
  const { engine, externalData = {}, fuse } = options;
  checkEngine('options.engine', engine);
  checkObject('options.externalData', externalData);
  const opened = await openSource(source);
  const file = decodeModel(opened.name, opened.bytes);
  refuseUnsupportedOps(opened.name, file.graph.node);
  try {
    await loadExternalData(file.graph, opened, externalData, engine.device.memoryBytes);
    const { graph, outputs } = importGraph(file);
    return new Model(await graph.compile(engine, { fuse }), outputs);
  } catch (cause) {
    // To the graph, the file's contents are arguments.
    const isInFile =
      cause instanceof InvalidArgumentError &&
      !(cause instanceof DisposedError) &&
      !cause.argument.startsWith('options');
    throw isInFile ? new InvalidModelError(`${opened.name} is malformed: ${cause.message}`, { cause }) : cause;
  }
}
