// Max and average pooling over any number of spatial axes.
import { elementCount, type Shape } from '@tsdnn/core';
import { maximumOf, meanOf } from './reduction.js';
import type { Expected } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor } from './tensor.js';
import { slideWindow, type WindowOptions } from './window.js';

export const poolingAlgorithms = ['max', 'avg_include_padding', 'avg_exclude_padding'] as const;

export type PoolingAlgorithm = (typeof poolingAlgorithms)[number];

export interface PoolingOptions extends WindowOptions {
  readonly algorithm: PoolingAlgorithm;
  /** `[N, C, ...spatial]` */
  readonly src: Tensor;
  readonly kernel: Shape;
}

/** Padding never wins a maximum, and `avg_include_padding` always divides by the size of the whole kernel. */
export function pooling({ algorithm, src, kernel, ...options }: PoolingOptions): Reference {
  checkTensors({ src });
  const [batch, channels, ...inputShape] = src.shape;
  const window = slideWindow(inputShape, kernel, options);
  const shape = [batch, channels, ...window.outputShape];

  function at(index: number): Expected {
    const [image, channel, ...position] = coordinatesOf(shape, index);
    const start = (image * channels + channel) * elementCount(inputShape);
    const values = window.tapsAt(position).map((tap) => src.data[start + tap.input]);
    if (algorithm === 'max') return { value: maximumOf(values), tolerance: 0 };
    return meanOf(values, algorithm === 'avg_include_padding' ? elementCount(kernel) : values.length);
  }
  return { shape, at };
}
