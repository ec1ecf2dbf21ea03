// Convolution over any number of spatial axes, with groups.
import { elementCount, formatShape, InvalidArgumentError } from '@tsdnn/core';
import { type Expected, Sum } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor } from './tensor.js';
import { slideWindow, type WindowOptions, withGroups } from './window.js';

export interface ConvolutionOptions extends WindowOptions {
  /** `[N, C, ...spatial]` */
  readonly src: Tensor;
  /** `[O, I, ...kernel]`, or `[G, O/G, I/G, ...kernel]` */
  readonly weights: Tensor;
  /** `[O]` */
  readonly bias?: Tensor;
}

export function convolution({ src, weights, bias, ...options }: ConvolutionOptions): Reference {
  checkTensors({ src, weights, bias });
  const [batch, channels, ...inputShape] = src.shape;

  const [groups, groupOutputs, groupInputs, ...kernelShape] = withGroups(weights.shape, src.shape.length);
  if (groups * groupInputs !== channels || kernelShape.length !== inputShape.length) {
    const shapes = `${formatShape(weights.shape)} does not fit the source ${formatShape(src.shape)}`;
    throw new InvalidArgumentError('weights', shapes);
  }
  const window = slideWindow(inputShape, kernelShape, options);
  const shape = [batch, groups * groupOutputs, ...window.outputShape];
  const [inputSize, kernelSize] = [elementCount(inputShape), elementCount(kernelShape)];

  function at(index: number): Expected {
    const [image, output, ...position] = coordinatesOf(shape, index);
    const firstChannel = Math.floor(output / groupOutputs) * groupInputs;
    const taps = window.tapsAt(position);
    const sum = new Sum();
    for (let channel = 0; channel < groupInputs; channel++) {
      const inputStart = (image * channels + firstChannel + channel) * inputSize;
      const kernelStart = (output * groupInputs + channel) * kernelSize;
      for (const tap of taps) sum.add(src.data[inputStart + tap.input] * weights.data[kernelStart + tap.kernel]);
    }
    if (bias) sum.add(bias.data[output]);
    return sum.result;
  }
  return { shape, at };
}
