// Every driver.
import { convolutionDriver } from './convolution.js';
import type { Driver } from './driver.js';
import { matmulDriver } from './matmul.js';

export const DRIVERS: readonly Driver[] = [convolutionDriver, matmulDriver];
