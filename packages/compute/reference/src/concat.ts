// Concatenation along one axis.
import type { Expected } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

export interface ConcatOptions {
  /** Counts from the end if negative. */
  readonly axis: number;
  readonly sources: readonly Tensor[];
}

export function concat({ axis: givenAxis, sources }: ConcatOptions): Reference {
  for (const [index, source] of sources.entries()) checkTensors({ [`sources[${index}]`]: source });
  const axis = givenAxis < 0 ? givenAxis + sources[0].shape.length : givenAxis;
  const length = sources.reduce((total, source) => total + source.shape[axis], 0);
  const shape = sources[0].shape.with(axis, length);

  function at(index: number): Expected {
    const coordinates = coordinatesOf(shape, index);
    let source = 0;
    while (coordinates[axis] >= sources[source].shape[axis]) coordinates[axis] -= sources[source++].shape[axis];
    return { value: valueAt(sources[source], coordinates), tolerance: 0 };
  }
  return { shape, at };
}
