// The geometry that convolution and pooling take.
import { checkIntegers, formatShape, InvalidArgumentError, type Shape } from '@tsdnn/core';
import { deconvolvedSizes } from '../lower/deconvolution.js';
import { type Window, windowCounts } from '../lower/window.js';

/** Far above real use, and low enough that every position is exact. */
const MAX_WINDOW_PARAMETER = 2 ** 24;

/** Batch, channels, and one to three spatial axes. */
export const WINDOW_RANKS = [3, 5] as const;

/** Each has an entry for each spatial axis. */
export interface WindowOptions {
  /** Default: 1. */
  readonly strides?: readonly number[];
  /** Default: 1, which is dense. */
  readonly dilations?: readonly number[];
  /** Before the first element. Default: 0. */
  readonly padding?: readonly number[];
  /** After the last element. Default: `padding`. A negative one leaves out the end of the input. */
  readonly paddingEnd?: readonly number[];
}

export const WINDOW_OPTIONS = ['strides', 'dilations', 'padding', 'paddingEnd'] as const;

/** `kernelArgument` is where the kernel's sizes came from. A transposed window slides over the output. */
export function checkWindow(
  options: WindowOptions,
  inputSizes: Shape,
  kernelArgument: string,
  kernelSizes: Shape,
  isTransposed = false,
): { readonly window: Window; readonly outputSizes: Shape } {
  const list = (argument: string, values: unknown, least: number): number[] =>
    checkIntegers(argument, values, inputSizes.length, least, MAX_WINDOW_PARAMETER);
  const all = (value: number): number[] => inputSizes.map(() => value);
  const padding = list('padding', options.padding ?? all(0), -MAX_WINDOW_PARAMETER);
  const window: Window = {
    kernel: list(kernelArgument, kernelSizes, 1),
    strides: list('strides', options.strides ?? all(1), 1),
    dilations: list('dilations', options.dilations ?? all(1), 1),
    padding,
    paddingEnd: list('paddingEnd', options.paddingEnd ?? padding, -MAX_WINDOW_PARAMETER),
  };
  const outputSizes = (isTransposed ? deconvolvedSizes : windowCounts)(inputSizes, window) as number[];
  if (outputSizes.some((size) => size < 1)) {
    if (isTransposed) {
      const problem = `expected one that leaves an output of the ${formatShape(inputSizes)} input`;
      throw new InvalidArgumentError('padding', `${problem}, got the sizes ${formatShape(outputSizes)}`);
    }
    const problem = `expected a kernel that fits the ${formatShape(inputSizes)} input with its padding`;
    throw new InvalidArgumentError(kernelArgument, `${problem}, got ${formatShape(kernelSizes)}`);
  }
  return { window, outputSizes };
}
