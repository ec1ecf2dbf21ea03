// What a compiled graph shows its callers, whether it is one plan or several stages.
import { BaseResource, type DataType, DisposedError, type Engine } from '@tsdnn/core';
import type { Ports, TensorInfo } from '../description.js';
import type { KernelInfo } from './kernel-info.js';
import type { AnyOutputs, Outputs, RunOptions } from './run-options.js';
import { type CheckedInputs, type Inputs, Signature } from './signature.js';

export abstract class BaseExecutable extends BaseResource {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly { readonly name: string; readonly dtype: DataType }[];
  protected readonly signature: Signature;

  protected constructor(
    readonly engine: Engine,
    ports: Ports,
  ) {
    super();
    this.inputs = ports.inputs.map(({ name, dtype, shape }) => ({ name, dtype, shape: Object.freeze(shape) }));
    this.outputs = Object.freeze(ports.outputs.map((output) => Object.freeze(output)));
    this.signature = new Signature(engine, ports);
  }

  override get disposed(): boolean {
    return this.wasDisposed || this.engine.disposed;
  }

  /** The inputs are copied before this returns, and any number of runs may overlap. */
  run<const Options extends RunOptions = { outputs?: 'host' }>(
    inputs: Inputs,
    options?: Options,
  ): Promise<Outputs<Options>>;
  run(inputs: Inputs, options: RunOptions = {}): Promise<AnyOutputs> {
    return this.execute(inputs, options);
  }

  /** The kernels that a run on these inputs launches, in order. */
  abstract kernels(inputs: Inputs): Promise<KernelInfo[]>;

  /** Neither argument is checked yet. It rejects, and never throws. */
  protected abstract execute(inputs: Inputs, options: RunOptions): Promise<AnyOutputs>;

  protected check(inputs: Inputs): CheckedInputs {
    if (this.disposed) throw new DisposedError(this.engine.disposed ? 'engine' : 'model');
    return this.signature.check(inputs);
  }
}
