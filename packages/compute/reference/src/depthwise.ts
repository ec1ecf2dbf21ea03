// The depthwise post-op: a convolution of each channel of another reference's result, whose errors it inherits.
import { type DataType, elementCount } from '@tsdnn/core';
import { dequantizeResult, type Quantization, quantize } from './quantization.js';
import { type Expected, Sum } from './rounding.js';
import { storedAs } from './storing.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor } from './tensor.js';
import { slideWindow } from './window.js';

export interface DepthwiseOptions {
  /** `[C, 1, 1, ...kernel]` */
  readonly weights: Tensor;
  /** `[C]` */
  readonly bias?: Tensor;
  readonly stride: number;
  /** Before the first element. The padding after it makes each output size ⌈input / stride⌉. */
  readonly padding: number;
  /** The type that holds the result between the two convolutions. Default: `f32`. */
  readonly srcType?: DataType;
  readonly srcQuantization?: Quantization;
}

export function depthwise(reference: Reference, options: DepthwiseOptions): Reference {
  const { weights, bias, stride, padding, srcType = 'f32', srcQuantization = {} } = options;
  checkTensors({ weights, bias });
  const source = dequantizeResult(storedAs(quantize(reference, srcQuantization), srcType), srcQuantization);
  const [batch, channels, ...inputShape] = source.shape;
  const kernel = weights.shape.slice(-inputShape.length);
  const shape = [batch, channels, ...inputShape.map((size) => Math.ceil(size / stride))];
  const window = slideWindow(inputShape, kernel, {
    strides: kernel.map(() => stride),
    padding: kernel.map(() => padding),
    // Enough for every output of `shape`.
    paddingEnd: kernel,
  });

  function at(index: number): Expected {
    const [image, channel, ...position] = coordinatesOf(shape, index);
    const sum = new Sum();
    let inherited = 0;
    for (const tap of window.tapsAt(position)) {
      const input = source.at((image * channels + channel) * elementCount(inputShape) + tap.input);
      const weight = weights.data[channel * elementCount(kernel) + tap.kernel];
      sum.add(input.value * weight);
      inherited += input.tolerance * Math.abs(weight);
    }
    if (bias) sum.add(bias.data[channel]);
    return { value: sum.result.value, tolerance: sum.result.tolerance + inherited };
  }
  return { shape, at };
}
