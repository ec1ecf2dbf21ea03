// The gradients of convolution, and deconvolution and the inner product, which are convolutions seen otherwise.
import { elementCount, type Shape } from '@tsdnn/core';
import { total } from './arithmetic.js';
import { type ConvolutionOptions, convolution } from './convolution.js';
import { type Expected, Sum } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Shaped, type Tensor } from './tensor.js';
import { slideWindow, type WindowOptions, withGroups } from './window.js';

export interface BackwardDataOptions extends WindowOptions {
  readonly diffSrc: Shaped;
  readonly weights: Tensor;
  readonly diffDst: Tensor;
}

export interface BackwardWeightsOptions extends WindowOptions {
  readonly src: Tensor;
  readonly diffWeights: Shaped;
  readonly diffDst: Tensor;
}

export type WeightsGradients = Readonly<Record<'diffWeights' | 'diffBias', Reference>>;

/** For weights with groups: the shape with inputs and outputs exchanged, and where its elements lie in the old. */
function exchange([groups, outputs, inputs, ...kernel]: Shape): [shape: Shape, oldIndex: (index: number) => number] {
  const taps = elementCount(kernel);
  const oldIndex = (index: number): number => {
    const [group, input, output, tap] = coordinatesOf([groups, inputs, outputs, taps], index);
    return ((group * outputs + output) * inputs + input) * taps + tap;
  };
  return [[groups, inputs, outputs, ...kernel], oldIndex];
}

function exchanged(weights: Tensor, rank: number): Tensor {
  checkTensors({ weights });
  const [shape, oldIndex] = exchange(withGroups(weights.shape, rank));
  return { shape, data: Float64Array.from(weights.data, (_, index) => weights.data[oldIndex(index)]) };
}

function scatteredBack(
  { diffSrc: { shape }, weights, diffDst, ...options }: BackwardDataOptions,
  bias?: Tensor,
): Reference {
  checkTensors({ weights, diffDst, bias });
  const [groups, outputs, inputs, ...kernel] = withGroups(weights.shape, shape.length);
  const window = slideWindow(shape.slice(2), kernel, options);
  const [pixels, taps] = [elementCount(diffDst.shape.slice(2)), elementCount(kernel)];

  function at(index: number): Expected {
    const [image, channel, ...position] = coordinatesOf(shape, index);
    const firstOutput = Math.floor(channel / inputs) * outputs;
    const sum = new Sum();
    for (const tap of window.tapsOver(position)) {
      for (let output = firstOutput; output < firstOutput + outputs; output++) {
        const weight = weights.data[(output * inputs + (channel % inputs)) * taps + tap.kernel];
        sum.add(diffDst.data[(image * groups * outputs + output) * pixels + tap.output] * weight);
      }
    }
    if (bias) sum.add(bias.data[channel]);
    return sum.result;
  }
  return { shape, at };
}

function biasGradient({ shape: [batch, channels, ...sizes], data }: Tensor): Reference {
  const pixels = elementCount(sizes);
  const at = (channel: number): Expected =>
    total(batch * pixels, (step) => data[(Math.floor(step / pixels) * channels + channel) * pixels + (step % pixels)]);
  return { shape: [channels], at };
}

export function convolutionBackwardData(options: BackwardDataOptions): Reference {
  return scatteredBack(options);
}

export function convolutionBackwardWeights(options: BackwardWeightsOptions): WeightsGradients {
  const { src, diffWeights, diffDst } = options;
  checkTensors({ src, diffDst });
  const grouped = withGroups(diffWeights.shape, src.shape.length);
  const [groups, outputs, inputs, ...kernel] = grouped;
  const window = slideWindow(src.shape.slice(2), kernel, options);
  const [inputPixels, outputPixels] = [src, diffDst].map(({ shape }) => elementCount(shape.slice(2)));

  function at(index: number): Expected {
    const [group, output, input, ...position] = coordinatesOf(grouped, index);
    const taps = window.tapsOf(position);
    const sum = new Sum();
    for (let image = 0; image < src.shape[0]; image++) {
      const inputStart = ((image * groups + group) * inputs + input) * inputPixels;
      const outputStart = ((image * groups + group) * outputs + output) * outputPixels;
      for (const tap of taps) sum.add(src.data[inputStart + tap.input] * diffDst.data[outputStart + tap.output]);
    }
    return sum.result;
  }
  return { diffWeights: { shape: diffWeights.shape, at }, diffBias: biasGradient(diffDst) };
}

/** The weights are `[O, I, ...kernel]`, or `[G, O/G, I/G, ...kernel]`, as for a convolution. */
export function deconvolution({ src, weights, bias, ...options }: ConvolutionOptions): Reference {
  const [batch, , ...inputSizes] = src.shape;
  const [groups, outputs, , ...kernel] = withGroups(weights.shape, src.shape.length);
  const sizes = inputSizes.map((size, axis) => {
    const before = options.padding?.[axis] ?? 0;
    const reach = (kernel[axis] - 1) * (options.dilations?.[axis] ?? 1) + 1;
    return (size - 1) * (options.strides?.[axis] ?? 1) + reach - before - (options.paddingEnd?.[axis] ?? before);
  });
  const diffSrc = { shape: [batch, groups * outputs, ...sizes] };
  return scatteredBack({ ...options, diffSrc, weights: exchanged(weights, src.shape.length), diffDst: src }, bias);
}

export function deconvolutionBackwardData({ weights, diffDst, ...options }: BackwardDataOptions): Reference {
  return convolution({ ...options, src: diffDst, weights: exchanged(weights, diffDst.shape.length), bias: undefined });
}

export function deconvolutionBackwardWeights(options: BackwardWeightsOptions): WeightsGradients {
  const { src, diffWeights, diffDst } = options;
  const [shape] = exchange(withGroups(diffWeights.shape, src.shape.length));
  const [, indexThere] = exchange(shape);
  const { diffWeights: sums } = convolutionBackwardWeights({
    ...options,
    src: diffDst,
    diffDst: src,
    diffWeights: { shape },
  });
  return {
    diffWeights: { shape: diffWeights.shape, at: (index) => sums.at(indexThere(index)) },
    diffBias: biasGradient(diffDst),
  };
}

/** A convolution whose kernel covers the whole source. */
export function innerProduct({ src, weights, bias }: Pick<ConvolutionOptions, 'src' | 'weights' | 'bias'>): Reference {
  const { at } = convolution({ src: flat(src), weights: flat(weights), bias });
  return { shape: [src.shape[0], weights.shape[0]], at };
}

export function innerProductBackwardData({ diffSrc, weights, diffDst }: BackwardDataOptions): Reference {
  return { shape: diffSrc.shape, at: scatteredBack({ diffSrc: flat(diffSrc), weights: flat(weights), diffDst }).at };
}

export function innerProductBackwardWeights({ src, diffWeights, diffDst }: BackwardWeightsOptions): WeightsGradients {
  const gradients = convolutionBackwardWeights({ src: flat(src), diffWeights: flat(diffWeights), diffDst });
  return { ...gradients, diffWeights: { shape: diffWeights.shape, at: gradients.diffWeights.at } };
}

function flat<Matrix extends Shaped>(tensor: Matrix): Matrix {
  return { ...tensor, shape: [tensor.shape[0], elementCount(tensor.shape.slice(1))] };
}
