// What it takes for tsdnn's outputs to agree with ONNX Runtime's.
import { decode } from '@tsdnn/reference';
import { expect } from 'vitest';
import type { runBoth } from './support.js';

/** Integers are equal, and floats are close. */
export function expectAgreement(pairs: Awaited<ReturnType<typeof runBoth>>, tolerance = 1e-5): void {
  for (const [ours, theirs] of pairs) {
    expect(ours.shape).toEqual(theirs.shape);
    if (ours.dtype !== 'f32' && ours.dtype !== 'f16') {
      expect(ours.data).toEqual(theirs.data);
      continue;
    }
    const [got, wanted] = [ours, theirs].map(({ data }) => decode(ours.dtype as 'f32', data));
    const errors = Array.from(wanted, (value, at) =>
      Object.is(value, got[at]) ? 0 : Math.abs(value - got[at]) / (1 + Math.abs(value)),
    );
    expect(errors.reduce((most, error) => Math.max(most, error), 0)).toBeLessThan(
      ours.dtype === 'f16' ? 4e-3 : tolerance,
    );
  }
}
