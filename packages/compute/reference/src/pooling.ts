// Max and average pooling over any number of spatial axes, and their gradients.
import { elementCount, type Shape } from '@tsdnn/core';
import { remembered, total } from './arithmetic.js';
import { maximumOf, meanOf } from './reduction.js';
import type { Expected } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Shaped, type Tensor } from './tensor.js';
import { slideWindow, type Tap, type WindowOptions } from './window.js';

export const poolingAlgorithms = ['max', 'avg_include_padding', 'avg_exclude_padding'] as const;

export type PoolingAlgorithm = (typeof poolingAlgorithms)[number];

export interface PoolingOptions extends WindowOptions {
  readonly algorithm: PoolingAlgorithm;
  /** `[N, C, ...spatial]` */
  readonly src: Tensor;
  readonly kernel: Shape;
}

/** Padding never wins a maximum, and `avg_include_padding` always divides by the size of the whole kernel. */
export function pooling(options: PoolingOptions): Reference {
  const { algorithm, kernel } = options;
  return mapWindows(options, (values) => {
    if (algorithm === 'max') return { value: maximumOf(values), tolerance: 0 };
    return meanOf(values, algorithm === 'avg_include_padding' ? elementCount(kernel) : values.length);
  });
}

/** The row-major kernel position of each window's first maximum. With a NaN any element is one; with none it is 0. */
export function poolingWorkspace(options: PoolingOptions): Reference {
  return mapWindows(options, (values, taps) => {
    const largest = maximumOf(values);
    return { value: taps[values.findIndex((x) => x === largest || Number.isNaN(largest))]?.kernel ?? 0, tolerance: 0 };
  });
}

function mapWindows(options: PoolingOptions, compute: (values: number[], taps: Tap[]) => Expected): Reference {
  const { src, kernel } = options;
  checkTensors({ src });
  const [batch, channels, ...inputShape] = src.shape;
  const window = slideWindow(inputShape, kernel, options);
  const shape = [batch, channels, ...window.outputShape];

  function at(index: number): Expected {
    const [image, channel, ...position] = coordinatesOf(shape, index);
    const start = (image * channels + channel) * elementCount(inputShape);
    const taps = window.tapsAt(position);
    return compute(
      taps.map((tap) => src.data[start + tap.input]),
      taps,
    );
  }
  return { shape, at };
}

export interface PoolingBackwardOptions extends Omit<PoolingOptions, 'src'> {
  readonly diffSrc: Shaped;
  readonly diffDst: Tensor;
  /** For `max`. */
  readonly workspace?: Tensor;
}

export function poolingBackward(options: PoolingBackwardOptions): Reference {
  const { algorithm, kernel, diffSrc, diffDst, workspace } = options;
  checkTensors({ diffDst, workspace });
  const { shape } = diffSrc;
  const window = slideWindow(shape.slice(2), kernel, options);
  const divisorOf = remembered((output) =>
    algorithm === 'avg_include_padding'
      ? elementCount(kernel)
      : window.tapsAt(coordinatesOf(window.outputShape, output)).length,
  );

  function at(index: number): Expected {
    const [image, channel, ...position] = coordinatesOf(shape, index);
    const start = (image * shape[1] + channel) * elementCount(window.outputShape);
    const taps = window.tapsOver(position);
    return total(taps.length, (step) => {
      const { kernel: tap, output } = taps[step];
      if (algorithm !== 'max') return diffDst.data[start + output] / divisorOf(output);
      return workspace?.data[start + output] === tap ? diffDst.data[start + output] : 0;
    });
  }
  return { shape, at };
}
