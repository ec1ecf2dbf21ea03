// The second of two moments, summed in the same pass as the first. Each lane measures from a center of its own, and
// moves its sum to the true one at the end.
import type { KernelBuilder, Value } from '@tsdnn/kernel';
import { FUNCTIONS, LARGEST_FLOAT } from '../../../math/functions.js';
import { exp } from '../../../math/transcendental.js';
import type { Moments } from '../../moments.js';

export interface Term {
  readonly value: Value;
  readonly counts: Value;
}

export interface RunningMoment {
  add(terms: readonly Term[]): void;
  /** The thread's part of the sum, by lanes. */
  measuredFrom(center: Value): Value;
}

/** `sample` is the thread's first term. */
export function runningMoment(builder: KernelBuilder, { measure }: Moments, sample: Value): RunningMoment {
  const variable = (initial: number, lanes = sample.lanes): Value =>
    builder.variable(builder.constant(sample.type, initial, lanes));
  const addTo = (sum: Value, terms: readonly Term[], next: (total: Value, value: Value) => Value): void =>
    builder.write(
      sum,
      terms.reduce((total, { value, counts }) => builder.select(counts, next(total, value), total), builder.read(sum)),
    );
  const sum = variable(0);

  if (measure === 'square') {
    // Being one of the terms, the sample is no further from the mean than the root of their sum, so little cancels.
    const [count, distances] = [variable(0, 1), variable(0)];
    return {
      add(terms) {
        const shifted = terms.map(({ value, counts }) => ({ value: builder.sub(value, sample), counts }));
        addTo(count, shifted, (total) => builder.add(total, 1));
        addTo(distances, shifted, (total, value) => builder.add(total, value));
        addTo(sum, shifted, (total, value) => builder.fma(value, value, total));
      },
      measuredFrom(center) {
        const shift = builder.sub(sample, center);
        const slope = builder.fma(builder.read(count), shift, builder.mul(builder.read(distances), 2));
        return builder.fma(slope, shift, builder.read(sum));
      },
    };
  }

  // It starts finite, so that terms of minus infinity add zeros.
  const largest = variable(-LARGEST_FLOAT);
  const movedTo = (from: Value, to: Value): Value =>
    builder.mul(builder.read(sum), exp(builder, builder.sub(from, to)));
  return {
    add(terms) {
      const before = builder.read(largest);
      addTo(largest, terms, (most, value) => FUNCTIONS.max.build(builder, [most, value], 0, 0));
      const after = builder.read(largest);
      builder.write(sum, movedTo(before, after));
      addTo(sum, terms, (total, value) => builder.add(total, exp(builder, builder.sub(value, after))));
    },
    measuredFrom: (center) => movedTo(builder.read(largest), center),
  };
}
