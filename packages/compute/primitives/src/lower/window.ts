// Sliding windows, as convolution and pooling share them. Every list has an entry for each spatial axis.
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { type Linear, linear } from '../problem/linear.js';

export interface Window {
  readonly kernel: readonly number[];
  readonly strides: readonly number[];
  /** 1 is dense. */
  readonly dilations: readonly number[];
  /** Before the first element, and after the last. */
  readonly padding: readonly Extent[];
  readonly paddingEnd: readonly Extent[];
}

/** One tap along each of `rank` axes, over every element. */
export function pointwiseWindow(rank: number): Window {
  const [ones, zeros] = [1, 0].map((value) => Array<number>(rank).fill(value));
  return { kernel: ones, strides: ones, dilations: ones, padding: zeros, paddingEnd: zeros };
}

/** The elements along `axis` from a window's first tap to its last. */
export function windowReach({ kernel, dilations }: Window, axis: number): number {
  return (kernel[axis] - 1) * dilations[axis] + 1;
}

/** How many windows fit along each axis. The count is below 1 where the kernel is larger than the padded input. */
export function windowCounts(inputSizes: readonly Extent[], window: Window): Extent[] {
  return inputSizes.map((size, axis) => {
    const padded = extent.add(size, extent.add(window.padding[axis], window.paddingEnd[axis]));
    return extent.add(extent.floorDivide(extent.subtract(padded, windowReach(window, axis)), window.strides[axis]), 1);
  });
}

/** The input coordinates, in a space of `rank` axes where outputs start at axis `output` and taps at axis `tap`. */
export function windowIndices(window: Window, rank: number, output: number, tap: number): Linear[] {
  return window.kernel.map((_, axis) =>
    linear(
      rank,
      { [output + axis]: window.strides[axis], [tap + axis]: window.dilations[axis] },
      extent.multiply(window.padding[axis], -1),
    ),
  );
}

/** The row-major position in the kernel, as a function of the taps. */
export function tapNumber({ kernel }: Window): Linear {
  return { offset: 0, coefficients: kernel.map((_, axis) => extent.product(kernel.slice(axis + 1))) };
}
