// What a caller may ask of a run, and the outputs that it then gives.
import {
  checkChoice,
  checkOptions,
  type Dependencies,
  describeValue,
  type HostTensor,
  InvalidArgumentError,
  type Memory,
} from '@tsdnn/core';

export interface RunOptions {
  /** `device` gives each output as a `Memory`, which the caller disposes. Default: `host`. */
  readonly outputs?: 'host' | 'device';
  /** What the kernels wait for, such as another stream's write to an input's memory. */
  readonly waitFor?: Dependencies;
  /** Rejects the run with the signal's reason, unless its last kernels are already queued. */
  readonly signal?: AbortSignal;
}

export function checkSignal(argument: string, signal: AbortSignal | undefined): void {
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
    throw new InvalidArgumentError(argument, `expected an AbortSignal, got ${describeValue(signal)}`);
  }
  signal?.throwIfAborted();
}

/** Returns whether the outputs stay on the device. */
export function checkRunOptions(options: RunOptions): boolean {
  checkOptions('options', options, ['outputs', 'waitFor', 'signal']);
  checkSignal('options.signal', options.signal);
  return checkChoice('options.outputs', options.outputs ?? 'host', ['host', 'device']) === 'device';
}

/** By name. They belong to the caller. */
export type Outputs<Options extends RunOptions = RunOptions & { outputs?: 'host' }> = Record<
  string,
  Options extends { readonly outputs: 'device' } ? Memory : Required<HostTensor>
>;

export type AnyOutputs = Record<string, Memory | Required<HostTensor>>;
