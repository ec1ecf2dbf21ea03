// The weighted sum of tensors of one shape.
import { total } from './arithmetic.js';
import { checkTensors, type Reference, type Tensor } from './tensor.js';

export interface SumOptions {
  readonly sources: readonly Tensor[];
  /** Default: 1. */
  readonly factors?: readonly number[];
}

export function sum({ sources, factors }: SumOptions): Reference {
  for (const [index, source] of sources.entries()) checkTensors({ [`sources[${index}]`]: source });
  return {
    shape: sources[0].shape,
    at: (index) => total(sources.length, (source) => Math.fround(factors?.[source] ?? 1) * sources[source].data[index]),
  };
}
