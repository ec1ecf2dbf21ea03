// Dropout. Which elements go is the primitive's choice, so the result follows its mask, and the mask is judged apart.
import { applyBinary } from './binary.js';
import type { Expected } from './rounding.js';
import { checkTensors, type Reference, type Tensor } from './tensor.js';

/** A fair mask strays this many standard deviations less than once in a hundred million times. */
const DEVIATIONS = 6;

export interface DropoutOptions {
  readonly probability: number;
  /** As the primitive wrote it: 1 for an element that stays, 0 for one that is dropped. */
  readonly mask: Tensor;
}

/** It comes before the post-ops. */
export function withDropout(reference: Reference, { probability, mask }: DropoutOptions): Reference {
  checkTensors({ mask });
  const kept = 1 - Math.fround(probability);
  const at = (index: number): Expected =>
    mask.data[index] === 0 ? { value: 0, tolerance: 0 } : applyBinary(reference.at(index), 'div', kept);
  return { shape: reference.shape, at };
}

/** Whether the mask holds only 0 and 1, and about as many zeros as the probability gives. */
export function isFairMask({ probability, mask }: DropoutOptions): boolean {
  const values = Array.from(mask.data);
  const dropped = values.filter((value) => value === 0).length;
  const deviation = Math.sqrt(values.length * probability * (1 - probability));
  return (
    values.every((value) => value === 0 || value === 1) &&
    Math.abs(dropped - values.length * probability) <= DEVIATIONS * deviation
  );
}
