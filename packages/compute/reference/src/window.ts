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

/** A kernel position that lies over the input, as row-major indices into one channel of each tensor. */
export interface Tap {
  readonly kernel: number;
  readonly input: number;
  readonly output: number;
}

export interface Window {
  readonly outputShape: Shape;
  /** The taps of one output position, without those that fall in the padding. */
  tapsAt(position: readonly number[]): Tap[];
  /** The taps that lie over one input position. */
  tapsOver(position: readonly number[]): Tap[];
  /** The taps of one kernel position. */
  tapsOf(position: readonly number[]): Tap[];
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

  /** Tries each kernel position along each axis, or if that is what is `fixed`, each output. */
  function tapsWith(fixed: keyof Tap, position: readonly number[]): Tap[] {
    let taps: Tap[] = [{ kernel: 0, input: 0, output: 0 }];
    for (const [axis, { size, stride, dilation, before, outputSize }] of axes.entries()) {
      const extended: Tap[] = [];
      for (const outer of taps) {
        for (let step = 0; step < (fixed === 'kernel' ? outputSize : kernelShape[axis]); step++) {
          const kernel = fixed === 'kernel' ? position[axis] : step;
          let output = fixed === 'kernel' ? step : position[axis];
          if (fixed === 'input') output = (position[axis] + before - kernel * dilation) / stride;
          const input = output * stride - before + kernel * dilation;
          if (!Number.isInteger(output) || output < 0 || output >= outputSize || input < 0 || input >= size) continue;
          extended.push({
            kernel: outer.kernel * kernelShape[axis] + kernel,
            input: outer.input * size + input,
            output: outer.output * outputSize + output,
          });
        }
      }
      taps = extended;
    }
    return taps;
  }
  return {
    outputShape: axes.map(({ outputSize }) => outputSize),
    tapsAt: (position) => tapsWith('output', position),
    tapsOver: (position) => tapsWith('input', position),
    tapsOf: (position) => tapsWith('kernel', position),
  };
}

/** The shape of weights with an axis for the groups, for a source of `rank` axes. */
export function withGroups(weights: Shape, rank: number): Shape {
  return weights.length > rank ? weights : [1, ...weights];
}
