// The sliding window that convolution and pooling have in common.
import type { Shape } from '@tsdnn/core';

/** One entry for each spatial axis. */
export interface WindowOptions {
  /** Default: 1. */
  readonly strides?: readonly number[];
  /** Default: 1, which is dense. */
  readonly dilations?: readonly number[];
  /** Before the first element. Default: 0. */
  readonly padding?: readonly number[];
  /** After the last element; it may be negative. Default: `padding`. */
  readonly paddingEnd?: readonly number[];
}

/** A kernel position that lies over the input, as row-major indices into one channel of each. */
export interface Tap {
  readonly kernel: number;
  readonly input: number;
}

export interface Window {
  readonly outputShape: Shape;
  /** The taps of one output position, without those that fall in the padding. */
  tapsAt(position: readonly number[]): Tap[];
}

export function slideWindow(inputShape: Shape, kernelShape: Shape, options: WindowOptions): Window {
  const axes = inputShape.map((size, axis) => {
    const stride = options.strides?.[axis] ?? 1;
    const dilation = options.dilations?.[axis] ?? 1;
    const before = options.padding?.[axis] ?? 0;
    const after = options.paddingEnd?.[axis] ?? before;
    const span = (kernelShape[axis] - 1) * dilation + 1;
    return { size, stride, dilation, before, outputSize: Math.floor((before + size + after - span) / stride) + 1 };
  });

  function tapsAt(position: readonly number[]): Tap[] {
    let taps: Tap[] = [{ kernel: 0, input: 0 }];
    for (const [axis, { size, stride, dilation, before }] of axes.entries()) {
      const extended: Tap[] = [];
      for (const { kernel, input } of taps) {
        for (let step = 0; step < kernelShape[axis]; step++) {
          const coordinate = position[axis] * stride - before + step * dilation;
          if (coordinate < 0 || coordinate >= size) continue;
          extended.push({ kernel: kernel * kernelShape[axis] + step, input: input * size + coordinate });
        }
      }
      taps = extended;
    }
    return taps;
  }
  return { outputShape: axes.map(({ outputSize }) => outputSize), tapsAt };
}
