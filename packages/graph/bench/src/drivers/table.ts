// Every driver.
import { convolutionDriver, deconvolutionDriver, innerProductDriver } from './convolution.js';
import type { Driver } from './driver.js';
import { binaryDriver, eltwiseDriver, preluDriver } from './elementwise.js';
import { matmulDriver } from './matmul.js';
import { concatDriver, reorderDriver, shuffleDriver, sumDriver } from './movement.js';
import { batchNormDriver, groupNormDriver, layerNormDriver } from './normalization.js';
import { rnnDriver } from './rnn.js';
import { lrnDriver, poolingDriver, resamplingDriver } from './sliding.js';
import { reductionDriver, softmaxDriver } from './statistics.js';

export const DRIVERS: readonly Driver[] = [
  binaryDriver,
  batchNormDriver,
  concatDriver,
  convolutionDriver,
  deconvolutionDriver,
  eltwiseDriver,
  groupNormDriver,
  innerProductDriver,
  layerNormDriver,
  lrnDriver,
  matmulDriver,
  poolingDriver,
  preluDriver,
  reductionDriver,
  reorderDriver,
  resamplingDriver,
  rnnDriver,
  shuffleDriver,
  softmaxDriver,
  sumDriver,
];
