// Loading an ONNX model, and the model that it gives.
import {
  BaseResource,
  checkEngine,
  checkFlag,
  checkObject,
  checkOptions,
  DisposedError,
  describeValue,
  type Engine,
  InvalidArgumentError,
  InvalidModelError,
} from '@tsdnn/core';
import {
  type CompileOptions,
  checkSignal,
  type Executable,
  type Inputs,
  type KernelInfo,
  type Outputs,
  type RunOptions,
  type TensorInfo,
} from '@tsdnn/graph';
import { compileModel } from './compile-model.js';
import { DataFiles, type ExternalData } from './file/data-files.js';
import type { DiskFile } from './file/disk-file.js';
import { Interruption, report, type Watch } from './file/progress.js';
import { type ModelSource, openSource } from './file/source.js';
import type { ReadOptions } from './read-model.js';

export interface LoadOnnxOptions extends CompileOptions, Watch, ReadOptions {
  /** Takes the place of the files beside the model, by the locations that it gives for them. */
  readonly externalData?: ExternalData;
}

export class Model extends BaseResource {
  readonly engine: Engine;
  readonly inputs: readonly TensorInfo[];
  readonly #executable: Executable;
  /** Those that plans read weights from. */
  readonly #files: readonly DiskFile[];
  /** The calls under way that may need the files. */
  #readers = 0;

  /** The shapes of `outputs` are those that the file states. */
  constructor(
    executable: Executable,
    readonly outputs: readonly TensorInfo[],
    files: readonly DiskFile[],
  ) {
    super();
    this.engine = executable.engine;
    this.inputs = executable.inputs;
    this.#executable = executable;
    this.#files = files;
  }

  override get disposed(): boolean {
    return this.#executable.disposed;
  }

  /** The inputs are copied before this returns, and any number of runs may overlap. */
  run<const Options extends RunOptions = { outputs?: 'host' }>(
    inputs: Inputs,
    options?: Options,
  ): Promise<Outputs<Options>> {
    return this.#holdFiles(this.#executable.run(inputs, options));
  }

  /** The kernels that a run on these inputs launches, in order. */
  kernels(inputs: Inputs): Promise<KernelInfo[]> {
    return this.#holdFiles(this.#executable.kernels(inputs));
  }

  protected release(): void {
    this.#executable.dispose();
    if (this.#readers === 0) closeAll(this.#files);
  }

  #holdFiles<Result>(call: Promise<Result>): Promise<Result> {
    if (this.#files.length === 0) return call;
    this.#readers++;
    return call.finally(() => {
      if (--this.#readers === 0 && this.wasDisposed) closeAll(this.#files);
    });
  }
}

function closeAll(files: readonly DiskFile[]): void {
  for (const file of files) void file.close();
}

export async function loadOnnx(source: ModelSource, options: LoadOnnxOptions): Promise<Model> {
  checkOptions('options', options, [
    'engine',
    'externalData',
    'fuse',
    'varyingSizes',
    'fpmath',
    'narrowDoubles',
    'signal',
    'onProgress',
  ]);
  const { engine, externalData = {}, signal, onProgress } = options;
  checkEngine('options.engine', engine);
  checkObject('options.externalData', externalData);
  checkFlag('options.narrowDoubles', options.narrowDoubles);
  checkSignal('options.signal', signal);
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    throw new InvalidArgumentError('options.onProgress', `expected a function, got ${describeValue(onProgress)}`);
  }
  try {
    return await load(source, { ...options });
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof Interruption ? error.cause : error;
  }
}

async function load(source: ModelSource, options: LoadOnnxOptions): Promise<Model> {
  const opened = await openSource(source, options);
  const files = new DataFiles(opened, options.externalData ?? {});
  let model: Model | undefined;
  try {
    const { byteLength } = opened.contents;
    report(options, { stage: 'model', done: byteLength, total: byteLength });
    const { executable, outputs } = await compileModel(files, options);
    model = new Model(executable, outputs, files.open);
    report(options, { stage: 'compile', done: 1, total: 1 });
    return model;
  } catch (cause) {
    if (model) model.dispose();
    else closeAll(files.open);
    // To the graph, the file's contents are arguments.
    const isInFile =
      cause instanceof InvalidArgumentError &&
      !(cause instanceof DisposedError) &&
      !/^(options|TSDNN_)/.test(cause.argument);
    throw isInFile ? new InvalidModelError(`${opened.name} is malformed: ${cause.message}`, { cause }) : cause;
  }
}
