// The CPU's speed targets.
import { productSections } from './products.js';
import { STREAM_SECTIONS } from './streams.js';
import { runSuite, type SuiteSettings } from './suite.js';

export interface CpuSuiteSettings extends SuiteSettings {
  /** oneDNN's `tests/benchdnn/inputs`. */
  readonly benchdnn?: string;
}

export function runCpuSuite(settings: CpuSuiteSettings): Promise<number> {
  const { benchdnn } = settings;
  if (!benchdnn) console.error('Without --benchdnn, convolution, matmul and inner product are left out');
  return runSuite([...(benchdnn ? productSections(benchdnn) : []), ...STREAM_SECTIONS], settings);
}
