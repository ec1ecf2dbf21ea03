// Layers at sizes that fill a real GPU, so that the cost models choose the pipelines and splits that users get.
import type { DataType } from '@tsdnn/core';
import * as lower from '@tsdnn/primitives/lowering';
import { attention, type Problem } from './sample.js';

const CHANNELS_LAST = lower.channelsLast(4);

/** Weights are packed as a graph packs them: each column is one run. */
function product(dtype: DataType, rows: number, depth: number, columns: number): Problem {
  return (program, tensor) => {
    const [src, weights] = [tensor([rows, depth], undefined, dtype), tensor([depth, columns], [1, 0], dtype)];
    lower.lowerMatmul(program, src, weights, tensor([rows, columns], undefined, dtype));
  };
}

/** With a tensor added, and a relu. */
function convolution(dtype: DataType, channels: number, size: number, stride: number): Problem {
  const pair = (value: number): number[] => [value, value];
  const window = { kernel: pair(3), strides: pair(stride), dilations: pair(1), padding: pair(1), paddingEnd: pair(1) };
  return (program, tensor) => {
    const src = tensor([3, channels, ...pair(size)], CHANNELS_LAST, dtype);
    const weights = tensor([1, channels, channels, ...window.kernel], [0, 1, 3, 4, 2], dtype);
    const shape = [3, channels, ...pair(Math.ceil(size / stride))];
    const [addend, dst] = [tensor(shape, CHANNELS_LAST, dtype), tensor(shape, CHANNELS_LAST, dtype)];
    const value = lower.apply('relu', [lower.apply('add', [lower.RESULT, lower.readFloat(addend, shape)])]);
    lower.lowerConvolution(program, { src, weights, window, dst, value });
  };
}

/** No size is a multiple of a tile. */
export const LAYERS: readonly Problem[] = [
  product('f16', 1500, 328, 1544),
  product('f16', 700, 136, 1543),
  product('bf16', 13, 4104, 264),
  product('f16', 1, 1032, 1000),
  product('s8', 300, 336, 272),
  convolution('f16', 64, 19, 1),
  convolution('f16', 24, 19, 1),
  convolution('bf16', 136, 9, 2),
  convolution('s8', 64, 11, 1),
  attention([3], [300, 333, 64], { dtype: 'f16' }),
  attention([2], [150, 200, 128], { dtype: 'f16' }),
  attention([1], [150, 200, 512], { dtype: 'f16' }),
  attention([4], [1, 700, 64], { dtype: 'f16' }),
];
